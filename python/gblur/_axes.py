"""Which axes are blurred, and which holds the channels."""

from __future__ import annotations

import numbers
from typing import Any

from ._arguments import refusal

MOST_CHANNELS = 4


def blurred_axes(axes: Any, shape: tuple[int, ...]) -> tuple[int, ...]:
    """Non-negative axis numbers, in the order given."""
    if axes is None:
        return _guess(shape)
    rank = len(shape)
    listed = axes if isinstance(axes, tuple) else (axes,)
    allowed = f"distinct axis numbers of an array of shape {shape}"
    if not all(isinstance(a, numbers.Integral) and not isinstance(a, bool) for a in listed):
        raise refusal(TypeError, "axes", allowed, axes)
    found = tuple(int(axis) % rank for axis in listed if -rank <= axis < rank)
    if len(set(found)) < len(listed):
        raise refusal(ValueError, "axes", allowed, axes)
    return found


def _guess(shape: tuple[int, ...]) -> tuple[int, ...]:
    rank = len(shape)
    if rank <= 2:
        return tuple(range(rank))
    if shape[-1] <= MOST_CHANNELS:
        return rank - 3, rank - 2
    if shape[-3] <= MOST_CHANNELS:
        return rank - 2, rank - 1
    raise ValueError(
        f"cannot tell which axes of shape {shape} to blur. Pass axes=(-2, -1) for a stack of "
        "images, axes=(-3, -2, -1) for a volume, or axes=(-3, -2) for a multispectral image"
    )


def alpha_axis(axes: tuple[int, ...], shape: tuple[int, ...]) -> int:
    """The channel axis of an image that must have alpha."""
    channels = channel_axis(axes, shape)
    if channels is None or shape[channels] not in (2, 4):
        raise ValueError(
            "alpha=True needs a channel axis (the last axis not blurred) of 2 or 4 channels, "
            f"got shape {shape} with axes={axes}"
        )
    return channels


def channel_axis(axes: tuple[int, ...], shape: tuple[int, ...]) -> int | None:
    return max((axis for axis in range(len(shape)) if axis not in axes), default=None)
