"""Passes over a plane give the same bits whether or not the CPU pads the picture."""

import numpy as np
import pytest
from gblur import _native, effects, ndimage
from reference import effects as reference
from reference.borders import MODES
from reference.bounds import assert_same_bits
from reference.images import noise
from scipy import ndimage as scipy

# Whether every pass is a stage of its own, which pads; and the most elements in a tile.
SCHEDULES = [(True, 10**9), (False, 10**9), (False, 20_000)]
VIEWS = {
    "plain": lambda image: image,
    "upside down": lambda image: image[::-1].copy()[::-1],
    "Fortran": np.asfortranarray,
}


@pytest.fixture(autouse=True)
def _only_on_the_cpu(engine):
    if engine.device != "cpu":
        pytest.skip("the GPU always pads")
    yield
    _native.force_schedule(None)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("window", [(3, 3), (2, 7), (9, 8)], ids=str)
@pytest.mark.parametrize(
    ("shape", "dtype", "axes"),
    [((61, 330), "f4", (0, 1)), ((2, 40, 100, 3), "f4", (1, 2)), ((40, 3, 170), "f8", (0, 2))],
    ids=str,
)
def test_stencils_on_wide_pictures(engine, shape, dtype, axes, window, mode):
    image = noise(shape, dtype)
    image.flat[1000] = np.nan
    options = {"weights": noise(window, "f8") + 0.1, "mode": mode, "cval": 0.7, "axes": axes}
    expected = engine.run(ndimage.correlate, image, **options)
    exact = scipy.correlate(image.astype("f8"), **options)
    np.testing.assert_allclose(expected, exact, rtol=1e-5 if dtype == "f4" else 1e-12)
    for schedule in SCHEDULES:
        _native.force_schedule(schedule)
        for view in VIEWS.values():
            assert_same_bits(engine.run(ndimage.correlate, view(image), **options), expected)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", ["u1", "f2", "f8"])
def test_a_scatter_that_reaches_far(engine, dtype, mode):
    # Padding so many channels would take too much memory. Three of them are padded as usual.
    image = noise((70, 67, 500), dtype)[::-1]
    options = {"radius": 300.5, "samples": 5, "mode": mode, "cval": 0.5, "axes": (0, 1)}
    few = np.ascontiguousarray(image[..., -3:])
    expected = engine.run(effects.grainy, few, **options)
    engine.exact(reference.exact, "grainy", few, **options).check(expected)
    for schedule in [None, (False, 10**6)]:
        _native.force_schedule(schedule)
        assert_same_bits(engine.run(effects.grainy, image, **options)[..., -3:], expected)
