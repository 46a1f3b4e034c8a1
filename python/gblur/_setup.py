"""Checks the options that every function shares, and turns a call into a plan."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import choice, flag, frozen, per_axis, refusal
from ._axes import alpha_axis, blurred_axes, channel_axis
from ._cache import remembered
from ._call import Call, Options, Pipeline, Recipe, Scene
from ._device_array import DeviceArray
from ._dtypes import real_part, result_dtype, supported

MODES = {
    "reflect": "reflect",
    "mirror": "mirror",
    "nearest": "nearest",
    "wrap": "wrap",
    "constant": "constant",
    "grid-mirror": "reflect",
    "grid-wrap": "wrap",
    "grid-constant": "constant",
}
NAN_POLICIES = ("propagate", "omit", "raise")


class Setup(NamedTuple):
    plan: _native.Plan
    pipeline: Pipeline | None
    dtype: np.dtype[Any]
    axes: tuple[int, ...]
    order: list[int]
    modes: list[str]
    moved_axis: int | None
    """The channel axis, if the plan wants it moved to the end."""
    masks_nan: bool
    """The plan's mask must cover NaN, since a complex number may have it in one part only."""
    is_plain: bool
    """The arrays go to the plan as they are."""

    def placed(self, maps: Sequence[NDArray[Any]], rank: int) -> list[NDArray[Any]]:
        """Gives each map an axis of length 1 for every axis that is not blurred."""
        axes = [axis for axis in range(rank) if axis != self.moved_axis]
        index = tuple(slice(None) if axis in self.axes else None for axis in axes)
        return [values[index] for values in maps]


def set_up(image: Any, call: Call, out: Any, masked: bool) -> Setup:
    """Checks every argument but the device, and makes the plan."""
    if isinstance(image, DeviceArray):
        if out is not None and not isinstance(out, DeviceArray):
            raise refusal(TypeError, "out", "a DeviceArray when the image is one", type(out))
    elif out is not None and not isinstance(out, np.ndarray):
        raise refusal(TypeError, "out", "a NumPy array", type(out))
    elif out is not None and not out.flags.writeable:
        raise ValueError("out must be writable, got a read-only array")
    if out is not None and out.shape != image.shape:
        raise ValueError(f"out must have the image's shape {image.shape}, got {out.shape}")
    out_dtype = None if out is None else out.dtype
    values = (*call.options, *call.arguments)
    return _remembered(call.recipe, image.shape, image.dtype, out_dtype, masked, *values)


def _make(
    recipe: Recipe,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    out_dtype: np.dtype[Any] | None,
    masked: bool,
    *values: Any,
) -> Setup:
    count = len(Options._fields)
    options = Options(*values[:count])
    options = options._replace(mode=frozen(options.mode), axes=frozen(options.axes))
    dtype = supported("image's dtype", dtype)
    result = result_dtype(dtype, options.dtype, out_dtype, rounds_floats=options.like_scipy)
    axes = blurred_axes(options.axes, shape)
    order = sorted(range(len(axes)), key=None if options.like_scipy else axes.__getitem__)
    modes = per_axis("mode", options.mode, order, lambda mode: MODES[choice("mode", mode, MODES)])
    cval = _border_value(options.cval, dtype)
    straight_alpha = options.alpha is not None and flag("alpha", options.alpha)
    linear_light = flag("linear_light", options.linear_light)
    omit_nan = choice("nan_policy", options.nan_policy, NAN_POLICIES) == "omit"
    if (straight_alpha or linear_light) and not (dtype.kind == "f" or dtype in ("u1", "u2")):
        name = "alpha" if straight_alpha else "linear_light"
        raise TypeError(f"{name}=True needs a uint8, uint16 or float image, got {dtype}")

    alpha, channels = "none", channel_axis(axes, shape)
    if straight_alpha:
        alpha, channels = "straight", alpha_axis(axes, shape)
    elif options.opaque and channels is not None and shape[channels] == 4:
        if dtype.kind == "c":
            raise TypeError(f"four channels end in alpha, which must be real, got {dtype}")
        alpha = "opaque"
    moved_axis = channels if alpha != "none" and channels != len(shape) - 1 else None
    places = sorted(range(len(shape)), key=lambda axis: axis == moved_axis)
    # An empty image is never run, but its arguments are checked like any other's.
    native_shape = [max(shape[axis], 1) for axis in places] + [2] * (dtype.kind == "c")
    masks_nan = omit_nan and dtype.kind == "c"
    canvas = _native.Canvas(
        shape=native_shape or [1],
        dtypes=(real_part(dtype), real_part(result)),
        axes=[(places.index(axes[index]), mode) for index, mode in zip(order, modes, strict=True)],
        cval=cval,
        alpha=alpha,
        linear_light=linear_light,
        omit_nan=omit_nan,
        masked=masked or masks_nan,
    )
    weightings = {"alpha=True": straight_alpha, 'nan_policy="omit"': omit_nan, "a mask": masked}
    weighted_by = next((name for name, is_used in weightings.items() if is_used), None)
    scene = Scene(canvas, order, [shape[axes[index]] for index in order], weighted_by)
    made = recipe(scene, *frozen(values[count:]))
    plan, pipeline = (canvas.blur(*made), made) if isinstance(made, Pipeline) else (made, None)
    is_plain = moved_axis is None and result.kind != "c" and not masked and len(shape) > 0
    return Setup(plan, pipeline, result, axes, order, modes, moved_axis, masks_nan, is_plain)


_remembered = remembered(_make, lambda setup: setup.plan.table_bytes)


def _border_value(cval: Any, dtype: np.dtype[Any]) -> tuple[float, float]:
    """`cval` twice over, or its two parts for a complex image."""
    is_complex = dtype.kind == "c"
    if not isinstance(cval, (numbers.Complex if is_complex else numbers.Real, np.bool_)):
        raise refusal(TypeError, "cval", "a number" if is_complex else "a real number", cval)
    try:
        value = complex(cval)
    except OverflowError:
        raise refusal(ValueError, "cval", "within the range of float64", cval) from None
    if value != value:
        return np.nan, np.nan
    return value.real, value.imag if is_complex else value.real
