"""`blur`."""

from __future__ import annotations

from typing import Any

from numpy import ndarray

from ._apply import apply, call_traced
from ._describe.arguments import refusal, warn
from ._describe.blur import Blur, Stages, check_shape, check_stages, refuse_shape
from ._describe.family import Family, shared_family
from ._describe.maps import check_maps
from ._describe.options import Options, check_axes, check_options
from ._describe.radius import LARGEST_RADIUS, Radii, check_radius, radius_arrays
from ._describe.remembered import LONGEST_TUPLE, remembered
from ._describe.tensors import is_traced
from ._devices import Device
from ._kinds import device as resident
from ._kinds.ndarray import run_directly
from ._types import (
    Axes,
    DeviceName,
    DType,
    FilterName,
    Flag,
    Kernel,
    MapLike,
    Modes,
    NanPolicy,
    Number,
    Numbers,
    Radius,
    Value,
    Whole,
    Wholes,
    keeps_kind,
)


@keeps_kind
def blur(
    image: Any,
    radius: Radius = 1.0,
    downsample: Wholes = 1,
    iterations: Whole = 1,
    *,
    kernel: Kernel = "gaussian",
    filter: FilterName = "antialias",
    mode: Modes = "reflect",
    cval: Value = 0.0,
    truncate: Number = 4.0,
    axes: Axes | None = None,
    alpha: Flag | None = None,
    linear_light: Flag = False,
    nan_policy: NanPolicy = "propagate",
    nodata: Value | Numbers | None = None,
    weights: MapLike | None = None,
    where: MapLike | None = None,
    shape: Wholes | None = None,
    dtype: DType | None = None,
    out: Any = None,
    device: DeviceName | Device | None = None,
    progress: Flag = False,
) -> Any:
    """Blurs an image: reduces it, blurs it `iterations` times, and enlarges it again.

    With the defaults this is `scipy.ndimage.gaussian_filter(image, radius)` over the image's
    spatial axes. Wide blurs are fast without `downsample`.

    Parameters
    ----------
    image
        An array of any numeric type and layout, masked or with a unit, a `DeviceArray`, a Pillow
        image, an xarray `DataArray` or `Dataset`, a Dask or CuPy array, or a PyTorch tensor. The
        result is of the same kind.
    radius
        In reduced pixels; one, or one per blurred axis. The standard deviation for
        "gaussian", the half-width for "box", else the distance between taps. An array that
        broadcasts against the image gives each sample or line its own. For xarray, it may be a
        dict by dimension.
    downsample
        The whole number to divide each blurred axis by; one, or one per axis.
    iterations
        How many times to blur. Nothing is rounded in between.
    kernel
        "gaussian", "box", "tap7", "tap5", "tap3", a list of weights, or a 2-D array of them.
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
        xarray also takes the names of dimensions.
    alpha
        Weight colours by the last of 2 or 4 channels, so that hidden colour makes no halo.
        By default, only for Pillow images with straight alpha.
    linear_light
        Take values as sRGB, and blur them in linear light.
    nan_policy
        "propagate", "omit" (fill holes from their surroundings), "preserve" (leave them out, and
        keep them) or "raise".
    nodata
        Elements equal to this value are left out, and keep it.
    weights
        How much each pixel counts: a map of bools, or of floats that are not negative.
    where
        The pixels to blur: a map of bools, or of floats from 0 to 1 that mix in the input.
    shape
        The lengths of the result's blurred axes, for a thumbnail.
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
    if type(image) is not ndarray and is_traced(image):
        return call_traced(
            __name__,
            "blur",
            image,
            radius=radius,
            downsample=downsample,
            iterations=iterations,
            kernel=kernel,
            filter=filter,
            mode=mode,
            cval=cval,
            truncate=truncate,
            axes=axes,
            alpha=alpha,
            linear_light=linear_light,
            nan_policy=nan_policy,
            nodata=nodata,
            weights=weights,
            where=where,
            shape=shape,
            dtype=dtype,
            out=out,
            device=device,
            progress=progress,
        )
    size: Radii
    if type(radius) is float and 0.0 <= radius <= LARGEST_RADIUS:
        size = radius
    elif type(radius) is int and 0 <= radius <= LARGEST_RADIUS:
        size = float(radius)
    elif isinstance(radius, dict):
        size, axes = _by_dimension(radius, axes)
    else:
        size = check_radius(radius)
    stages, options, family, unused = _check(
        downsample,
        iterations,
        kernel,
        filter,
        truncate,
        mode,
        cval,
        axes,
        alpha,
        linear_light,
        nan_policy,
        nodata,
        dtype,
    )
    if unused:
        warn(unused)
    if weights is not None or where is not None or shape is not None:
        lengths = None if shape is None else check_shape(shape)
        operation = Blur(size, stages._replace(lengths=lengths))
        if where is not None:
            refuse_shape(operation, "where")
        maps = check_maps(weights, where)
        return apply(image, operation, options, out, device, progress, shared_maps=maps)
    if family and progress is False and (type(size) is float or not radius_arrays(size)):
        result: Any = None
        if type(image) is ndarray:
            result = run_directly(image, family, size, out, device)
        elif type(image) is resident.DeviceArray and out is None and device is None:
            result = resident.run_directly(image, family, size)
        if result is not None:
            return result
    return apply(image, Blur(size, stages), options, out, device, progress)


@remembered
def _check(
    downsample: Any,
    iterations: Any,
    kernel: Any,
    filter: Any,
    truncate: Any,
    mode: Any,
    cval: Any,
    axes: Any,
    alpha: Any,
    linear_light: Any,
    nan_policy: Any,
    nodata: Any,
    dtype: Any,
) -> tuple[Stages, Options, Family | None, str]:
    """All but the radius, in one look-up; and a warning about any that can have no effect."""
    stages = check_stages(downsample, iterations, kernel, filter, truncate)
    options = check_options(mode, cval, axes, alpha, linear_light, nan_policy, nodata, dtype, False)
    # Families are kept whatever their size, so a long kernel gets none.
    taps = stages.kernel
    is_short = isinstance(taps, str) or (isinstance(taps, tuple) and len(taps) <= LONGEST_TUPLE)
    family = shared_family(Blur, (stages,), options) if is_short else None
    return stages, options, family, "; ".join(stages.unused() + options.unused())


def _by_dimension(radius: Any, axes: Any) -> tuple[Radii, Axes]:
    """A dict of radii as a radius and axes."""
    names = tuple(radius) if axes is None else check_axes(axes) or ()
    if set(names) != set(radius):
        raise refusal(ValueError, "radius", f"a dict of exactly the axes {names}", radius)
    return check_radius([radius[name] for name in names]), names
