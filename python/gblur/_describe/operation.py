"""What every operation is: a frozen, hashable value that can ask a `Canvas` for its plan."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

import numpy as np

from .._native import Canvas, Plan


class Passes(NamedTuple):
    """What an operation is told of the image, besides its shape."""

    axes: tuple[int, ...]
    """The axis of each pass."""
    order: tuple[int, ...]
    """For each pass, its axis's place in the caller's `axes`."""
    weighted_by: str | None
    """The option that makes the result a weighted mean, which rules out negative weights."""
    alpha_axis: int | None
    """If there is one, the engines see it last."""
    reads_cval: bool
    """Some border is a constant other than 0."""
    dtype: np.dtype[Any]
    """The result's."""

    def lengths(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(shape[axis] for axis in self.axes)

    def lengths_as_listed(self, shape: tuple[int, ...]) -> list[int]:
        """In the order of the caller's `axes`."""
        return [shape[axis] for _, axis in sorted(zip(self.order, self.axes, strict=True))]


class Operation(Protocol):
    def plan(self, canvas: Canvas, passes: Passes, shape: tuple[int, ...], /) -> Plan:
        """Also makes the checks that need the image."""
        ...

    def __hash__(self) -> int: ...
