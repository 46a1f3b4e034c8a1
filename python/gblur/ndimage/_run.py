"""Runs a described filter: as one plan if it can be, else in parts that NumPy puts together."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._apply import apply, prepare
from .._describe.arguments import refusal
from .._describe.correlation import Placement, Separable, Single, correlation
from .._describe.derivatives import Derivatives, Filters
from .._describe.family import Family
from .._describe.operation import Operation
from .._describe.options import Options
from .._devices import Device
from .._kinds.interface import Call
from .._kinds.ndarray import run_directly
from ._arrays import is_on_gpu


def run(array: Any, family: Family, size: Any, out: Any, device: str | Device | None) -> Any:
    if type(array) is np.ndarray:
        result = run_directly(array, family, size, out, device)
        if result is not None:
            return result
    return apply(array, family.member(size), family.options, out, device)


def run_derivatives(
    array: Any, sigmas: tuple[float, ...], filters: Filters, out: Any, device: str | Device | None
) -> Any:
    terms, options, magnitude, family = filters
    # One plan has one mode per axis, and takes a complex number's parts apart.
    if len(options) == 1 and not (magnitude and array.dtype.kind == "c"):
        return run(array, family, sigmas, out, device)
    if is_on_gpu(array):
        raise ValueError(
            "a DeviceArray or a CuPy array takes one mode for all derivatives, and must be real "
            "for the gradient magnitude; bring it to the host first"
        )
    each_options = options if len(options) > 1 else options * len(terms)
    parts: list[tuple[Operation, Options]] = [
        (Derivatives(sigmas, (term,), False), own)
        for term, own in zip(terms, each_options, strict=True)
    ]
    dtype = prepare(array, Call(*parts[0], out, device)).layout.dtype
    wide = np.result_type(array.dtype, dtype, np.float32)
    return _in_parts(array, parts, wide, _magnitude if magnitude else _sum, dtype, out, device)


def run_correlation(
    array: Any, weights: NDArray[Any], placement: Placement, out: Any, device: str | Device | None
) -> Any:
    options = placement.options
    dtype = array.dtype if options.dtype is None else options.dtype
    if weights.dtype.kind != "c":
        return run(array, correlation(weights, placement, dtype), None, out, device)
    if is_on_gpu(array):
        raise refusal(ValueError, "weights", "real for a DeviceArray or a CuPy array", weights)
    families = [correlation(part, placement, dtype) for part in (weights.real, weights.imag)]
    parts = [(family.only, family.options) for family in families]
    wide = np.result_type(array.dtype, np.finfo(dtype).dtype)
    return _in_parts(array, parts, wide, _complex_sum, dtype, out, device)


def _in_parts(
    array: Any,
    parts: list[tuple[Operation, Options]],
    wide: np.dtype[Any],
    join: Callable[..., NDArray[Any]],
    dtype: np.dtype[Any],
    out: Any,
    device: str | Device | None,
) -> Any:
    """Each part is of type `wide`, so that the result is rounded once."""
    results = [apply(array, part, own._replace(dtype=wide), None, device) for part, own in parts]
    is_lazy = not isinstance(array, np.ndarray)
    total = results[0].map_blocks(join, *results[1:]) if is_lazy else join(*results)
    return convert(total, dtype, out, device)


def convert(array: Any, dtype: np.dtype[Any], out: Any, device: str | Device | None) -> Any:
    """Rounds as a filter's result is rounded."""
    return run(array, _conversion(dtype), None, out, device)


@functools.cache
def _conversion(dtype: np.dtype[Any]) -> Family:
    return Single(Separable(()), Options(axes=(), dtype=dtype, like_scipy=True))


def _sum(*parts: NDArray[Any]) -> NDArray[Any]:
    with np.errstate(all="ignore"):
        return np.asarray(sum(parts))


def _magnitude(*parts: NDArray[Any]) -> NDArray[Any]:
    with np.errstate(all="ignore"):
        return np.asarray(np.sqrt(sum(part * part for part in parts)))


def _complex_sum(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """`first + 1j * second`, without multiplying an infinity by zero."""
    total = first.astype(np.promote_types(first.dtype, np.complex64))
    with np.errstate(all="ignore"):
        total.real -= second.imag
        total.imag += second.real
    return total
