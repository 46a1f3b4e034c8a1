"""The Gaussian filters of `scipy.ndimage`, with its signatures, meanings and exception types.

The differences are deliberate: integers round once and saturate (NaN gives 0), bool input gives
float32, float16 works, and a negative or NaN `sigma` raises. Each function also takes `device`.
"""

from __future__ import annotations

import numbers
import operator
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._arguments import number, refusal, whole
from ._cache import remembered
from ._call import Call, Options, Scene
from ._devices import Device
from ._foreign import as_array
from ._pipeline import LARGEST_RADIUS, LONGEST_REACH
from ._run import run
from ._setup import MODES, set_up

__all__ = [
    "gaussian_filter",
    "gaussian_filter1d",
    "gaussian_gradient_magnitude",
    "gaussian_laplace",
]

HIGHEST_ORDER = 32
NEGLIGIBLE_SIGMA = 1e-15  # scipy skips such an axis, whatever its order.
_TYPE_CODES = "?bBhHiIlLqQefdFD"

_Term = tuple[tuple[float, int, int], ...]
"""One filter: for each of its axes, the sigma, the reach and the order of derivative."""
_Filters = tuple[tuple[int, ...], tuple[tuple[str, ...], ...], tuple[_Term, ...]]
"""The axes, each term's modes along them, and the terms."""
_COPY: _Filters = ((), ((),), ((),))


def gaussian_filter(
    input: ArrayLike,
    sigma: float | Sequence[float],
    order: int | Sequence[int] = 0,
    output: NDArray[Any] | DTypeLike | None = None,
    mode: str | Sequence[str] = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | Sequence[int | None] | None = None,
    axes: int | Sequence[int] | None = None,
    device: str | Device | None = None,
) -> NDArray[Any]:
    """A Gaussian, or its derivative of the given `order`, along each of `axes` (by default all).

    `sigma`, `order`, `mode` and `radius` are one value or one per axis. `radius` is the kernel's
    half-width, and overrides `truncate`. `output` is an array to fill, or the result's type.

    >>> ramp = np.arange(200, 0, -10, dtype=np.uint8)
    >>> float(gblur.ndimage.gaussian_filter(ramp, 1, order=1, output=float)[10].round(5))
    -9.99928
    """
    array = _array(input)
    filters = _single(array.ndim, axes, sigma, order, mode, truncate, radius)
    return _apply(array, filters, False, output, cval, device)


def gaussian_filter1d(
    input: ArrayLike,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: NDArray[Any] | DTypeLike | None = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
    device: str | Device | None = None,
) -> NDArray[Any]:
    """`gaussian_filter` along one axis.

    >>> gblur.ndimage.gaussian_filter1d([1.0, 2.0, 3.0, 4.0, 5.0], 1).round(3)
    array([1.427, 2.068, 3.   , 3.932, 4.573])
    """
    array, axis = _array(input), operator.index(axis)
    filters = _single(array.ndim, axis, float(sigma), order, mode, truncate, radius)
    return _apply(array, filters, False, output, cval, device)


def gaussian_laplace(
    input: ArrayLike,
    sigma: float | Sequence[float],
    output: NDArray[Any] | DTypeLike | None = None,
    mode: str | Sequence[str] = "reflect",
    cval: complex = 0.0,
    *,
    axes: int | Sequence[int] | None = None,
    truncate: float = 4.0,
    radius: int | Sequence[int | None] | None = None,
    device: str | Device | None = None,
) -> NDArray[Any]:
    """The sum of the Gaussian second derivatives along `axes`.

    >>> float(gblur.ndimage.gaussian_laplace(np.arange(21.0) ** 2, 1, truncate=8)[10].round(3))
    2.0
    """
    array = _array(input)
    filters = _each_axis(array.ndim, axes, sigma, 2, mode, truncate, radius)
    return _apply(array, filters, False, output, cval, device)


def gaussian_gradient_magnitude(
    input: ArrayLike,
    sigma: float | Sequence[float],
    output: NDArray[Any] | DTypeLike | None = None,
    mode: str | Sequence[str] = "reflect",
    cval: complex = 0.0,
    *,
    axes: int | Sequence[int] | None = None,
    truncate: float = 4.0,
    radius: int | Sequence[int | None] | None = None,
    device: str | Device | None = None,
) -> NDArray[Any]:
    """The length of the vector of Gaussian first derivatives along `axes`.

    As in scipy, a single `sigma` smooths along every axis. One for each of `axes` does not.

    >>> y, x = np.mgrid[:16, :16]
    >>> int(gblur.ndimage.gaussian_gradient_magnitude(3 * y - 4 * x, 1)[8, 8])
    5
    """
    array = _array(input)
    filters = _each_axis(array.ndim, axes, sigma, 1, mode, truncate, radius)
    return _apply(array, filters, filters is not _COPY, output, cval, device)


def _array(input: Any) -> NDArray[Any]:
    return input if type(input) is np.ndarray else np.asarray(as_array(input))


@remembered
def _single(
    rank: int, axes: Any, sigma: Any, order: Any, mode: Any, truncate: Any, radius: Any
) -> _Filters:
    axes = _axes(axes, rank)
    given = {"sigma": sigma, "order": order, "mode": mode, "radius": radius}
    columns = [_spread(name, value, len(axes)) for name, value in given.items()]
    used, modes, term = [], [], []
    for axis, sigma, order, mode, radius in zip(axes, *columns, strict=True):
        sigma = number("sigma", sigma, 0, LARGEST_RADIUS)
        if sigma <= NEGLIGIBLE_SIGMA:
            continue
        if not (isinstance(mode, str) and mode in MODES):
            raise refusal(RuntimeError, "mode", f"one of {', '.join(map(repr, MODES))}", mode)
        used.append(axis)
        modes.append(MODES[mode])
        term.append(
            (sigma, _reach(sigma, truncate, radius), whole("order", order, 0, HIGHEST_ORDER))
        )
    return tuple(used), (tuple(modes),), (tuple(term),)


@remembered
def _each_axis(
    rank: int, axes: Any, sigma: Any, order: int, mode: Any, truncate: Any, radius: Any
) -> _Filters:
    """A term for the derivative along each axis. As in scipy, a mode belongs to a whole term."""
    axes = _axes(axes, rank)
    if not axes:
        return _COPY
    # scipy's magnitude smooths along the other axes too, unless told their sigmas are 0.
    smooths_all = order == 1 and (np.ndim(sigma) == 0 or len(sigma) == rank)
    sigmas = _spread("sigma", sigma, rank if smooths_all else len(axes))
    if len(sigmas) < rank:
        sigmas = tuple(sigmas[axes.index(axis)] if axis in axes else 0 for axis in range(rank))
    singles = [
        _single(rank, None, sigmas, order * (np.arange(rank) == axis), own, truncate, radius)
        for axis, own in zip(axes, _spread("mode", mode, len(axes)), strict=True)
    ]
    used, modes, terms = zip(*singles, strict=True)
    return used[0], sum(modes, ()), sum(terms, ())


def _axes(axes: Any, rank: int) -> tuple[int, ...]:
    if axes is None:
        return tuple(range(rank))
    listed = [operator.index(axis) for axis in (axes if isinstance(axes, Iterable) else [axes])]
    for axis in listed:
        if not -rank <= axis < rank:
            raise np.exceptions.AxisError(f"axis {axis} is out of range for {rank} dimensions")
    found = tuple(axis % rank for axis in listed)
    if len(set(found)) < len(found):
        raise refusal(ValueError, "axes", "unique", axes)
    return found


def _spread(name: str, value: Any, count: int) -> tuple[Any, ...]:
    if isinstance(value, str) or not np.iterable(value):
        return (value,) * count
    values = tuple(value)
    if len(values) != count:
        raise RuntimeError(
            f"sequence argument must have length equal to input rank: {name} has {len(values)} "
            f"values for {count} axes"
        )
    return values


def _reach(sigma: float, truncate: Any, radius: Any) -> int:
    if radius is None:
        reach = number("truncate", truncate, 0) * sigma
        return int(number("truncate * sigma", reach, 0, LONGEST_REACH) + 0.5)
    if not isinstance(radius, numbers.Integral):
        raise refusal(ValueError, "radius", "a nonnegative integer", radius)
    return whole("radius", radius, 0, LONGEST_REACH)


def _apply(
    array: NDArray[Any],
    filters: _Filters,
    magnitude: bool,
    output: Any,
    cval: Any,
    device: str | Device | None,
) -> NDArray[Any]:
    axes, modes, terms = filters
    if array.dtype.char not in _TYPE_CODES:
        raise RuntimeError(f"array type {array.dtype} not supported")
    dtype, out = (None, None) if output is None else _destination(array, output)
    options = Options(modes[0], cval, axes, dtype=dtype, like_scipy=True)
    call = Call(_recipe, (terms, magnitude), options)
    if len(set(modes)) == 1 and not (magnitude and array.dtype.kind == "c"):
        result: NDArray[Any] = run(array, call, out, device)
        return result

    # One plan has one mode per axis, and takes a complex number's parts apart.
    dtype = set_up(array, call, out, masked=False).dtype
    wide = options._replace(dtype=np.result_type(array.dtype, dtype, np.float32))
    parts = (
        run(array, Call(_recipe, ((term,), False), wide._replace(mode=mode)), None, device)
        for mode, term in zip(modes, terms, strict=True)
    )
    with np.errstate(all="ignore"):
        total = np.sqrt(sum(part * part for part in parts)) if magnitude else sum(parts)
    return _apply(np.asarray(total), _COPY, False, dtype if out is None else out, 0, device)


def _destination(array: NDArray[Any], output: Any) -> tuple[Any, NDArray[Any] | None]:
    """`output` as a type or as an array, with scipy's complaints."""
    is_complex = array.dtype.kind == "c"
    if isinstance(output, type | np.dtype | str):
        dtype, out = np.dtype(output), None
        if is_complex and dtype.kind != "c" and not isinstance(output, str):
            warnings.warn("promoting specified output dtype to complex", stacklevel=4)
            dtype = np.promote_types(dtype, np.complex64)
    else:
        out = np.asarray(output)
        dtype = out.dtype
        if out.shape != array.shape:
            raise RuntimeError(f"output shape not correct: {out.shape}, not {array.shape}")
    if is_complex and dtype.kind != "c":
        raise RuntimeError(f"output must have complex dtype, got {dtype}")
    if dtype.kind == "b" or dtype.char not in _TYPE_CODES:
        raise RuntimeError(f"output must have numeric dtype, got {dtype}")
    return dtype, out


def _recipe(scene: Scene, terms: tuple[_Term, ...], magnitude: bool) -> _native.Plan:
    return scene.canvas.derivatives(terms, magnitude)
