"""Runs a call on a NumPy array, masked or not."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._call import Call
from ._devices import Device, requested
from ._dtypes import as_reals
from ._setup import Setup, set_up

PROGRESS_DELAY = 2.0


def run(
    image: NDArray[Any],
    call: Call,
    out: Any,
    device: str | Device | None,
    progress: bool,
    maps: Sequence[NDArray[Any]],
) -> Any:
    given, image, mask = image, *split_mask(image)
    setup = set_up(image, call, out, mask is not None)
    request = requested(device)
    if call.options.nan_policy == "raise":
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
    if out is None:
        return result if mask is None else _masked_like(given, result)
    if _is_masked(out):
        _replace_mask(out, False if mask is None else mask.copy())
    return out


def _is_masked(array: Any) -> bool:
    # Looking at `np.ma` imports it, which is slow.
    return hasattr(array, "mask") and isinstance(array, np.ma.MaskedArray)


def split_mask(image: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    """The data as a plain array, and the mask if it is a masked array."""
    if type(image) is np.ndarray:
        return image, None
    mask = np.broadcast_to(np.ma.getmask(image), image.shape) if _is_masked(image) else None
    return np.asarray(image), mask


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
    return arrays + setup.placed(maps, image.ndim), arranged(result)


def _masked_like(masked: Any, result: NDArray[Any]) -> Any:
    # NumPy's default fill value does not fit float16, and would warn if it were passed on.
    default = np.ma.default_fill_value(result)
    is_own = masked.dtype == result.dtype and masked.fill_value != default
    fill_value, mask = masked.fill_value if is_own else None, np.ma.getmask(masked).copy()
    return np.ma.MaskedArray(result, mask, fill_value=fill_value, hard_mask=masked.hardmask)


def _replace_mask(out: Any, mask: Any) -> None:
    """A hard mask would only ever grow."""
    was_hard = out.hardmask
    out.soften_mask().mask = mask
    if was_hard:
        out.harden_mask()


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
