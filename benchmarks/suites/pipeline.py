"""Kernels, filters and options.

Each against the fastest way found to the same picture in OpenCV and NumPy. Rows that name no kernel
use a Gaussian of radius 2, and filters use `downsample=4` unless the row says otherwise. A peer's
column is named after the function at the heart of its recipe.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import gblur
import numpy as np

from ..checks import agreement
from ..images import SMALL, UHD, Array, picture
from ..peers import pipeline as recipes
from ..peers.pipeline import RADIUS, TAP3, TAP5, TAP7
from ..race import Contender, Options, Race, Rows, engines
from ..result import Mean

SIZES = {"512": SMALL[:2], "4K": UHD[:2]}
CUSTOM = [-0.05, 0.1, 0.25, 0.4, 0.25, 0.1, -0.05]


def rgb(height: int, width: int) -> Array:
    return picture((height, width, 3))


def rgba(height: int, width: int) -> Array:
    return picture((height, width, 4))


def floats(height: int, width: int) -> Array:
    return picture((height, width), "float32")


def holed(height: int, width: int) -> Array:
    image = floats(height, width).copy()
    image.flat[::97] = np.nan
    return image


def masked(height: int, width: int) -> Array:
    return np.ma.MaskedArray(floats(height, width), np.isnan(holed(height, width)))


@dataclass(frozen=True)
class Variant:
    arguments: dict[str, Any]
    recipe: recipes.Recipe
    source: Callable[[int, int], Array] = rgb
    tolerance: float = 3  # levels, most of them the peer's rounding
    unity: str = ""  # the function to call instead of `blur`
    note: str = ""

    def race(self, height: int, width: int) -> Race:
        image, function = self.source(height, width), gblur.blur
        if self.unity:
            function = getattr(gblur.unity, self.unity)
        ways = self.recipe(height, width)
        return Race(
            engines(image, function, **self.arguments),
            [Contender(name, partial(way, image)) for name, way in ways.items()],
            agreement(self.tolerance if image.dtype == np.uint8 else 1e-5),
            floor=image,
            note=self.note,
        )


def kernel(kernel: Any, radius: float) -> dict[str, Any]:
    return {"kernel": kernel, "radius": radius}


def texture(name: str, downsample: Any = 4) -> dict[str, Any]:
    return option(filter=name, downsample=downsample)


def option(**arguments: Any) -> dict[str, Any]:
    return {"radius": RADIUS, **arguments}


VARIANTS = {
    **{f"box r={r}": Variant(kernel("box", r), recipes.box(r)) for r in (2, 2.5, 50)},
    "tap7": Variant(kernel("tap7", 1), recipes.taps(TAP7)),
    "tap7 r=2.5": Variant(kernel("tap7", 2.5), recipes.taps(TAP7, 2.5)),
    "tap5": Variant(kernel("tap5", 1), recipes.taps(TAP5, sigma=1)),
    "tap3": Variant(kernel("tap3", 1), recipes.taps(TAP3, sigma=1.5)),
    "custom weights": Variant(kernel(CUSTOM, 1), recipes.taps(CUSTOM)),
    "antialias": Variant(texture("antialias"), recipes.antialias),
    "nearest": Variant(
        texture("nearest"), recipes.resized(cv2.INTER_NEAREST_EXACT, cv2.INTER_NEAREST)
    ),
    "bilinear": Variant(texture("bilinear"), recipes.resized(cv2.INTER_LINEAR, cv2.INTER_LINEAR)),
    "bicubic": Variant(
        texture("bicubic"),
        recipes.resized(cv2.INTER_CUBIC, cv2.INTER_CUBIC),
        tolerance=5,
        note="OpenCV's cubic is a little sharper than Catmull-Rom, at the same cost.",
    ),
    "quilez": Variant(texture("quilez"), recipes.quilez),
    "trilinear downsample=3": Variant(texture("trilinear", 3), recipes.trilinear),
    "anisotropic downsample=(2,8)": Variant(texture("anisotropic", (2, 8)), recipes.anisotropic),
    "unity.gaussian_blur": Variant({}, recipes.unity(TAP7, 1, 4, 1), unity="gaussian_blur"),
    "unity.gaussian_blur_plus": Variant(
        {}, recipes.unity(TAP5, 2, 2, 3), unity="gaussian_blur_plus"
    ),
    "unity.single_pass": Variant({"blur": 0.02}, recipes.single_pass(0.02), unity="single_pass"),
    "iterations=3": Variant(option(iterations=3), recipes.iterated),
    "alpha": Variant(
        option(alpha=True),
        recipes.alpha,
        rgba,
        tolerance=4,
        note="OpenCV premultiplies in 8 bits, which is quick but wrong at low alpha.",
    ),
    "linear_light": Variant(option(linear_light=True), recipes.linear_light),
    "alpha linear_light": Variant(
        option(alpha=True, linear_light=True), recipes.alpha_in_linear_light, rgba
    ),
    "f32 grey nan_policy=omit": Variant(option(nan_policy="omit"), recipes.omit, holed),
    "f32 grey nan_policy=raise": Variant(option(nan_policy="raise"), recipes.refuse_nan, floats),
    "f32 grey masked": Variant(option(), recipes.masked, masked),
}
MEANS = [Mean("Kernels, filters and options")]


def rows(options: Options) -> Rows:
    for size, (height, width) in SIZES.items():
        for name, variant in VARIANTS.items():
            yield f"{size} {name}", partial(variant.race, height, width)
