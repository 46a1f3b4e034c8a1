"""Remembers checked arguments and plans: making them takes longer than blurring a small image."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from ._arguments import frozen

T = TypeVar("T")

MOST_ENTRIES = 128
MOST_BYTES = 16 << 20
BYTES_PER_NUMBER = 40  # A Python float, and its place in a tuple.


def remembered(make: Callable[..., T], size: Callable[[T], int] = lambda _: 0) -> Callable[..., T]:
    """`make` behind a cache, which takes lists and arrays too. `size` is a result's bytes."""
    added = 0

    @functools.lru_cache(MOST_ENTRIES, typed=True)
    def cached(*values: Any) -> T:
        nonlocal added
        made = make(*values)
        numbers = sum(len(value) for value in values if isinstance(value, tuple))
        added += size(made) + BYTES_PER_NUMBER * numbers
        return made

    def recall(*values: Any) -> T:
        nonlocal added
        if not _is_hashable(values):
            values = frozen(values)
            if not _is_hashable(values):
                return make(*values)
        made = cached(*values)
        if added > MOST_BYTES:
            added = 0
            cached.cache_clear()
        return made

    return recall


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True
