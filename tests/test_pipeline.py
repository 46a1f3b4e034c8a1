"""Kernels, filters, `downsample` and `iterations`, against a model of a fragment shader."""

import numpy as np
import pytest
from reference.blur import by_shader
from reference.borders import MODES
from reference.bounds import FLOAT32, MEAN_LEVELS
from reference.images import harsh_patterns, night_sky, noise, photograph
from reference.weights import FILTERS, KERNELS
from scipy import ndimage

LOPSIDED = [0.1, -0.4, 0.9, 0, 0.7]


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize("kernel", [*KERNELS, LOPSIDED], ids=str)
def test_every_kernel_through_every_filter(engine, kernel, filter):
    options = {"kernel": kernel, "filter": filter, "model": by_shader}
    engine.check(noise((29, 38, 3), "u1"), 1.25, 2, 2, **options)
    engine.check(noise((29, 38)), (0.5, 2), (3, 1), **options)
    engine.check(noise((13, 17), "f8"), (2.7, 0), **options)


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize("mode", MODES)
def test_every_stage_follows_the_mode(engine, mode, filter):
    options = {"kernel": "tap7", "filter": filter, "mode": mode, "cval": 2, "model": by_shader}
    engine.check(noise((23, 41)), 1.6, (2, 9), 2, **options)
    engine.check(noise((3, 2)), 7.3, 2, **options)


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize("downsample", [2, 3, 4, 7, 16, (1, 5), (8, 2), (2, 40), (1, 40), 100])
def test_reducing_and_enlarging_alone(engine, downsample, filter):
    for shape in [(32, 48), (37, 83)]:
        engine.check(noise(shape), 1, downsample, 0, filter=filter, model=by_shader)


@pytest.mark.parametrize("filter", FILTERS)
def test_filters_on_lines_volumes_and_large_images(engine, filter):
    engine.check(noise((1, 50)), 1, 3, filter=filter)
    engine.check(noise((77,), "f8"), 1, 5, filter=filter)
    engine.check(noise((13, 22, 31)), 0.8, (2, 1, 5), filter=filter, axes=(0, 1, 2))
    engine.check(noise((503, 610, 3), "u1"), 1, (3, 6), 2, filter=filter)
    engine.check(night_sky((150, 1100)), 0.7, 3, filter=filter)


@pytest.mark.parametrize("mode", ["nearest", "wrap"])
@pytest.mark.parametrize(("length", "downsample"), [(300_001, 2), (200_003, 7), (150_001, 3000)])
def test_tables_too_long_to_keep(engine, length, downsample, mode):
    def resized(line, count):
        centres = (np.arange(count) + 0.5) * len(line) / count - 0.5
        period = len(line) if mode == "wrap" else None
        return np.interp(centres, np.arange(len(line)), line, period=period)

    line = noise((length,), "f8")
    expected = resized(resized(line, length // downsample), length)
    result = engine.blur(line, 0, downsample, filter="bilinear", mode=mode)
    np.testing.assert_allclose(result, expected, atol=1e-9)
    columns = engine.blur(
        np.tile(line[:, None], 9), 0, (downsample, 1), filter="bilinear", mode=mode
    )
    np.testing.assert_allclose(columns[:, 8], expected, atol=1e-9)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kernel", ["gaussian", "box", "tap7", LOPSIDED], ids=str)
@pytest.mark.parametrize("iterations", [2, 5])
def test_iterations_meet_the_border_on_every_pass(engine, iterations, kernel, mode):
    options = {"iterations": iterations, "kernel": kernel, "mode": mode, "cval": 100}
    engine.check(noise((9, 31), "u1"), (0.5, 1.5), model=by_shader, **options)
    engine.check(noise((9, 31)), (2.5, 0.4), model=by_shader, **options)


@pytest.mark.parametrize("mode", ["reflect", "nearest"])
@pytest.mark.parametrize("iterations", [10, 60, 1000])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_many_iterations(engine, dtype, iterations, mode):
    engine.check(noise((12, 45), dtype), 0.45, iterations=iterations, mode=mode)


@pytest.mark.parametrize(
    "options",
    [
        {"radius": 1, "iterations": 10},
        {"radius": 6, "iterations": 4},
        {"radius": 6, "iterations": 4, "mode": "nearest"},
        {"radius": 1, "iterations": 3, "downsample": 4},
        {"radius": 9, "downsample": 2},
        *[{"kernel": "box", "radius": radius} for radius in (0.3, 2, 7.5, 50, 300)],
        {"kernel": "box", "radius": 8, "iterations": 3},
        {"kernel": "tap7", "radius": 11.5},
        {"kernel": "tap5", "radius": 2, "iterations": 3, "downsample": 2, "filter": "bilinear"},
        {"kernel": [1, 1, 1]},
        {"kernel": [-1, 3, -1]},
        {"kernel": [0.2, 0.3, 0.5]},
        {"kernel": [0.01, 0.02, 0.01]},
    ],
    ids=str,
)
def test_harsh_8_bit_patterns(engine, options):
    engine.check(harsh_patterns(90, 121, options.get("radius", 1)), axes=(1, 2), **options)


@pytest.mark.parametrize("kernel", KERNELS)
def test_photographs_keep_their_brightness(engine, kernel):
    image = photograph("coffee")[100:300, 150:450]
    for downsample in (1, 2):
        result = engine.blur(image, 1.5, downsample, 3, kernel=kernel)
        fine = engine.blur(image, 1.5, downsample, 3, kernel=kernel, dtype="f4")
        assert abs(np.mean(result - fine)) <= MEAN_LEVELS


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("radius", [3, 12.25, 40, 333.5])
def test_wide_boxes_keep_faint_pixels_beside_bright_ones(engine, radius, mode):
    engine.check(night_sky((110, 420)), radius, kernel="box", mode=mode)


@pytest.mark.parametrize("length", [1, 3, 33, 301])
def test_custom_weights_are_correlated_as_given(engine, length):
    image, kernel = noise((40, 170), "f8"), noise(length, "f8", seed=1)
    expected = ndimage.correlate1d(ndimage.correlate1d(image, kernel, 0), kernel, 1)
    np.testing.assert_allclose(engine.check(image, kernel=kernel), expected, rtol=1e-12)


@pytest.mark.parametrize("radius", [1, 2, 15])
def test_a_whole_box_is_the_uniform_filter(engine, radius):
    image = noise((40, 50))
    expected = ndimage.uniform_filter(image.astype(float), 2 * radius + 1)
    np.testing.assert_allclose(engine.blur(image, radius, kernel="box"), expected, rtol=FLOAT32)


def test_tap5_is_a_short_gaussian(engine):
    image = noise((40, 50))
    expected = ndimage.gaussian_filter(image, 1, truncate=2)
    np.testing.assert_allclose(engine.blur(image, kernel="tap5"), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    ("shape", "radius", "downsample", "kernel", "filter"),
    [
        ((187, 318, 3), 0, (7, 5), "tap3", "bicubic"),
        ((409, 454, 1), (7, 0), (2, 9), "tap3", "bilinear"),
        ((167, 290, 3), (162, 7), (8, 7), [1, 0, 0], "anisotropic"),
    ],
)
def test_bands_of_a_wrapped_axis_whose_reduction_skips_pixels(
    banded_gpu, shape, radius, downsample, kernel, filter
):
    options = {"kernel": kernel, "filter": filter, "mode": ("mirror", "wrap")}
    banded_gpu.check(noise(shape, "u1"), radius, downsample, **options)


@pytest.mark.parametrize("iterations", [4, 6, 10, 14])
@pytest.mark.parametrize("kernel", [(0.25, 0.5, 0.25), (0.125, 0.75, 0.125)], ids=str)
def test_weights_that_make_many_ties_do_not_brighten(engine, kernel, iterations):
    image = photograph("astronaut")[:256, 128:384]
    options = {"kernel": kernel, "iterations": iterations, "mode": "nearest"}
    error = engine.blur(image, **options) - engine.exact(by_shader, image, **options).values
    assert abs(error.mean()) <= MEAN_LEVELS


def test_many_long_rows_whose_table_is_made_in_parts(cpu):
    """The sizes share only a factor of 2, so a part of the table spans the end of a period."""
    row = noise((1, 131074))
    options = {"downsample": 4, "axes": 1}
    result = cpu.blur(np.repeat(row, 64, 0), **options)
    assert (result == cpu.blur(row, **options)).all()
