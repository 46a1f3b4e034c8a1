"""Turns a call of `blur` or a Unity script into a call of the operator, for whatever traces it.

It reads no tensor, since a traced one has no values.
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import forward_ad

from .._apply import call_of
from .._describe.arguments import per_pass
from .._describe.blur import Blur
from .._describe.frozen import FrozenArray
from .._describe.radius import check_radius
from .._describe.tensors import refuse_gradient, wants_gradient
from .._devices import requested
from .._kinds.interface import Call
from . import forms, operator
from .settings import Settings, as_text


def call(module: str, name: str, image: Tensor, /, **given: Any) -> Tensor:
    """Does the function `name` of `module`."""
    radius = given.pop("radius") if _is_deferred(given.get("radius")) else None
    tensors = {
        key: _constant(key, given.pop(key))
        for key in ("kernel", "weights", "where")
        if isinstance(given.get(key), Tensor)
    }
    described = call_of(getattr(sys.modules[module], name), (), given)
    requested(described.device)
    result = run_operator(image, forms.settled(described, image), radius, **tensors)
    return result if described.out is None else described.out.copy_(result)


def run_operator(image: Tensor, call: Call, radius: Any = None, **tensors: Tensor) -> Tensor:
    """`call` is a settled `Blur`. `radius` and `tensors` stand in for its own."""
    assert isinstance(call.operation, Blur)
    own_radius, stages = call.operation
    lengths = stages.lengths
    if lengths is not None:
        lengths = per_pass("shape", lengths, (*range(len(forms.axes_of(call.options))),))
    if not isinstance(stages.kernel, str):
        tensors["kernel"] = _as_tensor(stages.kernel)
    for name, values, _ in call.shared_maps:
        # Only a Pillow image has come this far as bytes.
        tensors[name] = _as_tensor(np.asarray(values / 255 if values.dtype == "u1" else values))
    kernel = stages.kernel if isinstance(stages.kernel, str) else "gaussian"
    named = stages._replace(kernel=kernel, lengths=None)
    arguments = operator.Arguments(
        _radii(own_radius if radius is None else radius),
        as_text(Settings(named, call.options, call.device, call.progress)),
        lengths=lengths,
        transposed=stages.transposed,
        **tensors,
    )
    return _with_tangent(image, arguments)


def _with_tangent(image: Tensor, arguments: operator.Arguments) -> Tensor:
    """An operator cannot be given a rule for forward mode, and would drop the tangent."""
    if wants_gradient(image):
        operator.check_differentiable(arguments)
    primal, tangent = forward_ad.unpack_dual(image)
    result = operator.blur(primal, arguments)
    if tangent is None:
        return result
    dual: Tensor = forward_ad.make_dual(
        result, operator.derivative(tangent, arguments, result.dtype)
    )
    return dual


def _is_deferred(radius: Any) -> bool:
    """Whether its value may be unknown until the operator runs."""
    listed = radius if isinstance(radius, tuple | list) else (radius,)
    return any(isinstance(each, Tensor | torch.SymFloat | torch.SymInt) for each in listed)


def _constant(name: str, tensor: Tensor) -> Tensor:
    """On the host, where the plan is made."""
    refuse_gradient(name, tensor)
    return tensor.detach().cpu()


def _radii(radius: Any) -> list[Tensor]:
    if not isinstance(radius, tuple | list) or all(type(each) is float for each in radius):
        return [_radius(radius)]
    return [_radius(each) for each in radius]


def _radius(radius: Any) -> Tensor:
    if isinstance(radius, Tensor):
        return _constant("radius", radius)
    if isinstance(radius, torch.SymFloat | torch.SymInt):
        # As a product it stays a variable, so a new radius needs no new graph.
        return _as_tensor(1.0).mul(radius)
    return _as_tensor(radius if isinstance(radius, FrozenArray) else check_radius(radius))


def _as_tensor(checked: Any) -> Tensor:
    values = checked.values if isinstance(checked, FrozenArray) else checked
    return torch.tensor(values, dtype=torch.float64, device="cpu")
