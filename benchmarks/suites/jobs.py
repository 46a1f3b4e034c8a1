"""Whole jobs.

Each against the fastest way found to the same picture. Faces are five soft-edged discs that cover
5% of the frame, blurred in place; OpenCV is handed their boxes, and gblur only the map. A batch
draws new radii for every call, as training does. The rows against gblur itself hold an option's
cost to a share of the plain call's.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from typing import Any

import cv2
import gblur
import numpy as np
from PIL import Image, ImageFilter

from .. import machine
from ..checks import Check, agreement, gaussian, on_host, taps, triangle
from ..images import FULL_HD, UHD, Array, Shape, label, picture
from ..peers import effects, opencv
from ..race import Contender, Options, Race, Rows, devices, engines

VGA = (480, 640, 3)
FACE_CENTRES = [(0.3, 0.15), (0.55, 0.35), (0.35, 0.52), (0.7, 0.7), (0.4, 0.86)]
FACES_SHARE = 0.05
SMALLEST_SIGMA = 0.1
LARGEST_SIGMA = 2.0
THUMBNAIL = (24, 32)
BEAM = 25


def rows(options: Options) -> Rows:
    for shape in (VGA, UHD):
        yield f"faces {label(shape)}", partial(faces, shape)
    yield f"faces {label(UHD)}, against the whole frame", partial(faces_against_frame, UHD)
    for shape in (VGA, FULL_HD):
        yield f"matte {label(shape)} Gaussian r=20", partial(matte_gaussian, shape, 20)
        yield f"matte {label(shape)} bokeh r=12", partial(matte_bokeh, shape, 12)
    for size in (16, 256):
        for batch, dtype in (((size, 224, 224, 3), "uint8"), ((size, 3, 224, 224), "float32")):
            title = f"per sample {label(batch, dtype)}"
            yield title, partial(per_sample, batch, dtype)
            yield f"{title}, against one radius", partial(per_sample_against_one, batch, dtype)
    for shape in (VGA, (3024, 4032, 3)):
        yield f"thumbnail {label(shape)}", partial(thumbnail, shape)
    if not machine.optional("astropy"):
        print("beam skipped: needs astropy")
        return
    for side in (256, 2048):
        yield f"beam {label((side, side), 'float32')}", partial(beam, side)


def face_map(height: int, width: int) -> tuple[Array, float]:
    """The map, and a radius that hides a face."""
    radius = np.sqrt(FACES_SHARE * height * width / len(FACE_CENTRES) / np.pi)
    y, x = np.ogrid[:height, :width]
    distances = [np.hypot(y - top * height, x - left * width) for top, left in FACE_CENTRES]
    shares = np.clip(5 * (1 - np.min(distances, axis=0) / radius), 0, 1)
    return shares.astype(np.float32), round(radius / 8)


def faces(shape: Shape) -> Race:
    image = picture(shape)
    where, sigma = face_map(*shape[:2])
    reach = len(gaussian(sigma)) // 2
    boxes = []
    _, _, found, _ = cv2.connectedComponentsWithStats((where > 0).view(np.uint8))
    for left, top, width, height, _ in found[1:]:
        box = np.s_[top : top + height, left : left + width]
        with_halo = np.s_[top - reach : top + height + reach, left - reach : left + width + reach]
        boxes.append((box, with_halo, where[box].copy(), 1 - where[box]))

    def redact(blur: opencv.Filter, frame: Array) -> Array:
        for box, with_halo, share, rest in boxes:
            blurred = blur(frame[with_halo])[reach:-reach, reach:-reach]
            cv2.blendLinear(blurred, frame[box], share, rest, frame[box])
        return frame

    peers = [Contender(name, partial(redact, way, image.copy())) for name, way in gaussians(sigma)]
    return Race(in_place(image, sigma, where), peers, agreement(2), target=3)


def faces_against_frame(shape: Shape) -> Race:
    image = picture(shape)
    where, sigma = face_map(*shape[:2])
    whole = partial(gblur.blur, image, sigma, out=np.empty_like(image))
    plain = Contender("plain", whole, compiles=True)
    inside = Check(lambda result: on_host(result)[where == 1], 1)
    return Race(in_place(image, sigma, where), [plain], inside, target=4)


def in_place(image: Array, sigma: float, where: Array) -> list[Contender]:
    """Each contender has a frame of its own."""
    contenders = []
    for name, device in devices().items():
        frame = image.copy()
        call = partial(gblur.blur, frame, sigma, where=where, out=frame, device=device)
        contenders.append(Contender(name, call, compiles=True))
    return contenders


def gaussians(sigma: float) -> list[tuple[str, opencv.Filter]]:
    kernel = gaussian(sigma)
    return [
        ("GaussianBlur", opencv.gaussian_blur(sigma, len(kernel))),
        ("sepFilter2D", opencv.separable(kernel)),
        ("filter2D", opencv.whole_kernel(np.outer(kernel, kernel))),
    ]


def background(height: int, width: int) -> Array:
    """1 less the matte of a head and shoulders, which fill a quarter of the frame."""
    y, x = (np.ogrid[:height, :width][axis] / height for axis in (0, 1))
    x = x - width / height / 2
    head = np.hypot((y - 0.4) / 0.27, x / 0.2)
    shoulders = np.hypot((y - 1.05) / 0.42, x / 0.5)
    return np.asarray(np.clip(40 * (np.minimum(head, shoulders) - 1), 0, 1), np.float32)


def behind_matte(blur: opencv.Filter, image: Array, weights: Array) -> Callable[[], Array]:
    """All that depends only on the matte, but for its blur, is ready beforehand."""
    spread = cv2.merge([weights] * 3)
    rest = 1 - weights

    def job() -> Array:
        total = blur(cv2.multiply(image, spread, dtype=cv2.CV_32F))
        divisor = cv2.merge([blur(weights)] * 3)
        return cv2.blendLinear(cv2.divide(total, divisor, dtype=cv2.CV_8U), image, weights, rest)

    return job


def matte_gaussian(shape: Shape, sigma: float) -> Race:
    image = picture(shape)
    weights = background(*shape[:2])
    peers = [Contender(name, behind_matte(way, image, weights)) for name, way in gaussians(sigma)]
    return Race(engines(image, radius=sigma, weights=weights, where=weights), peers, agreement(2))


def matte_bokeh(shape: Shape, radius: int) -> Race:
    image = picture(shape)
    weights = background(*shape[:2])
    ours = engines(image, gblur.effects.bokeh, radius=radius, weights=weights, where=weights)
    disc = effects.bokeh(shape[0], shape[1], radius)
    return Race(ours, [Contender("filter2D", behind_matte(disc, image, weights))], agreement(2))


def with_new_sigmas(job: Callable[[Array], Any], size: int) -> Callable[[], Any]:
    """Every contender gets the same series, in which no number comes twice."""
    first = np.random.default_rng(0).uniform(SMALLEST_SIGMA, LARGEST_SIGMA, size)
    calls = count()
    return lambda: job(first + 1e-9 * next(calls))


def batch_of(shape: Shape, dtype: str) -> Array:
    return picture((shape[0] * shape[1], *shape[2:]), dtype).reshape(shape)


def by_sample(batch: Array) -> list[Contender]:
    def job(device: Any, sigmas: Array) -> Array:
        return gblur.blur(batch, sigmas[:, None, None, None], device=device)

    return [
        Contender(name, with_new_sigmas(partial(job, device), len(batch)), compiles=True)
        for name, device in devices().items()
    ]


def per_sample(shape: Shape, dtype: str) -> Race:
    batch = batch_of(shape, dtype)
    threads = gblur.get_num_threads()
    pool = ThreadPoolExecutor(threads)

    def job(is_gaussian_blur: bool, sigmas: Array) -> Array:
        result = np.empty_like(batch)

        def share(first: int) -> None:
            for index in range(first, len(batch), threads):
                sigma = sigmas[index]
                size = 2 * int(4 * sigma + 0.5) + 1
                kernel = cv2.getGaussianKernel(size, sigma, cv2.CV_32F)
                pairs = (batch[index], result[index])
                for source, target in [pairs] if shape[-1] == 3 else zip(*pairs, strict=True):
                    if is_gaussian_blur:
                        cv2.GaussianBlur(
                            source, (size, size), sigma, target, sigma, cv2.BORDER_REFLECT
                        )
                    else:
                        cv2.sepFilter2D(
                            source, -1, kernel, kernel, target, (-1, -1), 0, cv2.BORDER_REFLECT
                        )

        # The pool has the cores, so OpenCV must not start threads of its own.
        own_threads = cv2.getNumThreads()
        cv2.setNumThreads(1)
        list(pool.map(share, range(threads)))
        cv2.setNumThreads(own_threads)
        return result

    peers = [
        Contender(name, with_new_sigmas(partial(job, name == "GaussianBlur"), len(batch)))
        for name in opencv.FROM_SIGMA
    ]
    return Race(by_sample(batch), peers, agreement(2 if dtype == "uint8" else 1e-5), floor=batch)


def per_sample_against_one(shape: Shape, dtype: str) -> Race:
    """The one radius is the mean, and new on every call too."""
    batch = batch_of(shape, dtype)
    one = with_new_sigmas(lambda sigmas: gblur.blur(batch, sigmas.mean()), len(batch))
    means = Check(lambda result: on_host(result).mean((1, 2, 3)), 0.1 if dtype == "uint8" else 1e-4)
    return Race(by_sample(batch), [Contender("plain", one, compiles=True)], means, target=1 / 1.3)


def thumbnail(shape: Shape) -> Race:
    pixels = picture(shape)
    factor = shape[0] // THUMBNAIL[0]
    image = Image.fromarray(pixels).copy()  # in Pillow's own memory, like a picture from a file
    options = {"radius": 1.5, "downsample": factor, "shape": THUMBNAIL}
    from_pillow = Contender("from Pillow", partial(gblur.blur, image, **options), compiles=True)
    pillow = Contender("Pillow", lambda: image.reduce(factor).filter(ImageFilter.GaussianBlur(1.5)))

    exact = pixels.astype(np.float32)
    for axis, length in enumerate(THUMBNAIL):
        _, shrink = triangle(np.arange(length), length, shape[axis])
        _, blur = taps(gaussian(1.5), "reflect", np.arange(length), length)
        exact = np.moveaxis(np.tensordot(blur @ shrink, exact, (1, axis)), 0, axis)
    return Race(
        [*engines(pixels, **options), from_pillow],
        [pillow],
        Check(on_host, 0.75, exact),
        note="Pillow's `reduce` takes plain means, and so reads each pixel half as often.",
    )


def beam(side: int) -> Race:
    from astropy import convolution  # type: ignore[import-untyped]

    image = picture((side, side), "float32").copy()
    image.flat[::97] = np.nan
    kernel = convolution.Gaussian2DKernel(4, 2, theta=0.5, x_size=BEAM, y_size=BEAM).array
    return Race(
        engines(image, kernel=kernel, mode="constant", nan_policy="omit"),
        [
            Contender(function.__name__, partial(function, image, kernel))
            for function in (convolution.convolve, convolution.convolve_fft)
        ],
        agreement(1e-5),
    )
