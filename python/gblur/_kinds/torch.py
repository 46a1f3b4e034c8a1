"""PyTorch's tensors, on any device. `gblur._tensors` has the parts."""

from __future__ import annotations

import functools
from typing import Any, NoReturn

import numpy as np
import torch
from torch import Tensor

from .._describe.blur import Blur
from .._describe.tensors import wants_gradient
from .._plan.axes import default_tensor_axes
from .._tensors import forms, values
from .._tensors.eager import Differentiable
from .._tensors.linear import check_linear, no_gradient
from .interface import Call, Prepare, Task


def prepare(image: Tensor, call: Call, prepare_contents: Prepare) -> Task:
    if torch.jit.is_tracing():  # type: ignore[attr-defined, no-untyped-call]
        raise RuntimeError("torch.jit.trace would take this call's result for a constant")
    out = call.out
    if isinstance(out, np.ndarray) and image.is_cpu:
        axes = default_tensor_axes(image.shape) if call.options.axes is None else call.options.axes
        task = values.prepare_dense(image, call.with_options(axes=axes))
        refusal = functools.partial(_refuse, "a NumPy array as out")
        return task._replace(run=refusal) if wants_gradient(image) else task

    call = forms.settled(call, image)
    task = values.prepare(image, call)
    if wants_gradient(image):
        task = task._replace(run=functools.partial(_with_gradient, image, call, task.run))
    return task if out is None else task.then(out.copy_)


def _with_gradient(image: Tensor, call: Call, run: Any) -> Any:
    if type(call.operation) is not Blur:
        _refuse("an effect")
    check_linear(call.options, [given.name for given in call.shared_maps])
    return Differentiable.apply(image, call, run)


def _refuse(cause: str) -> NoReturn:
    raise no_gradient(cause)
