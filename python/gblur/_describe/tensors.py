"""Recognises tensors, and reads those among the arguments. No library is imported for others."""

from __future__ import annotations

import sys
from typing import Any


def _torch() -> Any:
    # Not through `sys.modules`: PyTorch's compiler would depend on all of that, and can fail on it.
    import torch

    return torch


def is_tensor(value: object) -> bool:
    return hasattr(type(value), "__torch_function__") and isinstance(value, _torch().Tensor)


def is_cupy(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("cupy"), "ndarray", ()))


def is_compiled(value: object) -> bool:
    """Whether `torch.compile` is reading the code that has this tensor."""
    return is_tensor(value) and _torch().compiler.is_dynamo_compiling()


def is_traced(value: Any) -> bool:
    """Whether it is a tensor whose operations something follows, beyond plain autograd."""
    if not is_tensor(value):
        return False
    torch = _torch()
    return bool(
        torch.compiler.is_compiling()
        or torch.jit.is_tracing()
        or torch._C._len_torch_dispatch_stack()
        or is_transformed()
        or value.is_meta
        or has_tangent(value)
    )


def is_transformed() -> bool:
    """Whether this runs under one of `torch.func`'s transforms."""
    return bool(_torch()._C._are_functorch_transforms_active())


def has_tangent(tensor: Any) -> bool:
    return _torch().autograd.forward_ad.unpack_dual(tensor).tangent is not None


def wants_gradient(tensor: Any) -> bool:
    """In either direction."""
    return (tensor.requires_grad and _torch().is_grad_enabled()) or has_tangent(tensor)


def uncompiled(function: Any) -> Any:
    """`function`, as one that `torch.compile` calls and does not read."""
    return _torch().compiler.disable(function)


def no_gradient_for(name: str) -> RuntimeError:
    return RuntimeError(
        f"{name} requires a gradient, and gblur has one only for the image. Detach it"
    )


def refuse_gradient(name: str, value: object) -> None:
    if is_tensor(value) and wants_gradient(value):
        raise no_gradient_for(name)


def on_host(name: str, value: Any) -> Any:
    """A tensor or a CuPy array as NumPy's; anything else as it is."""
    if is_tensor(value):
        refuse_gradient(name, value)
        is_bfloat16 = value.dtype is _torch().bfloat16
        return (value.float() if is_bfloat16 else value).numpy(force=True)
    return value.get() if is_cupy(value) else value
