"""The models agree with scipy, with Pillow and with each other, and the bounds reject errors."""

import numpy as np
import pytest
from PIL import Image
from reference import effects
from reference.blur import by_matrices, by_scipy, by_shader
from reference.borders import ALIASES, MODES
from reference.images import chance, noise, point
from reference.weights import FILTERS, KERNELS
from scipy import ndimage


def assert_close(exact, values, atol=1e-13):
    np.testing.assert_allclose(exact.values, values, rtol=0, atol=atol)


@pytest.mark.parametrize("mode", [*MODES, *ALIASES])
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (23, 40)])
def test_kernels_match_scipy(shape, mode):
    image, border = noise(shape, "f8"), {"mode": mode, "cval": 0.3}
    for radius in (0.3, 2.5, 30):
        expected = ndimage.gaussian_filter(image, radius, **border)
        assert_close(by_matrices(image, radius, **border), expected)
        assert_close(by_scipy(image, radius, **border), expected)
    box = ndimage.uniform_filter(image, 7, **border)
    assert_close(by_matrices(image, 3, kernel="box", **border), box)
    correlated = ndimage.correlate1d(image, [1, 0, -2, 0, 4], **border)
    assert_close(by_matrices(image, (0, 2), kernel=[1, -2, 4], **border), correlated)


def test_nan_spreads_as_in_scipy():
    image = np.where(chance((40, 50), 0.003), np.nan, noise((40, 50), "f8"))
    assert_close(by_matrices(image, 1.2), ndimage.gaussian_filter(image, 1.2))


@pytest.mark.parametrize(
    ("filter", "down", "up"),
    [("antialias", Image.BILINEAR, Image.BILINEAR), ("nearest", Image.NEAREST, Image.NEAREST)],
)
def test_resampling_matches_pillow_away_from_borders(filter, down, up):
    image = noise((47, 59))
    expected = np.asarray(Image.fromarray(image).resize((19, 15), down).resize((59, 47), up))
    exact = by_matrices(image, 0, 3, filter=filter)
    np.testing.assert_allclose(exact.values[6:-6, 6:-6], expected[6:-6, 6:-6], atol=1e-6)


def test_bicubic_reproduces_a_parabola():
    parabola = np.arange(60.0) ** 2
    exact = by_matrices(parabola, 0, 7, filter="bicubic")
    np.testing.assert_allclose(exact.values[15:-15], parabola[15:-15])


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize("mode", MODES)
def test_shader_and_matrices_agree(mode, filter):
    image = noise((21, 34, 2), "f8")
    downsamples = [1, 3, (2, 9), (1, 5), 40, (4, 2)]
    for kernel, downsample in zip([*KERNELS, [0.5, -1, 2]], downsamples, strict=True):
        options = {"kernel": kernel, "filter": filter, "mode": mode, "cval": 0.3}
        expected = by_shader(image, (1.3, 0.5), downsample, 2, **options).values
        assert_close(by_matrices(image, (1.3, 0.5), downsample, 2, **options), expected, 1e-12)


def test_alpha_and_omit_are_normalised_convolutions():
    image = noise((20, 30, 2), "f8")
    grey, alpha = image[..., 0], image[..., 1]
    grey[chance(grey.shape, 0.2)] = np.nan
    weight = alpha * ~np.isnan(grey)
    total, weight, alpha = (
        ndimage.gaussian_filter(plane, 2) for plane in (np.nan_to_num(grey) * weight, weight, alpha)
    )
    exact = by_matrices(image, 2, alpha=True, nan_policy="omit")
    assert_close(exact, np.dstack([total / weight, alpha]))


def test_a_kawase_pass_is_the_binomial_kernel():
    exact = effects.exact("kawase", point((3, 3)), iterations=1, mode="constant")
    assert_close(exact, np.outer([1, 2, 1], [1, 2, 1]) / 16)


@pytest.mark.parametrize(
    ("dtype", "error"),
    [("u1", 2), ("u4", 2), ("f2", 2e-3), ("f4", 2e-5), ("f8", 2e-12), ("f4", np.nan)],
)
def test_bounds_accept_rounding_and_reject_one_wrong_pixel(dtype, error):
    exact = by_matrices(noise((9, 9), dtype), 1)
    result = (exact.values.round() if dtype[0] == "u" else exact.values).astype(dtype)
    exact.check(result)
    result[4, 5] += error
    with pytest.raises(AssertionError, match=r"1 of 81 .* \(4, 5\)"):
        exact.check(result)
