"""Sees other libraries' images as arrays, and gives results back in kind.

A library that is not imported cannot have made the image, so none is imported here.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import frozen, refusal
from ._call import Options
from ._device_array import DeviceArray

DLPACK_HOST_MEMORY = (1, 3, 11)  # Plain, and pinned by CUDA or ROCm.


def _is(image: object, module: str, *classes: str) -> bool:
    found = sys.modules.get(module)
    return found is not None and isinstance(image, tuple(getattr(found, c, ()) for c in classes))


def is_dask(image: object) -> bool:
    return _is(image, "dask.array", "Array")


def unwrap(
    image: Any, options: Options, out: Any
) -> tuple[Any, Options, Callable[..., Any] | None]:
    """A NumPy, Dask or device array, the options as they apply to it, and the way back."""
    if _is(image, "PIL.Image", "Image"):
        from . import _pillow

        return _pillow.unwrap(image, options, out)
    wrap = None
    if _is(image, "xarray", "DataArray", "Variable"):
        options = options._replace(axes=_numbered(frozen(options.axes), image.dims))
        image, wrap = image.data, functools.partial(_labelled, image)
    if not (isinstance(image, DeviceArray) or is_dask(image)):
        image = as_array(image)
    return image, options, wrap


def as_array(image: Any) -> NDArray[Any]:
    if isinstance(image, np.ndarray):
        return image
    if hasattr(image, "__dlpack_device__"):
        is_remote = image.__dlpack_device__()[0] not in DLPACK_HOST_MEMORY
    else:
        is_remote = hasattr(image, "__cuda_array_interface__")
    if is_remote:
        raise TypeError(
            f"image is a {type(image).__name__} in GPU memory, which gblur cannot share. Copy it "
            "to the host first: tensor.cpu() in PyTorch, array.get() in CuPy. gblur.upload keeps "
            "an array on the GPU between blurs"
        )
    if hasattr(image, "__dlpack__") and not hasattr(image, "__array__"):
        return np.from_dlpack(image)
    return np.asanyarray(memoryview(image) if isinstance(image, bytes) else image)


def _numbered(axes: Any, dimensions: tuple[Any, ...]) -> Any:
    """`axes` with numbers in place of the names of dimensions."""
    if isinstance(axes, tuple):
        return tuple(_numbered(axis, dimensions) for axis in axes)
    if not isinstance(axes, str):
        return axes
    if axes not in dimensions:
        raise refusal(ValueError, "axes", f"among the dimensions {dimensions}", axes)
    return dimensions.index(axes)


def _labelled(like: Any, result: Any) -> Any:
    labelled = like.copy(deep=False, data=result)
    labelled.encoding = {}  # The source file's packing might round the new values when saved.
    return labelled
