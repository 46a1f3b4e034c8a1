"""The gradient of a blur that nothing traces. The operator would cost more than a small blur."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .._describe.blur import Blur
from .._describe.tensors import is_traced
from .._kinds.interface import Call
from . import forms, values
from .linear import linear_part


class Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, image: Tensor, call: Call, run: Callable[[], Tensor]) -> Tensor:
        """`run` does `call`, which is a linear `Blur` with settled options."""
        ctx.call = call
        ctx.shape = image.shape
        ctx.dtype = image.dtype
        return run()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        radius, stages = ctx.call.operation
        gradient, options = linear_part(gradients[0], ctx.call.options, ctx.dtype)
        lengths = stages.lengths and tuple(ctx.shape[axis] for axis in forms.axes_of(options))
        stages = stages._replace(lengths=lengths, transposed=not stages.transposed)
        call = ctx.call._replace(operation=Blur(radius, stages), options=options)
        if is_traced(gradient):
            from .traced import run_operator

            return run_operator(gradient, call), None, None
        run = values.prepare(gradient, call).run
        if torch.is_grad_enabled():  # A derivative of this one may follow.
            return Differentiable.apply(gradient, call, run), None, None
        return run(), None, None
