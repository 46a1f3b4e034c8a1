"""Arrays of numbers that are part of an operation, and so have to be hashable."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arguments import number, refusal
from .tensors import on_host


class FrozenArray:
    """A copy in float64. `dims` are its xarray dimensions, until it is lined up with an image."""

    __slots__ = ("dims", "packed", "shape")

    def __init__(self, values: NDArray[Any], dims: tuple[Hashable, ...] | None = None) -> None:
        self.shape: tuple[int, ...] = values.shape
        self.packed = np.asarray(values, np.float64).tobytes()
        self.dims = dims

    @property
    def values(self) -> NDArray[np.float64]:
        return np.frombuffer(self.packed).reshape(self.shape)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FrozenArray) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"an array of shape {self.shape}"

    def _key(self) -> tuple[Any, ...]:
        return self.shape, self.packed, self.dims


def host_array(name: str, given: Any) -> NDArray[Any]:
    """An argument as a NumPy array, without pint's unit but with any mask."""
    try:
        values: NDArray[Any] = np.asanyarray(on_host(name, getattr(given, "magnitude", given)))
    except ValueError:  # Its rows differ in length.
        raise refusal(ValueError, name, "a rectangular array", given) from None
    return values


def real_numbers(name: str, given: Any, kinds: str = "uif") -> NDArray[Any]:
    """An array with no mask, and with any dimensionless unit worked in."""
    unit = getattr(given, "unit", getattr(given, "units", None))
    values = host_array(name, given)
    if values.dtype.kind not in kinds or np.any(getattr(values, "mask", False)):
        raise refusal(TypeError, name, "a number or an unmasked map of real numbers", given)
    if unit is None or isinstance(unit, str):
        return np.asarray(values)
    return np.asarray(np.asarray(values) * number(f"{name}'s unit", 1.0 * unit))
