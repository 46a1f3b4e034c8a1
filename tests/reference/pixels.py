"""What happens on load and on store: sRGB, alpha and missing data."""

import numpy as np

from .bounds import NEGLIGIBLE_WEIGHT


def full_scale(dtype):
    return np.iinfo(dtype).max if np.dtype(dtype).kind in "iu" else 1


def decode_srgb(v):
    a = abs(v)
    return np.sign(v) * np.where(a <= 0.04045, a / 12.92, ((a + 0.055) / 1.055) ** 2.4)


def encode_srgb(v):
    a = abs(v)
    return np.sign(v) * np.where(a <= 0.0031308, a * 12.92, 1.055 * a ** (1 / 2.4) - 0.055)


def is_alpha(shape, axes):
    """True at the last entry of the last axis that is not blurred; broadcasts against `shape`."""
    channel = max(set(range(len(shape))) - set(axes))
    last = np.arange(shape[channel]) == shape[channel] - 1
    return last.reshape([-1 if axis == channel else 1 for axis in range(len(shape))])


def _alpha_of(values, flag):
    return values.take([-1], int(np.argmax(flag.shape)))


@np.errstate(all="ignore")
def process(image, spread, *, axes, cval, alpha, linear_light, omit_nan=False, absolute=False):
    """Load `image`, apply `spread(values, cval, absolute)` and store.

    Returns the values, and the elements for which more than one answer is right.
    """
    values = np.ma.getdata(image).astype(complex if image.dtype.kind == "c" else float, order="C")
    outside = np.full([1 if i in axes else n for i, n in enumerate(image.shape)], float(cval))
    if absolute:
        values, outside = abs(values), abs(outside)
    omit = omit_nan or np.ma.isMaskedArray(image)
    if not (alpha or linear_light or omit):
        return spread(values, outside, absolute), np.False_

    scale = full_scale(image.dtype) if alpha or linear_light else 1
    flag = is_alpha(image.shape, axes) if alpha else np.False_

    def load(values, mask):
        valid = ~(mask | (omit_nan & np.isnan(values)))
        if scale != 1:
            values = values / scale
        if linear_light:
            values = np.where(flag, values, decode_srgb(values))
        weight = np.ones(values.shape)
        if alpha:
            valid = valid & _alpha_of(valid, flag)
            weight = np.where(flag, 1, _alpha_of(values, flag))
        return np.where(valid, values * weight, 0), np.where(valid, weight, 0), 1.0 * valid

    inside, outside = load(values, np.ma.getmaskarray(image)), load(outside, np.False_)
    values, open_ = spread(inside[0], outside[0], absolute), np.False_
    if omit:
        weight, valid = (spread(inside[i], outside[i], absolute) for i in (1, 2))
        values = values / weight
        open_ = (weight != 0) & (abs(weight) < NEGLIGIBLE_WEIGHT)
        if alpha:
            # With no weight, colour is 0 for want of alpha or NaN for want of data.
            clear = (_alpha_of(values, flag) == 0) & (valid > 0)
            values = np.where(~flag & clear, 0, values)
            open_ |= ~flag & (weight == 0) & ~clear
    elif alpha:
        weight = _alpha_of(values, flag)
        values = np.where(flag, values, np.where(weight == 0, 0, values / weight))
        open_ = ~flag & (weight != 0) & (abs(weight) < NEGLIGIBLE_WEIGHT)
    if linear_light:
        values = np.where(flag, values, encode_srgb(values))
    return (values * scale if scale != 1 else values), open_ | np.ma.getmaskarray(image)
