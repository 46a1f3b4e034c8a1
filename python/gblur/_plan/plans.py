"""Makes plans, and keeps the recent ones."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._describe.blur import Blur, kernel_bytes, refuse_shape
from .._describe.correlation import listed_bytes
from .._describe.family import Family
from .._describe.operation import Operation
from .._describe.options import Options
from .._describe.radius import radius_arrays
from .._native import Plan
from .axes import channel_axis, default_axes
from .layout import Layout, lay_out
from .maps import MapForms

MOST_PLANS = 64
LARGE_PLAN = 512 << 10
"""Bytes. A larger plan empties both caches, which so hold at most one of them and 64 MiB."""


# Typed, since operations are tuples, and those of two classes may be equal.
@functools.lru_cache(MOST_PLANS, typed=True)
def plan_for(
    operation: Operation,
    options: Options,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    out_dtype: np.dtype[Any] | None,
    masked: bool,
    maps: MapForms | None = None,
) -> tuple[Plan, Layout]:
    layout = layout_for(options, shape, dtype, out_dtype, masked)
    canvas = layout.canvas.with_shape(layout.native_shape(shape, dtype))
    passes = layout.passes
    if maps is not None:
        canvas = canvas.with_maps(*maps)
        passes = passes._replace(weighted_by="weights") if maps.weights else passes
    if masked:
        refuse_shape(operation, "a mask")
    if layout.gaps.keeps_nan or layout.gaps.nodata.size:
        refuse_shape(operation, 'the gaps that nodata and nan_policy="preserve" keep')
    plan = operation.plan(canvas, passes, shape)
    if plan.table_bytes + kernel_bytes(operation) + listed_bytes(operation) > LARGE_PLAN:
        _forget_plans()
    return plan, layout


def is_worth_keeping(operation: Operation) -> bool:
    """Radius arrays are mostly drawn anew for each call, so their plan is kept once they recur.

    Otherwise each call would wait for an old plan's many tables to be freed.
    """
    has_arrays = type(operation) is Blur and radius_arrays(operation.radius)
    return not has_arrays or next(_sightings(hash(operation))) > 0


@functools.lru_cache(MOST_PLANS)
def _sightings(key: int) -> Iterator[int]:
    return itertools.count()


@functools.lru_cache(MOST_PLANS)
def direct_plan_for(
    family: Family,
    size: Any,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    out_dtype: np.dtype[Any] | None,
) -> tuple[Plan, np.dtype[Any]] | None:
    """The plan and the result's type, if a plain array can go to the plan as it is."""
    layout = layout_for(family.options, shape, dtype, out_dtype, False)
    if not layout.is_direct or 0 in shape:
        return None
    operation = family.member(size)
    plan = operation.plan(layout.canvas.with_shape(shape), layout.passes, shape)
    if plan.table_bytes + listed_bytes(operation) > LARGE_PLAN:
        _forget_plans()
    return plan, layout.dtype


def layout_for(
    options: Options,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    out_dtype: np.dtype[Any] | None,
    masked: bool,
) -> Layout:
    axes = options.axes
    if axes is None:
        axes = default_axes(shape)
    channels = None
    if options.alpha or options.opaque:
        axis = channel_axis(axes, len(shape))
        channels = None if axis is None else shape[axis]
    return lay_out(options, axes, len(shape), channels, dtype, out_dtype, masked)


def _forget_plans() -> None:
    plan_for.cache_clear()
    direct_plan_for.cache_clear()
