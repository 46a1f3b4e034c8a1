"""Checks for single arguments. Each error names the argument, its value and what is allowed."""

from __future__ import annotations

import contextlib
import math
import operator
import reprlib
import sys
import warnings
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

import numpy as np

from .tensors import refuse_gradient

T = TypeVar("T")

LONGEST_SEQUENCE = 20_000_001  # A kernel of the longest reach.

_LARGEST_FLOAT = sys.float_info.max
_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 80


def show(value: object) -> str:
    """A repr that stays short."""
    try:
        return _SHORT.repr(value)
    except ValueError:  # Python refuses to print integers of thousands of digits.
        return "a huge number"


def refusal(kind: type[Exception], name: str, allowed: str, value: object) -> Exception:
    return kind(f"{name} must be {allowed}, got {show(value)}")


def warn(message: str) -> None:
    """Warns at the line that called gblur."""
    frame = sys._getframe()
    level = 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("gblur."):
        frame = frame.f_back
        level += 1
    warnings.warn(message, stacklevel=level)


def _bounds(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low:,.10g} to {high:,.10g}"
    return f" of at least {low:g}" if low > -math.inf else ""


def _only_poses_as_number(value: object) -> bool:
    """Text, bools and times, which `float` may take."""
    if isinstance(value, bool | str | bytes | bytearray | memoryview):
        return True
    dtype = getattr(value, "dtype", None)
    return dtype.kind in "bSUmM" if isinstance(dtype, np.dtype) else "bool" in str(dtype)


def scalar(name: str, value: Any) -> int | float | complex | None:
    """`value` as one of Python's numbers, an integer exactly; `None` if it is not a number."""
    kind = type(value)
    if kind is float or kind is int:
        return value  # type: ignore[no-any-return]
    if isinstance(value, (float, np.floating)):
        return float(value)
    if _only_poses_as_number(value):
        return None
    refuse_gradient(name, value)
    with contextlib.suppress(TypeError):
        return operator.index(value)
    # `float` would drop the imaginary part of one of NumPy's complex numbers.
    is_complex = isinstance(value, complex) or "complex" in str(getattr(value, "dtype", ""))
    try:
        return complex(value) if is_complex else float(value)
    except OverflowError:
        return math.inf
    except (TypeError, ValueError):
        return None


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    real = value if type(value) is float or type(value) is int else scalar(name, value)
    if real is None or isinstance(real, complex):
        raise refusal(TypeError, name, f"a finite number{_bounds(low, high)}", value)
    if not (low <= real <= high and abs(real) <= _LARGEST_FLOAT):
        raise refusal(ValueError, name, f"a finite number{_bounds(low, high)}", value)
    return float(real)


def whole(name: str, value: Any, low: int, high: float = math.inf) -> int:
    real = value if type(value) is int else scalar(name, value)
    if real is None or isinstance(real, complex):
        raise refusal(TypeError, name, f"a whole number{_bounds(low, high)}", value)
    if not (low <= real <= high and real % 1 == 0):
        raise refusal(ValueError, name, f"a whole number{_bounds(low, high)}", value)
    return int(real)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise refusal(TypeError, name, "True or False", value)
    return bool(value)


def choice(name: str, value: object, options: Collection[str], other: str = "") -> str:
    if not (isinstance(value, str) and value in options):
        kind = ValueError if isinstance(value, str) else TypeError
        raise refusal(kind, name, f"one of {', '.join(map(repr, options))}{other}", value)
    return next(option for option in options if option == value)  # Never a subclass of `str`.


def items(value: Any) -> tuple[Any, ...] | None:
    """A copy of a flat sequence or array, unless it is longer than any kernel; else `None`."""
    kind = type(value)
    if kind is tuple or kind is list:
        return tuple(value) if len(value) <= LONGEST_SEQUENCE else None
    if isinstance(value, (float, int, str, bytes, bytearray)):
        return None
    if not (getattr(value, "ndim", 0) == 1 or isinstance(value, Sequence)):
        return None
    try:
        if len(value) > LONGEST_SEQUENCE:
            return None
    except OverflowError:
        return None
    return tuple(value.tolist() if kind is np.ndarray else value)


def one_or_each(value: Any, check: Callable[[Any], T]) -> T | tuple[T, ...]:
    """Checks one value, or each of a sequence."""
    listed = items(value)
    return check(value) if listed is None else tuple(map(check, listed))


def per_pass(name: str, value: T | tuple[T, ...], order: tuple[int, ...]) -> tuple[T, ...]:
    """One value, or one for each blurred axis; `order` picks them in the order of the passes."""
    if not isinstance(value, tuple):
        return (value,) * len(order)
    if len(value) != len(order):
        allowed = f"one value, or one for each of the {len(order)} blurred axes"
        raise refusal(ValueError, name, allowed, value)
    return tuple([value[index] for index in order])
