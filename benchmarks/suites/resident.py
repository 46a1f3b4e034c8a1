"""Data that stays on the GPU.

The grid with a `DeviceArray` in and out, against CuPy on its own arrays. Both are waited for. The
geometric mean's target is 8x.
"""

from functools import partial
from typing import Any

import gblur

from .. import machine
from ..checks import exact_gaussian
from ..images import Shape, picture
from ..race import Contender, Options, Race, Rows
from .grid import CELLS


def rows(options: Options) -> Rows:
    if not (machine.gpu() and machine.optional("cupy")):
        print("skipped: needs a GPU and CuPy")
        return
    for name, arguments in CELLS.items():
        yield name, partial(cell, *arguments)


def cell(shape: Shape, dtype: str, radius: float) -> Race:
    cupy, ndimage = machine.optional("cupy"), machine.optional("cupyx.scipy.ndimage")
    image = picture(shape, dtype)
    our_copy, their_copy = gblur.upload(image), cupy.asarray(image)
    sigmas = (radius, radius, 0)[: image.ndim]

    def ours() -> Any:
        result = gblur.blur(our_copy, radius)
        result.wait()
        return result

    def theirs() -> Any:
        result = ndimage.gaussian_filter(their_copy, sigmas)
        cupy.cuda.get_current_stream().synchronize()
        return result

    return Race(
        [Contender("gblur", ours, compiles=True)],
        [Contender("CuPy", theirs, compiles=True)],
        exact_gaussian(image, radius, (0, 1), "reflect"),
    )
