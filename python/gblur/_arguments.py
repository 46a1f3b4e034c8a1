"""Checks for single arguments. Each error names the argument, its value and what is allowed."""

from __future__ import annotations

import math
import numbers
import reprlib
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

LONGEST_SEQUENCE = 20_000_001


def show(value: object) -> str:
    """A repr that stays short."""
    try:
        return reprlib.repr(value)
    except ValueError:  # Python refuses to print integers of thousands of digits.
        return "a huge number"


def refusal(kind: type[Exception], name: str, allowed: str, value: object) -> Exception:
    return kind(f"{name} must be {allowed}, got {show(value)}")


def frozen(value: Any) -> Any:
    """Turns lists and arrays into tuples and scalars, which a cache can hash."""
    # What is longer than any kernel, or has several axes, is left for the checks to refuse.
    if isinstance(value, np.ndarray) and value.ndim <= 1 and value.size <= LONGEST_SEQUENCE:
        value = value.tolist()
    if isinstance(value, list | tuple | range) and not value[LONGEST_SEQUENCE:]:
        return tuple(map(frozen, value))
    return value


def _bounds(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low:,.10g} to {high:,.10g}"
    return f" of at least {low:g}" if low > -math.inf else ""


def _is_real(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    allowed = f"a finite number{_bounds(low, high)}"
    if not _is_real(value):
        raise refusal(TypeError, name, allowed, value)
    # Python integers can be too large to convert.
    converted = float(value) if not isinstance(value, int) or abs(value) < 1e308 else math.inf
    if not (math.isfinite(converted) and low <= converted <= high):
        raise refusal(ValueError, name, allowed, value)
    return converted


def whole(name: str, value: Any, low: int, high: float = math.inf) -> int:
    allowed = f"a whole number{_bounds(low, high)}"
    if not _is_real(value):
        raise refusal(TypeError, name, allowed, value)
    is_whole = isinstance(value, numbers.Integral) or float(value).is_integer()
    if not (is_whole and low <= int(value) <= high):
        raise refusal(ValueError, name, allowed, value)
    return int(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise refusal(TypeError, name, "True or False", value)
    return bool(value)


def choice(name: str, value: object, options: Collection[str], other: str = "") -> str:
    if not (isinstance(value, str) and value in options):
        kind = ValueError if isinstance(value, str) else TypeError
        raise refusal(kind, name, f"one of {', '.join(map(repr, options))}{other}", value)
    return str(value)


def per_axis(name: str, value: Any, order: Sequence[int], check: Callable[[Any], T]) -> list[T]:
    """One value, or one for each blurred axis; `order` picks them in the order of the passes."""
    if not isinstance(value, tuple):
        return [check(value)] * len(order)
    if len(value) != len(order):
        allowed = f"one value, or one for each of the {len(order)} blurred axes"
        raise refusal(ValueError, name, allowed, value)
    return [check(value[index]) for index in order]
