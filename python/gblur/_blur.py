"""`blur`, and its arguments as `explain` and `stream` take them."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

from numpy.typing import DTypeLike

from ._arguments import flag
from ._call import Call, Options
from ._devices import Device
from ._pipeline import recipe
from ._run import run


def blur(
    image: Any,
    radius: float | Sequence[float] = 1.0,
    downsample: int | Sequence[int] = 1,
    iterations: int = 1,
    *,
    kernel: str | Sequence[float] = "gaussian",
    filter: str = "antialias",
    mode: str | Sequence[str] = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    axes: int | str | Sequence[int | str] | None = None,
    alpha: bool | None = None,
    linear_light: bool = False,
    nan_policy: str = "propagate",
    dtype: DTypeLike | None = None,
    out: Any = None,
    device: str | Device | None = None,
    progress: bool = False,
) -> Any:
    """Blurs an image: reduces it, blurs it `iterations` times, and enlarges it again.

    With the defaults this is `scipy.ndimage.gaussian_filter(image, radius)` over the image's
    spatial axes. Wide blurs are fast without `downsample`.

    Parameters
    ----------
    image
        An array of any numeric type and layout, a masked array, a `DeviceArray`, a Pillow
        image, an xarray `DataArray` or a Dask array. The result is of the same kind.
    radius
        In reduced pixels; one, or one per blurred axis. The standard deviation for
        "gaussian", the half-width for "box", else the distance between taps.
    downsample
        The whole number to divide each blurred axis by; one, or one per axis.
    iterations
        How many times to blur. Nothing is rounded in between.
    kernel
        "gaussian", "box", "tap7", "tap5", "tap3", or an odd number of weights.
    filter
        How to read between pixels: "antialias", "nearest", "bilinear", "bicubic", "quilez",
        "trilinear" or "anisotropic".
    mode, cval
        What lies beyond the edges, as in scipy: "reflect", "mirror", "nearest", "wrap", or
        "constant" with the value `cval`.
    truncate
        How many standard deviations the Gaussian reaches.
    axes
        The axes to blur. By default all of a 1-D or 2-D array, else height and width.
        A `DataArray` also takes the names of its dimensions.
    alpha
        Weight colours by the last of 2 or 4 channels, so that hidden colour makes no halo.
        By default, only for Pillow images with straight alpha.
    linear_light
        Take values as sRGB, and blur them in linear light.
    nan_policy
        "propagate", "omit" (fill holes from their surroundings) or "raise".
    dtype, out
        The result's type, and an array to write it to, which may be the image itself.
    device
        "auto", "cpu", "gpu" or an entry of `devices()`. By default `GBLUR_DEVICE`, else "auto".
    progress
        Show a tqdm bar once the call has run for two seconds.

    Examples
    --------
    >>> gblur.blur(np.array([[0, 1000, 0]], np.uint16), radius=1.0)
    array([[296, 408, 296]], dtype=uint16)
    """
    arguments = (radius, downsample, iterations, kernel, filter, truncate)
    options = Options(mode, cval, axes, alpha, linear_light, nan_policy, dtype)
    return run(image, Call(recipe, arguments, options), out, device, progress)


def bind(*args: Any, **kwargs: Any) -> tuple[Call, dict[str, Any]]:
    """`blur`'s arguments after the image: as a call, and all of them by name."""
    bound = inspect.signature(blur).bind(None, *args, **kwargs)
    bound.apply_defaults()
    named = {name: value for name, value in bound.arguments.items() if name != "image"}
    flag("progress", named["progress"])
    arguments = tuple(named[name] for name in list(inspect.signature(recipe).parameters)[1:])
    options = Options(**{name: named[name] for name in Options._fields if name in named})
    return Call(recipe, arguments, options), named
