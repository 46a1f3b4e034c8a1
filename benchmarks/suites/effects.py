"""Effects.

`gblur.effects` on uint8 RGB, narrow and wide, against the fastest way found to the same picture in
OpenCV. Where a note marks that way as an approximation, it still sets the target, and "faithful" is
a closer one, timed on the small image. With `device="gpu"`, a 4K call at a radius or length of 32
should take at most 8 ms.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import cv2
import gblur
import numpy as np

from .. import machine
from ..checks import Check, agreement, on_host
from ..images import UHD, Array, picture
from ..peers import effects as recipes
from ..race import Contender, Options, Race, Rows, engines
from ..result import Mean
from .pipeline import SIZES


def corner(result: Any) -> Array:
    """Where a varying radius has reached its largest."""
    return on_host(result)[:64, :64].copy()


def block_means(result: Any) -> Array:
    """For pictures that agree only on average."""
    return cv2.resize(on_host(result)[:512, :512], (8, 8), interpolation=cv2.INTER_AREA)


def corner_mean(result: Any) -> Array:
    """Smooths a little, as each of the peer's passes does."""
    return cv2.blur(corner(result).astype(np.float32), (7, 7))


@dataclass(frozen=True)
class Effect:
    argument: str
    values: tuple[float, ...]
    limited: float  # the value that comes nearest to a radius or length of 32 at 4K
    check: Check = field(default_factory=partial(agreement, 2))
    fixed: dict[str, float] = field(default_factory=dict)
    approximation: str = ""  # how the peer cuts corners, if it does


FADED = "OpenCV fades one disc in. The faithful way blends a disc for each whole radius."
DOUBLED = "OpenCV doubles its reads with each zoom. The faithful way makes a zoom for each read."
MAPPED = "OpenCV reads the nearest pixel, and the faithful way linearly; both have ready-made maps."
EFFECTS = {
    "kawase": Effect("iterations", (2, 8), 8),
    "dual": Effect("levels", (2, 5), 5, agreement(4)),
    "bokeh": Effect("radius", (4, 32), 32),
    "tilt_shift": Effect("radius", (4, 32), 32, Check(corner, 2), approximation=FADED),
    "iris": Effect("radius", (4, 32), 32, Check(corner, 2), approximation=FADED),
    "directional": Effect("length", (6, 32), 32, fixed={"angle": 30}),
    "radial": Effect(
        "strength", (0.0145, 0.1), 0.0145, Check(corner_mean, 4), approximation=DOUBLED
    ),
    "grainy": Effect("radius", (4, 32), 32, Check(block_means, 4), approximation=MAPPED),
    "bloom": Effect("levels", (2, 5), 5, agreement(3)),
}
MEANS = [Mean("Effects")]


def rows(options: Options) -> Rows:
    for size, (height, width) in SIZES.items():
        for name, effect in EFFECTS.items():
            for value in effect.values:
                title = f"{size} {name} {effect.argument}={value}"
                yield title, partial(race, name, value, height, width)


def race(name: str, value: float, height: int, width: int) -> Race:
    function = getattr(gblur.effects, name)
    effect, image = EFFECTS[name], picture((height, width, 3))
    arguments = {effect.argument: value, **effect.fixed}
    recipe = partial(getattr(recipes, name), height, width, **arguments)
    peers = [Contender("OpenCV", partial(recipe(), image))]
    if effect.approximation and image.shape != UHD:  # where it would take seconds
        peers.append(Contender("faithful", partial(recipe(faithful=True), image), rival=False))
    limited = machine.gpu() and image.shape == UHD and value == effect.limited
    return Race(
        engines(image, function, **arguments),
        peers,
        effect.check,
        floor=image,
        limit_ms=8 if limited else None,
        limited="gpu",
        note=effect.approximation,
    )
