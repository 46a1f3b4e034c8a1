"""Overhead.

A call on a tiny image may take twice OpenCV's time. Importing is timed in new processes that
already have NumPy.
"""

import statistics
import subprocess
import sys
from functools import partial

import gblur

from ..checks import exact_gaussian, gaussian
from ..images import Shape, label, picture
from ..peers.opencv import gaussian_blur, separable
from ..race import Contender, Options, Race, Rows
from ..result import Result

IMPORT = "import numpy; from time import perf_counter as t; s = t(); import gblur; print(t() - s)"


def rows(options: Options) -> Rows:
    for shape, dtype in [((32, 32, 3), "uint8"), ((32, 32), "float32")]:
        yield f"{label(shape, dtype)} r=1", partial(tiny, shape, dtype)
    yield "import gblur", import_time


def tiny(shape: Shape, dtype: str) -> Race:
    image = picture(shape, dtype)
    # Bare calls on both sides: at this size a wrapper's microsecond would show.
    filters = {"sepFilter2D": separable(gaussian(1)), "GaussianBlur": gaussian_blur(1, 9)}
    return Race(
        [Contender("gblur", partial(gblur.blur, image, 1.0))],
        [Contender(name, partial(blur, image)) for name, blur in filters.items()],
        exact_gaussian(image, 1, (0, 1), "reflect"),
        floor=image,
        target=0.5,
    )


def import_time() -> Result:
    seconds = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(5)]
    return Result(values={"gblur": 1e3 * statistics.median(seconds)}, limit=20)
