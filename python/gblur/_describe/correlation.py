"""The operations of `gblur.ndimage`'s filters that take weights, and their arguments' rules."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._native import Canvas, Plan
from .arguments import refusal
from .factors import factors_of, tolerance_for
from .family import Family
from .operation import Operation, Passes
from .options import Options
from .remembered import MOST_ENTRIES, remembered
from .scipy_rules import axis_numbers, scipy_options, spread

NEGLIGIBLE_WEIGHT = float(np.finfo(np.float64).eps)
"""scipy's `correlate` and `convolve` never read a pixel whose weight is no greater."""
MOST_REMEMBERED_WEIGHTS = 1024
BYTES_PER_TAP = 72  # A Python float and an integer, and their places in tuples.


class AxisTaps(NamedTuple):
    which: int
    """Counts the passes."""
    offsets: tuple[int, ...]
    weights: tuple[float, ...]


class Separable(NamedTuple):
    """The sum of separable filters; with no terms, a copy."""

    terms: tuple[tuple[AxisTaps, ...], ...]

    def plan(self, canvas: Canvas, passes: Passes, shape: tuple[int, ...], /) -> Plan:
        return canvas.separable(self.terms)


class Stencil(NamedTuple):
    """Any weights over two axes."""

    taps: tuple[tuple[tuple[int, int], float], ...]

    def plan(self, canvas: Canvas, passes: Passes, shape: tuple[int, ...], /) -> Plan:
        return canvas.stencil(self.taps)


def listed_bytes(operation: Operation) -> int:
    """The memory of the caller's weights, which a plan may have folded into far less."""
    if type(operation) is Separable:
        return BYTES_PER_TAP * sum(len(taps.weights) for term in operation.terms for taps in term)
    return 2 * BYTES_PER_TAP * len(operation.taps) if type(operation) is Stencil else 0


class Single(Family):
    """A family of one operation, which no size varies."""

    __slots__ = ("only",)

    def __init__(self, only: Operation, options: Options) -> None:
        super().__init__(type(only), (), options)
        self.only = only

    def member(self, size: Any) -> Operation:
        return self.only


class Placement(NamedTuple):
    """All of a call but the values of its weights."""

    options: Options
    """With an axis for each of the weights' dimensions."""
    offsets: tuple[range, ...]
    """For each dimension, where its weights read."""
    reads_zeros: bool
    """Whether a NaN under a weight of zero counts."""


def first_offset(size: int, origin: Any) -> int:
    before = size // 2 + operator.index(origin)
    if not 0 <= before < size:
        allowed = f"from {-(size // 2)} to {(size - 1) // 2} for a window of {size}"
        raise refusal(ValueError, "origin", allowed, origin)
    return -before


@remembered
def place_along(
    rank: int,
    axis: Any,
    shape: tuple[int, ...],
    origin: Any,
    flipped: bool,
    mode: Any,
    cval: Any,
    dtype: np.dtype[Any] | None,
) -> Placement:
    if len(shape) != 1 or not shape[0]:
        raise RuntimeError(
            f"no filter weights given: weights must be a flat list, got shape {shape}"
        )
    options = scipy_options(axis_numbers(operator.index(axis), rank), [mode], cval, dtype)
    return Placement(options, _offsets(shape, [origin], flipped), reads_zeros=True)


@remembered
def place(
    rank: int,
    axes: Any,
    shape: tuple[int, ...],
    origin: Any,
    flipped: bool,
    mode: Any,
    cval: Any,
    dtype: np.dtype[Any] | None,
) -> Placement:
    axes = axis_numbers(axes, rank)
    if not axes:
        raise ValueError("there must be an axis to filter, got none")
    if len(shape) != len(axes) or 0 in shape:
        dimensions = sum(length > 0 for length in shape)
        raise RuntimeError(f"weights.ndim ({dimensions}) must match len(axes) ({len(axes)})")
    origins = spread("origin", origin, len(axes))
    # In scipy the weights' axes ascend, and `origin` follows `axes` only if some are left out.
    if len(axes) < rank:
        origins = tuple(origins[axes.index(axis)] for axis in sorted(axes))
    options = scipy_options(sorted(axes), [mode] * len(axes), cval, dtype)
    return Placement(options, _offsets(shape, origins, flipped), reads_zeros=False)


def _offsets(shape: tuple[int, ...], origins: Sequence[Any], flipped: bool) -> tuple[range, ...]:
    step = -1 if flipped else 1
    firsts = map(first_offset, shape, origins)
    return tuple(
        range(step * first, step * (first + size), step)
        for first, size in zip(firsts, shape, strict=True)
    )


def correlation(weights: NDArray[Any], placement: Placement, result: np.dtype[Any]) -> Single:
    """`weights` are real."""
    describe = _correlation if weights.size > MOST_REMEMBERED_WEIGHTS else _remembered_correlation
    tolerance = tolerance_for(result)
    return describe(weights.astype(np.float64, copy=False).tobytes(), placement, tolerance)


def _correlation(packed: bytes, placement: Placement, tolerance: float) -> Single:
    options, offsets, reads_zeros = placement
    weights = np.frombuffer(packed).reshape([len(each) for each in offsets])
    if not np.isfinite(weights).all():
        raise refusal(ValueError, "weights", "finite", weights)
    if reads_zeros:
        taps = AxisTaps(0, tuple(offsets[0]), tuple(weights.tolist()))
        return Single(Separable(((taps,),)), options)

    counted = np.where(abs(weights) > NEGLIGIBLE_WEIGHT, weights, 0.0)
    long = [which for which, each in enumerate(offsets) if len(each) > 1] or [0]
    lengths = [len(offsets[which]) for which in long]
    offsets = tuple(offsets[which] for which in long)
    options = on_passes(options, long)
    reads_cval = options.mode[0] == "constant" and options.cval != 0

    factors = factors_of(counted.reshape(lengths), tolerance)
    if len(long) == 2 and (factors is None or reads_cval):
        return Single(_stencil(counted.reshape(lengths), offsets), options)
    # The corners of a wide Gaussian are negligible, and would hide that it is separable.
    factors = factors or factors_of(weights.reshape(lengths), tolerance)
    if factors is None:
        raise ValueError(
            "weights must be separable (an outer product), or longer than 1 along at most two "
            f"axes; got others of shape {weights.shape}"
        )
    terms = _as_means(factors) if reads_cval else [factors]
    listed = (tuple(map(_nonzero_taps, itertools.count(), offsets, term)) for term in terms)
    return Single(Separable(tuple(listed)), options)


_remembered_correlation = functools.lru_cache(MOST_ENTRIES)(_correlation)


def on_passes(options: Options, kept: list[int]) -> Options:
    assert options.axes is not None
    axes = tuple(options.axes[which] for which in kept)
    return options._replace(axes=axes, mode=tuple(options.mode[which] for which in kept))


def _stencil(weights: NDArray[np.float64], offsets: tuple[range, ...]) -> Stencil:
    rows, columns = offsets
    taps = zip(itertools.product(rows, columns), weights.ravel().tolist(), strict=True)
    return Stencil(tuple(tap for tap in taps if tap[1]))


def _nonzero_taps(which: int, offsets: range, weights: NDArray[np.float64]) -> AxisTaps:
    kept = itertools.compress(offsets, weights.tolist())
    return AxisTaps(which, tuple(kept), tuple(weights[weights != 0].tolist()))


def _as_means(factors: list[NDArray[np.float64]]) -> list[list[NDArray[np.float64]]]:
    """The same filter as terms in which every pass but the last is a mean.

    Each pass finds `cval` beyond a constant border, so the passes before it must keep that level.
    """
    signed_parts = (
        [part for part in (np.maximum(factor, 0), np.minimum(factor, 0)) if part.any()]
        for factor in factors[:-1]
    )
    terms = []
    for parts in itertools.product(*signed_parts):
        gain = math.prod(part.sum() for part in parts)
        terms.append([*(part / part.sum() for part in parts), factors[-1] * gain])
    return terms or [factors]
