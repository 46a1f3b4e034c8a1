"""The types that gblur takes and returns."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import refusal

_LARGEST_SIZE = {"b": 1, "u": 8, "i": 8, "f": 8, "c": 16}
_SUPPORTED = "an integer type, float16, float32, float64, complex64 or complex128"


def supported(name: str, dtype: np.dtype[Any]) -> np.dtype[Any]:
    """`dtype` in native byte order."""
    if dtype.itemsize > _LARGEST_SIZE.get(dtype.kind, -1):
        raise refusal(TypeError, name, _SUPPORTED, str(dtype))
    return dtype.newbyteorder("=")


def result_dtype(
    image: np.dtype[Any], dtype: Any, out: np.dtype[Any] | None, *, rounds_floats: bool = False
) -> np.dtype[Any]:
    """Follows NumPy's same-kind rule, unless `rounds_floats` lets floats become integers."""
    if dtype is None and out is None:
        return np.dtype(np.float32) if image.kind == "b" else image
    name = "out's dtype" if dtype is None else "dtype"
    try:
        wanted: np.dtype[Any] = np.dtype(out if dtype is None else dtype)
    except (TypeError, ValueError):
        raise refusal(TypeError, name, _SUPPORTED, dtype) from None
    result = supported(name, wanted)
    if out is not None and result != out.newbyteorder("="):
        raise TypeError(f"dtype={wanted} disagrees with out, which is {out}")
    kinds = {"c": "c", "f": "uifc" if rounds_floats else "fc"}.get(image.kind, "uifc")
    if result.kind not in kinds:
        allowed = {"c": "a complex type", "fc": "a float or complex type"}.get(kinds, _SUPPORTED)
        raise refusal(TypeError, name, f"{allowed} for a {image} image", str(wanted))
    return wanted


def real_part(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.empty(0, dtype).real.dtype


def as_reals(array: NDArray[Any]) -> NDArray[Any]:
    """A view that the engines can take: of at least one axis, with complex parts along the last."""
    if array.dtype.kind == "c":
        return array[..., None].view(array.real.dtype)
    return array if array.ndim else array[None]
