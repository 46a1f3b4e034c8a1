"""Maps a function over the chunks of Dask arrays, each with a halo of its neighbours' pixels.

Dask's own `map_overlap` takes a dozen tasks for each chunk of a picture, and scheduling them costs
more than reading, blurring and writing it. This takes two: one cuts out all the rims that the
chunk's neighbours need, and one joins the chunk to their rims, calls the function and trims.
"""

from __future__ import annotations

import bisect
import collections
import functools
import itertools
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph


class Piece(NamedTuple):
    """Part of one chunk, along one axis."""

    chunk: int
    start: int
    stop: int


class Stretch(NamedTuple):
    """A chunk with its halo, along one axis."""

    pieces: tuple[Piece, ...]
    own: Piece

    def places(self) -> list[tuple[int, int]]:
        """Where each piece lies in the stretch."""
        lengths = (piece.stop - piece.start for piece in self.pieces)
        return list(itertools.pairwise([0, *itertools.accumulate(lengths)]))


Window = tuple[Stretch, ...]
# What tasks carry is plain tuples, which are the quickest to pickle.
Bounds = tuple[tuple[int, int], ...]
Join = tuple[tuple[int, ...], Bounds, list[tuple[int, Bounds]]]
"""A window's shape and its chunk's place; and for each neighbour, which rim goes where."""


def map_with_halos(
    function: Callable[..., Any],
    arrays: Sequence[Any],
    halos: Sequence[int],
    wrapping: Collection[int],
    meta: Any,
) -> Any:
    """Each array has the first one's chunks, or length 1. Only `wrapping` axes have outer halos."""
    name = f"gblur-{tokenize(function, *arrays, halos, sorted(wrapping))}"
    image = arrays[0]
    along = [
        _stretches(chunks, halos[axis], axis in wrapping)
        for axis, chunks in enumerate(image.chunks)
    ]
    repeated = Stretch((Piece(0, 0, 1),), Piece(0, 0, 1))
    rims: dict[Any, list[Bounds]] = collections.defaultdict(list)
    graph: dict[Any, Any] = {}
    for window in itertools.product(*along):
        joins = []
        inputs: list[Any] = []
        for number, array in enumerate(arrays):
            lengths = zip(window, array.shape, image.shape, strict=True)
            own = tuple(
                stretch if length == full else repeated for stretch, length, full in lengths
            )
            keys, join = _gather(own, array.name, (f"rims-{name}", number), rims)
            joins.append(join)
            inputs.append(keys)
        index = (stretch.own.chunk for stretch in window)
        graph[(name, *index)] = (functools.partial(_call_on_joined, function, joins), *inputs)
    for key, boxes in rims.items():
        graph[key] = (functools.partial(_cut_rims, boxes), (arrays[key[1]].name, *key[2:]))
    layers = HighLevelGraph.from_collections(name, graph, dependencies=arrays)
    return da.Array(layers, name, image.chunks, meta=meta)


def _stretches(chunks: tuple[int, ...], halo: int, wraps: bool) -> list[Stretch]:
    """`halo` is at most half of the axis, so it never holds the whole of its own chunk."""
    edges = [0, *itertools.accumulate(chunks)]
    length = edges[-1]

    def pieces(start: int, stop: int) -> list[Piece]:
        if not wraps:
            start = max(start, 0)
            stop = min(stop, length)
        found = []
        while start < stop:
            chunk = bisect.bisect_right(edges, start % length) - 1
            first = start % length - edges[chunk]
            count = min(chunks[chunk] - first, stop - start)
            found.append(Piece(chunk, first, first + count))
            start += count
        return found

    stretches = []
    for chunk, (start, stop) in enumerate(itertools.pairwise(edges)):
        own = Piece(chunk, 0, stop - start)
        stretches.append(
            Stretch((*pieces(start - halo, start), own, *pieces(stop, stop + halo)), own)
        )
    return stretches


def _gather(
    window: Window, name: str, rims_name: tuple[str, int], rims: dict[Any, list[Bounds]]
) -> tuple[list[Any], Join]:
    """The keys of the chunk and its neighbours' rims, and how to join them. Adds to `rims`."""
    own = tuple(stretch.own for stretch in window)
    keys: list[Any] = [(name, *(piece.chunk for piece in own))]
    boxes = itertools.product(*(stretch.pieces for stretch in window))
    along = [stretch.places() for stretch in window]
    places = []
    for box, place in zip(boxes, itertools.product(*along), strict=True):
        if box == own:
            inside = place
            continue
        key = (*rims_name, *(piece.chunk for piece in box))
        keys.append(key)
        places.append((len(rims[key]), place))
        rims[key].append(tuple((piece.start, piece.stop) for piece in box))
    return keys, (tuple(each[-1][1] for each in along), inside, places)


def _slices(bounds: Bounds) -> tuple[Any, ...]:
    return (*itertools.starmap(slice, bounds), ...)


def _cut_rims(boxes: list[Bounds], chunk: Any) -> list[Any]:
    # Copies, so that the chunk itself can be freed.
    return [chunk[_slices(box)].copy() for box in boxes]


def _call_on_joined(function: Callable[..., Any], joins: list[Join], *inputs: Any) -> Any:
    _, inside, _ = joins[0]
    return function(*map(_joined, joins, inputs))[_slices(inside)]


def _joined(join: Join, inputs: list[Any]) -> Any:
    shape, inside, places = join
    chunk, *neighbours = inputs
    if not neighbours:
        return chunk
    parts = [(chunk, inside)]
    pairs = zip(neighbours, places, strict=True)
    parts += [(rims[which], place) for rims, (which, place) in pairs]
    # If any part is masked, so is the whole.
    richest = max((part for part, _ in parts), key=lambda part: hasattr(part, "mask"))
    joined = np.empty_like(richest, order="C", shape=shape)
    for part, place in parts:
        joined[_slices(place)] = part
    return joined
