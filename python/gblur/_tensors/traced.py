"""Turns a call of `blur` or a Unity script into a call of the operator, for whatever traces it.

It reads no tensor, since a traced one has no values.
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._apply import call_of
from .._describe.arguments import one_or_each
from .._describe.blur import Blur, check_shape
from .._describe.frozen import FrozenArray
from .._describe.radius import check_radius
from .._devices import requested
from .._kinds.interface import Call
from . import derivatives, forms, operator
from .settings import Settings, as_text


def call(module: str, name: str, image: Tensor, /, **given: Any) -> Tensor:
    """Does the function `name` of `module`."""
    radius = (
        given.pop("radius")
        if _is_deferred(given.get("radius"), Tensor | torch.SymFloat | torch.SymInt)
        else None
    )
    tensors = {
        key: given.pop(key).cpu()
        for key in ("kernel", "weights", "where")
        if isinstance(given.get(key), Tensor)
    }
    lengths = given.pop("shape") if _is_deferred(given.get("shape"), torch.SymInt) else None
    described = call_of(getattr(sys.modules[module], name), (), given)
    if lengths is not None:
        assert isinstance(described.operation, Blur)
        own_radius, stages = described.operation
        stages = stages._replace(lengths=one_or_each(lengths, _length))
        described = described._replace(operation=Blur(own_radius, stages))
    requested(described.device)
    result = run_operator(image, forms.settled(described, image), radius, **tensors)
    return result if described.out is None else described.out.copy_(result)


def run_operator(image: Tensor, call: Call, radius: Any = None, **tensors: Tensor) -> Tensor:
    """`call` is a settled `Blur`. `radius` and `tensors` stand in for its own."""
    assert isinstance(call.operation, Blur)
    own_radius, stages = call.operation
    lengths = stages.lengths
    if lengths is not None:
        lengths = forms.length_for_each(forms.axes_of(call.options), lengths)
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
    return derivatives.blur(image, arguments)


def _is_deferred(argument: Any, kinds: Any) -> bool:
    """Whether it holds one of the `kinds` whose value may be unknown until the operator runs."""
    listed = argument if isinstance(argument, tuple | list) else (argument,)
    return any(isinstance(each, kinds) for each in listed)


def _length(length: Any) -> Any:
    return length if isinstance(length, torch.SymInt) else check_shape(length)


def _radii(radius: Any) -> list[Tensor]:
    if not isinstance(radius, tuple | list) or all(type(each) is float for each in radius):
        return [_radius(radius)]
    return [_radius(each) for each in radius]


def _radius(radius: Any) -> Tensor:
    if isinstance(radius, Tensor):
        return radius.cpu()
    if isinstance(radius, torch.SymFloat | torch.SymInt):
        # As a product it stays a variable, so a new radius needs no new graph.
        return _as_tensor(1.0).mul(radius)
    return _as_tensor(radius if isinstance(radius, FrozenArray) else check_radius(radius))


def _as_tensor(checked: Any) -> Tensor:
    values = checked.values if isinstance(checked, FrozenArray) else checked
    return torch.tensor(values, dtype=torch.float64, device="cpu")
