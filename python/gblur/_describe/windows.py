"""The operations of `gblur.ndimage`'s means and edge filters, and their arguments' rules."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

import numpy as np

from .._native import Canvas, Plan
from .arguments import LONGEST_SEQUENCE, number, refusal
from .correlation import AxisTaps, Separable, Single, Stencil, first_offset
from .operation import Passes
from .remembered import remembered
from .scipy_rules import axis_numbers, scipy_options, spread

NEIGHBOURS = (-1, 0, 1)
DIFFERENCE = (-1.0, 0.0, 1.0)  # As in scipy, a NaN under the zero counts.
SECOND_DIFFERENCE = (1.0, -2.0, 1.0)
CROSS = Stencil((((-1, 0), 1.0), ((0, -1), 1.0), ((0, 0), -4.0), ((0, 1), 1.0), ((1, 0), 1.0)))
SOBEL = (1.0, 2.0, 1.0)
PREWITT = (1.0, 1.0, 1.0)


class Uniform(NamedTuple):
    """The mean over a window."""

    windows: tuple[tuple[int, int], ...]
    """For each pass, the first offset and the size."""

    def plan(self, canvas: Canvas, passes: Passes, shape: tuple[int, ...], /) -> Plan:
        return canvas.uniform(self.windows)


@remembered
def uniform(
    rank: int, axes: Any, size: Any, origin: Any, mode: Any, cval: Any, dtype: np.dtype[Any] | None
) -> Single:
    """An axis with a size of 1 or less is skipped, whatever its origin and mode."""
    axes = axis_numbers(axes, rank)
    sizes = [
        number("size", each, high=LONGEST_SEQUENCE) for each in spread("size", size, len(axes))
    ]
    origins = spread("origin", origin, len(axes))
    modes = spread("mode", mode, len(axes))
    used = [index for index, each in enumerate(sizes) if each > 1]
    windows = tuple((first_offset(int(sizes[i]), origins[i]), int(sizes[i])) for i in used)
    options = scipy_options([axes[i] for i in used], [modes[i] for i in used], cval, dtype)
    return Single(Uniform(windows), options)


@remembered
def uniform_along(
    rank: int, axis: Any, size: Any, origin: Any, mode: Any, cval: Any, dtype: np.dtype[Any] | None
) -> Single:
    axes = axis_numbers(operator.index(axis), rank)
    if number("size", size, high=LONGEST_SEQUENCE) < 1:
        raise refusal(RuntimeError, "size", "at least 1", size)
    size = operator.index(size)
    window = (first_offset(size, origin), size)
    return Single(Uniform((window,)), scipy_options(axes, [mode], cval, dtype))


@remembered
def edges(
    rank: int,
    axis: Any,
    smoothing: tuple[float, ...],
    mode: Any,
    cval: Any,
    dtype: np.dtype[Any] | None,
) -> Single:
    """A difference along `axis`, then `smoothing` along each of the others."""
    (axis,) = axis_numbers(operator.index(axis), rank)
    axes = [axis, *(other for other in range(rank) if other != axis)]
    modes = spread("mode", mode, rank)
    term = tuple(
        AxisTaps(which, NEIGHBOURS, smoothing if which else DIFFERENCE) for which in range(rank)
    )
    options = scipy_options(axes, [modes[each] for each in axes], cval, dtype)
    return Single(Separable((term,)), options)


@remembered
def second_differences(
    rank: int, axes: Any, mode: Any, cval: Any, dtype: np.dtype[Any] | None
) -> Single:
    axes = axis_numbers(axes, rank)
    modes = spread("mode", mode, len(axes)) if axes else ()
    if len(axes) == 2:  # One pass in place of three.
        modes = modes if axes[0] < axes[1] else modes[::-1]
        return Single(CROSS, scipy_options(sorted(axes), modes, cval, dtype))
    terms = tuple((AxisTaps(which, NEIGHBOURS, SECOND_DIFFERENCE),) for which in range(len(axes)))
    return Single(Separable(terms), scipy_options(axes, modes, cval, dtype))
