"""Three well-known Unity post-processing blurs, under their own parameter names.

Each has its script's arithmetic, without a render texture's rounding or clamping.
"""

from __future__ import annotations

from typing import Any

from ._apply import apply, call_traced
from ._describe.arguments import number, whole
from ._describe.blur import (
    MOST_ITERATIONS,
    Blur,
    SinglePass,
    Stages,
    check_downsample,
)
from ._describe.options import Options, check_axes
from ._describe.radius import LARGEST_RADIUS
from ._describe.tensors import is_traced
from ._devices import Device
from ._types import Axes, DeviceName, Number, Whole, keeps_kind

__all__ = ["gaussian_blur", "gaussian_blur_plus", "single_pass"]


@keeps_kind
def gaussian_blur(
    image: Any,
    blur_radius: Number = 1.0,
    down_sample: Whole = 2,
    iteration: Whole = 1,
    *,
    axes: Axes | None = None,
    out: Any = None,
    device: DeviceName | Device | None = None,
) -> Any:
    """Seven taps `blur_radius` apart, on an image reduced by `2**down_sample`.

    >>> int(gblur.unity.gaussian_blur(np.full((16, 16), 9, np.uint8)).max())
    9
    """
    if is_traced(image):
        return call_traced(
            __name__,
            "gaussian_blur",
            image,
            blur_radius=blur_radius,
            down_sample=down_sample,
            iteration=iteration,
            axes=axes,
            out=out,
            device=device,
        )
    radius = number("blur_radius", blur_radius, 0, LARGEST_RADIUS)
    divisor = 2 ** whole("down_sample", down_sample, 0, 31)
    iterations = whole("iteration", iteration, 0, MOST_ITERATIONS)
    operation = Blur(radius, Stages(divisor, iterations, "tap7", "bilinear"))
    return apply(image, operation, Options("nearest", axes=check_axes(axes)), out, device)


@keeps_kind
def gaussian_blur_plus(
    image: Any,
    iterations: Whole = 3,
    blur_spread: Number = 1.0,
    down_sample: Whole = 2,
    *,
    axes: Axes | None = None,
    out: Any = None,
    device: DeviceName | Device | None = None,
) -> Any:
    """Five taps `1 + blur_spread` apart, on an image reduced by `down_sample`.

    With four channels and `iterations > 0`, alpha comes out opaque, as it does from the script.

    >>> gblur.unity.gaussian_blur_plus(np.full((8, 8, 4), 9, np.uint8))[0, 0].tolist()
    [9, 9, 9, 255]
    """
    if is_traced(image):
        return call_traced(
            __name__,
            "gaussian_blur_plus",
            image,
            iterations=iterations,
            blur_spread=blur_spread,
            down_sample=down_sample,
            axes=axes,
            out=out,
            device=device,
        )
    iterations = whole("iterations", iterations, 0, MOST_ITERATIONS)
    radius = 1 + number("blur_spread", blur_spread, -1, LARGEST_RADIUS - 1)
    divisor = check_downsample(whole("down_sample", down_sample, 1))
    operation = Blur(radius, Stages(divisor, iterations, "tap5", "bilinear"))
    options = Options("nearest", axes=check_axes(axes), opaque=iterations > 0)
    return apply(image, operation, options, out, device)


@keeps_kind
def single_pass(
    image: Any,
    blur: Number,
    *,
    axes: Axes | None = None,
    out: Any = None,
    device: DeviceName | Device | None = None,
) -> Any:
    """A 3x3 kernel whose taps are `blur / 16` of the image's height and width apart.

    >>> gblur.unity.single_pass(np.pad([[1.0]], ((8, 7), (8, 7))), 1)[8, 7:10].round(4)
    array([0.1183, 0.1478, 0.1183])
    """
    if is_traced(image):
        return call_traced(
            __name__, "single_pass", image, blur=blur, axes=axes, out=out, device=device
        )
    operation = SinglePass(number("blur", blur, 0, LARGEST_RADIUS))
    return apply(image, operation, Options("nearest", axes=check_axes(axes)), out, device)
