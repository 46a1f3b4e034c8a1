"""A zarr store that is larger than a worker's memory.

Dask reads it, blurs it at radius 4 and writes another store with the same chunks, on a local
cluster of two workers with one thread each. The peer is the same job without the blur. The last row
and column of chunks are narrower than the halo, and the stores use zarr's default compression.
"""

import logging
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import gblur
import numpy as np

from ..checks import Check, exact_gaussian
from ..cluster import start_cluster
from ..images import Array, label, picture
from ..machine import optional
from ..race import Contender, Options, Race, Rows

CHUNK = 1024
SHAPE = (32 * CHUNK + 8, 6 * CHUNK + 8)  # 807 MB of float32
MEMORY_LIMIT = "600 MB"  # of each worker
RADIUS = 4
MOST_OVER_COPYING = 1.5


def rows(options: Options) -> Rows:
    if not (optional("distributed") and optional("zarr")):
        print("zarr skipped: needs distributed and zarr")
        return
    with ExitStack() as stack:
        yield f"zarr {label(SHAPE, 'float32')} r={RADIUS}", partial(race, stack)


def race(stack: ExitStack) -> Race:
    zarr = optional("zarr")
    dask_array = optional("dask.array")
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    image = picture(SHAPE, "float32")
    zarr.create_array(folder / "source", data=image, chunks=(CHUNK, CHUNK))
    start_cluster(
        stack, threads_per_worker=1, memory_limit=MEMORY_LIMIT, silence_logs=logging.ERROR
    )

    def job(name: str, change: Any) -> Any:
        change(dask_array.from_zarr(folder / "source")).to_zarr(folder / name, overwrite=True)
        return zarr.open_array(folder / name, mode="r")

    check = exact_gaussian(image, RADIUS, (0, 1), "reflect")
    blur = partial(job, "blurred", partial(gblur.blur, radius=RADIUS))
    copy = partial(job, "copied", lambda array: array)
    return Race(
        [Contender("gblur", blur, compiles=True)],
        [Contender("copying", copy, compiles=True, same=False)],
        replace(check, sample=partial(stored_sample, check)),
        target=1 / MOST_OVER_COPYING,
    )


def stored_sample(check: Check, store: Any) -> Array:
    if store.chunks != (CHUNK, CHUNK):
        raise ValueError(f"the store's chunks are {store.chunks}")
    return check.sample(np.asarray(store))
