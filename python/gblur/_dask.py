"""Blurs a Dask array lazily, each chunk with a halo of its neighbours' pixels.

The array's own edges get no halo, so the engine applies the border mode there at every stage, as
it does in memory. Only "wrap" needs pixels from elsewhere.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from dask.array.overlap import ensure_minimum_chunksize, map_overlap
from numpy.typing import NDArray

from . import _host
from ._arguments import refusal
from ._axes import channel_axis
from ._call import Call, Pipeline, Scene
from ._devices import Device, requested
from ._setup import Setup, set_up

TAPS_EACH_WAY = {"tap7": 3, "tap5": 2, "tap3": 1}
RESAMPLING_REACH = 4  # In working pixels: two to reduce and two to enlarge, for the widest filter.


class Split(NamedTuple):
    """An array in chunks that can be blurred apart."""

    array: Any
    halos: dict[int, int]
    setup: Setup
    """For the whole array."""

    def largest_block(self) -> NDArray[Any]:
        """An array of that shape and type which takes no memory."""
        sizes = enumerate(self.array.chunksize)
        shape = [size + 2 * self.halos.get(axis, 0) for axis, size in sizes]
        return np.broadcast_to(np.zeros((), self.array.dtype), shape)


def run(
    image: Any,
    call: Call,
    out: Any,
    device: str | Device | None,
    maps: Sequence[NDArray[Any]],
) -> Any:
    array, halos, setup = split(image, call, out)
    requested(device)
    if setup.pipeline is not None:
        # Its radii may come from the whole array's shape, which a chunk does not know.
        call = Call(_same_pipeline, setup.pipeline, call.options)
    blur_block = functools.partial(
        _host.run,
        call=call.with_options(axes=setup.axes),
        out=None,
        device=device,
        progress=False,
        maps=maps,
    )
    boundary = dict.fromkeys(range(array.ndim), "none")
    for index, mode in zip(setup.order, setup.modes, strict=True):
        if mode == "wrap":
            boundary[setup.axes[index]] = "periodic"
    meta = array._meta.astype(setup.dtype)
    return map_overlap(blur_block, array, depth=halos, boundary=boundary, meta=meta, token="gblur")


def _same_pipeline(scene: Scene, *pipeline: Any) -> Pipeline:
    return Pipeline(*pipeline)


def split(image: Any, call: Call, out: Any) -> Split:
    if out is not None:
        raise refusal(TypeError, "out", "None for a Dask array (see dask.array.store)", type(out))
    if any(map(math.isnan, image.shape)):
        raise ValueError("the Dask array's shape is unknown; call its compute_chunk_sizes() first")
    masked = isinstance(image._meta, np.ma.MaskedArray)
    setup = set_up(image, call, None, masked)
    axes = [setup.axes[index] for index in setup.order]
    chunks: dict[int, Any] = {}
    halos = {}
    for which, axis in enumerate(axes):
        if setup.pipeline is None or not image.size or image.numblocks[axis] == 1:
            chunks[axis] = -1  # The effects depend on position, so each takes a whole picture.
        else:
            lengths = [image.shape[axis] for axis in axes]
            chunks[axis], halos[axis] = _cut(setup.pipeline, lengths, which, image.chunks[axis])
    channels = channel_axis(setup.axes, image.shape)
    if channels is not None and (call.options.alpha or call.options.opaque):
        chunks[channels] = -1
    return Split(image.rechunk(chunks), halos, setup)


def _cut(
    pipeline: Pipeline, lengths: list[int], which: int, chunks: tuple[int, ...]
) -> tuple[tuple[int, ...], int]:
    """The chunks and halo of one blurred axis, both in whole pixels of every reduced image."""
    length, divisor = lengths[which], pipeline.divisors[which]
    if length % divisor:
        raise ValueError(
            f"downsample={divisor} must divide the length {length} of a chunked axis, or chunks "
            "would not line up with the reduced image. Pad the array, rechunk that axis to one "
            "chunk, or widen radius instead, which is as fast"
        )
    step, halo = divisor, divisor * pipeline.iterations * _reach(pipeline, which)
    if divisor > 1:
        halo += divisor * RESAMPLING_REACH
        if pipeline.filter in ("trilinear", "anisotropic"):
            scale = max(n / max(1, n // d) for n, d in zip(lengths, pipeline.divisors, strict=True))
            mip_pixel = 2 ** math.ceil(math.log2(scale))
            step, halo = math.lcm(divisor, mip_pixel), halo + 2 * mip_pixel
    halo = -(-halo // step) * step
    if length % step or 2 * halo > length:
        return (length,), 0
    edges = sorted({0, *(edge // step for edge in itertools.accumulate(chunks))})
    steps = ensure_minimum_chunksize(halo // step, [b - a for a, b in itertools.pairwise(edges)])
    return tuple(count * step for count in steps), halo


def _reach(pipeline: Pipeline, which: int) -> int:
    """How many working pixels one pass reads each way."""
    radius, kernel = pipeline.radii[which], pipeline.kernel
    if kernel == "gaussian":
        return int(pipeline.truncate * radius + 0.5)
    if kernel == "box":
        return math.ceil(radius)
    taps = TAPS_EACH_WAY[kernel] if isinstance(kernel, str) else len(kernel) // 2
    return math.ceil(taps * radius) + (pipeline.filter == "bicubic")
