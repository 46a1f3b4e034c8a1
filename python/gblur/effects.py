"""The post-processing blurs of game engines.

Lengths are pixels, angles are degrees anticlockwise from the x axis as the picture is shown, and
positions are `(y, x)` fractions of the picture. Every function takes `mode`, `cval`, `axes`
(exactly two, of which the lower is y), `alpha`, `linear_light`, `dtype`, `out` and `device` as
`gblur.blur` does.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._arguments import frozen, number, refusal, whole
from ._call import Call, Options, Scene
from ._devices import Device
from ._pipeline import downsampling
from ._run import run

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "bloom",
    "bokeh",
    "directional",
    "dual",
    "grainy",
    "iris",
    "kawase",
    "radial",
    "tilt_shift",
]

LARGEST_DISC = _native.LARGEST_DISC
LONGEST_LINE = 8192
LARGEST_SCATTER = 4096
LARGEST_OFFSET = 1024
MOST_KAWASE_PASSES = 256
MOST_LEVELS = 16
MOST_SAMPLES = 1024


class _Common(TypedDict, total=False):
    mode: str | Sequence[str]
    cval: complex
    axes: Sequence[int | str] | None
    alpha: bool | None
    linear_light: bool
    dtype: DTypeLike | None
    out: Any
    device: str | Device | None


def kawase(
    image: Any, iterations: int = 4, downsample: int | Sequence[int] = 1, **options: Unpack[_Common]
) -> Any:
    """Pass `i`, from 0, is the mean of four linear reads at `(±d, ±d)` with `d = i + 0.5`.

    >>> gblur.effects.kawase(np.pad([[16.0]], 2), 1)[2]
    array([0., 2., 4., 2., 0.])
    """
    iterations = whole("iterations", iterations, 0, MOST_KAWASE_PASSES)
    return _apply(image, "kawase", (iterations, downsample), options)


def dual(image: Any, levels: int = 4, offset: float = 1.0, **options: Unpack[_Common]) -> Any:
    """Halves the picture `levels` times and doubles it back, reading `offset` pixels apart.

    >>> float(gblur.effects.dual(np.pad([[1.0]], (31, 32)), 2).sum().round(6))
    1.0
    """
    arguments = (
        whole("levels", levels, 0, MOST_LEVELS),
        number("offset", offset, 0, LARGEST_OFFSET),
    )
    return _apply(image, "dual", arguments, options)


def bokeh(image: Any, radius: float | ArrayLike, **options: Unpack[_Common]) -> Any:
    """The mean over a disc, as a lens out of focus makes.

    `radius` is a number, or an `(H, W)` map of each output pixel's radius for depth of field.

    >>> gblur.effects.bokeh(np.pad([[1.0]], 3), 2)[3].round(3)
    array([0.   , 0.038, 0.076, 0.076, 0.076, 0.038, 0.   ])
    """
    if np.ndim(radius) == 0:
        return _apply(image, "bokeh", (_disc_radius(frozen(radius)), None), options)
    radii = np.asarray(radius)
    if radii.dtype.kind not in "buif" or np.ma.is_masked(radius):
        raise refusal(TypeError, "radius", "a number or an unmasked map of real numbers", radius)
    _disc_radius(float(radii.min(initial=0)))
    largest = _disc_radius(float(radii.max(initial=0)))
    # Rounding up lets the maps of a video share a plan.
    arguments = (min(float(np.ceil(largest)), LARGEST_DISC), radii.shape)
    return _apply(image, "bokeh", arguments, options, [radii.astype(np.float32, copy=False)])


def tilt_shift(
    image: Any,
    radius: float,
    center: Sequence[float] = (0.5, 0.5),
    width: float = 0.2,
    angle: float = 0,
    **options: Unpack[_Common],
) -> Any:
    """`bokeh` outside a sharp band, `width` of the height wide, over a further `width`.

    >>> noise = np.random.default_rng(0).random((50, 50))
    >>> bool((gblur.effects.tilt_shift(noise, 4)[25] == noise[25]).all())
    True
    """
    width, angle = number("width", width, 0, 1000), number("angle", angle)
    arguments = (_disc_radius(radius), _position(center), width, angle)
    return _apply(image, "tilt_shift", arguments, options)


def iris(
    image: Any,
    radius: float,
    center: Sequence[float] = (0.5, 0.5),
    size: float = 0.3,
    **options: Unpack[_Common],
) -> Any:
    """`bokeh` outside a sharp circle, `size` of the shorter side across, over a further `size`.

    >>> noise = np.random.default_rng(0).random((50, 50))
    >>> bool(gblur.effects.iris(noise, 4)[25, 25] == noise[25, 25])
    True
    """
    arguments = (_disc_radius(radius), _position(center), number("size", size, 0, 1000))
    return _apply(image, "iris", arguments, options)


def directional(image: Any, length: float, angle: float = 0, **options: Unpack[_Common]) -> Any:
    """Motion blur: the mean along a line of `length` pixels centred on each pixel.

    >>> gblur.effects.directional(np.pad([[4.0]], 3), 4)[3]
    array([0. , 0.5, 1. , 1. , 1. , 0.5, 0. ])
    """
    arguments = (number("length", length, 0, LONGEST_LINE), number("angle", angle))
    return _apply(image, "directional", arguments, options)


def radial(
    image: Any,
    strength: float = 0.1,
    center: Sequence[float] = (0.5, 0.5),
    **options: Unpack[_Common],
) -> Any:
    """Zoom blur: the mean along `strength` of the line from each pixel to the centre.

    >>> int(gblur.effects.radial(np.full((9, 9), 7, np.uint8), 0.5).min())
    7
    """
    return _apply(image, "radial", (number("strength", strength, 0, 1), _position(center)), options)


def grainy(
    image: Any, radius: float, samples: int = 4, seed: int = 0, **options: Unpack[_Common]
) -> Any:
    """Frosted glass: the mean of `samples` reads scattered over a square of half-side `radius`.

    A `seed` gives the same scatter on every device.

    >>> int(gblur.effects.grainy(np.full((9, 9), 7, np.uint8), 3).min())
    7
    """
    arguments = (
        number("radius", radius, 0, LARGEST_SCATTER),
        whole("samples", samples, 1, MOST_SAMPLES),
        whole("seed", seed, 0, 2**32 - 1),
    )
    return _apply(image, "grainy", arguments, options)


def bloom(
    image: Any,
    threshold: float = 0.8,
    intensity: float = 0.5,
    levels: int = 5,
    **options: Unpack[_Common],
) -> Any:
    """Adds `intensity` times a glow around whatever exceeds `threshold` of full scale.

    >>> bool(gblur.effects.bloom(np.pad([[50.0]], 8))[8, 12] > 0)
    True
    """
    arguments = (
        number("threshold", threshold, 0, 1e12),
        number("intensity", intensity, 0, 1e12),
        whole("levels", levels, 0, MOST_LEVELS),
    )
    return _apply(image, "bloom", arguments, options)


def _disc_radius(radius: Any) -> float:
    return number("radius", radius, 0, LARGEST_DISC)


def _position(center: Any) -> tuple[float, ...]:
    pair = frozen(center)
    if not isinstance(pair, tuple) or len(pair) != 2:
        kind = ValueError if isinstance(pair, tuple) else TypeError
        raise refusal(kind, "center", "a pair (y, x) of fractions of the picture", center)
    return tuple(number("each part of center", part, -1, 2) for part in pair)


def _apply(
    image: Any,
    effect: str,
    arguments: tuple[Any, ...],
    options: _Common,
    maps: Sequence[NDArray[Any]] = (),
) -> Any:
    for name in options.keys() - _Common.__optional_keys__:
        raise TypeError(f"{effect}() got an unexpected keyword argument {name!r}")
    shared: dict[str, Any] = dict(options)
    out, device = shared.pop("out", None), shared.pop("device", None)
    return run(
        image, Call(_recipe, (effect, *arguments), Options(**shared)), out, device, maps=maps
    )


def _recipe(scene: Scene, effect: str, *arguments: Any) -> _native.Plan:
    if len(scene.order) != 2:
        raise ValueError(f"{effect} needs exactly two axes to blur, got {len(scene.order)}")
    if effect == "kawase":
        return scene.canvas.kawase(arguments[0], downsampling(scene, arguments[1]))
    if effect == "bokeh":
        radius, map_shape = arguments
        if map_shape not in (None, tuple(scene.lengths)):
            allowed = f"a number, or a map of the picture's shape {tuple(scene.lengths)}"
            raise ValueError(f"radius must be {allowed}, got shape {map_shape}")
        return scene.canvas.bokeh(radius, map_shape is not None)
    plan: _native.Plan = getattr(scene.canvas, effect)(*arguments)
    return plan
