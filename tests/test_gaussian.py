"""The Gaussian against scipy in float64."""

import numpy as np
import pytest
from reference.blur import by_matrices, by_scipy
from reference.borders import ALIASES, MODES
from reference.bounds import MEAN_LEVELS, assert_same_bits
from reference.images import (
    DTYPES,
    PHOTOGRAPHS,
    harsh_patterns,
    night_sky,
    noise,
    photograph,
    point,
)

RADII = [0.1, 0.3, 0.6, 1, 1.7, 2.5, 4, 6, 9, 16, 33, 64, 200]


@pytest.mark.parametrize("mode", [*MODES, *ALIASES])
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type_and_mode(engine, dtype, mode):
    for radius in (1, 11):
        engine.check(noise((19, 37, 3), dtype), radius, mode=mode, cval=1, model=by_scipy)


@pytest.mark.parametrize("radius", RADII)
@pytest.mark.parametrize("dtype", ["u1", "u2", "f2", "f4", "f8"])
def test_narrow_to_wide(engine, dtype, radius):
    engine.check(noise((101, 135), dtype), radius, model=by_scipy)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
@pytest.mark.parametrize(
    "shape", [(1,), (1, 1), (1, 1, 3), (2, 2), (1, 67), (67, 1), (3, 2, 4), (2, 1031), (1031, 2, 3)]
)
def test_awkward_sizes(engine, shape, dtype, mode):
    for radius in (0.8, 5, 40):
        engine.check(noise(shape, dtype), radius, mode=mode, cval=7, model=by_scipy)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_sizes_around_vector_and_word_boundaries(engine, dtype, channels):
    for width in (3, 5, 7, 8, 9, 15, 16, 17, 21, 22, 31, 32, 33, 43, 63, 64, 65, 127, 129, 257):
        engine.check(noise((1 + width % 11, width, channels), dtype), 1.4, model=by_scipy)


@pytest.mark.parametrize("radius", [0.3, 1, 4, 16, 64])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_faint_pixels_beside_bright_ones(engine, dtype, radius):
    engine.check(night_sky((90, 310), dtype), radius, model=by_scipy)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("at", [(0, 0), (1, 48), (20, 25), (40, 49)])
def test_impulse_response_has_the_right_place_and_reach(engine, at, mode):
    exact = engine.exact(by_scipy, point((41, 50), at), (2, 3.2), mode=mode)
    result = engine.blur(point((41, 50), at), (2, 3.2), mode=mode)
    exact.check(result)
    assert_same_bits(result != 0, exact.values != 0)


@pytest.mark.parametrize("name", PHOTOGRAPHS)
@pytest.mark.parametrize("radius", [0.5, 1, 2.5, 4, 8, 24])
def test_photographs_keep_their_brightness(engine, name, radius):
    exact = engine.exact(by_scipy, photograph(name), radius)
    result = engine.blur(photograph(name), radius)
    exact.check(result)
    assert abs(np.mean(result - exact.values)) <= MEAN_LEVELS


@pytest.mark.parametrize("radius", [*RADII[1:], 3.3, 5, 7, 8, 12, 23, 100])
def test_harsh_8_bit_patterns(engine, radius):
    engine.check(harsh_patterns(131, 197, radius), radius, axes=(1, 2))


@pytest.mark.parametrize("mode", MODES[1:])
@pytest.mark.parametrize("radius", [3, 10, 45])
def test_harsh_8_bit_patterns_at_each_border(engine, radius, mode):
    engine.check(harsh_patterns(101, 150, radius), radius, axes=(1, 2), mode=mode, cval=255)


@pytest.mark.parametrize("truncate", [0, 0.5, 1, 2, 3, 3.5, 6])
@pytest.mark.parametrize("radius", [1.5, 20])
def test_truncate_also_binds_wide_8_bit_blurs(engine, radius, truncate):
    engine.check(harsh_patterns(90, 121, radius), radius, axes=(1, 2), truncate=truncate)
    engine.check(night_sky((90, 121)), radius, truncate=truncate, model=by_scipy)


@pytest.mark.parametrize(
    ("dtype", "channels", "radius", "mode"),
    [
        ("u1", 3, 1, "reflect"),
        ("u1", 3, 4, "wrap"),
        ("u1", 3, 16, "constant"),
        ("u1", 3, 64, "nearest"),
        ("u1", 3, 200, "mirror"),
        ("u1", 4, (30, 0.8), "reflect"),
        ("u1", 1, (0, 25), "wrap"),
        ("u2", 3, 2.5, "mirror"),
        ("f2", 1, 9, "nearest"),
        ("f4", 3, 1, "constant"),
        ("f4", 3, 7, "wrap"),
        ("f4", 1, 64, "reflect"),
        ("f8", 1, 4, "mirror"),
    ],
)
def test_images_of_many_tiles(engine, dtype, channels, radius, mode):
    # Blocks under the noise leave contrast for the widest blur to get wrong.
    y, x, c = np.ogrid[:701, :903, :channels]
    image = noise((701, 903, channels), dtype) * ((y // 260 + x // 330 + c) % 2).astype(dtype)
    engine.check(image, radius, mode=mode, cval=200)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("shape", [(70_001,), (3, 40_001), (40_001, 3)])
def test_long_thin_images(engine, shape, dtype):
    for radius in (2, 18):
        engine.check(noise(shape, dtype), radius, mode="wrap", model=by_scipy)


@pytest.mark.parametrize("radius", [(0, 0), (0, 2), (2, 0), (0.5, 30), (30, 0.5), (12, 40)])
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_radius_and_mode_per_axis(engine, dtype, radius):
    for mode in [("wrap", "constant"), ("constant", "mirror"), ("nearest", "reflect")]:
        engine.check(noise((45, 70, 3), dtype), radius, mode=mode, cval=90, model=by_scipy)


@pytest.mark.parametrize("cval", [-40, 0.5, 127.3, 255, 1000])
@pytest.mark.parametrize("radius", [1, 15])
def test_cval_need_not_fit_the_image_type(engine, radius, cval):
    engine.check(noise((50, 70), "u1"), radius, mode="constant", cval=cval, model=by_scipy)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_floats_are_not_clamped_and_do_not_overflow(engine, dtype):
    engine.check(noise((30, 40), dtype) * 2000 - 1000, 2, model=by_scipy)
    no_data = noise((40, 60), dtype)
    no_data[:, 25:] = -3.4e38
    for radius in (0.5, 1, 3):
        assert np.isfinite(engine.check(no_data, radius, model=by_scipy)).all()


@pytest.mark.parametrize(
    ("dtype", "base"), [("i4", -(2**30)), ("u4", 2**32 - 200), ("i8", 2**40), ("f8", 1e6)]
)
def test_wide_types_keep_detail_that_float32_would_lose(engine, dtype, base):
    engine.check((noise((20, 30), "f8") * 100 + base).astype(dtype), 1.5, model=by_scipy)


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("u1", {"radius": 2}),
        ("u1", {"radius": 30, "mode": "wrap"}),
        ("f4", {"radius": 5, "mode": "mirror"}),
        ("f4", {"radius": (60, 1), "mode": "constant", "cval": 2}),
        ("f8", {"radius": 3, "iterations": 2, "mode": "nearest"}),
        ("u1", {"radius": 1.5, "downsample": 3, "iterations": 2, "mode": "wrap"}),
        ("u2", {"kernel": "tap7", "radius": 2.5, "downsample": (2, 7), "filter": "anisotropic"}),
        ("f4", {"kernel": "box", "radius": 20.5, "downsample": 2, "filter": "bicubic"}),
        ("u1", {"radius": 4, "alpha": True, "linear_light": True}),
        ("f2", {"radius": 2, "nan_policy": "omit"}),
    ],
    ids=str,
)
def test_bands_leave_no_seams(banded_gpu, dtype, options):
    banded_gpu.check(noise((401, 333, 4), dtype), **options)


@pytest.mark.parametrize(
    ("shape", "axes"),
    [((150_001,), 0), ((2, 90_001), (0, 1)), ((40, 70, 90), (0, 1, 2)), ((3000, 7, 9), (1, 2))],
)
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_bands_cut_any_axis(banded_gpu, dtype, shape, axes):
    image = noise(shape, dtype)
    by_matrices(image, 2.5, axes=axes).check(banded_gpu.blur(image, 2.5, axes=axes))
