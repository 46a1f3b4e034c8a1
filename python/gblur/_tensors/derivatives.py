"""The operator's derivatives. Those of a blur and of its transpose are each other."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .._describe.tensors import has_tangent, is_transformed, no_gradient_for
from . import forms, operator
from .linear import check_linear, linear_part
from .operator import Arguments
from .settings import as_text, from_text


def blur(image: Tensor, arguments: Arguments) -> Tensor:
    """The operator, with the rules that PyTorch lets only a `Function` have."""
    constants = [tensor for _, tensor in _constants(arguments)]
    if is_transformed() or any(
        each is not None and has_tangent(each) for each in (image, *constants)
    ):
        result: Tensor = _InAllModes.apply(image, _Opaque(arguments), *constants)
        return result
    return operator.blur(image, arguments)


def _constants(arguments: Arguments) -> list[tuple[str, Tensor | None]]:
    named = [(name, getattr(arguments, name)) for name in ("kernel", "weights", "where")]
    return named + [("radius", each) for each in arguments.radius]


def _with_constants(arguments: Arguments, constants: tuple[Any, ...]) -> Arguments:
    kernel, weights, where, *radius = constants
    return arguments._replace(radius=radius, kernel=kernel, weights=weights, where=where)


def _check(arguments: Arguments, are_wanted: list[bool]) -> None:
    """`are_wanted` says which of the constants a derivative is asked for."""
    for (name, _), is_wanted in zip(_constants(arguments), are_wanted, strict=True):
        if is_wanted:
            raise no_gradient_for(name)
    maps = [name for name in ("weights", "where") if getattr(arguments, name) is not None]
    check_linear(from_text(arguments.settings).options, maps)


def _remember(ctx: Any, image: Tensor, arguments: Arguments) -> None:
    constants = [tensor for _, tensor in _constants(arguments)]
    ctx.save_for_backward(*constants)
    ctx.arguments = _with_constants(arguments, (None,) * len(constants))
    ctx.shape = image.shape
    ctx.dtype = image.dtype


def _derivative(change: Tensor, arguments: Arguments, dtype: torch.dtype) -> Tensor:
    settings = from_text(arguments.settings)
    change, options = linear_part(change, settings.options, dtype)
    return blur(change, arguments._replace(settings=as_text(settings._replace(options=options))))


def _gradient(ctx: Any, upstream: Tensor) -> Tensor:
    forward = _with_constants(ctx.arguments, ctx.saved_tensors)
    axes = forms.axes_of(from_text(forward.settings).options)
    lengths = None if forward.lengths is None else [ctx.shape[axis] for axis in axes]
    back = forward._replace(lengths=lengths, transposed=not forward.transposed)
    return _derivative(upstream, back, ctx.dtype)


def _set_up_operator(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    image, *rest = inputs
    arguments = Arguments(*rest)
    _check(
        arguments, [each is not None and each.requires_grad for _, each in _constants(arguments)]
    )
    _remember(ctx, image, arguments)


def _operator_backward(ctx: Any, upstream: Tensor) -> tuple[Any, ...]:
    return _gradient(ctx, upstream), ctx.arguments.radius, *[None] * (len(Arguments._fields) - 1)


torch.library.register_autograd(operator.NAME, _operator_backward, setup_context=_set_up_operator)


@dataclass
class _Opaque:
    """`torch.func` would take a tuple apart."""

    arguments: Arguments


class _InAllModes(torch.autograd.Function):
    """For `torch.func`, and for forward mode, where an operator would drop the tangent."""

    generate_vmap_rule = True

    @staticmethod
    def forward(image: Tensor, given: _Opaque, *constants: Tensor | None) -> Tensor:
        return operator.blur(image, _with_constants(given.arguments, constants))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        image, given, *constants = inputs
        _remember(ctx, image, _with_constants(given.arguments, tuple(constants)))
        ctx.save_for_forward(*constants)
        ctx.set_materialize_grads(False)
        ctx.result_dtype = output.dtype

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor | None) -> tuple[Tensor | None, ...]:
        are_wanted = list(ctx.needs_input_grad[2:])
        _check(_with_constants(ctx.arguments, ctx.saved_tensors), are_wanted)
        gradient = None if upstream[0] is None else _gradient(ctx, upstream[0])
        return gradient, None, *[None] * len(are_wanted)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Tensor:
        arguments = _with_constants(ctx.arguments, ctx.saved_tensors)
        _check(arguments, [tangent is not None for tangent in tangents[2:]])
        return _derivative(tangents[0], arguments, ctx.result_dtype)
