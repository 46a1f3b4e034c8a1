"""Takes a described call to the code for its kind of image."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._describe.arguments import flag, refusal
from ._describe.maps import Map
from ._describe.operation import Operation
from ._describe.options import Options
from ._describe.tensors import is_compiled, uncompiled
from ._devices import Device
from ._kinds import astropy, foreign, masked, pint, xarray
from ._kinds import device as resident
from ._kinds import ndarray as host
from ._kinds.interface import Call, Kind, Task

_NO_IMAGE = object()


def apply(
    image: Any,
    operation: Operation,
    options: Options,
    out: Any,
    device: str | Device | None,
    progress: Any = False,
    maps: tuple[NDArray[Any], ...] = (),
    shared_maps: tuple[Map, ...] = (),
) -> Any:
    call = Call(
        operation, options, out, device, flag("progress", progress), maps, None, shared_maps
    )
    if image is _NO_IMAGE:
        return call
    run = uncompiled(_run) if is_compiled(image) else _run
    return run(image, call)


def call_of(function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Call:
    """What `function` would do with these arguments, which it checks. It is given no image."""
    target = function.func if isinstance(function, functools.partial) else function
    if getattr(target, "__module__", None) in ("gblur._blur", "gblur.effects", "gblur.unity"):
        call = function(_NO_IMAGE, *args, **kwargs)
        if isinstance(call, Call):
            return call
    allowed = "gblur.blur, or a function of gblur.effects or gblur.unity"
    raise refusal(TypeError, "effect", allowed, function)


def call_traced(module: str, name: str, image: Any, /, **arguments: Any) -> Any:
    """Does a public function's call as PyTorch's operator."""
    if is_compiled(image):
        from ._tensors.compiled import call
    else:
        from ._tensors.traced import call
    return call(module, name, image, **arguments)


def _run(image: Any, call: Call) -> Any:
    return prepare(image, call).run()


def prepare(image: Any, call: Call) -> Task:
    return _kind(type(image))(image, call, prepare)  # type: ignore[arg-type]


@functools.lru_cache
def _kind(image: type) -> Kind:
    if image is np.ndarray:
        return host.prepare
    if issubclass(image, resident.DeviceArray):
        return resident.prepare
    if _is(image, "PIL.Image", "Image"):
        from ._kinds import pillow

        return pillow.prepare
    if _is(image, "astropy.utils.masked", "Masked"):
        return astropy.prepare_masked
    if _is(image, "astropy.units", "Quantity"):
        return astropy.prepare_quantity
    if _is(image, "astropy.table", "Column", "MaskedColumn"):
        return astropy.prepare_column
    if _is(image, "astropy.nddata", "NDData"):
        return astropy.prepare_nddata
    if _is(image, "numpy.ma", "MaskedArray"):
        return masked.prepare
    if _is(image, "pint.facets.plain", "PlainQuantity"):
        return pint.prepare
    if _is(image, "xarray", "DataArray", "Variable", "Dataset"):
        return xarray.prepare
    if _is(image, "dask.array", "Array"):
        from ._kinds import dask

        return dask.prepare
    if _is(image, "torch", "Tensor"):
        from ._kinds import torch

        return torch.prepare
    if _is(image, "cupy", "ndarray"):
        from ._kinds import cupy

        return cupy.prepare
    return foreign.prepare


def _is(image: type, module: str, *classes: str) -> bool:
    """A library that is not imported cannot have made the image, so this imports none."""
    found = sys.modules.get(module)
    return issubclass(image, tuple(getattr(found, name, ()) for name in classes))
