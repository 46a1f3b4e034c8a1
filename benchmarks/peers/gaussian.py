"""A plain Gaussian blur in every peer: NumPy in and out, the same reach and the same border."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from ..checks import gaussian
from ..images import Array
from ..machine import optional
from ..race import Contender
from .opencv import Filter, gaussian_blur, separable, whole_kernel

Axes = tuple[int, ...]
POOL = ThreadPoolExecutor(os.cpu_count())


def peers(image: Array, sigma: float, axes: Axes, mode: str, quick: bool) -> list[Contender]:
    found = opencv(image, sigma, axes, mode, quick)
    sigmas = [sigma if axis in axes else 0 for axis in range(image.ndim)]
    if optional("cupy"):
        found.append(Contender("CuPy", partial(cupy, image, sigmas, mode), compiles=True))
    # Pillow's cost does not grow with the radius, so it can win wide blurs.
    if image.dtype == np.uint8 and axes == (0, 1) and (sigma > 8 or not quick):
        found.append(estimated("Pillow", partial(pillow, sigma=sigma), image))
    # On few cores, scipy overtakes OpenCV's separable filters on very wide blurs.
    if image.dtype != np.float16 and (sigma > 32 or not quick):
        blur = partial(ndimage.gaussian_filter, sigma=sigmas, mode=mode)
        found.append(estimated("scipy", blur, image))
    return found


def estimated(name: str, blur: Filter, image: Array) -> Contender:
    """A peer whose time is linear in the pixels, so that a crop shows whether it has a chance."""

    def estimate() -> float:
        crop = image[: max(48, len(image) // 10), : max(48, image.shape[1] // 10)].copy()
        blur(crop[:2, :2])
        start = time.perf_counter()
        blur(crop)
        return (time.perf_counter() - start) * image.size / crop.size

    return Contender(name, partial(blur, image), estimate=estimate)


def opencv(image: Array, sigma: float, axes: Axes, mode: str, quick: bool) -> list[Contender]:
    weights, integers = gaussian(sigma), image.dtype.kind == "u"
    filters = {"sepFilter2D": separable(weights, mode=mode)}
    # On floats GaussianBlur is sepFilter2D, and its own 8-bit path only wins narrow blurs.
    if not quick or (integers and (sigma < 16 or image.itemsize > 1)):
        filters["GaussianBlur"] = gaussian_blur(sigma, len(weights), mode)
    if sigma > 8 and (integers or not quick):
        filters["filter2D"] = whole_kernel(np.outer(weights, weights), mode)
    found = []
    for name, blur in filters.items():
        call = partial(any_layout, blur, weights, mode, image, axes)
        # filter2D's FFT spreads a NaN or a huge value over whole tiles: no match for floats.
        found.append(Contender(name, call, rival=integers or name != "filter2D"))
    if axes != (0, 1):
        call = partial(any_layout, filters["sepFilter2D"], weights, mode, image, axes, POOL.map)
        found.append(Contender("sepFilter2D pool", call))
    return found


def any_layout(
    blur: Filter, weights: Array, mode: str, image: Array, axes: Axes, each: Any = map
) -> Array:
    """Fits a 2-D filter to what OpenCV does not take, with the fewest copies."""
    again: Callable[..., Array] = partial(any_layout, blur, weights, mode, each=each)
    if image.dtype == np.float16:  # these convert several times faster than astype
        wide = again(cv2.multiply(image, (1.0,) * 4, dtype=cv2.CV_32F), axes)
        return cv2.addWeighted(wide, 1, wide, 0, 0, dtype=cv2.CV_16F)
    if np.isfortran(image):
        return again(image.T, tuple(sorted(image.ndim - 1 - axis for axis in axes))).T
    if axes == (0, 1):
        return blur(image)
    result = np.empty_like(image)
    list(each(lambda source, target: blur(source, dst=target), image, result))
    if len(axes) == 3:  # the slices of a volume become the rows of one picture
        return separable(weights, [1.0], mode)(result.reshape(len(image), -1)).reshape(image.shape)
    return result


def pillow(image: Array, sigma: float) -> Array:
    return np.asarray(Image.fromarray(image).filter(ImageFilter.GaussianBlur(sigma)))


def cupy(image: Array, sigmas: list[float], mode: str) -> Any:
    resident = optional("cupy").asarray(image)
    if image.dtype == np.float16:
        resident = resident.astype(np.float32)
    result = optional("cupyx.scipy.ndimage").gaussian_filter(resident, sigmas, mode=mode)
    return result.astype(image.dtype, copy=False).get()


def torchvision(image: Array, sigma: float) -> list[Contender]:
    """For HW and HWC images. Its only border is `mirror`, which shows in its error."""
    functional = optional("torchvision.transforms.v2.functional")
    if not functional:
        return []
    torch, taps = optional("torch"), len(gaussian(sigma))
    device = "cuda" if torch.cuda.is_available() else "cpu"

    def call() -> Any:
        planes = torch.from_numpy(np.atleast_3d(image)).to(device).permute(2, 0, 1)
        result = functional.gaussian_blur(planes, [taps] * 2, [float(sigma)] * 2)
        return result.permute(1, 2, 0).contiguous().cpu().numpy().reshape(image.shape)

    slow = taps > (33 if device == "cuda" else 9)
    return [Contender("torchvision", call, compiles=True, skip="a 2-D kernel" if slow else "")]
