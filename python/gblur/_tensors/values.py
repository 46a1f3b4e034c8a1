"""Blurs a tensor's values where they lie, with no thought of gradients."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._kinds import cuda
from .._kinds import ndarray as host
from .._kinds.interface import Call, Task
from .._plan.axes import channel_axis
from . import forms


class _Torch:
    dense = staticmethod(Tensor.contiguous)
    moveaxis = staticmethod(torch.movedim)
    free_cache = staticmethod(torch.cuda.empty_cache)

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.card = device.index

    def stream(self) -> int:
        # The public way, which makes a `Stream`, takes as long as the rest of queueing a blur.
        return int(torch._C._cuda_getCurrentRawStream(self.card))

    def address(self, array: Tensor) -> int:
        return array.data_ptr()

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Tensor:
        return torch.empty(shape, dtype=forms.torch_dtype(dtype), device=self.device)


def prepare(image: Tensor, call: Call) -> Task:
    """The options are `forms.settled`. The result is a new tensor, in the image's memory format."""
    inner = forms.innermost_axis(image)
    axes = forms.axes_of(call.options)
    is_moved = inner is not None and inner == channel_axis(axes, image.ndim)
    dtype = forms.dtype_of(call.options)
    if call.options.bfloat16:
        call = call.with_options(bfloat16=False)
    if inner is not None and is_moved:
        task = prepare_dense(image.movedim(inner, -1), call.with_last(inner, image.ndim))
        task = task._replace(layout=task.layout._replace(axes=axes))
    else:
        task = prepare_dense(image, call)

    def finish(values: Any) -> Tensor:
        result = values if isinstance(values, Tensor) else torch.from_numpy(values)
        if result.dtype is not dtype or result.is_cpu != image.is_cpu:
            result = result.to(image.device, dtype)
        if inner is None:
            return result
        if not is_moved:
            result = result.movedim(inner, -1).contiguous()
        # Autograd would not let a view be changed in place.
        return result.movedim(-1, inner).detach()

    return task.then(finish)


def prepare_dense(image: Tensor, call: Call) -> Task:
    """The result is C-ordered, and NumPy's unless it is in CUDA's memory."""
    if image.dtype is torch.bfloat16:
        image = image.float()
        if call.options.nodata:
            held = torch.tensor(call.options.nodata, dtype=torch.bfloat16, device="cpu")
            call = call.with_options(nodata=tuple(held.tolist()))
    image = image.detach().resolve_conj().resolve_neg()
    if image.is_cuda and not torch.version.hip and not cuda.goes_through_host(call):
        return cuda.prepare(image, forms.numpy_dtype(image.dtype), call, _Torch(image.device))
    # `numpy()` would forbid the caller ever to resize the tensor.
    return host.prepare(np.from_dlpack(image.cpu()), call)
