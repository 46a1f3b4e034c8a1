"""What a public function asks for, before its image has been looked at."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import _native


class Options(NamedTuple):
    """The arguments that say how to read an image, as the caller gave them."""

    mode: Any = "reflect"
    cval: Any = 0.0
    axes: Any = None
    alpha: Any = None
    linear_light: Any = False
    nan_policy: Any = "propagate"
    dtype: Any = None
    opaque: bool = False
    """A fourth channel comes out at full scale."""
    like_scipy: bool = False
    """Axes are taken in the order given, and floats may round to integers."""


class Scene(NamedTuple):
    """What a recipe is told of the image."""

    canvas: _native.Canvas
    order: list[int]
    """For each pass, the index in `axes` of its axis."""
    lengths: list[int]
    """For each pass, the length of its axis."""
    weighted_by: str | None
    """The option that makes the result a weighted mean, which rules out negative weights."""


class Pipeline(NamedTuple):
    """The checked arguments of `Canvas.blur`, which say how far a pixel's influence reaches."""

    radii: Sequence[float]
    divisors: Sequence[int]
    iterations: int
    kernel: str | Sequence[float]
    filter: str
    truncate: float


Recipe = Callable[..., _native.Plan | Pipeline]
"""Takes a `Scene` and a function's own arguments; checks those and says what to do."""


class Call(NamedTuple):
    recipe: Recipe
    arguments: tuple[Any, ...]
    options: Options

    def with_options(self, **changes: Any) -> Call:
        return self._replace(options=self.options._replace(**changes))
