"""The post-processing blurs of game engines.

Lengths are pixels, angles are degrees anticlockwise from the x axis as the picture is shown, and
positions are `(y, x)` fractions of the picture. Every function takes `mode`, `cval`, `axes`
(exactly two, of which the lower is y), `alpha`, `linear_light`, `nan_policy`, `nodata`, `weights`,
`where`, `dtype`, `out`, `device` and `progress` as `gblur.blur` does.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._apply import apply
from ._describe import effects as operations
from ._describe.arguments import items, number, refusal, warn, whole
from ._describe.blur import check_downsample
from ._describe.frozen import real_numbers
from ._describe.maps import check_maps
from ._describe.operation import Operation
from ._describe.options import check_options
from ._types import Number, Numbers, Whole, Wholes, keeps_kind

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._keywords import EffectKeywords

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
WIDEST_FOCUS = 1000
BRIGHTEST = 1e12
MOST_KAWASE_PASSES = 256
MOST_LEVELS = 16
MOST_SAMPLES = 1024


@keeps_kind
def kawase(
    image: Any, iterations: Whole = 4, downsample: Wholes = 1, **options: Unpack[EffectKeywords]
) -> Any:
    """Pass `i`, from 0, is the mean of four linear reads at `(±d, ±d)` with `d = i + 0.5`.

    >>> gblur.effects.kawase(np.pad([[16.0]], 2), 1)[2]
    array([0., 2., 4., 2., 0.])
    """
    iterations = whole("iterations", iterations, 0, MOST_KAWASE_PASSES)
    return _apply(image, operations.Kawase(iterations, check_downsample(downsample)), **options)


@keeps_kind
def dual(
    image: Any, levels: Whole = 4, offset: Number = 1.0, **options: Unpack[EffectKeywords]
) -> Any:
    """Halves the picture `levels` times and doubles it back, reading `offset` pixels apart.

    >>> float(gblur.effects.dual(np.pad([[1.0]], (31, 32)), 2).sum().round(6))
    1.0
    """
    effect = operations.Dual(
        whole("levels", levels, 0, MOST_LEVELS),
        number("offset", offset, 0, LARGEST_OFFSET),
    )
    return _apply(image, effect, **options)


@keeps_kind
def bokeh(image: Any, radius: Number | ArrayLike, **options: Unpack[EffectKeywords]) -> Any:
    """The mean over a disc, as a lens out of focus makes.

    `radius` is a number, or an `(H, W)` map of each output pixel's radius for depth of field.

    >>> gblur.effects.bokeh(np.pad([[1.0]], 3), 2)[3].round(3)
    array([0.   , 0.038, 0.076, 0.076, 0.076, 0.038, 0.   ])
    """
    if isinstance(radius, float | int) or np.ndim(radius) == 0:  # type: ignore[arg-type]
        return _apply(image, operations.Bokeh(_disc_radius(radius)), **options)
    radii = real_numbers("radius", radius, "buif")
    _disc_radius(float(radii.min(initial=0)))
    largest = _disc_radius(float(radii.max(initial=0)))
    # Rounding up lets the maps of a video share a plan.
    effect = operations.Bokeh(float(math.ceil(largest)), radii.shape)
    return _apply(image, effect, radii.astype(np.float32, copy=False), **options)


@keeps_kind
def tilt_shift(
    image: Any,
    radius: Number,
    center: Numbers = (0.5, 0.5),
    width: Number = 0.2,
    angle: Number = 0,
    **options: Unpack[EffectKeywords],
) -> Any:
    """`bokeh` outside a sharp band, `width` of the height wide, over a further `width`.

    >>> noise = np.random.default_rng(0).random((50, 50))
    >>> bool((gblur.effects.tilt_shift(noise, 4)[25] == noise[25]).all())
    True
    """
    effect = operations.TiltShift(
        _disc_radius(radius),
        _position(center),
        number("width", width, 0, WIDEST_FOCUS),
        number("angle", angle),
    )
    return _apply(image, effect, **options)


@keeps_kind
def iris(
    image: Any,
    radius: Number,
    center: Numbers = (0.5, 0.5),
    size: Number = 0.3,
    **options: Unpack[EffectKeywords],
) -> Any:
    """`bokeh` outside a sharp circle, `size` of the shorter side across, over a further `size`.

    >>> noise = np.random.default_rng(0).random((50, 50))
    >>> bool(gblur.effects.iris(noise, 4)[25, 25] == noise[25, 25])
    True
    """
    effect = operations.Iris(
        _disc_radius(radius), _position(center), number("size", size, 0, WIDEST_FOCUS)
    )
    return _apply(image, effect, **options)


@keeps_kind
def directional(
    image: Any, length: Number, angle: Number = 0, **options: Unpack[EffectKeywords]
) -> Any:
    """Motion blur: the mean along a line of `length` pixels centred on each pixel.

    >>> gblur.effects.directional(np.pad([[4.0]], 3), 4)[3]
    array([0. , 0.5, 1. , 1. , 1. , 0.5, 0. ])
    """
    effect = operations.Directional(
        number("length", length, 0, LONGEST_LINE), number("angle", angle)
    )
    return _apply(image, effect, **options)


@keeps_kind
def radial(
    image: Any,
    strength: Number = 0.1,
    center: Numbers = (0.5, 0.5),
    **options: Unpack[EffectKeywords],
) -> Any:
    """Zoom blur: the mean along `strength` of the line from each pixel to the centre.

    >>> int(gblur.effects.radial(np.full((9, 9), 7, np.uint8), 0.5).min())
    7
    """
    effect = operations.Radial(number("strength", strength, 0, 1), _position(center))
    return _apply(image, effect, **options)


@keeps_kind
def grainy(
    image: Any,
    radius: Number,
    samples: Whole = 4,
    seed: Whole = 0,
    **options: Unpack[EffectKeywords],
) -> Any:
    """Frosted glass: the mean of `samples` reads scattered over a square of half-side `radius`.

    A `seed` gives the same scatter on every device.

    >>> int(gblur.effects.grainy(np.full((9, 9), 7, np.uint8), 3).min())
    7
    """
    effect = operations.Grainy(
        number("radius", radius, 0, LARGEST_SCATTER),
        whole("samples", samples, 1, MOST_SAMPLES),
        whole("seed", seed, 0, 2**32 - 1),
    )
    return _apply(image, effect, **options)


@keeps_kind
def bloom(
    image: Any,
    threshold: Number = 0.8,
    intensity: Number = 0.5,
    levels: Whole = 5,
    **options: Unpack[EffectKeywords],
) -> Any:
    """Adds `intensity` times a glow around whatever exceeds `threshold` of full scale.

    >>> bool(gblur.effects.bloom(np.pad([[50.0]], 8))[8, 12] > 0)
    True
    """
    if options.get("weights") is not None:
        raise TypeError("bloom adds light, and is no mean that weights could weigh; try where")
    effect = operations.Bloom(
        number("threshold", threshold, 0, BRIGHTEST),
        number("intensity", intensity, 0, BRIGHTEST),
        whole("levels", levels, 0, MOST_LEVELS),
    )
    return _apply(image, effect, **options)


def _disc_radius(radius: Any) -> float:
    return number("radius", radius, 0, LARGEST_DISC)


def _position(center: Any) -> tuple[float, ...]:
    pair = items(center)
    if pair is None or len(pair) != 2:
        kind = TypeError if pair is None else ValueError
        raise refusal(kind, "center", "a pair (y, x) of fractions of the picture", center)
    return tuple(number("each part of center", part, -1, 2) for part in pair)


def _apply(
    image: Any,
    effect: Operation,
    /,
    *maps: NDArray[Any],
    mode: Any = "reflect",
    cval: Any = 0.0,
    axes: Any = None,
    alpha: Any = None,
    linear_light: Any = False,
    nan_policy: Any = "propagate",
    nodata: Any = None,
    weights: Any = None,
    where: Any = None,
    dtype: Any = None,
    out: Any = None,
    device: Any = None,
    progress: Any = False,
    **unknown: Any,
) -> Any:
    for name in unknown:
        raise TypeError(f"this effect got an unexpected keyword argument {name!r}")
    options = check_options(mode, cval, axes, alpha, linear_light, nan_policy, nodata, dtype, True)
    for message in options.unused():
        warn(message)
    shared_maps = () if weights is None and where is None else check_maps(weights, where)
    return apply(image, effect, options, out, device, progress, maps, shared_maps)
