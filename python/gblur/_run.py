"""Sends a call to the code for its kind of image."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _host, _resident
from ._arguments import flag
from ._call import Call
from ._device_array import DeviceArray
from ._devices import Device
from ._foreign import is_dask, unwrap


def run(
    image: Any,
    call: Call,
    out: Any,
    device: str | Device | None,
    progress: bool = False,
    maps: Sequence[NDArray[Any]] = (),
) -> Any:
    """`maps` are further inputs of the plan, each with one value per pixel of the blurred axes."""
    if progress is not False:
        flag("progress", progress)
    if type(image) is np.ndarray:
        return _host.run(image, call, out, device, progress, maps)
    image, options, wrap = unwrap(image, call.options, out)
    call = call._replace(options=options)
    if isinstance(image, DeviceArray):
        result = _resident.run(image, call, out, device, maps)
    elif is_dask(image):
        from . import _dask

        result = _dask.run(image, call, out, device, maps)
    else:
        result = _host.run(image, call, out, device, progress, maps)
    return wrap(result) if wrap and out is None else result
