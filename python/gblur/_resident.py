"""Runs a call on a `DeviceArray`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from ._arguments import refusal
from ._call import Call
from ._device_array import DeviceArray, adapter_number
from ._devices import Device
from ._setup import Setup, set_up


def run(
    image: DeviceArray,
    call: Call,
    out: DeviceArray | None,
    device: str | Device | None,
    maps: Sequence[NDArray[Any]],
) -> DeviceArray:
    setup, resident = checked(image, call, out, device), image._resident
    if resident is not None:
        moved = setup.moved_axis
        channel_stride = 1 if moved is None else math.prod(image.shape[moved + 1 :])
        others = setup.placed(maps, image.ndim) if maps else []
        resident = setup.plan.run_resident(resident, channel_stride, others)
    if out is None:
        return DeviceArray(resident, image.shape, setup.dtype, image._adapter)
    out._resident, out._adapter = resident, image._adapter
    return out


def checked(image: DeviceArray, call: Call, out: Any, device: str | Device | None) -> Setup:
    """Refuses what only a host array can do."""
    setup = set_up(image, call, out, masked=False)
    if device is not None and adapter_number(device) != image._adapter and device != "auto":
        raise refusal(ValueError, "device", "the adapter that holds the DeviceArray", device)
    if call.options.nan_policy == "raise":
        raise refusal(ValueError, "nan_policy", '"propagate" or "omit" for a DeviceArray', "raise")
    if setup.masks_nan:
        raise refusal(ValueError, "nan_policy", '"propagate" for a complex DeviceArray', "omit")
    if setup.dtype.kind == "c" and image.dtype.kind != "c":
        raise refusal(TypeError, "dtype", "real for a real DeviceArray", str(setup.dtype))
    return setup
