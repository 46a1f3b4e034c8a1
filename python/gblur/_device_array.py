"""Arrays that stay on the GPU between calls."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._arguments import refusal
from ._devices import Device, requested
from ._dtypes import as_reals, supported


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
            array = np.empty(self._shape, self._dtype)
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


def upload(array: ArrayLike, device: str | Device = "gpu") -> DeviceArray:
    """Copies `array` to the GPU, so that a chain of blurs crosses the bus only at its ends.

    >>> on_gpu = gblur.upload(np.full((8, 8), 7, np.uint8))
    >>> int(np.asarray(gblur.blur(gblur.blur(on_gpu, 1), 2))[0, 0])
    7
    """
    adapter = adapter_number(device)
    if isinstance(array, DeviceArray) and array._adapter == adapter:
        return DeviceArray(array._resident, array.shape, array.dtype, adapter)
    host = np.asanyarray(array)
    if hasattr(host, "mask"):
        raise TypeError(
            "a DeviceArray holds no mask; upload array.filled(np.nan) and blur it with "
            'nan_policy="omit"'
        )
    dtype = supported("array's dtype", host.dtype)
    resident = _native.Resident(as_reals(np.asarray(host)), adapter) if host.size else None
    return DeviceArray(resident, host.shape, dtype, adapter)
