"""Three well-known Unity post-processing blurs, under their own parameter names.

Each has its script's arithmetic, without a render texture's rounding or clamping.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from . import _pipeline
from ._arguments import number, whole
from ._call import Call, Options, Pipeline, Scene
from ._devices import Device
from ._run import run

__all__ = ["gaussian_blur", "gaussian_blur_plus", "single_pass"]


def gaussian_blur(
    image: Any,
    blur_radius: float = 1.0,
    down_sample: int = 2,
    iteration: int = 1,
    *,
    axes: Sequence[int | str] | None = None,
    out: Any = None,
    device: str | Device | None = None,
) -> Any:
    """Seven taps `blur_radius` apart, on an image reduced by `2**down_sample`.

    >>> int(gblur.unity.gaussian_blur(np.full((16, 16), 9, np.uint8)).max())
    9
    """
    arguments = (
        number("blur_radius", blur_radius, 0, _pipeline.LARGEST_RADIUS),
        2 ** whole("down_sample", down_sample, 0, 31),
        whole("iteration", iteration, 0, _pipeline.MOST_ITERATIONS),
        "tap7",
    )
    return run(image, Call(_script, arguments, Options("nearest", axes=axes)), out, device)


def gaussian_blur_plus(
    image: Any,
    iterations: int = 3,
    blur_spread: float = 1.0,
    down_sample: int = 2,
    *,
    axes: Sequence[int | str] | None = None,
    out: Any = None,
    device: str | Device | None = None,
) -> Any:
    """Five taps `1 + blur_spread` apart, on an image reduced by `down_sample`.

    With four channels and `iterations > 0`, alpha comes out opaque, as it does from the script.

    >>> gblur.unity.gaussian_blur_plus(np.full((8, 8, 4), 9, np.uint8))[0, 0].tolist()
    [9, 9, 9, 255]
    """
    iterations = whole("iterations", iterations, 0, _pipeline.MOST_ITERATIONS)
    radius = 1 + number("blur_spread", blur_spread, -1, _pipeline.LARGEST_RADIUS - 1)
    arguments = (radius, whole("down_sample", down_sample, 1), iterations, "tap5")
    options = Options("nearest", axes=axes, opaque=iterations > 0)
    return run(image, Call(_script, arguments, options), out, device)


def single_pass(
    image: Any,
    blur: float,
    *,
    axes: Sequence[int | str] | None = None,
    out: Any = None,
    device: str | Device | None = None,
) -> Any:
    """A 3x3 kernel whose taps are `blur / 16` of the image's height and width apart.

    >>> gblur.unity.single_pass(np.pad([[1.0]], ((8, 7), (8, 7))), 1)[8, 7:10].round(4)
    array([0.1183, 0.1478, 0.1183])
    """
    arguments = (number("blur", blur, 0, _pipeline.LARGEST_RADIUS),)
    return run(image, Call(_single_pass, arguments, Options("nearest", axes=axes)), out, device)


def _script(scene: Scene, radius: Any, downsample: int, iterations: int, kernel: str) -> Pipeline:
    return _pipeline.recipe(scene, radius, downsample, iterations, kernel, "bilinear", 0)


def _single_pass(scene: Scene, blur: float) -> Pipeline:
    number("blur", blur, 0, 16 * _pipeline.LARGEST_RADIUS / max([16, *scene.lengths]))
    by_axis = sorted(zip(scene.order, scene.lengths, strict=True))
    return _script(scene, tuple(blur * length / 16 for _, length in by_axis), 1, 1, "tap3")
