"""NaN, infinity and masked arrays."""

import gblur
import numpy as np
import pytest
from reference.blur import by_scipy
from reference.borders import MODES
from reference.bounds import assert_same_bits
from reference.images import FLOATS, chance, noise
from reference.weights import FILTERS, KERNELS


def holed(shape, dtype="f4", fraction=0.002, value=np.nan):
    """Noise with scattered holes, and one in a corner that is wider than a narrow kernel."""
    image = noise(shape, dtype)
    image[chance(shape, fraction)] = value
    image[:9, -11:] = value
    return image


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("radius", [0.3, 1, (0, 2.2), (3, 0.6)])
def test_non_finite_pixels_spread_as_in_scipy(engine, radius, dtype, value):
    image = holed((45, 83, 3), dtype, value=value)
    exact, result = engine.exact(by_scipy, image, radius), engine.blur(image, radius)
    exact.check(result)
    np.testing.assert_array_equal(result[~np.isfinite(result)], value)


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize("downsample", [1, 3, (2, 4)])
def test_only_taps_with_weight_spread_nan(engine, downsample, filter):
    for kernel, radius in [("tap3", 3), ("tap5", 1.5), ("box", 2), ([1, 0, 0, 0, 2], 2)]:
        engine.check(holed((60, 96)), radius, downsample, kernel=kernel, filter=filter)


@pytest.mark.parametrize("kernel", KERNELS)
def test_nan_spreads_no_further_in_wide_or_repeated_blurs(engine, kernel):
    image = holed((140, 260), fraction=0.0001)
    engine.check(image, 12, kernel=kernel)
    engine.check(image, 0.3, iterations=12, kernel=kernel)


def test_taps_that_cancel_still_spread_nan(engine):
    assert np.isnan(engine.blur(np.array([np.nan], "f4"), kernel=[-1, 0, 1])).all()


@pytest.mark.parametrize("dtype", ["u1", "i4", "f4"])
@pytest.mark.parametrize("nan_policy", ["propagate", "omit"])
def test_a_border_of_nan(engine, nan_policy, dtype):
    engine.check(noise((20, 30), dtype), mode="constant", cval=np.nan, nan_policy=nan_policy)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", [*FLOATS, "c8"])
def test_omit_fills_what_is_in_reach(engine, dtype, mode):
    image = holed((30, 41, 3), dtype, 0.3)
    options = {"nan_policy": "omit", "mode": mode, "cval": 2}
    assert np.isnan(engine.check(image, 0.8, **options)[4, -6]).all()
    assert not np.isnan(engine.check(image, 4, **options)).any()


def test_omit_keeps_infinity(engine):
    image = holed((30, 41), fraction=0.1)
    image[20, 10] = np.inf
    assert np.isposinf(engine.check(image, nan_policy="omit")).sum() == 81


def test_omit_on_a_large_image(engine):
    engine.check(holed((400, 510), fraction=0.5), 3, nan_policy="omit")


@pytest.mark.parametrize("dtype", [*FLOATS, "c16"])
def test_raise_refuses_nan_alone(engine, dtype):
    image, out = noise((30, 41), dtype), np.zeros((30, 41), dtype)
    image[0, 0] = np.inf
    engine.check(image, nan_policy="raise")
    image[-1, -1] = np.nan
    with pytest.raises(ValueError, match="nan_policy"):
        engine.blur(image, nan_policy="raise", out=out)
    assert not out.any()


@pytest.mark.parametrize("dtype", ["bool", "u1", "i2", "i8", "f2", "f4", "f8", "c8"])
@pytest.mark.parametrize("fraction", [0, 0.3, 1])
def test_masked_arrays_keep_their_mask(engine, fraction, dtype):
    mask = chance((25, 33, 3), fraction)
    image = np.ma.array(noise(mask.shape, dtype), mask=mask.copy())
    result = engine.check(image, 1.5)
    assert_same_bits(result.mask, mask)
    result.mask[...] = ~mask
    assert_same_bits(image.mask, mask)


def test_a_masked_array_without_a_mask(engine):
    result = engine.check(np.ma.array(noise((9, 12))), 1.5)
    assert np.ma.isMaskedArray(result)
    assert not np.ma.is_masked(result)


@pytest.mark.parametrize("nan_policy", ["propagate", "omit", "raise"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -3.4e38])
def test_what_lies_under_a_mask_is_never_read(engine, value, nan_policy):
    mask = chance((20, 30), 0.2)
    image = np.ma.array(np.where(mask, np.float32(value), noise((20, 30))), mask=mask)
    assert np.isfinite(engine.check(image, nan_policy=nan_policy).compressed()).all()


def test_masks_refuse_negative_weights():
    with pytest.raises(ValueError, match="mask"):
        gblur.blur(np.ma.masked_less(noise((8, 9)), 0.2), kernel=[-1, 3, -1])


@pytest.mark.parametrize("masked", [False, True], ids=["", "masked"])
@pytest.mark.parametrize("nan_policy", ["propagate", "omit"])
@pytest.mark.parametrize("linear_light", [False, True], ids=["", "linear"])
@pytest.mark.parametrize("alpha", [False, True], ids=["", "alpha"])
@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
def test_every_combination(engine, dtype, alpha, linear_light, nan_policy, masked):
    shape = (36, 50, 4)
    image = noise(shape, dtype) if dtype == "u1" else holed(shape, dtype, 0.001)
    image[22:, :15, 3] = 0
    if masked:
        image = np.ma.array(image, mask=chance(shape, 0.2, seed=2))
    options = {"alpha": alpha, "linear_light": linear_light, "nan_policy": nan_policy}
    engine.check(image, 0.8, **options)
    engine.check(image, 0.5, 2, 2, kernel="tap3", mode="constant", cval=0.6, **options)


@pytest.mark.parametrize(
    ("value", "wrap", "nan_policy"),
    [
        (np.nan, np.array, "propagate"),
        (np.nan, np.ma.array, "propagate"),
        (np.inf, np.array, "omit"),
    ],
    ids=["nan", "nan in a masked array", "infinity under omit"],
)
def test_alpha_0_hides_no_non_finite_colour(engine, value, wrap, nan_policy):
    image = wrap([[value, 0], [1, 1]], "f4")
    result = engine.blur(image, axes=0, alpha=True, nan_policy=nan_policy)
    assert not np.isfinite(np.asarray(result)[:, 0]).any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", ["u1", "f2", "f4"])
def test_the_default_fill_value_draws_no_warning(dtype):
    assert gblur.blur(np.ma.array([1, 2, 3], dtype, mask=[0, 1, 0])).dtype == dtype


@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize(
    "mask", [None, np.ma.nomask, chance((8, 9), 0.2)], ids=["plain", "no mask", "mask"]
)
def test_a_masked_out_takes_the_mask_of_the_image(mask, hard):
    image = noise((8, 9)) if mask is None else np.ma.array(noise((8, 9)), mask=mask)
    out = np.ma.array(np.zeros((8, 9), "f4"), mask=True, hard_mask=hard)
    assert gblur.blur(image, out=out) is out
    assert_same_bits(out.mask, np.ma.getmaskarray(image))
    assert_same_bits(out.data, np.asarray(gblur.blur(image)))
    assert out.hardmask == hard
