"""Dask arrays, blurred lazily, each chunk with a halo of its neighbours' pixels.

The array's own edges get no halo, so the engine applies the border mode there at every stage, as
it does in memory. Only "wrap" needs pixels from elsewhere.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize

from .._describe.arguments import refusal, warn
from .._describe.blur import for_chunks, refuse_shape
from .._describe.frozen import FrozenArray
from .._describe.maps import without_repeats
from .._plan.maps import with_image_axes
from .._plan.plans import plan_for
from .halos import map_with_halos
from .interface import Call, Prepare, Task


def prepare(image: Any, call: Call, prepare_contents: Prepare) -> Task:
    if call.out is not None:
        allowed = "None for a Dask array (see dask.array.store)"
        raise refusal(TypeError, "out", allowed, type(call.out))
    if any(map(math.isnan, image.shape)):
        raise ValueError("the Dask array's shape is unknown; call its compute_chunk_sizes() first")
    refuse_shape(call.operation, "the chunks of a Dask array")
    if call.progress:
        warn("progress has no effect on a Dask array; compute it under Dask's own ProgressBar")
    shape = tuple(map(int, image.shape))
    masked = hasattr(image._meta, "mask")
    plan, layout = plan_for(call.operation, call.options, shape, image.dtype, None, masked)
    passes = layout.passes
    chunked = [axis for axis in passes.axes if image.size and image.numblocks[axis] > 1]
    operation = for_chunks(call.operation, passes, shape, chunked)

    chunks: dict[int, Any] = {} if layout.alpha_axis is None else {layout.alpha_axis: -1}
    halos = dict.fromkeys(range(image.ndim), 0)
    wrapping = set()
    for axis, mode, chunking in zip(passes.axes, layout.modes, plan.chunking(), strict=True):
        if chunking is None or axis not in chunked or call.maps:
            chunks[axis] = -1
        else:
            chunks[axis], halos[axis] = _cut(image.chunks[axis], *chunking)
        if mode == "wrap":
            wrapping.add(axis)
    array = image.rechunk(chunks)
    lined_up = (m._replace(values=with_image_axes(m, shape, layout)) for m in call.shared_maps)
    block_call = call.with_options(axes=layout.axes)._replace(
        operation=operation, progress=False, shared_maps=tuple(lined_up)
    )

    # The task describes the largest chunk, through an array that takes no memory.
    block_shape = [size + 2 * halos[axis] for axis, size in enumerate(array.chunksize)]
    block = np.broadcast_to(np.zeros((), image.dtype), block_shape)
    described = _with_arrays(block_call, [_stand_in(a, block_shape) for a in block_call.arrays()])
    if masked:
        described = described.with_mask(np.broadcast_to(False, block_shape))
    task = prepare_contents(block, described)

    def run() -> Any:
        later = block_call.for_later()
        arrays = [array, *(_chunked_like(values, array) for values in later.arrays())]
        # Each task gets its own part of the arrays, so the call need not carry them.
        bare = _with_arrays(later, [np.zeros(())] * (len(arrays) - 1))
        blur_block = functools.partial(_blur_block, bare, task.layout.dtype, prepare_contents)
        meta = array._meta.astype(task.layout.dtype)
        blurred = map_with_halos(blur_block, arrays, list(halos.values()), wrapping, meta)
        # A store such as zarr's needs regular chunks, which merging and aligning would spoil.
        return blurred.rechunk({axis: image.chunks[axis] for axis in halos if halos[axis]})

    return task._replace(run=run)


def _blur_block(
    call: Call, dtype: np.dtype[Any], prepare_contents: Prepare, block: Any, *arrays: Any
) -> Any:
    if type(block) is np.ndarray:
        # The memory of gblur's own results is kept for reuse, and a worker would count it against
        # its limit and spill chunks to make room.
        call = call._replace(out=np.empty(block.shape, dtype))
    return prepare_contents(block, _with_arrays(call, arrays)).run()


def _with_arrays(call: Call, arrays: Sequence[Any]) -> Call:
    """Puts others in the place of `call.arrays()`."""
    rest = iter(arrays)
    maps = tuple(given._replace(values=next(rest)) for given in call.shared_maps)
    return call._replace(shared_maps=maps).with_radius_arrays(lambda _: FrozenArray(next(rest)))


def _stand_in(values: Any, block_shape: list[int]) -> Any:
    """An array that could be a part of `values`. A Dask array is not computed for it."""
    if not isinstance(values, np.ndarray) or not values.size:
        return np.ones((1,) * values.ndim, values.dtype)
    part = values[tuple(map(slice, block_shape))]
    pairs = zip(part.shape, block_shape, strict=True)
    return np.pad(part, [(0, full - own if own > 1 else 0) for own, full in pairs], "edge")


def _chunked_like(values: Any, array: Any) -> Any:
    if isinstance(values, np.ndarray):
        values = without_repeats(values)
    lengths = zip(values.shape, array.shape, array.chunks, strict=True)
    chunks = tuple(own if length == full else (1,) for length, full, own in lengths)
    return (
        da.from_array(values, chunks) if isinstance(values, np.ndarray) else values.rechunk(chunks)
    )


def _cut(chunks: tuple[int, ...], halo: int, alignment: int) -> tuple[tuple[int, ...], int]:
    """The chunks of one blurred axis, aligned and not far smaller than the halo; and the halo."""
    length = sum(chunks)
    if length % alignment or 2 * halo > length:
        return (length,), 0
    edges = sorted({0, *(edge // alignment for edge in itertools.accumulate(chunks))})
    steps = [end - start for start, end in itertools.pairwise(edges)]
    # One short chunk at the end costs less than moving the others' edges would.
    is_fine = min(steps[:-1], default=halo) * alignment >= halo
    merged = steps if is_fine else ensure_minimum_chunksize(halo // alignment, steps)
    return tuple(count * alignment for count in merged), halo
