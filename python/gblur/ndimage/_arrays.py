"""Reads `input` and `output` as scipy does, with its complaints."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._describe.arguments import LONGEST_SEQUENCE, refusal, warn
from .._describe.tensors import is_cupy
from .._kinds.device import DeviceArray
from .._kinds.foreign import as_array

_TYPE_CODES = "?bBhHiIlLqQefdFD"


def check_arrays(input: Any, output: Any, complex_weights: bool = False) -> tuple[Any, Any, Any]:
    """The input; the result's type, unless it follows from the input's; and any array to fill."""
    array = input if type(input) is np.ndarray else _readable(input, output)
    if array.dtype.char not in _TYPE_CODES:
        raise RuntimeError(f"array type {array.dtype} not supported")
    if output is None:
        return array, np.promote_types(array.dtype, np.complex64) if complex_weights else None, None
    is_complex = complex_weights or array.dtype.kind == "c"
    out = None
    if _is_type(output):
        dtype = np.dtype(output)
        if is_complex and dtype.kind != "c" and not isinstance(output, str):
            warn("promoting specified output dtype to complex")
            dtype = np.promote_types(dtype, np.complex64)
    else:
        out = output if is_on_gpu(array) else _fillable(output)
        dtype = out.dtype
        if out.shape != array.shape:
            raise RuntimeError(f"output shape not correct: {out.shape}, not {array.shape}")
    if is_complex and dtype.kind != "c":
        raise RuntimeError(f"output must have complex dtype, got {dtype}")
    if dtype.kind == "b" or dtype.char not in _TYPE_CODES:
        raise RuntimeError(f"output must have numeric dtype, got {dtype}")
    return array, dtype, out


def check_weighted(
    input: Any, weights: Any, output: Any, cval: Any
) -> tuple[Any, NDArray[Any], Any, Any]:
    """`check_arrays`, with the weights as an array after the input."""
    weights = np.asarray(weights)
    is_complex = weights.dtype.kind == "c"
    if weights.size > LONGEST_SEQUENCE:
        raise ValueError(f"weights must number at most {LONGEST_SEQUENCE:,}, got {weights.size:,}")
    array, dtype, out = check_arrays(input, output, is_complex)
    if is_complex and array.dtype.kind != "c" and np.iscomplexobj(cval):
        raise refusal(ValueError, "cval", "real when the input is", cval)
    return array, weights if is_complex else weights.astype(np.float64, copy=False), dtype, out


def _readable(input: Any, output: Any) -> Any:
    """An `ndarray`, or the input itself where the result can be of its kind."""
    is_new = output is None or _is_type(output)
    if is_on_gpu(input) and (is_new or type(output) is type(input)):
        return input
    if _is_dask(input) and is_new:
        # scipy ignores masks.
        return input.map_blocks(np.asarray) if hasattr(input._meta, "mask") else input
    return np.asarray(as_array(input, "input"))


def _fillable(output: Any) -> Any:
    # NumPy would make a copy of these, and the result would be lost with it.
    if is_on_gpu(output):
        raise TypeError("output can be a DeviceArray or a CuPy array only when input is one")
    if _is_dask(output):
        raise TypeError("output cannot be a Dask array; see dask.array.store")
    return np.asarray(output)


def is_on_gpu(array: Any) -> bool:
    return isinstance(array, DeviceArray) or is_cupy(array)


def _is_type(output: Any) -> bool:
    return isinstance(output, (type, np.dtype, str))


def _is_dask(array: Any) -> bool:
    return isinstance(array, getattr(sys.modules.get("dask.array"), "Array", ()))
