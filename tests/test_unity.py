"""`gblur.unity` against the passes that the scripts draw, and `gblur.decode_hdr`."""

from itertools import product

import gblur
import numpy as np
import pytest
from reference.bounds import FLOAT32, Exact, assert_same_bits, blur_tolerance
from reference.images import noise
from reference.shader import Texture


def clamped(image):
    return Texture(image.astype(float), ("nearest", "nearest"), 0.0)


def ping_pong(image, weights, spacing, divisor, iterations):
    texture = clamped(image).blit([max(1, n // divisor) for n in image.shape[:2]])
    taps = [((k - len(weights) // 2) * spacing, weight) for k, weight in enumerate(weights)]
    for _ in range(iterations):
        texture = texture.draw([(offset, 0, weight) for offset, weight in taps])
        texture = texture.draw([(0, offset, weight) for offset, weight in taps])
    return texture.blit(image.shape[:2]).pixels


def gaussian_blur(image, blur_radius=1.0, down_sample=2, iteration=1):
    weights = [0.05, 0.10, 0.15, 0.40, 0.15, 0.10, 0.05]
    return ping_pong(image, weights, blur_radius, 1 << down_sample, iteration)


def gaussian_blur_plus(image, iterations=3, blur_spread=1.0, down_sample=2):
    weights = [0.0545, 0.2442, 0.4026, 0.2442, 0.0545]
    pixels = ping_pong(image, weights, 1 + blur_spread, down_sample, iterations)
    if image.shape[2:] == (4,) and iterations > 0:
        pixels[..., 3] = 255 if image.dtype == np.uint8 else 1
    return pixels


def single_pass(image, blur):
    dy, dx = blur * np.array(image.shape[:2]) / 16
    weights = [0.147761, 0.118318, 0.0947416]
    reads = [(y * dy, x * dx, weights[abs(y) + abs(x)]) for y, x in product((-1, 0, 1), repeat=2)]
    return clamped(image).draw(reads).pixels


@pytest.mark.parametrize(
    ("shape", "dtype"), [((45, 70, 4), "u1"), ((45, 70, 4), "f4"), ((32, 21, 3), "f4")]
)
@pytest.mark.parametrize(
    ("script", "options"),
    [
        (gaussian_blur, {}),
        (gaussian_blur, {"blur_radius": 2.3, "down_sample": 0, "iteration": 2}),
        (gaussian_blur, {"down_sample": 3, "iteration": 0}),
        (gaussian_blur, {"blur_radius": 0, "down_sample": 7}),
        (gaussian_blur_plus, {}),
        (gaussian_blur_plus, {"iterations": 1, "blur_spread": 0.6, "down_sample": 3}),
        (gaussian_blur_plus, {"iterations": 0}),
        (single_pass, {"blur": 0}),
        (single_pass, {"blur": 0.1}),
        (single_pass, {"blur": 1.7}),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)),
)
def test_scripts(engine, script, options, shape, dtype):
    image = noise(shape, dtype)
    values = script(image, **options)
    result = engine.run(getattr(gblur.unity, script.__name__), image, **options)
    Exact(values, image.dtype, blur_tolerance(image.dtype, values)).check(result)


@pytest.mark.parametrize("name", ["gaussian_blur", "gaussian_blur_plus", "single_pass"])
@pytest.mark.parametrize("axes", [None, (1, 2)])
def test_channels_first_and_out(engine, axes, name):
    function, image = getattr(gblur.unity, name), noise((20, 33, 4))
    expected = engine.run(function, image, 1)
    out = np.empty((4, 20, 33), "f4")
    assert engine.run(function, np.moveaxis(image, 2, 0), 1, axes=axes, out=out) is out
    np.testing.assert_allclose(np.moveaxis(out, 0, 2), expected, rtol=2 * FLOAT32)


@pytest.mark.parametrize(
    ("name", "argument", "value"),
    [
        ("gaussian_blur", "blur_radius", -1),
        ("gaussian_blur", "down_sample", -1),
        ("gaussian_blur", "down_sample", 1.5),
        ("gaussian_blur", "iteration", -1),
        ("gaussian_blur_plus", "blur_spread", float("nan")),
        ("gaussian_blur_plus", "down_sample", 0),
        ("single_pass", "blur", -1),
    ],
)
def test_errors_use_the_scripts_own_names(name, argument, value):
    with pytest.raises((TypeError, ValueError), match=rf"\b{argument}\b"):
        getattr(gblur.unity, name)(noise((8, 8)), **{argument: value})


@pytest.mark.parametrize(("dtype", "scale"), [("u1", 255), ("u2", 65535), ("f2", 1), ("f8", 1)])
@pytest.mark.parametrize("options", [{}, {"multiplier": 34.5, "exponent": 2.2}], ids=str)
def test_decode_hdr(options, dtype, scale):
    rgba = noise((2, 9, 11, 4), dtype)
    unit = rgba.astype(float) / scale
    gain = options.get("multiplier", 5) * unit[..., 3:] ** options.get("exponent", 1)
    values, single = gain * unit[..., :3], np.dtype("f4")
    Exact(values, single, blur_tolerance(single, values)).check(gblur.decode_hdr(rgba, **options))
    assert_same_bits(rgba, noise((2, 9, 11, 4), dtype))


def test_decode_hdr_ignores_alpha_for_dldr():
    decoded = gblur.decode_hdr(np.array([[[255, 0, 51, 0]]], "u1"), multiplier=2, exponent=0)
    np.testing.assert_allclose(decoded, [[[2, 0, 0.4]]], rtol=FLOAT32)


def test_decode_hdr_needs_four_channels():
    with pytest.raises(ValueError, match="rgba"):
        gblur.decode_hdr(noise((8, 9, 3)))


def test_a_blur_too_wide_for_the_image_is_refused_by_its_own_name():
    with pytest.raises(ValueError, match=r"^blur must be .* 500,000"):
        gblur.unity.single_pass(noise((32, 32)), 1e6)
