"""`weights` and `where`, checked as far as they can be without the image."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arguments import refusal
from .frozen import host_array


class Map(NamedTuple):
    name: str
    values: Any
    """A NumPy or Dask array of bools or floats; or a Pillow image's bytes, of which 255 is 1."""
    dims: tuple[Hashable, ...] | None = None
    """Its xarray dimensions, until it is lined up with an image."""

    def for_later(self) -> Map:
        """A copy, whose values are checked now."""
        if not isinstance(self.values, np.ndarray):
            return self
        values = without_repeats(self.values).copy()
        largest(self.name, values)
        return self._replace(values=np.broadcast_to(values, self.values.shape))


def check_maps(weights: Any, where: Any) -> tuple[Map, ...]:
    given = (("weights", weights), ("where", where))
    return tuple([_check_map(name, values) for name, values in given if values is not None])


def _check_map(name: str, given: Any) -> Map:
    if hasattr(given, "getbands"):
        if given.mode not in ("1", "L"):
            allowed = 'an image of mode "1" or "L" (use convert("L") or getchannel("A"))'
            raise refusal(ValueError, name, allowed, f"mode {given.mode}")
        return Map(name, np.asarray(given))
    dims = None
    if type(given) is not np.ndarray and hasattr(given, "isel") and hasattr(given, "dtype"):
        dims = tuple(given.dims)
        given = given.data
    values = given if hasattr(given, "__dask_graph__") else _as_array(name, given)
    if values.dtype.kind in "iu":
        raise TypeError(
            f"{name} must be bools or floats, got {values.dtype}, in which either 1 or 255 could "
            'mean "all". Pass mask > 0, or mask / 255'
        )
    if values.dtype.kind not in "bf":
        raise refusal(TypeError, name, "an array of bools or floats", given)
    return Map(name, values, dims)


def _as_array(name: str, given: Any) -> NDArray[Any]:
    if type(given) is np.ndarray:
        return given
    if np.any(getattr(given, "mask", False)):
        raise ValueError(f"{name} has masked elements; give them a value first, as with filled(0)")
    return np.asarray(host_array(name, given))


def without_repeats(values: NDArray[Any]) -> NDArray[Any]:
    """Undoes `np.broadcast_to`."""
    if 0 not in values.strides:
        return values
    return values[tuple(slice(None) if stride else slice(1) for stride in values.strides)]


def largest(name: str, values: NDArray[Any]) -> float:
    """Refuses a map whose values are out of range. For bools and bytes, 1 stands in."""
    if values.dtype.kind != "f" or not values.size:
        return 1.0
    low = float(values.min())
    high = float(values.max())
    if name == "where" and not 0 <= low <= high <= 1:
        raise refusal(ValueError, name, "from 0 to 1 everywhere", high if low >= 0 else low)
    if not 0 <= low <= high < math.inf:
        raise refusal(ValueError, name, "finite and not negative", high if low >= 0 else low)
    return high
