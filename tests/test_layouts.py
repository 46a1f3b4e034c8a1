"""How an array lies in memory does not change a bit of its blur."""

import functools
import itertools

import numpy as np
import pytest
from reference.bounds import assert_same_bits
from reference.images import LAYOUTS, noise

DTYPES = ["bool", "u1", "i2", "f2", "f4", "f8", "c8"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(33,), (17, 29), (17, 29, 3), (2, 3, 11, 13)])
def test_input_layouts(engine, shape, layout):
    for dtype in DTYPES:
        clean = noise(shape, dtype)
        image = LAYOUTS[layout](clean)
        assert_same_bits(engine.blur(image, 1.5), engine.blur(clean, 1.5))
        np.testing.assert_array_equal(image, clean)


@pytest.mark.parametrize("layout", ["fortran", "cropped", "reversed", "byte-swapped"])
@pytest.mark.parametrize(("dtype", "radius"), [("u1", (2, 20)), ("f4", (2, 1))])
def test_layouts_of_large_images(engine, dtype, radius, layout):
    clean = noise((403, 510), dtype)
    assert_same_bits(engine.blur(LAYOUTS[layout](clean), radius), engine.blur(clean, radius))


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(70, 83), (37, 41, 2), (37, 41, 3), (4, 67, 35), (5, 19, 21, 3)])
def test_every_order_of_axes(engine, shape, dtype):
    clean = noise(shape, dtype)
    expected = engine.blur(clean, 1)
    for order in itertools.permutations(range(len(shape))):
        image = clean.transpose(order).copy().transpose(np.argsort(order))
        assert_same_bits(engine.blur(image, 1), expected)
        for source in (image, clean):
            out = engine.blur(source, 1, out=np.zeros_like(image))
            assert_same_bits(np.ascontiguousarray(out), expected)


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "f4", "f8"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
def test_views_that_are_flipped_turned_or_thinned(cpu, dtype, channels):
    whole = noise((41, 150, channels), dtype.lstrip(">")).astype(dtype)
    blur = functools.partial(cpu.blur, axes=(0, 1))
    steps = [slice(None, None, step) for step in (1, -1, 2, -3)]
    for key in itertools.product(steps[:2], steps, [*steps[:3], slice(3)]):
        for order in [(0, 1, 2), (1, 0, 2)]:
            image = whole[key].transpose(order)
            assert_same_bits(blur(image, 1), blur(image.copy(), 1))
            out = np.zeros_like(whole)
            blur(image.copy(), 0, out=out[key].transpose(order))
            expected = np.zeros_like(whole)
            expected[key] = whole[key]
            np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(
    "options",
    [
        {"radius": (30, 2), "mode": "wrap"},
        {"radius": 20, "kernel": "box", "mode": "constant", "cval": 7},
        {"radius": 2, "downsample": (2, 3), "iterations": 2},
        {"radius": 2, "alpha": True},
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_fortran_image_into_fortran_out(engine, dtype, options):
    image = noise((150, 170, 4), dtype)
    out = engine.blur(image.copy("F"), out=np.zeros_like(image, order="F"), **options)
    assert_same_bits(np.ascontiguousarray(out), engine.blur(image, **options))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_out_layouts(engine, layout):
    for dtype in DTYPES[1:]:
        image = noise((17, 29, 3), dtype)
        out = LAYOUTS[layout](np.zeros_like(image))
        assert engine.blur(image, 1.5, out=out) is out
        assert_same_bits(out.astype(dtype), engine.blur(image, 1.5))


@pytest.mark.parametrize("source", [(), (3,), (29, 1), (17, 1, 3)])
def test_broadcast_input(engine, source):
    image = np.broadcast_to(noise(source), (17, 29, 3))
    assert_same_bits(engine.blur(image, 2), engine.blur(image.copy(), 2))


@pytest.mark.parametrize("radius", [0, 2])
def test_the_result_is_new_and_ordinary(engine, radius):
    image = noise((20, 30), "u1")
    image.flags.writeable = False
    result = engine.blur(image, radius)
    assert type(result) is np.ndarray
    assert result.flags.writeable
    assert result.flags.aligned
    assert not np.shares_memory(result, image)
    kept = result.copy()
    engine.blur(~image, radius)
    assert_same_bits(result, kept)


@pytest.mark.parametrize("nested", [[1.0, 5.0, 2.0], [[0, 900], [40, 7]], ((True, False),)])
def test_sequences(engine, nested):
    assert_same_bits(engine.blur(nested), engine.blur(np.array(nested)))


def test_numpy_values_as_arguments(engine):
    image = noise((20, 30))
    expected = engine.blur(image, 1.5, 2, 2, mode="constant", cval=3, truncate=2, axes=(1, 0))
    options = {"mode": np.str_("constant"), "cval": np.uint8(3), "truncate": np.float16(2)}
    for radius, downsample in [
        (np.float32(1.5), np.int8(2)),
        (np.array(1.5), np.array(2)),
        (np.full(2, 1.5), np.full(2, 2)),
    ]:
        result = engine.blur(
            image, radius, downsample, np.uint64(2), axes=np.array([1, 0]), **options
        )
        assert_same_bits(result, expected)
