"""`upload`."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _native
from ._describe.tensors import on_host
from ._devices import Device
from ._kinds.device import DeviceArray, adapter_number
from ._kinds.foreign import as_array
from ._kinds.xarray import FILL_ATTRIBUTES
from ._plan.dtypes import as_reals, supported
from ._types import DeviceName, Readable


def upload(array: Readable, device: DeviceName | Device = "gpu") -> DeviceArray:
    """Copies `array` to the GPU, so that a chain of blurs crosses the bus only at its ends.

    >>> on_gpu = gblur.upload(np.full((8, 8), 7, np.uint8))
    >>> int(np.asarray(gblur.blur(gblur.blur(on_gpu, 1), 2))[0, 0])
    7
    """
    adapter = adapter_number(device)
    if isinstance(array, DeviceArray) and array._adapter == adapter:
        return DeviceArray(array._resident, array.shape, array.dtype, adapter)
    host = array if type(array) is np.ndarray else _bare(array)
    dtype = supported("array's dtype", host.dtype)
    resident = _native.Resident(as_reals(host), adapter) if host.size else None
    return DeviceArray(resident, host.shape, dtype, adapter)


def _bare(image: Any) -> Any:
    """The numbers alone, unless blurring them alone would give wrong pixels."""
    if any(name in getattr(image, "attrs", ()) for name in FILL_ATTRIBUTES):
        raise TypeError(
            "a DeviceArray holds no fill value; upload np.asarray(array) and blur it with nodata="
        )
    if hasattr(image, "getbands") and ("P" in image.getbands() or "transparency" in image.info):
        raise TypeError(
            'a DeviceArray holds no palette or transparent colour; upload image.convert("RGBA") '
            "and blur it with alpha=True"
        )
    host = as_array(on_host("array", getattr(image, "magnitude", image)), "array")
    if hasattr(host, "mask"):
        raise TypeError(
            "a DeviceArray holds no mask; upload array.filled(np.nan) and blur it with "
            'nan_policy="omit"'
        )
    return np.asarray(host)
