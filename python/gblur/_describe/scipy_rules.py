"""How `scipy.ndimage` reads the arguments that its filters share, with its exception types."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .arguments import refusal
from .options import MODES, Options, border_value


def mode_name(mode: Any) -> str:
    if not (isinstance(mode, str) and mode in MODES):
        raise refusal(RuntimeError, "mode", f"one of {', '.join(map(repr, MODES))}", mode)
    return MODES[mode]


def axis_numbers(axes: Any, rank: int) -> tuple[int, ...]:
    if axes is None:
        return tuple(range(rank))
    listed = [operator.index(axis) for axis in (axes if is_sequence(axes) else [axes])]
    for axis in listed:
        if not -rank <= axis < rank:
            raise np.exceptions.AxisError(f"axis {axis} is out of range for {rank} dimensions")
    found = tuple(axis % rank for axis in listed)
    if len(set(found)) < len(found):
        raise refusal(ValueError, "axes", "unique", axes)
    return found


def is_sequence(value: Any) -> bool:
    if isinstance(value, (tuple, list)):
        return True
    is_iterable = isinstance(value, Iterable) and not isinstance(value, (str, bytes))
    return is_iterable and getattr(value, "ndim", 1) > 0


def spread(name: str, value: Any, count: int) -> tuple[Any, ...]:
    if not is_sequence(value):
        return (value,) * count
    values = tuple(value)
    if len(values) != count:
        raise RuntimeError(
            f"sequence argument must have length equal to input rank: {name} has {len(values)} "
            f"values for {count} axes"
        )
    return values


def scipy_options(
    axes: Sequence[int], modes: Iterable[Any], cval: Any, dtype: np.dtype[Any] | None
) -> Options:
    names = tuple(map(mode_name, modes))
    return Options(names, border_value(cval), tuple(axes), dtype=dtype, like_scipy=True)
