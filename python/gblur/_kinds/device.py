"""Arrays that stay on the GPU between calls."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _native
from .._describe.arguments import refusal, warn
from .._describe.blur import result_shape
from .._describe.family import Family
from .._devices import Device, requested
from .._plan.dtypes import as_reals
from .._plan.layout import Layout
from .._plan.plans import direct_plan_for
from .interface import Call, Prepare, Task, check_out_shape


class DeviceArray:
    """An array on the GPU, made by `gblur.upload`. `np.asarray` downloads it.

    `gblur.blur` and the effects return one when given one, without waiting for the GPU.
    """

    __slots__ = ("_adapter", "_dtype", "_resident", "_shape")

    def __init__(
        self,
        resident: _native.Resident | None,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        adapter: int,
    ) -> None:
        self._resident = resident  # None for an empty array
        self._shape = shape
        self._dtype = dtype.newbyteorder("=")
        self._adapter = adapter

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    def wait(self) -> DeviceArray:
        """Waits until the GPU has computed this array, and returns it."""
        if self._resident is not None:
            self._resident.wait()
        return self

    def _download(self) -> Callable[[], NDArray[Any]]:
        """Starts a download, and returns the function that finishes it."""
        download = None if self._resident is None else self._resident.download()

        def finish() -> NDArray[Any]:
            array = _native.empty(self._shape, self._dtype)
            if download is not None:
                download.finish(as_reals(array))
            return array

        return finish

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a DeviceArray cannot become a NumPy array without a copy")
        return np.asarray(self._download()(), dtype)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a DeviceArray cannot be pickled; download it with np.asarray first")

    def __repr__(self) -> str:
        return f"gblur.DeviceArray(shape={self._shape}, dtype={self._dtype})"


def adapter_number(device: str | Device | None) -> int:
    """The adapter that `device` means for a `DeviceArray`, which has no CPU to fall back on."""
    request = "gpu" if device is None else requested(device)
    if request == "cpu":
        allowed = "a GPU for a DeviceArray (np.asarray brings one to the CPU)"
        raise refusal(ValueError, "device", allowed, device)
    return request if isinstance(request, int) else 0


def prepare(image: DeviceArray, call: Call, prepare_contents: Prepare) -> Task:
    out = call.out
    if out is not None and not isinstance(out, DeviceArray):
        raise refusal(TypeError, "out", "a DeviceArray when the image is one", type(out))
    device = call.device
    if device is not None and adapter_number(device) != image._adapter and device != "auto":
        raise refusal(ValueError, "device", "the adapter that holds the DeviceArray", device)
    out_dtype = None if out is None else out.dtype
    plan, layout, maps = call.plan(image.shape, image.dtype, out_dtype)
    shape = result_shape(call.operation, layout.passes, image.shape)
    if out is not None:
        check_out_shape(out.shape, shape, image.shape)
    if error := needs_host(layout, image.dtype):
        raise error
    if call.progress:
        warn("progress has no effect on a DeviceArray, whose work is queued and not waited for")

    def run() -> DeviceArray:
        resident = image._resident
        if resident is not None:
            moved = layout.moved_axis
            channel_strides = (1, 1)
            if moved is not None:
                channel_strides = math.prod(image.shape[moved + 1 :]), math.prod(shape[moved + 1 :])
            own_maps = layout.native_maps(call.maps, image.ndim)
            resident = plan.run_resident(resident, channel_strides, maps.around(own_maps))
        if not isinstance(out, DeviceArray):
            return DeviceArray(resident, shape, layout.dtype, image._adapter)
        out._resident = resident
        out._adapter = image._adapter
        return out

    return Task(plan, layout, lambda: image._adapter, run)


def run_directly(image: DeviceArray, family: Family, size: Any) -> DeviceArray | None:
    """Does the usual call without a `Task`, which costs as much as queueing it; else `None`."""
    found = direct_plan_for(family, size, image._shape, image._dtype, None)
    if found is None or image._resident is None:
        return None
    plan, dtype = found
    resident = plan.run_resident(image._resident, (1, 1), ())
    return DeviceArray(resident, image._shape, dtype, image._adapter)


def needs_host(layout: Layout, dtype: np.dtype[Any]) -> Exception | None:
    """The refusal of a call that only a host array can do."""
    if layout.gaps.refuses_nan:
        allowed = '"propagate", "omit" or "preserve" for a DeviceArray'
        return refusal(ValueError, "nan_policy", allowed, "raise")
    if layout.gaps.need_mask:
        return ValueError(
            "a DeviceArray takes one value of nodata, and a complex one takes neither nodata nor "
            'any nan_policy but "propagate"'
        )
    if layout.dtype.kind == "c" and dtype.kind != "c":
        return refusal(TypeError, "dtype", "real for a real DeviceArray", str(layout.dtype))
    return None
