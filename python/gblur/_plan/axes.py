"""Which axes are blurred, and which holds the channels."""

from __future__ import annotations

from .._describe.arguments import refusal

MOST_CHANNELS = 4


def default_axes(shape: tuple[int, ...]) -> tuple[int, ...]:
    rank = len(shape)
    if rank <= 2:
        return (0, 1)[:rank]
    may_come_first = shape[-3] <= MOST_CHANNELS
    if shape[-1] <= MOST_CHANNELS:
        if may_come_first and rank > 3:
            raise ValueError(
                f"cannot tell where the channels of shape {shape} are. Pass axes=(-3, -2) if they "
                "come last (NHWC), or axes=(-2, -1) if they come first (NCHW)"
            )
        return rank - 3, rank - 2
    if may_come_first:
        return rank - 2, rank - 1
    raise ValueError(
        f"cannot tell which axes of shape {tuple(shape)} to blur. Pass axes=(-2, -1) for a stack "
        "of images, axes=(-3, -2, -1) for a volume, or axes=(-3, -2) for a multispectral image"
    )


def default_tensor_axes(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Where both layouts fit, a tensor's channels come first."""
    rank = len(shape)
    return (rank - 2, rank - 1) if rank > 2 and shape[-3] <= MOST_CHANNELS else default_axes(shape)


def numbered(axes: tuple[int | str, ...], rank: int) -> tuple[int, ...]:
    """Non-negative axis numbers, in the order given."""
    numbers = [axis for axis in axes if isinstance(axis, int)]
    if len(numbers) < len(axes):
        allowed = "axis numbers (only xarray's dimensions have names, for axes or a dict of radius)"
        raise refusal(TypeError, "axes", allowed, axes)
    found = tuple(axis % rank for axis in numbers if -rank <= axis < rank)
    if len(set(found)) < len(axes):
        raise refusal(ValueError, "axes", f"distinct axes of an array of {rank} dimensions", axes)
    return found


def channel_axis(axes: tuple[int | str, ...], rank: int) -> int | None:
    """The last axis that is not blurred."""
    for axis in range(rank - 1, -1, -1):
        if axis not in axes and axis - rank not in axes:
            return axis
    return None
