"""The axes, type, shape and memory format of a tensor's result. None of it reads any values."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._describe.arguments import per_pass, refusal
from .._describe.blur import SinglePass, lengths_of
from .._describe.options import SUPPORTED_TYPES, Options, check_dtype
from .._kinds.interface import Call, check_out_shape
from .._plan.axes import default_tensor_axes, numbered
from .._plan.dtypes import result_dtype


@functools.cache
def numpy_dtype(dtype: torch.dtype) -> np.dtype[Any]:
    """The type that the engines see: float32 for bfloat16."""
    try:
        return np.dtype(check_dtype(dtype)[0])
    except TypeError:
        raise refusal(
            TypeError, "a tensor's dtype", f"bfloat16, {SUPPORTED_TYPES}", dtype
        ) from None


@functools.cache
def torch_dtype(dtype: np.dtype[Any]) -> torch.dtype:
    found: torch.dtype = getattr(torch, dtype.name)
    return found


def settled(call: Call, image: Tensor) -> Call:
    """With the axes numbered, the result's type named, and `out` checked and left to the caller."""
    if image.layout is not torch.strided or image.is_nested:
        raise TypeError("image must be a dense tensor; use to_dense() or unbind() first")
    operation, options, out, *rest = call
    if out is not None and not (isinstance(out, Tensor) and out.device == image.device):
        found = out.device if isinstance(out, Tensor) else type(out)
        raise refusal(TypeError, "out", f"a tensor on the image's device, {image.device}", found)
    axes = default_tensor_axes(image.shape) if options.axes is None else options.axes
    options = _settled(options, axes, image.ndim, image.dtype, None if out is None else out.dtype)
    if isinstance(operation, SinglePass):
        operation = operation.at_size([int(image.shape[axis]) for axis in axes_of(options)])
    if out is not None:
        shape = shape_of(image, axes_of(options), lengths_of(operation))
        check_out_shape(tuple(out.shape), tuple(shape), tuple(image.shape))
    return Call(operation, options, None, *rest)  # type: ignore[arg-type]


@functools.lru_cache
def _settled(
    options: Options,
    axes: tuple[int | str, ...],
    rank: int,
    image: torch.dtype,
    out: torch.dtype | None,
) -> Options:
    of_out = None if out is None else numpy_dtype(out)
    dtype = result_dtype(numpy_dtype(image), options.dtype, of_out)
    is_bfloat16 = (out or image) is torch.bfloat16 if options.dtype is None else options.bfloat16
    if out is not None and is_bfloat16 != (out is torch.bfloat16):
        raise TypeError(f"dtype disagrees with out, which is {out}")
    return options._replace(axes=numbered(axes, rank), dtype=dtype, bfloat16=is_bfloat16)


def axes_of(options: Options) -> tuple[int, ...]:
    """Of `settled` options."""
    return options.axes  # type: ignore[return-value]


def dtype_of(options: Options) -> torch.dtype:
    """The result's, for `settled` options."""
    return torch.bfloat16 if options.bfloat16 else torch_dtype(options.dtype)


def length_for_each(axes: Sequence[int], lengths: int | tuple[int, ...]) -> tuple[int, ...]:
    """The argument `shape`, with an item for each blurred axis."""
    return per_pass("shape", lengths, (*range(len(axes)),))


def shape_of(
    image: Tensor, axes: Sequence[int], lengths: int | tuple[int, ...] | None
) -> list[int]:
    """The result's. `lengths` is the argument `shape`."""
    shape = list(image.shape)
    if lengths is not None:
        for axis, length in zip(axes, length_for_each(axes, lengths), strict=True):
            shape[axis] = length
    return shape


def innermost_axis(image: Tensor) -> int | None:
    """The axis before height and width that is last in memory, as channels are in channels_last."""
    for axis, stride in enumerate(image.stride()[:-2]):
        if stride == 1 and image.shape[axis] > 1:
            return axis
    return None


def new_result(image: Tensor, shape: list[int], dtype: torch.dtype) -> Tensor:
    """An empty tensor in the image's memory format."""
    inner = innermost_axis(image)
    order = sorted(range(image.ndim), key=lambda axis: axis == inner)
    return torch.empty_permuted(shape, order, dtype=dtype, device=image.device)
