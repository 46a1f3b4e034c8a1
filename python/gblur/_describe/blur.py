"""The operation of `blur` and the Unity scripts: reduce, run a kernel, enlarge."""

from __future__ import annotations

import sys
from collections.abc import Collection
from typing import Any, NamedTuple, get_args

import numpy as np

from .._native import Canvas, Plan
from .._types import FilterName
from .arguments import choice, number, one_or_each, per_pass, refusal, whole
from .frozen import FrozenArray
from .kernel import (
    LONGEST_REACH,
    Kernel,
    check_kernel,
    check_reach,
    native_plane,
    refuse_negative_weights,
)
from .operation import Operation, Passes
from .radius import LARGEST_RADIUS, Radii, native_radius, radius_arrays

FILTERS = get_args(FilterName)

DEFAULT_TRUNCATE = 4.0
LONGEST_AXIS = 2**31 - 1
MOST_ITERATIONS = 1000
BYTES_PER_WEIGHT = 32  # A Python float, and its place in a tuple.


class Stages(NamedTuple):
    """All of a blur but its radius, which is what changes from call to call."""

    downsample: int | tuple[int, ...]
    iterations: int
    kernel: Kernel
    filter: str
    truncate: float = DEFAULT_TRUNCATE
    lengths: int | tuple[int, ...] | None = None
    """The argument `shape`."""
    transposed: bool = False
    """It carries a gradient back through the blur of an image of those lengths."""

    def unused(self) -> list[str]:
        """A message for each option that was set and can have no effect."""
        if self.truncate != DEFAULT_TRUNCATE and self.kernel != "gaussian":
            return ['truncate has no effect without kernel="gaussian"']
        return []


class Blur(NamedTuple):
    radius: Radii
    stages: Stages

    def plan(self, canvas: Canvas, passes: Passes, shape: tuple[int, ...], /) -> Plan:
        radius, (downsample, iterations, kernel, filter, truncate, lengths, transposed) = self
        if transposed:
            return self._transposed_plan(canvas, passes, shape)
        order = passes.order
        radii: tuple[Any, ...] = per_pass("radius", radius, order)
        divisors = per_pass("downsample", downsample, order)
        if lengths is not None:
            lengths = per_pass("shape", lengths, order)
            if 0 in passes.lengths(shape):
                raise ValueError(f"shape needs an image with pixels, got one of shape {shape}")
        if passes.weighted_by:
            refuse_negative_weights(kernel, filter, passes.weighted_by)
        if isinstance(kernel, FrozenArray):
            if any(each != 1 for each in radii):
                raise refusal(ValueError, "radius", "1 for a 2-D kernel", radius)
            plane = native_plane(kernel, passes)
            return canvas.blur(radii, divisors, iterations, plane, filter, truncate, lengths)
        if kernel != "gaussian" or type(radius) is not float or radius * truncate > LONGEST_REACH:
            if FrozenArray in map(type, radii):
                radii = self._with_arrays(radii, divisors, passes, shape)
            largest = (each if type(each) is float else np.max(each) for each in radii)
            check_reach(max(largest, default=0.0), kernel, truncate)
        return canvas.blur(radii, divisors, iterations, kernel, filter, truncate, lengths)

    def _transposed_plan(self, canvas: Canvas, passes: Passes, shape: tuple[int, ...]) -> Plan:
        lengths = None
        if self.stages.lengths is not None:
            lengths = tuple(passes.lengths_as_listed(shape))
            shape = result_shape(self, passes, shape)
            canvas = canvas.with_lengths(passes.lengths(shape))
        forward = Blur(self.radius, self.stages._replace(lengths=lengths, transposed=False))
        return forward.plan(canvas, passes, shape).transposed()

    def _with_arrays(
        self,
        radii: tuple[Any, ...],
        divisors: tuple[int, ...],
        passes: Passes,
        shape: tuple[int, ...],
    ) -> tuple[Any, ...]:
        result = result_shape(self, passes, shape)
        resampled = [
            axis
            for axis, divisor in zip(passes.axes, divisors, strict=True)
            if divisor > 1 or result[axis] != shape[axis]
        ]
        return tuple(
            native_radius(radius, axis, shape, resampled, passes.alpha_axis)
            for radius, axis in zip(radii, passes.axes, strict=True)
        )


def lengths_of(operation: Operation) -> int | tuple[int, ...] | None:
    """The argument `shape`."""
    return operation.stages.lengths if type(operation) is Blur else None


def refuse_shape(operation: Operation, cause: str) -> None:
    """For what belongs to the pixels of the input, and would not fit those of a resized result."""
    if lengths_of(operation) is not None:
        raise ValueError(f"shape cannot be used with {cause}, which would not fit the new pixels")


def result_shape(operation: Operation, passes: Passes, shape: tuple[int, ...]) -> tuple[int, ...]:
    if type(operation) is not Blur or operation.stages.lengths is None:
        return shape
    lengths = per_pass("shape", operation.stages.lengths, passes.order)
    changed = dict(zip(passes.axes, lengths, strict=True))
    return tuple(changed.get(axis, length) for axis, length in enumerate(shape))


class SinglePass(NamedTuple):
    """Three taps, `share / 16` of each axis's length apart."""

    share: float

    def at_size(self, lengths: list[int]) -> Blur:
        """`lengths` are those of the blurred axes, as the caller lists them."""
        number("blur", self.share, 0, 16 * LARGEST_RADIUS / max([16, *lengths]))
        radii = tuple(self.share * length / 16 for length in lengths)
        return Blur(radii, Stages(1, 1, "tap3", "bilinear"))

    def plan(self, canvas: Canvas, passes: Passes, shape: tuple[int, ...], /) -> Plan:
        return self.at_size(passes.lengths_as_listed(shape)).plan(canvas, passes, shape)


def for_chunks(
    operation: Operation, passes: Passes, shape: tuple[int, ...], chunked: Collection[int]
) -> Operation:
    """What to do to each chunk of an array of `shape` that is cut along the axes `chunked`."""
    if isinstance(operation, SinglePass):
        return operation.at_size(passes.lengths_as_listed(shape))
    if isinstance(operation, Blur):
        divisors = per_pass("downsample", operation.stages.downsample, passes.order)
        for axis, divisor in zip(passes.axes, divisors, strict=True):
            if axis in chunked and shape[axis] % divisor:
                raise ValueError(
                    f"downsample={divisor} must divide the length {shape[axis]} of a chunked axis, "
                    "or chunks would not line up with the reduced image. Pad the array, rechunk "
                    "that axis to one chunk, or widen radius instead, which is as fast"
                )
    return operation


def kernel_bytes(operation: Operation) -> int:
    """The memory of the caller's weights and radii, which a plan may have folded into far less."""
    if type(operation) is not Blur:
        return 0
    kernel = operation.stages.kernel
    of_radii = sum(len(radii.packed) for radii in radius_arrays(operation.radius))
    if isinstance(kernel, FrozenArray):
        return of_radii + len(kernel.packed)
    return of_radii + (BYTES_PER_WEIGHT * len(kernel) if type(kernel) is tuple else 0)


def check_shape(shape: Any) -> int | tuple[int, ...]:
    return one_or_each(shape, lambda length: whole("shape", length, 1, LONGEST_AXIS))


def check_downsample(downsample: Any) -> int | tuple[int, ...]:
    return one_or_each(downsample, lambda value: min(whole("downsample", value, 1), sys.maxsize))


def check_stages(
    downsample: Any, iterations: Any, kernel: Any, filter: Any, truncate: Any
) -> Stages:
    return Stages(
        check_downsample(downsample),
        whole("iterations", iterations, 0, MOST_ITERATIONS),
        check_kernel(kernel),
        choice("filter", filter, FILTERS),
        number("truncate", truncate, 0),
    )
