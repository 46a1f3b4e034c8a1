"""Fast, accurate blurs for NumPy images, on the GPU or the CPU."""

import importlib
from typing import TYPE_CHECKING

from . import _native
from ._blur import blur
from ._devices import Device, devices
from ._explain import Explanation, explain
from ._explore import explore
from ._hdr import decode_hdr
from ._kinds.device import DeviceArray
from ._native import DeviceError
from ._stream import stream
from ._threads import get_num_threads, set_num_threads
from ._types import DeviceName, FilterName, KernelName, ModeName, NanPolicy
from ._upload import upload

if TYPE_CHECKING:
    from . import effects, ndimage, unity
    from . import torch as torch
else:
    # These load on first use, to keep `import gblur` quick.
    def __getattr__(name: str) -> object:
        if name in ("effects", "ndimage", "torch", "unity"):
            return importlib.import_module(f".{name}", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = _native.VERSION

__all__ = [
    "Device",
    "DeviceArray",
    "DeviceError",
    "DeviceName",
    "Explanation",
    "FilterName",
    "KernelName",
    "ModeName",
    "NanPolicy",
    "blur",
    "decode_hdr",
    "devices",
    "effects",
    "explain",
    "explore",
    "get_num_threads",
    "ndimage",
    "set_num_threads",
    "stream",
    "unity",
    "upload",
]
