"""Decodes the RGBM textures in which game engines store high dynamic range."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ._describe.arguments import number, refusal
from ._kinds.foreign import as_array
from ._types import Number, Readable


def decode_hdr(
    rgba: Readable, multiplier: Number = 5.0, exponent: Number = 1.0
) -> NDArray[np.float32]:
    """RGBM to float32 RGB: `multiplier * a**exponent * rgb`, integers first scaled to 0..1.

    `multiplier=2, exponent=0` decodes dLDR.

    >>> gblur.decode_hdr(np.array([255, 51, 0, 102], np.uint8)).round(6)
    array([2. , 0.4, 0. ], dtype=float32)
    """
    pixels = np.asarray(as_array(rgba, "rgba"))
    multiplier = number("multiplier", multiplier)
    exponent = number("exponent", exponent)
    if pixels.dtype.kind not in "uif":
        raise refusal(TypeError, "rgba's dtype", "an integer or float type", str(pixels.dtype))
    if pixels.shape[-1:] != (4,):
        raise ValueError(f"rgba must have 4 channels on its last axis, got shape {pixels.shape}")
    full_scale = 1.0 if pixels.dtype.kind == "f" else float(np.iinfo(pixels.dtype).max)
    gain = np.divide(pixels[..., 3:], full_scale, dtype=np.float32)
    gain **= exponent
    gain *= multiplier / full_scale
    result = np.empty((*pixels.shape[:-1], 3), np.float32)
    # A channel at a time, because NumPy's loops are slow over an axis of three.
    for channel in (slice(0, 1), slice(1, 2), slice(2, 3)):
        np.multiply(pixels[..., channel], gain, out=result[..., channel], dtype=np.float32)
    return result
