"""CuPy's arrays."""

from __future__ import annotations

from typing import Any

import cupy
import numpy as np

from .._describe.arguments import refusal
from .._describe.blur import result_shape
from .._plan.dtypes import result_dtype, supported
from . import cuda
from .interface import Call, Prepare, Task, check_out_shape


class _Cupy:
    dense = staticmethod(cupy.ascontiguousarray)
    empty = staticmethod(cupy.empty)
    moveaxis = staticmethod(cupy.moveaxis)

    def __init__(self, card: int) -> None:
        self.card = card

    def stream(self) -> int:
        return int(cupy.cuda.get_current_stream().ptr)

    def address(self, array: Any) -> int:
        return int(array.data.ptr)

    def free_cache(self) -> None:
        cupy.get_default_memory_pool().free_all_blocks()


def prepare(image: Any, call: Call, prepare_contents: Prepare) -> Task:
    out = call.out
    inner = call._replace(out=None)
    if out is not None:
        if not (isinstance(out, cupy.ndarray) and out.device == image.device):
            raise refusal(TypeError, "out", "a CuPy array on the image's device", type(out))
        dtype = result_dtype(supported("image's dtype", image.dtype), call.options.dtype, out.dtype)
        inner = inner.with_options(dtype=dtype)
    if cuda.goes_through_host(call) or cupy.cuda.runtime.is_hip:
        task = prepare_contents(image.get(), inner).then(cupy.asarray)
    else:
        task = cuda.prepare(image, np.dtype(image.dtype), inner, _Cupy(image.device.id))
    if out is not None:
        shape = result_shape(call.operation, task.layout.passes, image.shape)
        check_out_shape(out.shape, shape, image.shape)

    def run() -> Any:
        with image.device:
            result = task.run()
            if out is None:
                return result
            out[...] = result
            return out

    return task._replace(run=run)
