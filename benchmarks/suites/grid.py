"""The grid.

`blur(image, r)` with NumPy in and out, a kernel that reaches four deviations and a reflecting
border. Pillow approximates the kernel with boxes and has its own border, as does torchvision; both
count as peers all the same. OpenCV's `filter2D` uses an FFT. That is accurate on these pictures,
but spreads one NaN or no-data value far past the kernel, so it counts for integers and is only
shown for floats. The geometric mean's target is 5x, and 6x with a GPU.
"""

from dataclasses import replace
from functools import partial
from itertools import product

import gblur

from ..checks import exact_gaussian
from ..images import FULL_HD, UHD, Array, Shape, label, picture
from ..peers import gaussian
from ..race import Contender, Options, Race, Rows, engines

IMAGES = [
    ((256, 256, 3), "uint8"),
    (FULL_HD, "uint8"),
    (UHD, "uint8"),
    ((512, 512), "float32"),
    ((4096, 4096), "float32"),
    (UHD, "float32"),
    ((2048, 2048), "float64"),
]
RADII = (1, 4, 16, 64)
CELLS = {
    f"{label(shape, dtype)} r={radius}": (shape, dtype, radius)
    for (shape, dtype), radius in product(IMAGES, RADII)
}


def rows(options: Options) -> Rows:
    for name, arguments in CELLS.items():
        yield name, partial(cell, options, *arguments)


def cell(options: Options, shape: Shape, dtype: str, radius: float) -> Race:
    image = picture(shape, dtype)
    race = gaussian_race(options, image, radius)
    if options.quick:
        return race
    cpu = Contender("cpu", partial(gblur.blur, image, radius, device="cpu"))
    ours = race.ours if len(race.ours) > 1 else [*race.ours, cpu]
    return replace(race, ours=ours, peers=race.peers + gaussian.torchvision(image, radius))


def gaussian_race(
    options: Options,
    image: Array,
    radius: float,
    axes: tuple[int, ...] = (0, 1),
    mode: str = "reflect",
) -> Race:
    return Race(
        engines(image, radius=radius, axes=axes, mode=mode),
        gaussian.peers(image, radius, axes, mode, options.quick),
        exact_gaussian(image, radius, axes, mode),
        floor=image,
    )
