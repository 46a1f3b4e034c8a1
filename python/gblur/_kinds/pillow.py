"""Pillow's images.

Pillow's public conversions pack and unpack every pixel, which takes longer than the blur. So the
pixels keep Pillow's own layout: rows are copied into an array, and the result is mapped in place.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import PIL
from numpy.typing import NDArray
from PIL import Image, ImageMode

from .._describe.arguments import refusal
from .._describe.blur import Blur
from .._native import empty
from .._plan.dtypes import result_dtype
from .interface import Call, Prepare, Task
from .pillow_info import still_true

STRAIGHT_ALPHA = ("RGBA", "LA")
OPAQUE = 255
SAMPLED_ROWS = 16
NOT_SRGB = ("CMYK", "YCbCr", "LAB", "RGBa", "La")
GREY_MODES = {"uint8": "L", "uint16": "I;16", "int32": "I", "float32": "F"}
# A pixel of several bands always takes four bytes. These hold the bands, by their number.
BAND_BYTES = {2: slice(0, 4, 3), 3: slice(0, 3), 4: slice(0, 4)}
# The band that each byte holds. Pillow pastes grey with alpha as if it were RGBA.
BYTE_BANDS = {2: (0, 0, 0, 1), 3: (0, 1, 2, 2)}
ARROW_CRASHES_ON_MAPS = (11, 2) <= tuple(map(int, PIL.__version__.split(".")[:2])) < (13, 0)


class MappedImage(Image.Image):
    """For the versions that crash on giving a mapped image to Arrow. It moves its pixels into
    Pillow's own memory only then, since that takes about as long as a blur."""

    def __arrow_c_array__(self, requested_schema: object | None = None) -> tuple[object, object]:
        self.im = self.im.copy()
        self.__class__ = Image.Image  # type: ignore[assignment]
        return self.__arrow_c_array__(requested_schema)

    def __eq__(self, other: object) -> bool:
        return self._new(self.im) == other  # Pillow compares classes too.

    def __reduce__(self) -> tuple[Any, ...]:
        return Image.Image, (), self.__getstate__()


def prepare(original: Image.Image, call: Call, prepare_contents: Prepare) -> Task:
    original.load()
    image = _blurrable(original)
    mode = image.mode
    options = call.options
    alpha = mode in STRAIGHT_ALPHA if options.alpha is None else options.alpha
    if alpha and mode not in STRAIGHT_ALPHA:
        raise ValueError(f"alpha=True needs an image of mode RGBA or LA, got {mode}")
    if options.linear_light and mode in NOT_SRGB:
        raise ValueError(
            f"linear_light=True needs a grey or RGB image, got mode {mode}; convert it first"
        )

    pixels = _pixels(image)
    dtype = options.dtype
    if call.out is None and dtype is not None:
        mode = _result_mode(mode, pixels.dtype, dtype)
    if call.out is None:
        dtype = np.dtype(ImageMode.getmode(mode).typestr)
    # Blurring the spare bytes too is quicker than stepping over them, where nobody can tell.
    is_by_band = any(values.ndim == 3 and values.shape[2] > 1 for values in call.arrays())
    if pixels.ndim == 3 and (call.out is not None or options.axes is not None or is_by_band):
        pixels = pixels[..., BAND_BYTES[len(image.getbands())]]
    elif alpha and _keeps_opaque(call) and _is_opaque(pixels):
        alpha = False

    task = prepare_contents(pixels, call.with_options(alpha=alpha, opaque=False, dtype=dtype))
    if options.opaque and mode == "RGBA":
        task = task.then(_made_opaque)
    if mode == "LAB" and call.out is not None:
        task = task.then(_signed_chroma)
    return task.wrapped(call, lambda result: _picture(result, mode, original))


def _blurrable(image: Image.Image) -> Image.Image:
    """Palette indices, single bits, hue angles and a transparent colour cannot be averaged."""
    mode = image.mode
    if mode in ("P", "PA"):
        return image.convert("RGBA" if image.has_transparency_data else "RGB")
    clear = image.info.get("transparency")
    if clear is None or mode in (*STRAIGHT_ALPHA, "RGBa", "La"):
        return image.convert("L" if mode == "1" else "RGB") if mode in ("1", "HSV") else image
    if mode == "RGB":
        return image.convert("RGBA")
    if mode in ("1", "L"):
        grey = image.convert("L")
        level = 255 if mode == "1" and clear else clear
        return Image.merge("LA", (grey, grey.point([255 * (v != level) for v in range(256)])))
    raise ValueError(
        f"the image has a transparent colour, and mode {mode} cannot gain alpha without loss. Blur "
        f'np.asarray(image) with nodata={clear!r}, or delete image.info["transparency"]'
    )


def _pixels(image: Image.Image) -> NDArray[Any]:
    shape = (image.height, image.width, 4)[: 2 if len(image.getbands()) == 1 else 3]
    pixels = empty(shape, np.dtype(ImageMode.getmode(image.mode).typestr))
    _mapped(pixels, image.mode).paste(image.im, (0, 0, *image.size))
    return pixels


def _keeps_opaque(call: Call) -> bool:
    """Whether the call does the same to an opaque image with `alpha` as without."""
    options = call.options
    has_clear_border = options.has_constant_border() and options.cval != OPAQUE
    if has_clear_border or options.nodata:
        return False
    operation = call.operation
    if type(operation) is not Blur:
        return True
    # Alpha cancels a kernel's gain, and refuses negative weights.
    return isinstance(operation.stages.kernel, str) and operation.stages.filter != "bicubic"


def _is_opaque(pixels: NDArray[Any]) -> bool:
    # Alpha is the highest byte of each word. A few rows show most images that are not.
    words = pixels.view("<u4")
    samples = words[:: len(words) // SAMPLED_ROWS + 1]
    return words.size > 0 and all(rows.min() >> 24 == OPAQUE for rows in (samples, words))


def _result_mode(mode: str, own: np.dtype[Any], dtype: np.dtype[Any]) -> str:
    name = result_dtype(own.newbyteorder("="), dtype, None).name
    if name == own.name:
        return mode
    if Image.getmodebands(mode) > 1 or name not in GREY_MODES:
        allowed = f"one that Pillow can hold for mode {mode} (or blur np.asarray(image))"
        raise refusal(TypeError, "dtype", allowed, name)
    return GREY_MODES[name]


def _made_opaque(result: NDArray[Any]) -> NDArray[Any]:
    np.asarray(result)[..., 3] = OPAQUE
    return result


def _signed_chroma(out: NDArray[Any]) -> NDArray[Any]:
    """Pillow stores a and b plus 128, and `np.asarray` gives the bytes of the signed values."""
    chroma = np.asarray(out)[..., 1:].real
    chroma[...] = (chroma + 128.0) % 256
    return out


def _mapped(pixels: NDArray[Any], mode: str) -> Any:
    """What `Image.frombuffer` makes for the few modes that it does not copy."""
    size = pixels.shape[1::-1]
    layout = (mode, pixels.strides[0], 1)
    return Image.core.map_buffer(pixels, size, "raw", 0, layout)  # type: ignore[attr-defined]


def _picture(result: NDArray[Any], mode: str, original: Image.Image) -> Image.Image:
    if result.ndim == 3 and result.shape[2] < 4:
        result = result.take(BYTE_BANDS[result.shape[2]], axis=2)
    picture = original._new(_mapped(result, mode))
    if ARROW_CRASHES_ON_MAPS:
        picture.__class__ = MappedImage
    picture.info = still_true(original.info, same_mode=mode == original.mode)
    return picture
