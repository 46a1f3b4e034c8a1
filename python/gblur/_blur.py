"""`blur` and `explain`."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ._arguments import choice, flag, number, per_axis, refusal, whole
from ._device_array import DeviceArray
from ._devices import Device, requested
from ._foreign import is_dask, unwrap
from ._run import check_resident, prepare, run, split_mask
from ._setup import Options, Pipeline, Scene, Setup

KERNELS = ("gaussian", "box", "tap7", "tap5", "tap3")
FILTERS = ("antialias", "nearest", "bilinear", "bicubic", "quilez", "trilinear", "anisotropic")

LARGEST_RADIUS = 1e6
LONGEST_REACH = 1e7
MOST_ITERATIONS = 1000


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
    return run(image, recipe, arguments, options, out, device, progress)


def recipe(
    scene: Scene,
    radius: Any,
    downsample: Any,
    iterations: Any,
    kernel: Any,
    filter: Any,
    truncate: Any,
) -> Pipeline:
    radii = per_axis(
        "radius", radius, scene.order, lambda r: number("radius", r, 0, LARGEST_RADIUS)
    )
    divisors = downsampling(scene, downsample)
    iterations = whole("iterations", iterations, 0, MOST_ITERATIONS)
    filter = choice("filter", filter, FILTERS)
    truncate = number("truncate", truncate, 0)
    if isinstance(kernel, tuple):
        if len(kernel) % 2 == 0:
            raise refusal(ValueError, "kernel", "an odd number of weights", kernel)
        kernel = [number("each weight of kernel", weight) for weight in kernel]
        spread, source = float(len(kernel) // 2), f"a kernel of {len(kernel)} weights"
    else:
        kernel = choice("kernel", kernel, KERNELS, " or an odd number of weights")
        spread, source = truncate * (kernel == "gaussian"), f"truncate={truncate:g}"
    widest = max(radii, default=0.0)
    if spread * widest > LONGEST_REACH:
        raise ValueError(
            f"radius={widest:g} with {source} reaches {spread * widest:g} pixels; "
            f"the limit is {LONGEST_REACH:,.0f}"
        )
    if scene.weighted_by and filter == "bicubic":
        allowed = f"one without negative weights, for {scene.weighted_by}"
        raise refusal(ValueError, "filter", allowed, filter)
    if scene.weighted_by and isinstance(kernel, list) and min(kernel) < 0:
        allowed = f"free of negative weights, for {scene.weighted_by}"
        raise refusal(ValueError, "kernel", allowed, kernel)
    return Pipeline(radii, divisors, iterations, kernel, filter, truncate)


def downsampling(scene: Scene, downsample: Any) -> list[int]:
    def check(divisor: Any) -> int:
        return min(whole("downsample", divisor, 1), sys.maxsize)

    return per_axis("downsample", downsample, scene.order, check)


class Explanation(NamedTuple):
    """What `blur` would do. Printing it lists the passes."""

    device: Literal["cpu", "gpu"]
    sigma: tuple[float, ...]
    """For each blurred axis, the whole pipeline's standard deviation in input pixels."""
    axes: tuple[int, ...]
    passes: tuple[str, ...]

    def __repr__(self) -> str:
        sigma = ", ".join(f"{value:.4g}" for value in self.sigma)
        steps = "".join(f"\n{index:3}. {text}" for index, text in enumerate(self.passes, 1))
        return f"On the {self.device}, sigma ({sigma}) along axes {self.axes}:{steps}"


def explain(image: Any, *args: Any, **kwargs: Any) -> Explanation:
    """Takes `blur`'s arguments and says what it would do, without blurring.

    >>> gblur.explain(np.zeros((64, 64), np.float32), 2.0, device="cpu")
    On the cpu, sigma (2, 2) along axes (0, 1):
      1. load
      2. convolve axis 0, 17 taps
      3. convolve axis 1, 17 taps
      4. store
    """
    setup, adapter = decide(image, bind(*args, **kwargs))
    sigma = dict(zip(setup.order, setup.plan.sigma(), strict=True))
    return Explanation(
        "cpu" if adapter is None else "gpu",
        tuple(sigma[index] for index in range(len(sigma))),
        setup.axes,
        tuple(setup.plan.passes()),
    )


def bind(*args: Any, **kwargs: Any) -> dict[str, Any]:
    """All of `blur`'s arguments but the image, by name."""
    bound = inspect.signature(blur).bind(None, *args, **kwargs)
    bound.apply_defaults()
    return {name: value for name, value in bound.arguments.items() if name != "image"}


def decide(image: Any, call: dict[str, Any]) -> tuple[Setup, int | None]:
    """The setup for a call of `blur`, and the adapter it would run on; `None` is the CPU."""
    names = ("radius", "downsample", "iterations", "kernel", "filter", "truncate")
    arguments = tuple(call[name] for name in names)
    options = Options(**{name: call[name] for name in Options._fields if name in call})
    flag("progress", call["progress"])
    if type(image) is not np.ndarray:
        image, options, _ = unwrap(image, options, call["out"])
    if is_dask(image):
        from ._dask import split

        chunked = split(image, recipe, arguments, options, call["out"])
        image, options = chunked.largest_block(), options._replace(axes=chunked.setup.axes)
    if isinstance(image, DeviceArray):
        setup = prepare(image, recipe, arguments, options, call["out"], masked=False)
        check_resident(image, setup, options, call["device"])
        return setup, image._adapter
    array, mask = split_mask(image)
    setup = prepare(array, recipe, arguments, options, call["out"], mask is not None)
    return setup, setup.plan.adapter(requested(call["device"]))
