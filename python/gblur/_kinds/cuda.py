"""Arrays in CUDA's memory, whichever library holds them. They never leave their card."""

from __future__ import annotations

import functools
import math
from typing import Any, Protocol

import numpy as np

from .. import _native
from .._describe.arguments import refusal, warn
from .._describe.blur import Blur, Stages, result_shape
from .._describe.options import Options
from .._devices import requested
from .._plan.gaps import NAN_FOUND
from .interface import Call, Task

_SMALLEST_CALL = Call(Blur(0.0, Stages(1, 1, "gaussian", "antialias")), Options(), device="gpu")


class Library(Protocol):
    """What differs between PyTorch and CuPy, for arrays on one card."""

    card: int
    """CUDA's number for it."""

    def stream(self) -> int: ...
    def address(self, array: Any) -> int: ...
    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any: ...
    def dense(self, array: Any) -> Any: ...
    def moveaxis(self, array: Any, source: int, destination: int) -> Any: ...
    def free_cache(self) -> None: ...


def goes_through_host(call: Call) -> bool:
    return requested(call.device) == "cpu"


def prepare(image: Any, dtype: np.dtype[Any], call: Call, library: Library) -> Task:
    """`call` has no `out`, and the result is C-ordered."""
    request = requested(call.device)
    adapter = functools.partial(_native.cuda_adapter, library.card)
    if isinstance(request, int) and request != adapter():
        raise refusal(ValueError, "device", 'the card that holds the image, or "cpu"', call.device)
    image_shape = tuple(image.shape)
    plan, layout, maps = call.plan(image_shape, dtype, None)
    if layout.gaps.need_mask or call.mask is not None:
        raise ValueError(
            "an array in CUDA's memory takes no mask and one value of nodata, and a complex one "
            'can leave out nothing. device="cpu" goes through the host'
        )
    if call.progress:
        warn("progress has no effect in CUDA's memory, where work is queued and not waited for")
    shape = result_shape(call.operation, layout.passes, image_shape)
    # The engines write a real image's result as reals.
    becomes_complex = layout.dtype.kind == "c" and dtype.kind != "c"
    written = np.finfo(layout.dtype).dtype if becomes_complex else layout.dtype.newbyteorder("=")

    def queue() -> Any:
        moved = layout.moved_axis
        source = library.dense(image if moved is None else library.moveaxis(image, moved, -1))
        result = library.empty(layout.arranged(shape), written)
        own_maps = layout.native_maps(call.maps, image.ndim)
        addresses = library.address(source), library.address(result)
        plan.run_cuda(library.card, library.stream(), *addresses, maps.around(own_maps))
        if moved is not None:
            result = library.dense(library.moveaxis(result, -1, moved))
        return result + 0j if becomes_complex else result

    def run() -> Any:
        if 0 in image_shape:
            return library.empty(shape, layout.dtype)
        if layout.gaps.refuses_nan and (image != image).any():
            raise ValueError(NAN_FOUND)
        try:
            return queue()
        except _native.DeviceError as error:
            if "out of memory" not in str(error):
                raise
        # The library keeps all the memory that it has used, and Vulkan needs room beside that. By
        # now the first try's arrays are gone, which could have pinned large blocks of it.
        library.free_cache()
        # NVIDIA's Vulkan goes on refusing a size that has failed, until it has made small buffers.
        if math.prod(image_shape) > 1:
            pixel = library.empty((1,), np.dtype(np.float32))
            prepare(pixel, np.dtype(np.float32), _SMALLEST_CALL, library).run()
        return queue()

    return Task(plan, layout, adapter, run)
