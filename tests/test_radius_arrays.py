"""A radius for each sample, line or channel."""

import gblur
import numpy as np
import pytest
from reference.blur import by_matrices
from reference.borders import MODES
from reference.bounds import MEAN_LEVELS, assert_same_bits
from reference.images import chance, noise, photograph
from reference.weights import KERNELS
from scipy import ndimage

SIGMAS = np.array([0, 0.1, 0.4, 1, 1, 1.7, 2, 3.3])


def per_sample(values):
    return np.reshape(values, (-1, 1, 1, 1))


@pytest.mark.parametrize("dtype", ["u1", "u2", "f2", "f4", "f8", "c8"])
@pytest.mark.parametrize("shape", [(8, 60, 70, 3), (8, 3, 60, 130), (8, 7, 5, 1)], ids=str)
def test_per_sample(engine, shape, dtype):
    engine.check(noise(shape, dtype), per_sample(SIGMAS))


def test_each_sample_is_scipys(engine):
    batch = noise((8, 3, 30, 40), "f8")
    expected = [
        ndimage.gaussian_filter(*pair, axes=(1, 2)) for pair in zip(batch, SIGMAS, strict=True)
    ]
    np.testing.assert_allclose(engine.blur(batch, per_sample(SIGMAS)), expected, rtol=1e-12)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("iterations", [1, 3])
def test_per_latitude(engine, mode, iterations):
    sigmas = np.minimum(1.5 / np.cos(np.linspace(-1.56, 1.56, 37)), 90)
    engine.check(
        noise((2, 37, 72)),
        (2, sigmas[None, :, None]),
        1,
        iterations,
        mode=mode,
        cval=0.5 * (mode == "constant"),
    )


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_per_column_and_per_channel(engine, dtype):
    image = noise((40, 90, 3), dtype)
    engine.check(image, (np.linspace(0, 2, 90).round(1)[None, :, None], 1))
    engine.check(image, np.array([[[0, 1, 2.5]]]))


@pytest.mark.parametrize("kernel", [*KERNELS, [1, 2, 0, -1]], ids=str)
def test_every_kernel(engine, kernel):
    batch = noise((8, 40, 140, 2), "u1")
    engine.check(batch, (per_sample(SIGMAS), per_sample(SIGMAS[::-1])), kernel=kernel)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("kernel", ["gaussian", "box"])
def test_wide_beside_narrow(engine, dtype, kernel):
    engine.check(noise((4, 150, 170, 1), dtype), per_sample([0.5, 12, 40, 700]), kernel=kernel)


def test_nan_spreads_only_as_far_as_its_own_kernel(engine):
    batch = noise((8, 60, 200, 1))
    batch[:, 30, 100] = np.nan
    result = engine.check(batch, per_sample(SIGMAS))
    assert np.isnan(result).sum((1, 2, 3)).tolist() == [
        (2 * int(4 * s + 0.5) + 1) ** 2 for s in SIGMAS
    ]
    assert_same_bits(result[0], batch[0])


def test_with_the_other_options(engine):
    batch = noise((8, 4, 40, 50))
    maps = {"weights": noise((40, 50), seed=1), "where": chance((8, 1, 1, 1), 0.5)}
    engine.check(batch, per_sample(SIGMAS), alpha=True, linear_light=True, **maps)
    engine.check(batch, per_sample(SIGMAS), (2, 3), 2, shape=(9, 70))


def test_photographs_have_no_bias(engine):
    batch = np.stack([photograph("coffee")[:200, :300]] * 4)
    radius = per_sample([0.5, 0.8, 1, 2])
    errors = engine.check(batch, radius) - engine.exact(by_matrices, batch, radius).values
    assert abs(errors.mean((1, 2, 3))).max() < MEAN_LEVELS


@pytest.mark.parametrize("shape", [(8, 60, 70, 3), (8, 3, 60, 130)], ids=str)
def test_device_array(gpu, shape):
    batch = noise(shape, "u1")
    result = gblur.blur(gblur.upload(batch), per_sample(SIGMAS))
    assert_same_bits(np.asarray(result), gpu.check(batch, per_sample(SIGMAS)))


def test_a_changed_array_is_not_taken_for_the_old_one(cpu):
    batch, radius = noise((8, 9, 9, 1)), per_sample(SIGMAS).copy()
    cpu.check(batch, radius)
    radius[3] = 2.2
    cpu.check(batch, radius)


def test_xarray_lines_it_up_by_name():
    xr = pytest.importorskip("xarray")
    field = xr.DataArray(noise((3, 8, 30)), dims=("time", "lat", "lon"))
    result = gblur.blur(field, {"lat": 1, "lon": xr.DataArray(SIGMAS, dims="lat")})
    by_matrices(field.values, (1, SIGMAS[None, :, None])).check(result.values)


def test_explain():
    told = gblur.explain(noise((8, 30)), (2, SIGMAS[:, None]), device="cpu")
    assert told.sigma[0] == pytest.approx(2, rel=1e-3)
    assert np.isnan(told.sigma[1])
    assert "convolve axis 1, 7 kernels of up to 27 taps" in told.passes


def test_alpha_needs_one_radius_for_a_pixel():
    with pytest.raises(ValueError, match="same for all the channels"):
        gblur.blur(noise((8, 9, 2)), np.array([[[1, 2]]]), alpha=True)


def test_an_empty_batch():
    assert gblur.blur(np.zeros((0, 8, 8, 3)), per_sample([])).shape == (0, 8, 8, 3)


@pytest.mark.parametrize(
    ("radius", "options", "error", "message"),
    [
        (SIGMAS, {}, ValueError, "one for each of the 2 blurred axes"),
        (SIGMAS[:, None], {}, ValueError, "length 1 along axis 0, which it blurs"),
        ((1, SIGMAS[:, None]), {"downsample": 2}, ValueError, "along axis 0, which is resampled"),
        ((1, SIGMAS[:5, None]), {}, ValueError, "broadcast against the image"),
        ((1, SIGMAS[:, None, None]), {}, ValueError, "must have 2 dimensions"),
        ((1, -SIGMAS[:, None]), {}, ValueError, "radius must be a finite number"),
        ((1, np.full((8, 1), np.nan)), {}, ValueError, "radius must be a finite number"),
        ((1, SIGMAS[:, None] > 1), {}, TypeError, "radius must be a number"),
        ((1, 1e5 * SIGMAS[:, None]), {"truncate": 99}, ValueError, "reaches"),
    ],
)
def test_refusals(radius, options, error, message):
    with pytest.raises(error, match=message):
        gblur.blur(noise((8, 9)), radius, **options)


@pytest.mark.parametrize(("sample", "dtype"), [((224, 224, 3), "u1"), ((3, 224, 224), "f4")])
def test_a_batch_on_the_gpu_is_one_submission(gpu, sample, dtype):
    # A software adapter is given far less work at a time.
    count = 256 if gblur.devices()[1].kind == "gpu" else 4
    batch = gblur.upload(np.ones((count, *sample), dtype))
    before = gblur._native.gpu_submissions()
    result = gblur.blur(batch, per_sample(np.linspace(0.1, 2, count)))
    assert gblur._native.gpu_submissions() == before + 1
    np.testing.assert_allclose(result, 1, rtol=1e-6)
