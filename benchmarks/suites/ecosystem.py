"""scipy, Pillow and Dask.

`gblur.ndimage` at sigma 2 against the same call in scipy, and in CuPy with NumPy in and out. Pillow
images in and out against `ImageFilter.GaussianBlur`. Dask arrays against dask-image on one local
cluster of two workers, with the input and the result in the workers' memory.
"""

import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from itertools import count, product
from typing import Any

import gblur
from PIL import Image, ImageFilter
from scipy import ndimage

from ..checks import PLAIN, agreement, exact_gaussian
from ..cluster import WORKERS, start_cluster
from ..images import FULL_HD, UHD, Shape, label, picture
from ..machine import gpu, optional
from ..race import Contender, Options, Race, Rows
from ..result import Mean
from ..spaces import ALPHA

SIGMA = 2
CALLS: dict[str, tuple[str, dict[str, Any]]] = {
    "filter": ("gaussian_filter", {}),
    "filter order=(0,1)": ("gaussian_filter", {"order": (0, 1)}),
    "filter1d": ("gaussian_filter1d", {}),
    "laplace": ("gaussian_laplace", {}),
    "gradient_magnitude": ("gaussian_gradient_magnitude", {}),
}
NDIMAGE = [
    *product([(16, 16), (1024, 1024), (4096, 4096)], ["float32"], CALLS),
    *product([(128, 128), (1024, 1024)], ["uint8", "float64"], ["filter"]),
]
PILLOW = list(product([(256, 256, 3), FULL_HD, (1080, 1920, 4), UHD], (2, 16)))
DASK = [((2048, 2048), 1024, 4), ((8192, 8192), 2048, 4), ((4096, 4096), 2048, 16)]
MEANS = [
    Mean("`gblur.ndimage`, over scipy", "^ndimage", against="scipy"),
    Mean("Pillow images, over Pillow", "^Pillow"),
    Mean("Dask arrays, over dask-image", "^Dask"),
]


def rows(options: Options) -> Rows:
    for shape, dtype, call in NDIMAGE:
        name, large = f"ndimage {call} {label(shape, dtype)}", shape[0] >= 1024
        yield name, partial(ndimage_race, shape, dtype, call, "scipy", 20 if large else 1)
        if large and gpu() and optional("cupy"):
            yield f"{name} vs CuPy", partial(ndimage_race, shape, dtype, call, "CuPy", 2)
    for size, radius in PILLOW:
        yield f"Pillow {label(size)} r={radius}", partial(pillow_race, size, radius)
    if not (optional("distributed") and optional("dask_image")):
        print("Dask skipped: needs distributed and dask-image")
        return
    with ExitStack() as stack:
        threads = max(1, gblur.get_num_threads() // WORKERS)
        client = cache(partial(start_cluster, stack, threads))  # only if one of its rows is run
        for shape, chunk, radius in DASK:
            name = f"Dask {label(shape, 'float32')} r={radius}"
            yield name, partial(dask_race, client, shape, chunk, radius)


def ndimage_race(shape: Shape, dtype: str, call: str, peer: str, target: float) -> Race:
    image, (function, arguments) = picture(shape, dtype), CALLS[call]

    def bound(module: Any) -> Callable[..., Any]:
        return partial(getattr(module, function), sigma=SIGMA, **arguments)

    ours = partial(bound(gblur.ndimage), image)
    if peer == "CuPy":
        cupy, on_gpu = optional("cupy"), bound(optional("cupyx.scipy.ndimage"))
        theirs = Contender(peer, lambda: on_gpu(cupy.asarray(image)).get(), compiles=True)
    else:
        theirs = Contender(peer, partial(bound(ndimage), image))
    check = exact_gaussian(image, SIGMA, (0, 1), "reflect") if call == "filter" else agreement(1e-5)
    return Race([Contender("gblur", ours, compiles=True)], [theirs], check, image, target)


def pillow_race(shape: Shape, radius: float) -> Race:
    pixels = picture(shape)
    image = Image.fromarray(pixels).copy()  # in Pillow's own memory, like a picture from a file
    space = ALPHA if image.mode == "RGBA" else PLAIN  # Pillow itself does not weight by alpha
    return Race(
        [Contender("gblur", partial(gblur.blur, image, radius), compiles=True)],
        [Contender("Pillow", partial(image.filter, ImageFilter.GaussianBlur(radius)))],
        exact_gaussian(pixels, radius, (0, 1), "reflect", space),
        floor=pixels,
        target=5,
    )


def dask_race(client: Callable[[], Any], shape: Shape, chunk: int, radius: float) -> Race:
    image, wait = picture(shape, "float32"), optional("distributed").wait
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # once, before the timing
        chunks = client().persist(optional("dask.array").from_array(image, chunks=chunk))
    wait(chunks)
    calls = count()

    def contender(name: str, blur: Callable[..., Any]) -> Contender:
        def call() -> Any:
            # A radius never seen before, or the scheduler may hand back the last call's chunks.
            result = blur(chunks, radius + 1e-12 * next(calls)).persist()
            wait(result)
            return result

        return Contender(name, call, compiles=True)

    return Race(
        [contender("gblur", gblur.blur)],
        [contender("dask-image", optional("dask_image.ndfilters").gaussian_filter)],
        exact_gaussian(image, radius, (0, 1), "reflect"),
        floor=image,
        target=5,
    )
