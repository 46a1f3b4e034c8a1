"""Whatever else NumPy can read from host memory, and the refusal of what is no image."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._describe.arguments import show
from .interface import Call, Prepare, Task

DLPACK_HOST_MEMORY = (1, 3, 11)  # Plain, and pinned by CUDA or ROCm.


def prepare(image: Any, call: Call, prepare_contents: Prepare) -> Task:
    if isinstance(image, np.ndarray):
        return prepare_contents(np.asarray(image), call)
    if isinstance(image, list | tuple) and _holds_masks(image):
        raise TypeError("image is a list of masked arrays; join them with np.ma.stack first")
    # This may be a masked array, as it is for a netCDF variable.
    return prepare_contents(as_array(image), call)


def as_array(image: Any, name: str = "image") -> NDArray[Any]:
    if isinstance(image, np.ndarray):
        return image
    if image is None or isinstance(image, str | bytes | bytearray | os.PathLike):
        raise _not_an_image(image, name)
    if hasattr(image, "__dlpack_device__"):
        is_remote = image.__dlpack_device__()[0] not in DLPACK_HOST_MEMORY
    else:
        is_remote = hasattr(image, "__cuda_array_interface__")
    if is_remote:
        raise TypeError(
            f"{name} is a {type(image).__name__} in GPU memory, which this call cannot read. Copy "
            "it to the host first, as with tensor.cpu() or array.get(). gblur.blur and the effects "
            "take PyTorch's and CuPy's arrays where they lie"
        )
    if hasattr(image, "__dlpack__") and not hasattr(image, "__array__"):
        return np.from_dlpack(image)
    try:
        array: NDArray[Any] = np.asanyarray(image)
    except ValueError as error:
        if isinstance(image, list | tuple):  # Its rows differ in length.
            raise _not_an_image(image, name) from error
        raise
    if array.dtype.kind in "OSU":
        raise _not_an_image(image, name)
    return array


def _holds_masks(rows: list[Any] | tuple[Any, ...]) -> bool:
    """Whether making one array of `rows` would unmask something."""
    if any(issubclass(kind, np.ndarray) and hasattr(kind, "mask") for kind in set(map(type, rows))):
        return any(np.any(row.mask) for row in rows if hasattr(row, "mask"))
    return False


def _not_an_image(image: object, name: str) -> TypeError:
    if image is None:
        advice = "A reader such as cv2.imread returns None for a file that it cannot read"
    elif isinstance(image, bytes | bytearray):
        advice = (
            "Decode a file with PIL.Image.open(io.BytesIO(data)), or view raw pixels with "
            "np.frombuffer"
        )
    elif isinstance(image, str | os.PathLike) or hasattr(image, "read"):
        advice = "Open the file first, as with PIL.Image.open"
    else:
        advice = "Pass a rectangular array of numbers; gblur.stream takes a series of frames"
    return TypeError(f"{name} must be an array or a picture, got {show(image)}. {advice}")
