"""How the options apply to an array: all that depends on neither its lengths nor the operation."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._describe.arguments import per_pass, refusal
from .._describe.operation import Passes
from .._describe.options import Options
from .axes import channel_axis, numbered
from .dtypes import as_reals, real_part, result_dtype, supported
from .gaps import Gaps, gaps_of

MOST_LAYOUTS = 128


class Layout(NamedTuple):
    dtype: np.dtype[Any]
    """The result's."""
    axes: tuple[int, ...]
    """In the caller's order."""
    passes: Passes
    modes: tuple[str, ...]
    """For each pass."""
    alpha_axis: int | None
    moved_axis: int | None
    """`alpha_axis`, if it is not yet last, where the engines want it."""
    gaps: Gaps
    is_direct: bool
    """The image and the result go to the plan as they are, and nothing else does."""
    canvas: _native.Canvas
    """Still to be given the native shape."""

    def native_shape(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[int, ...]:
        # An empty image is never run, but its arguments are checked like any other's.
        lengths = self.arranged([length or 1 for length in shape])
        return (*lengths, 2) if dtype.kind == "c" else lengths or (1,)

    def arranged(self, shape: Sequence[int]) -> tuple[int, ...]:
        """With the moved axis last."""
        lengths = list(shape)
        if self.moved_axis is not None:
            lengths.append(lengths.pop(self.moved_axis))
        return tuple(lengths)

    def native_view(self, array: NDArray[Any]) -> NDArray[Any]:
        moved = self.moved_axis
        return as_reals(array if moved is None else np.moveaxis(array, moved, -1))

    def native_maps(self, maps: Sequence[NDArray[Any]], rank: int) -> list[NDArray[Any]]:
        """Gives each map an axis of length 1 for every axis that is not blurred."""
        if not maps:
            return []
        axes = [axis for axis in range(rank) if axis != self.moved_axis]
        index = tuple(slice(None) if axis in self.axes else None for axis in axes)
        return [values[index] for values in maps]


@functools.lru_cache(MOST_LAYOUTS)
def lay_out(
    options: Options,
    given_axes: tuple[int | str, ...],
    rank: int,
    channels: int | None,
    dtype: np.dtype[Any],
    out_dtype: np.dtype[Any] | None,
    masked: bool,
) -> Layout:
    """`channels` is the length of the channel axis, if there is one and alpha is in question."""
    dtype = supported("image's dtype", dtype)
    if options.bfloat16:
        raise TypeError("dtype can be bfloat16 only when the image is a tensor")
    result = result_dtype(dtype, options.dtype, out_dtype, rounds_floats=options.like_scipy)
    axes = numbered(given_axes, rank)
    if options.planar and len(axes) != 2:
        raise ValueError(f"an effect needs exactly two axes to blur, got {len(axes)}")
    order = tuple(sorted(range(len(axes)), key=None if options.like_scipy else axes.__getitem__))
    modes = per_pass("mode", options.mode, order)
    cval = _border_parts(options.cval, dtype)
    gaps = gaps_of(options, dtype, result)

    alpha = _alpha(options, channels, dtype)
    alpha_axis = None if alpha == "none" else channel_axis(axes, rank)
    moved_axis = None if alpha_axis == rank - 1 else alpha_axis
    reads_cval = "constant" in modes and options.cval != 0
    weighted_by = _weighted_by(options, gaps, masked)
    passes = Passes(
        per_pass("axes", axes, order), order, weighted_by, alpha_axis, reads_cval, result
    )
    places = sorted(range(rank), key=lambda axis: axis == moved_axis)
    borders = [(places.index(axis), mode) for axis, mode in zip(passes.axes, modes, strict=True)]

    dtypes = (real_part(dtype), real_part(result))
    has_mask = masked or gaps.need_mask
    canvas = _native.Canvas(
        dtypes,
        borders,
        cval,
        alpha,
        options.linear_light,
        gaps.omits_nan,
        has_mask,
        preserve_nan=gaps.keeps_nan and not gaps.need_mask,
        nodata=gaps.nodata if gaps.nodata.size and not gaps.need_mask else None,
    )
    is_rearranged = moved_axis is not None or result.kind == "c" or rank == 0
    is_direct = not (is_rearranged or has_mask or gaps.refuses_nan)
    return Layout(result, axes, passes, modes, alpha_axis, moved_axis, gaps, is_direct, canvas)


def _alpha(options: Options, channels: int | None, dtype: np.dtype[Any]) -> str:
    """The native name for what the last channel is."""
    if (options.alpha or options.linear_light) and not (dtype.kind == "f" or dtype in ("u1", "u2")):
        name = "alpha" if options.alpha else "linear_light"
        raise TypeError(f"{name}=True needs a uint8, uint16 or float image, got {dtype}")
    if options.alpha:
        if channels not in (2, 4):
            raise ValueError(
                "alpha=True needs a channel axis (the last axis not blurred) of 2 or 4 channels, "
                f"got {'none' if channels is None else channels}"
            )
        return "straight"
    if options.opaque and channels == 4:
        if dtype.kind == "c":
            raise TypeError(f"four channels end in alpha, which must be real, got {dtype}")
        return "opaque"
    return "none"


def _weighted_by(options: Options, gaps: Gaps, masked: bool) -> str | None:
    if options.alpha:
        return "alpha=True"
    if options.nan_policy in ("omit", "preserve"):
        return f'nan_policy="{options.nan_policy}"'
    if gaps.omits_nan or gaps.nodata.size:
        return "nodata (or a fill value)"
    return "a mask" if masked else None


def _border_parts(cval: complex, dtype: np.dtype[Any]) -> tuple[float, float]:
    """`cval` twice over, or its two parts for a complex image."""
    if cval != cval:
        return math.nan, math.nan
    if dtype.kind == "c":
        return cval.real, cval.imag
    if cval.imag:
        raise refusal(TypeError, "cval", "a real number", cval)
    return cval.real, cval.real
