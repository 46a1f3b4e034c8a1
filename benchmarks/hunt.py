"""Hunts for cliffs: random calls, each timed beside one that differs slightly in one argument."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import gblur
import numpy as np

from . import timing
from .images import Array, Shape, label, picture
from .race import Call
from .result import figure

SHOWN = 20  # jumps, which are timed again to weed out noise
MOST_PIXELS = 1.5e6
TYPES = ["uint8"] * 4 + ["float32"] * 3 + ["uint16", "float16", "float64", "int16"]
LAYOUTS: dict[str, Callable[[Array], Array]] = {
    "C": np.asarray,
    "Fortran": np.asfortranarray,
    "flipped": lambda image: image[::-1],
    "mirrored": lambda image: np.flip(image, min(1, image.ndim - 1)),
    "BGR": lambda image: image[..., ::-1],
    "turned": lambda image: np.rot90(np.rot90(image, -1).copy()) if image.ndim > 1 else image,
    "strided": lambda image: np.repeat(image, 2, axis=0)[::2],
    "planar": lambda image: np.moveaxis(np.moveaxis(image, -1, 0).copy(), 0, -1),
}
MODES = ["reflect", "mirror", "nearest", "wrap", "constant"]
FILTERS = ["antialias", "nearest", "bilinear", "bicubic", "quilez", "trilinear", "anisotropic"]
# The range of each argument. Whole bounds give whole values.
EFFECTS: dict[str, dict[str, tuple[float, float]]] = {
    "kawase": {"iterations": (1, 10)},
    "dual": {"levels": (1, 6)},
    "bloom": {"levels": (1, 6)},
    "bokeh": {"radius": (1.0, 100.0)},
    "tilt_shift": {"radius": (1.0, 60.0), "angle": (1.0, 180.0)},
    "iris": {"radius": (1.0, 60.0)},
    "directional": {"length": (2.0, 200.0), "angle": (1.0, 180.0)},
    "radial": {"strength": (0.005, 0.2)},
    "grainy": {"radius": (1.0, 100.0), "samples": (1, 16)},
}


@dataclass(frozen=True)
class Case:
    effect: str  # empty for `blur`
    shape: Shape
    dtype: str
    layout: str
    arguments: dict[str, Any]

    def __str__(self) -> str:
        arguments = " ".join(f"{name}={value}" for name, value in self.arguments.items())
        image = f"{label(self.shape, self.dtype)} {self.layout}"
        return f"{self.effect or 'blur'} {image} {arguments}"

    def call(self) -> Call:
        image = picture(self.shape, self.dtype)
        if "nan_policy" in self.arguments:
            image = image.copy()
            image.flat[::97] = np.nan
        function = getattr(gblur.effects, self.effect) if self.effect else gblur.blur
        return partial(function, LAYOUTS[self.layout](image), **self.arguments)

    def having(self, **arguments: Any) -> "Case":
        return replace(self, arguments=self.arguments | arguments)


@dataclass(frozen=True)
class Jump:
    case: Case
    change: str
    neighbour: Case
    before: float  # ms
    after: float

    @property
    def factor(self) -> float:
        return max(self.after / self.before, self.before / self.after)

    def __str__(self) -> str:
        times = f"{figure(self.before)} to {figure(self.after)} ms"
        return f"{self.factor:.1f}x, {times} with {self.change}: {self.case}"


def between(rng: random.Random, low: float, high: float) -> Any:
    """Evenly on a logarithmic scale."""
    value = low * (high / low) ** rng.random()
    return round(value) if isinstance(low, int) else float(f"{value:.3g}")


def draw(rng: random.Random) -> Case:
    effect = rng.choice(list(EFFECTS)) if rng.random() < 0.25 else ""
    height = between(rng, 32, 3000)
    width = min(between(rng, 32, 3000), int(MOST_PIXELS / height))
    shape = (height, width, *rng.choice([(), (), (2,), (3,), (3,), (4,)]))
    if not effect and rng.random() < 0.1:
        shape = (height * width,)
    dtype = rng.choice(TYPES[:-1] if effect else TYPES)
    layout = rng.choice(list(LAYOUTS)) if rng.random() < 0.3 else "C"
    if effect:
        arguments = {name: between(rng, *span) for name, span in EFFECTS[effect].items()}
    else:
        arguments = blur_arguments(rng)
    may_omit = not effect and arguments.get("filter") != "bicubic"
    possible = {
        "alpha": (True, len(shape) == 3 and shape[2] != 3 and dtype != "int16"),
        "linear_light": (True, dtype != "int16"),
        "nan_policy": ("omit", dtype.startswith("float") and may_omit),
    }
    arguments |= {
        name: value for name, (value, fits) in possible.items() if fits and rng.random() < 0.2
    }
    return Case(effect, shape, dtype, layout, arguments)


def blur_arguments(rng: random.Random) -> dict[str, Any]:
    arguments = {"radius": between(rng, 0.3, 300.0)}
    if rng.random() < 0.25:
        arguments["kernel"] = rng.choice(["box", "box", "tap3", "tap5", "tap7"])
    elif rng.random() < 0.2:
        arguments["truncate"] = between(rng, 2.0, 8.0)
    if rng.random() < 0.2:
        arguments["downsample"] = between(rng, 2, 16)
        arguments["filter"] = rng.choice(FILTERS)
    if rng.random() < 0.2:
        arguments["iterations"] = between(rng, 2, 9)
    if rng.random() < 0.3:
        arguments["mode"] = rng.choice(MODES)
    return arguments


def neighbours(rng: random.Random, case: Case) -> Iterator[tuple[str, Case]]:
    """Each slight change, in words, and the case that it gives."""
    axis = rng.randrange(min(len(case.shape), 2))
    shape = tuple(n + (index == axis) for index, n in enumerate(case.shape))
    yield f"shape {shape}", replace(case, shape=shape)
    layout = rng.choice([name for name in LAYOUTS if name != case.layout])
    yield f"layout {layout}", replace(case, layout=layout)

    changes: dict[str, Any] = {}
    for name, value in case.arguments.items():
        if type(value) is float:
            changes[name] = float(f"{1.1 * value:.3g}")
        elif type(value) is int:
            changes[name] = value + 1
    if not case.effect:
        mode = case.arguments.get("mode", "reflect")
        changes["mode"] = rng.choice([other for other in MODES if other != mode])
        changes.setdefault("iterations", 2)
        if mode == "constant":
            changes["cval"] = rng.choice([0.5, 1, 1000])
    for name, value in changes.items():
        # Sizes of blur are where the planner changes its mind, so they get more of the draws.
        for _ in range(3 if name == "radius" else 1):
            yield f"{name}={value}", case.having(**{name: value})


def time_pair(case: Case, change: str, neighbour: Case, rounds: int) -> Jump:
    """The least time of each, since noise only adds."""
    calls = [case.call(), neighbour.call()]
    least = [math.inf, math.inf]
    for _ in range(rounds):
        for index, call in enumerate(calls):
            least[index] = min(least[index], *timing.take_turn(call))
    return Jump(case, change, neighbour, 1e3 * least[0], 1e3 * least[1])


def run(pairs: int, seed: int) -> int:
    rng = random.Random(seed)
    jumps = []
    for _ in range(pairs):
        case = draw(rng)
        change, neighbour = rng.choice(list(neighbours(rng, case)))
        try:
            jumps.append(time_pair(case, change, neighbour, rounds=2))
        except Exception as error:
            print(f"! FAILED {case}, or with {change}: {timing.explain(error)}", flush=True)

    def largest_first(found: list[Jump]) -> list[Jump]:
        return sorted(found, key=lambda jump: -jump.factor)

    suspects = largest_first(jumps)[:SHOWN]
    print(f"# the largest jumps in cost among {len(jumps)} pairs, with --seed {seed}", flush=True)
    again = [time_pair(jump.case, jump.change, jump.neighbour, rounds=4) for jump in suspects]
    print(*largest_first(again), sep="\n")
    return len(jumps) < pairs
