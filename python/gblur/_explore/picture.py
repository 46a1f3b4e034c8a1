"""Reads any image that `blur` takes as rows, columns and channels, and finds its gaps."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._describe.tensors import is_tensor, on_host
from .._kinds.xarray import FILL_ATTRIBUTES

MOST_CHANNELS = 4


@dataclass(frozen=True)
class Picture:
    pixels: NDArray[Any]
    """Rows, columns and channels."""
    missing: NDArray[np.bool_] | None
    """The pixels of which a channel is not finite, masked or a fill value, if there are any."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]

    def part(self, rows: slice, columns: slice = slice(None)) -> Picture:
        missing = None if self.missing is None else self.missing[rows, columns]
        return Picture(self.pixels[rows, columns], missing)


def read_picture(image: Any, axes: tuple[int, ...], nodata: Any) -> Picture:
    if hasattr(image, "data_vars"):
        raise TypeError("explore shows one picture; pick a variable of the Dataset")
    fills = [nodata]
    if hasattr(image, "dims"):  # xarray
        fills += [image.attrs.get(name) for name in FILL_ATTRIBUTES]
        image = image.data
    if isinstance(image, Image.Image):
        image = np.asarray(_in_screen_colours(image))
    image = on_host("image", image.detach() if is_tensor(image) else image)
    # Before any values are read, since a lazy stack may not fit in memory.
    _check_shape(np.shape(image), axes)
    values, mask = _values_and_mask(image)
    if values.dtype.kind == "c":
        raise ValueError(f"explore shows one real picture, got {values.dtype}")

    def arranged(array: NDArray[Any]) -> NDArray[Any]:
        lined_up = np.moveaxis(array, sorted(axes), (0, 1))
        return lined_up.reshape(*lined_up.shape[:2], -1)

    gaps = [] if mask is None else [np.broadcast_to(mask, values.shape)]
    for fill in fills:
        if fill is not None:
            # As Python numbers, they are rounded to the pixels' type before they are compared.
            gaps += [values == each for each in np.ravel(fill).tolist()]
    if values.dtype.kind == "f":
        gaps.append(~np.isfinite(values))
    missing = None
    for gap in filter(np.any, gaps):
        for channel in np.moveaxis(arranged(gap), 2, 0):
            missing = channel if missing is None else missing | channel
    return Picture(arranged(values), missing)


def _check_shape(shape: tuple[int, ...], axes: tuple[int, ...]) -> None:
    others = [length for axis, length in enumerate(shape) if axis not in axes]
    *frames, channels = others or [1]
    if len(axes) != 2 or 0 in shape or channels > MOST_CHANNELS or max(frames, default=1) > 1:
        raise ValueError(
            f"explore shows one real picture of 1 to {MOST_CHANNELS} channels with two blurred "
            f"axes, got shape {shape} with axes={axes}"
        )


def _in_screen_colours(image: Image.Image) -> Image.Image:
    """Pillow knows how to show a palette or CMYK, but would clip deep greys."""
    if image.mode[0] in "IF":
        return image
    if image.mode == "La":  # It converts to nothing else.
        return image.convert("LA")
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _values_and_mask(image: Any) -> tuple[NDArray[Any], Any]:
    if hasattr(image, "magnitude"):  # pint
        return _values_and_mask(image.magnitude)
    if hasattr(image, "compute"):  # Dask
        return _values_and_mask(image.compute())
    if hasattr(image, "unmasked"):  # astropy
        return np.asarray(image.unmasked), image.mask
    return np.asarray(image), image.mask if np.ma.isMaskedArray(image) else None
