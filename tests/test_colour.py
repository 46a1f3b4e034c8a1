"""`alpha` and `linear_light`."""

import numpy as np
import pytest
from reference.borders import MODES
from reference.bounds import assert_same_bits
from reference.images import chance, noise, photograph
from reference.pixels import full_scale

DTYPES = ["u1", "u2", "f2", "f4", "f8"]
OPTIONS = [{"alpha": True}, {"linear_light": True}, {"alpha": True, "linear_light": True}]
each_option = pytest.mark.parametrize("options", OPTIONS, ids="+".join)


def sprite(dtype, channels=4):
    """Noise with a transparent corner, a barely visible corner and a dark band."""
    image = noise((40, 57, channels), dtype)
    faintest = 1 if image.dtype.kind == "u" else 1e-3
    image[:20, :25, -1] = 0
    image[20:, :25, -1] = chance((20, 25), 0.1) * faintest
    image[:, 45:, :-1] = chance((40, 12, channels - 1), 0.5) * faintest
    return image


@each_option
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "pipeline",
    [
        {"radius": 0},
        {"radius": 1},
        {"radius": 14},
        {"radius": 0.7, "downsample": 3, "iterations": 2},
        {"radius": 1.5, "downsample": (2, 5), "kernel": "tap7", "filter": "trilinear"},
        {"radius": 6.5, "kernel": "box"},
    ],
    ids=str,
)
def test_bounds_hold_on_the_final_pixels(engine, pipeline, dtype, options):
    engine.check(sprite(dtype), **pipeline, **options)


@each_option
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("dtype", "cval"), [("u1", 0), ("u1", 90), ("f4", 0.4)])
def test_cval_is_loaded_like_any_pixel(engine, dtype, cval, mode, options):
    engine.check(sprite(dtype, 2), 2, 2, mode=mode, cval=cval, **options)


@each_option
@pytest.mark.parametrize(("source", "target"), [("u1", "f4"), ("u1", "u2"), ("u2", "f8")])
def test_full_scale_is_that_of_the_input(engine, source, target, options):
    engine.check(sprite(source), 1.5, dtype=target, **options)


@each_option
@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((4, 15, 21), None),
        ((3, 2, 15, 21), None),
        ((3, 15, 21, 4), None),
        ((15, 4, 21), (0, 2)),
        ((30, 4), 0),
        ((6, 7, 8, 2), (0, 1, 2)),
        ((310, 420, 4), None),
    ],
)
def test_the_channel_axis_is_the_last_one_not_blurred(engine, shape, axes, options):
    engine.check(noise(shape, "u1"), 1.5, axes=axes, **options)


@pytest.mark.parametrize("dtype", DTYPES)
def test_hidden_colour_has_no_effect(engine, dtype):
    image = sprite(dtype)
    result = engine.blur(image, 2, alpha=True)
    image[image[..., 3] == 0, :3] = full_scale(dtype)
    assert_same_bits(engine.blur(image, 2, alpha=True), result)
    assert not result[:10, :15].any()


def test_four_channels_are_not_alpha_unless_asked(engine):
    assert_same_bits(engine.check(sprite("u1"), 2), engine.blur(sprite("u1"), 2, alpha=False))


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_every_level_survives_the_srgb_round_trip(engine, dtype):
    levels = np.arange(full_scale(dtype) + 1, dtype=dtype)[:, None].repeat(3, 1)
    assert_same_bits(engine.blur(levels, axes=1, linear_light=True), levels)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("scale", [1e-3, -1, 50, -50])
def test_srgb_extends_below_0_and_above_1(engine, scale, dtype):
    engine.check(noise((20, 30), dtype) * scale, 1.2, linear_light=True)


@pytest.mark.parametrize("radius", [1, 20])
def test_a_photograph_in_linear_light(engine, radius):
    engine.check(photograph("astronaut")[200:, 250:], radius, linear_light=True)


def test_linear_light_takes_negative_weights(engine):
    engine.check(sprite("u1"), 1, 2, filter="bicubic", linear_light=True)
