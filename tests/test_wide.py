"""Wide blurs, factored or taken through a spline, meet the same bounds as narrow ones."""

import gblur
import numpy as np
import pytest
from reference.blur import by_scipy
from reference.borders import MODES
from reference.bounds import assert_same_bits
from reference.images import harsh_patterns, night_sky, noise


def passes(image, *args, **options):
    return " ".join(gblur.explain(image, *args, device="cpu", **options).passes)


@pytest.mark.parametrize("truncate", [2, 4, 5.5])
@pytest.mark.parametrize("radius", [57.3, 64, 150, 500])
@pytest.mark.parametrize("dtype", ["u2", "f2", "f4", "f8"])
def test_stars_in_long_lines(engine, dtype, radius, truncate):
    image = noise((2500, 9), dtype) if dtype == "u2" else night_sky((2500, 9), dtype)
    assert "blocks" in passes(image, radius, truncate=truncate, axes=0)
    for view, axis in [(image, 0), (image.T.copy(), 1)]:
        engine.check(view, radius, truncate=truncate, axes=axis, model=by_scipy)


@pytest.mark.parametrize("radius", [14, 15.5, 16, 31, 32, 35.9, 36, 39, 255.01, 292])
@pytest.mark.parametrize("dtype", ["u2", "f4", "f8"])
def test_boxes_of_every_depth(engine, dtype, radius):
    for shape, axis in [((703, 17), 0), ((17, 703), 1), ((3011,), 0)]:
        image = noise(shape, dtype) if dtype == "u2" else night_sky(shape, dtype)
        assert "nested" in passes(image, radius, kernel="box", axes=axis)
        engine.check(image, radius, kernel="box", axes=axis)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("kernel", "radius"), [("gaussian", 33), ("box", 21), ("box", 50.25)])
def test_nan_spreads_exactly_as_far_as_the_kernel(engine, kernel, radius, mode):
    image = noise((420, 390))
    image[17, 203] = np.nan
    image[333, 5] = np.inf
    assert {"box": "nested", "gaussian": "blocks"}[kernel] in passes(
        image, radius, kernel=kernel, mode=mode
    )
    engine.check(image, radius, kernel=kernel, mode=mode, cval=2)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(("kernel", "radius"), [("gaussian", 45), ("box", 40), ("box", 77.7)])
def test_flat_images_stay_in_range(engine, kernel, radius, dtype):
    for level in (1, np.finfo(dtype).max, np.finfo(dtype).min):
        image = np.full((400, 16), level, dtype)
        ratio = engine.blur(image, radius, kernel=kernel, axes=0) / image
        assert 1 - 1e-5 < ratio.min() <= ratio.max() <= (1 if level == 1 else 1 + 1e-5)
    levels = np.tile(np.array([1, 32768, 41500, 65535], "u2"), (400, 4))
    assert_same_bits(engine.blur(levels, radius, kernel=kernel, axes=0), levels)


@pytest.mark.parametrize(
    "options", [{"alpha": True}, {"linear_light": True}, {"nan_policy": "omit"}], ids=str
)
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_colour_and_gaps(engine, dtype, options):
    engine.check(noise((230, 210, 4), dtype), 40, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"radius": 22, "truncate": 3},
        {"radius": 12, "iterations": 10},
        {"radius": 16, "iterations": 2, "truncate": 3},
        {"radius": 12, "iterations": 4, "mode": "nearest"},
        {"radius": 9, "iterations": 5, "kernel": "box"},
        {"radius": 20, "mode": "constant", "cval": 300},
    ],
    ids=str,
)
def test_8_bits_through_a_spline(engine, options):
    patterns = harsh_patterns(170, 190, options["radius"])
    assert "reduce" in passes(patterns, axes=(1, 2), **options)
    engine.check(patterns, axes=(1, 2), **options)


@pytest.mark.parametrize("mode", ["reflect", "constant"])
@pytest.mark.parametrize(("length", "divisor"), [(5000, 5000), (9001, 1100), (70001, 2000)])
def test_a_huge_divisor(engine, length, divisor, mode):
    engine.check(night_sky((length,)), 0.5, divisor, mode=mode, cval=1e-3)
