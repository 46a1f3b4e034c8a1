"""Runs a recipe on an image of any kind."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import flag, refusal
from ._device_array import DeviceArray, adapter_number
from ._devices import Device, requested
from ._dtypes import as_reals
from ._foreign import is_dask, unwrap
from ._setup import Options, Recipe, Setup, set_up

PROGRESS_DELAY = 2.0


def run(
    image: Any,
    recipe: Recipe,
    arguments: tuple[Any, ...],
    options: Options,
    out: Any,
    device: str | Device | None,
    progress: bool = False,
    maps: Sequence[NDArray[Any]] = (),
) -> Any:
    """`maps` are further inputs of the plan, each with one value per pixel of the blurred axes."""
    if progress is not False:
        flag("progress", progress)
    if type(image) is np.ndarray:
        return _run_host(image, recipe, arguments, options, out, device, progress, maps)
    image, options, wrap = unwrap(image, options, out)
    if isinstance(image, DeviceArray):
        result = _run_resident(image, recipe, arguments, options, out, device, maps)
    elif is_dask(image):
        from . import _dask

        result = _dask.run(image, recipe, arguments, options, out, device, maps)
    else:
        result = _run_host(image, recipe, arguments, options, out, device, progress, maps)
    return wrap(result) if wrap and out is None else result


def _run_host(
    image: NDArray[Any],
    recipe: Recipe,
    arguments: tuple[Any, ...],
    options: Options,
    out: Any,
    device: str | Device | None,
    progress: bool,
    maps: Sequence[NDArray[Any]],
) -> Any:
    given, image, mask = image, *split_mask(image)
    setup = prepare(image, recipe, arguments, options, out, mask is not None)
    request = requested(device)
    if options.nan_policy == "raise":
        _refuse_nan(image, mask)

    target = None if out is None else np.asarray(out)
    inputs = [image, *maps] if mask is None else [image, mask, *maps]
    if target is None or _is_entangled(target, inputs):
        result = np.empty(image.shape, setup.dtype)
    else:
        result = target
    if image.size:
        arrays, native_result = [image], result
        if maps or not setup.is_plain:
            arrays, native_result = _native_arrays(setup, image, mask, maps, result)
        if progress:
            with _progress_bar() as report:
                setup.plan.run(arrays, native_result, request, report)
        else:
            setup.plan.run(arrays, native_result, request)

    if target is not None and target is not result:
        target[...] = result
    if mask is None:
        return result if out is None else out
    return _with_mask(given, result, out)


def split_mask(image: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    """The data as a plain array, and the mask if it is a masked array."""
    if type(image) is np.ndarray:
        return image, None
    # Looking at `np.ma` imports it, which is slow.
    if hasattr(image, "mask") and isinstance(image, np.ma.MaskedArray):
        return np.asarray(image), np.broadcast_to(image.mask, image.shape)
    return np.asarray(image), None


def prepare(
    image: NDArray[Any] | DeviceArray,
    recipe: Recipe,
    arguments: tuple[Any, ...],
    options: Options,
    out: Any,
    masked: bool,
) -> Setup:
    """Checks every argument but the device, and makes the plan."""
    if isinstance(image, DeviceArray):
        if out is not None and not isinstance(out, DeviceArray):
            raise refusal(TypeError, "out", "a DeviceArray when the image is one", type(out))
    elif out is not None and not isinstance(out, np.ndarray):
        raise refusal(TypeError, "out", "a NumPy array", type(out))
    elif out is not None and not out.flags.writeable:
        raise ValueError("out must be writable, got a read-only array")
    if out is not None and out.shape != image.shape:
        raise ValueError(f"out must have the image's shape {image.shape}, got {out.shape}")
    out_dtype = None if out is None else out.dtype
    return set_up(recipe, arguments, options, image.shape, image.dtype, out_dtype, masked)


def _refuse_nan(image: NDArray[Any], mask: NDArray[np.bool_] | None) -> None:
    if image.dtype.kind not in "fc" or not image.size:
        return
    if mask is None and image.dtype.kind == "f":
        found = np.isnan(image.min())  # The minimum is NaN if any element is, and needs no memory.
    else:
        found = np.isnan(image).any(where=True if mask is None else ~mask)
    if found:
        raise ValueError('the image contains NaN, and nan_policy="raise"; "omit" fills such holes')


def _is_entangled(out: NDArray[Any], inputs: list[NDArray[Any]]) -> bool:
    """Whether writing `out` could change an input, or another of its own elements."""
    reach = out.itemsize
    for stride, length in sorted(zip(map(abs, out.strides), out.shape, strict=True)):
        if length > 1 and stride < reach:
            return True
        reach += stride * (length - 1)
    return any(np.may_share_memory(out, array) for array in inputs)


def _native_arrays(
    setup: Setup,
    image: NDArray[Any],
    mask: NDArray[np.bool_] | None,
    maps: Sequence[NDArray[Any]],
    result: NDArray[Any],
) -> tuple[list[NDArray[Any]], NDArray[Any]]:
    """Views of the inputs and the result, arranged as the plan wants them."""

    def arranged(array: NDArray[Any]) -> NDArray[Any]:
        moved = setup.moved_axis
        return as_reals(array if moved is None else np.moveaxis(array, moved, -1))

    arrays = [arranged(image)]
    if setup.masks_nan:
        mask = np.isnan(image) if mask is None else np.isnan(image) | mask
    if mask is not None:
        mask = np.asarray(mask)[..., None] if image.dtype.kind == "c" else arranged(mask)
        arrays.append(np.broadcast_to(mask, arrays[0].shape))
    if result.dtype.kind == "c" and image.dtype.kind != "c":
        result.imag = 0
        result = result.real
    return arrays + _placed(setup, maps, image.ndim), arranged(result)


def _placed(setup: Setup, maps: Sequence[NDArray[Any]], rank: int) -> list[NDArray[Any]]:
    """Gives each map an axis of length 1 for every axis that is not blurred."""
    axes = [axis for axis in range(rank) if axis != setup.moved_axis]
    index = tuple(slice(None) if axis in setup.axes else None for axis in axes)
    return [values[index] for values in maps]


def _with_mask(masked: Any, result: NDArray[Any], out: Any) -> Any:
    if out is None:
        # NumPy's default fill value does not fit float16, and would warn if it were passed on.
        is_own = masked.dtype == result.dtype and masked.fill_value != np.ma.default_fill_value(
            result
        )
        fill_value, mask = masked.fill_value if is_own else None, np.ma.getmask(masked).copy()
        return np.ma.MaskedArray(result, mask, fill_value=fill_value, hard_mask=masked.hardmask)
    if isinstance(out, np.ma.MaskedArray):
        out.mask = np.ma.getmaskarray(masked).copy()
    return out


@contextlib.contextmanager
def _progress_bar() -> Iterator[Callable[[float], object]]:
    try:
        from tqdm.auto import tqdm
    except ImportError as error:
        raise ImportError("progress=True needs tqdm: pip install tqdm") from error
    text = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(total=1.0, desc="gblur", delay=PROGRESS_DELAY, bar_format=text) as bar:
        yield lambda done: bar.update(min(done, 1.0) - bar.n)
        bar.update(1.0 - bar.n)


def _run_resident(
    image: DeviceArray,
    recipe: Recipe,
    arguments: tuple[Any, ...],
    options: Options,
    out: DeviceArray | None,
    device: str | Device | None,
    maps: Sequence[NDArray[Any]],
) -> DeviceArray:
    setup = prepare(image, recipe, arguments, options, out, masked=False)
    check_resident(image, setup, options, device)
    resident = image._resident
    if resident is not None:
        moved = setup.moved_axis
        channel_stride = 1 if moved is None else math.prod(image.shape[moved + 1 :])
        others = _placed(setup, maps, image.ndim) if maps else []
        resident = setup.plan.run_resident(resident, channel_stride, others)
    if out is None:
        return DeviceArray(resident, image.shape, setup.dtype, image._adapter)
    out._resident, out._adapter = resident, image._adapter
    return out


def check_resident(
    image: DeviceArray, setup: Setup, options: Options, device: str | Device | None
) -> None:
    """Refuses what only a host array can do."""
    if device is not None and adapter_number(device) != image._adapter and device != "auto":
        raise refusal(ValueError, "device", "the adapter that holds the DeviceArray", device)
    if options.nan_policy == "raise":
        raise refusal(ValueError, "nan_policy", '"propagate" or "omit" for a DeviceArray', "raise")
    if setup.masks_nan:
        raise refusal(ValueError, "nan_policy", '"propagate" for a complex DeviceArray', "omit")
    if setup.dtype.kind == "c" and image.dtype.kind != "c":
        raise refusal(TypeError, "dtype", "real for a real DeviceArray", str(setup.dtype))
