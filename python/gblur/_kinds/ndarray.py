"""NumPy's own arrays, which every other kind in host memory comes down to."""

from __future__ import annotations

import functools
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .._describe.arguments import refusal
from .._describe.blur import result_shape
from .._describe.family import Family
from .._devices import Device, requested
from .._native import Plan, empty
from .._plan.gaps import NAN_FOUND
from .._plan.layout import Layout
from .._plan.maps import NativeMaps
from .._plan.plans import direct_plan_for
from .._progress import progress_bar
from .interface import Call, Prepare, Task, check_out_shape


def prepare(image: NDArray[Any], call: Call, prepare_contents: Prepare | None = None) -> Task:
    out_dtype = None if call.out is None else _checked_out(call.out).dtype
    plan, layout, maps = call.plan(image.shape, image.dtype, out_dtype)
    shape = result_shape(call.operation, layout.passes, image.shape)
    if call.out is not None:
        check_out_shape(call.out.shape, shape, image.shape)
    request = requested(call.device)
    adapter = functools.partial(plan.adapter, request)
    run = functools.partial(_run, plan, layout, image, maps, shape, call, request)
    return Task(plan, layout, adapter, run)


def run_directly(
    image: NDArray[Any], family: Family, size: Any, out: Any, device: str | Device | None
) -> NDArray[Any] | None:
    """Does the usual call without a `Task`, which costs more than a small blur; else `None`."""
    shape = image.shape
    if out is None:
        found = direct_plan_for(family, size, shape, image.dtype, None)
    elif (
        type(out) is np.ndarray
        and out.shape == shape
        and out.flags.carray
        and not np.may_share_memory(out, image)
    ):
        found = direct_plan_for(family, size, shape, image.dtype, out.dtype)
    else:
        return None
    if found is None:
        return None
    plan, dtype = found
    if out is None:
        return plan.apply(image, dtype, requested(device))
    plan.run((image,), out, requested(device))
    return cast("NDArray[Any]", out)


def _checked_out(out: Any) -> NDArray[Any]:
    if not isinstance(out, np.ndarray):
        raise refusal(TypeError, "out", "a NumPy array", type(out))
    if not out.flags.writeable:
        raise ValueError("out must be writable, got a read-only array")
    return out


def _run(
    plan: Plan,
    layout: Layout,
    image: NDArray[Any],
    maps: NativeMaps,
    shape: tuple[int, ...],
    call: Call,
    request: str | int,
) -> Any:
    mask = call.mask
    if layout.gaps.refuses_nan:
        _refuse_nan(image, mask)
    kept = None
    if layout.gaps.need_mask:
        left_out, kept = layout.gaps.find(image)
        mask = left_out if mask is None else np.asarray(left_out | mask)
        kept_values = image[kept]

    target = None if call.out is None else np.asarray(call.out)
    inputs = [image] if mask is None else [image, mask]
    inputs += maps.around(list(call.maps))
    is_patched = maps.where is not None and target is not None and _is_same(target, image)
    if target is None or _is_entangled(target, [] if is_patched else inputs):
        result = empty(shape, layout.dtype)
    else:
        result = target

    if image.size:
        sources = _native_sources(layout, image, mask)
        sources += maps.around(layout.native_maps(call.maps, image.ndim))
        destination = result
        if result.dtype.kind == "c" and image.dtype.kind != "c":
            result.imag = 0
            destination = result.real
        if is_patched and result is target:
            run = functools.partial(plan.run_in_place, [layout.native_view(result), *sources[1:]])
        else:
            run = functools.partial(plan.run, sources, layout.native_view(destination))
        if call.progress:
            with progress_bar() as report:
                run(request, report)
        else:
            run(request)
    if kept is not None and kept_values.size:
        result[kept] = kept_values

    if target is None:
        return result
    if target is not result:
        target[...] = result
    if hasattr(call.out, "mask"):
        _replace_mask(call.out, False if call.mask is None else call.mask.copy())
    return call.out


def _refuse_nan(image: NDArray[Any], mask: NDArray[np.bool_] | None) -> None:
    if image.dtype.kind not in "fc" or not image.size:
        return
    if mask is None and image.dtype.kind == "f":
        found = np.isnan(image.min())  # The minimum is NaN if any element is, and needs no memory.
    else:
        found = np.isnan(image).any(where=True if mask is None else ~mask)
    if found:
        raise ValueError(NAN_FOUND)


def _is_same(out: NDArray[Any], image: NDArray[Any]) -> bool:
    """Whether the two are views of the same elements."""
    if out is image:
        return True
    is_alike = out.dtype == image.dtype and out.strides == image.strides
    return is_alike and out.__array_interface__["data"][0] == image.__array_interface__["data"][0]


def _is_entangled(out: NDArray[Any], inputs: list[NDArray[Any]]) -> bool:
    """Whether writing `out` could change an input, or another of its own elements."""
    reach = out.itemsize
    for stride, length in sorted(zip(map(abs, out.strides), out.shape, strict=True)):
        if length > 1 and stride < reach:
            return True
        reach += stride * (length - 1)
    return any(np.may_share_memory(out, array) for array in inputs)


def _native_sources(
    layout: Layout, image: NDArray[Any], mask: NDArray[np.bool_] | None
) -> list[NDArray[Any]]:
    """Views of the image and its mask, arranged as the plan wants them."""
    sources = [layout.native_view(image)]
    if mask is not None:
        mask = mask[..., None] if image.dtype.kind == "c" else layout.native_view(mask)
        sources.append(np.broadcast_to(mask, sources[0].shape))
    return sources


def _replace_mask(out: Any, mask: Any) -> None:
    """For NumPy's masked arrays and astropy's. A hard mask would only ever grow."""
    if getattr(out, "hardmask", False):
        out.soften_mask().mask = mask
        out.harden_mask()
    else:
        out.mask = mask
