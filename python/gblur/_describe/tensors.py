"""Recognises tensors, and reads those among the arguments, without importing their library."""

from __future__ import annotations

import sys
from typing import Any


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_cupy(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("cupy"), "ndarray", ()))


def is_compiled(value: object) -> bool:
    """Whether `torch.compile` is reading the code that has this tensor."""
    return is_tensor(value) and sys.modules["torch"].compiler.is_dynamo_compiling()


def is_traced(value: Any) -> bool:
    """Whether it is a tensor whose operations something follows, beyond plain autograd."""
    if not is_tensor(value):
        return False
    torch = sys.modules["torch"]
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
    return bool(sys.modules["torch"]._C._are_functorch_transforms_active())


def has_tangent(tensor: Any) -> bool:
    return sys.modules["torch"].autograd.forward_ad.unpack_dual(tensor).tangent is not None


def wants_gradient(tensor: Any) -> bool:
    """In either direction."""
    return (tensor.requires_grad and sys.modules["torch"].is_grad_enabled()) or has_tangent(tensor)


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
        is_bfloat16 = value.dtype is sys.modules["torch"].bfloat16
        return (value.float() if is_bfloat16 else value).numpy(force=True)
    return value.get() if is_cupy(value) else value
