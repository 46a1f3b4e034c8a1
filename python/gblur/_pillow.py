"""Pillow images in and out.

Pillow's public conversions pack and unpack every pixel, which takes longer than the blur. So the
pixels keep Pillow's own layout: rows are copied into an array, and the result is mapped in place.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageMode

from ._arguments import flag, refusal
from ._call import Options
from ._dtypes import result_dtype

STRAIGHT_ALPHA = ("RGBA", "LA")
GREY_MODES = {"uint8": "L", "uint16": "I;16", "int32": "I", "float32": "F"}
# A pixel of several bands always takes four bytes. These hold the bands, by their number.
BAND_BYTES = {2: slice(0, 4, 3), 3: slice(0, 3), 4: slice(0, 4)}
# The band that each byte holds. Pillow pastes grey with alpha as if it were RGBA.
BYTE_BANDS = {2: (0, 0, 0, 1), 3: (0, 1, 2, 2)}


def unwrap(
    image: Image.Image, options: Options, out: Any
) -> tuple[Any, Options, Callable[..., Any]]:
    image.load()
    image = _blurrable(image)
    mode, bands = image.mode, len(image.getbands())
    by_default = mode in STRAIGHT_ALPHA and not options.opaque
    alpha = by_default if options.alpha is None else flag("alpha", options.alpha)
    if alpha and mode not in STRAIGHT_ALPHA:
        raise ValueError(f"alpha=True needs an image of mode RGBA or LA, got {mode}")
    options = options._replace(alpha=alpha, opaque=options.opaque and mode == "RGBA")

    shape = (image.height, image.width, 4) if bands > 1 else (image.height, image.width)
    pixels = np.empty(shape, ImageMode.getmode(mode).typestr)
    _mapped(pixels, mode).paste(image.im, (0, 0, *image.size))
    if out is None:
        mode = _result_mode(mode, pixels.dtype, options.dtype)
        options = options._replace(dtype=ImageMode.getmode(mode).typestr)
    # Blurring the spare bytes too is quicker than stepping over them, where nobody can tell.
    if bands > 1 and (out is not None or options.axes is not None):
        pixels = pixels[..., BAND_BYTES[bands]]
    return pixels, options, functools.partial(_wrap, image, mode)


def _blurrable(image: Image.Image) -> Image.Image:
    """Palette indices, single bits and hue angles cannot be averaged."""
    if image.mode in ("P", "PA", "HSV"):
        return image.convert("RGBA" if image.has_transparency_data else "RGB")
    return image.convert("L") if image.mode == "1" else image


def _result_mode(mode: str, own: np.dtype[Any], dtype: Any) -> str:
    name = own.name if dtype is None else result_dtype(own.newbyteorder("="), dtype, None).name
    if name == own.name:
        return mode
    if Image.getmodebands(mode) > 1 or name not in GREY_MODES:
        allowed = f"one that Pillow can hold for mode {mode} (or blur np.asarray(image))"
        raise refusal(TypeError, "dtype", allowed, name)
    return GREY_MODES[name]


def _mapped(pixels: NDArray[Any], mode: str) -> Any:
    """What `Image.frombuffer` makes for the few modes that it does not copy."""
    size, layout = pixels.shape[1::-1], (mode, pixels.strides[0], 1)
    return Image.core.map_buffer(pixels, size, "raw", 0, layout)  # type: ignore[attr-defined]


def _wrap(image: Image.Image, mode: str, result: NDArray[Any]) -> Image.Image:
    if result.ndim == 3 and result.shape[2] < 4:
        result = result.take(BYTE_BANDS[result.shape[2]], axis=2)
    return image._new(_mapped(result, mode))  # `_new` copies `info`.
