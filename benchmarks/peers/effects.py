"""`gblur.effects` in OpenCV, for 8-bit images.

Each takes the image's height and width and the effect's arguments, and returns a function of the
image. They round to 8 bits between steps, which gblur may not.
"""

import math
from functools import reduce

import cv2
import numpy as np

from ..images import Array
from .opencv import Filter, chain, halve, linear_reads, mix, resize, separable, whole_kernel

# Dual's reads are whole pixels of the finer level apart, so they commute with the resize.
DOWN = chain(whole_kernel(np.array([[1, 0, 1], [0, 4, 0], [1, 0, 1]])), halve)
UP_TAPS = whole_kernel(
    np.array([[0, 0, 1, 0, 0], [0, 2, 0, 2, 0], [1, 0, 0, 0, 1], [0, 2, 0, 2, 0], [0, 0, 1, 0, 0]])
)


def up(height: int, width: int, level: int) -> Filter:
    return chain(resize(height >> level, width >> level), UP_TAPS)


def kawase(height: int, width: int, iterations: int) -> Filter:
    passes = [linear_reads(np.array([-i - 0.5, i + 0.5])).mean(axis=0) for i in range(iterations)]
    return separable(reduce(np.convolve, passes))


def dual(height: int, width: int, levels: int) -> Filter:
    return chain(*[DOWN] * levels, *(up(height, width, k) for k in reversed(range(levels))))


def bloom(height: int, width: int, levels: int) -> Filter:
    threshold = 0.8 * 255
    over, knee = np.arange(256) - threshold, threshold / 2
    bright = np.maximum(over, np.clip(over + knee, 0, 2 * knee) ** 2 / (4 * knee))
    table = np.rint(bright).astype(np.uint8)

    def effect(image: Array) -> Array:
        pyramid = [cv2.LUT(image, table)]
        for _ in range(levels):
            pyramid.append(DOWN(pyramid[-1]))
        glow = pyramid[levels]
        for level in range(levels - 1, 0, -1):  # a running mean of the levels from here down
            glow = mix(up(height, width, level)(glow), pyramid[level], 1 / (levels - level + 1))
        return cv2.addWeighted(image, 1, up(height, width, 0)(glow), 0.5, 0)

    return effect


def bokeh(height: int, width: int, radius: int) -> Filter:
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return whole_kernel(np.clip(radius + 0.5 - np.hypot(y, x), 0, 1))


def faded_bokeh(radius: int, share: Array) -> Filter:
    """One disc, faded in where `share` goes from 0 to 1: far cheaper than a disc per radius."""
    sharp, disc = 1 - share, bokeh(share.shape[0], share.shape[1], radius)
    return lambda image: cv2.blendLinear(disc(image), image, share, sharp)


def stepped_bokeh(radius: int, share: Array) -> Filter:
    """A disc for each whole radius, on the boxes that need it, with linear blends between."""
    steps = []
    for step in range(1, radius + 1):
        weight = np.clip(radius * share - (step - 1), 0, 1)
        needed = ((weight > 0) & (radius * share < step + 1)).astype(np.uint8)
        for left, top, width, height, _ in cv2.connectedComponentsWithStats(needed)[2][1:]:
            box = np.s_[
                max(0, top - step) : top + height + step, max(0, left - step) : left + width + step
            ]
            own = weight[box] * needed[box]
            steps.append((box, bokeh(height, width, step), own, 1 - own))

    def effect(image: Array) -> Array:
        result = image.copy()
        for box, disc, weight, rest in steps:
            result[box] = cv2.blendLinear(disc(image[box]), result[box], weight, rest)
        return result

    return effect


def defocus(radius: int, ramp: Array, faithful: bool) -> Filter:
    t = np.ascontiguousarray(np.clip(ramp, 0, 1), np.float32)
    return (stepped_bokeh if faithful else faded_bokeh)(radius, t * t * (3 - 2 * t))


def tilt_shift(height: int, width: int, radius: int, faithful: bool = False) -> Filter:
    distance = np.abs((np.arange(height) + 0.5) / height - 0.5)[:, None]
    return defocus(radius, np.broadcast_to((distance - 0.1) / 0.2, (height, width)), faithful)


def iris(height: int, width: int, radius: int, faithful: bool = False) -> Filter:
    y, x = (np.arange(n, dtype=np.float32) - (n - 1) / 2 for n in (height, width))
    return defocus(radius, (np.hypot(y[:, None], x) / min(height, width) - 0.15) / 0.3, faithful)


def directional(height: int, width: int, length: float, angle: float) -> Filter:
    steps = math.ceil(2 * length)
    along = ((np.arange(steps) + 0.5) / steps - 0.5) * length
    turn = math.radians(angle)
    y, x = linear_reads(-along * math.sin(turn)), linear_reads(along * math.cos(turn))
    return whole_kernel(np.einsum("ij,ik->jk", y, x))


def radial(height: int, width: int, strength: float, faithful: bool = False) -> Filter:
    """Each pass averages the picture with a zoomed copy, which doubles the number of reads. That
    also blurs across the streaks; the faithful way makes every read from the image itself."""
    reads = math.ceil(strength * math.hypot(height, width) / 2)
    passes = max(1, math.ceil(math.log2(reads)))

    def zoomed(image: Array, scale: float) -> Array:
        shift = (1 - scale) / 2
        zoom = np.array([[scale, 0, shift * (width - 1)], [0, scale, shift * (height - 1)]])
        flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        return cv2.warpAffine(image, zoom, (width, height), None, flags, border)

    def doubling(scale: float) -> Filter:
        return lambda image: mix(image, zoomed(image, scale), 0.5)

    def every_read(image: Array) -> Array:
        total = np.zeros(image.shape, np.uint16)
        for read in range(reads):
            total += zoomed(image, 1 - strength * (read + 0.5) / reads)
        return cv2.convertScaleAbs(total, alpha=1 / reads)

    scales = ((1 - strength) ** (2**k / (2**passes - 1)) for k in range(passes))
    return every_read if faithful else chain(*map(doubling, scales))


def grainy(height: int, width: int, radius: int, faithful: bool = False) -> Filter:
    """Four reads through maps that are already made: of the nearest pixel, or faithfully linear."""
    pixels = np.dstack(np.meshgrid(*(np.arange(n, dtype=np.int16) for n in (width, height))))
    rng, shape = np.random.default_rng(0), (height + 3, width, 2)
    scatter = rng.uniform(-radius, radius, shape).astype(np.float32)
    places = (pixels + scatter[k : k + height] for k in range(4))
    # Whole pixels and a table of fractions, which is the form that OpenCV reads fastest.
    maps = [
        cv2.convertMaps(x, y, cv2.CV_16SC2, nninterpolation=not faithful)
        for x, y in map(cv2.split, places)
    ]
    reading = cv2.INTER_LINEAR if faithful else cv2.INTER_NEAREST

    def effect(image: Array) -> Array:
        a, b, c, d = (
            cv2.remap(image, whole, fractions, reading, borderMode=cv2.BORDER_REFLECT)
            for whole, fractions in maps
        )
        return mix(mix(a, b, 0.5), mix(c, d, 0.5), 0.5)

    return effect
