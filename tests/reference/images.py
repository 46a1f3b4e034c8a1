"""Repeatable test images, and the ways one array can lie in memory."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

INTEGERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]
FLOATS = ["f2", "f4", "f8"]
DTYPES = ["bool", *INTEGERS, *FLOATS, "c8", "c16"]
PHOTOGRAPHS = ["astronaut", "coffee"]


def noise(shape, dtype="f4", seed=0):
    """White noise over all of an integer type's range, or over 0..1."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    values = rng.random(shape)
    if dtype.kind == "c":
        values = values - 1j * rng.random(shape)
    return values > 0.5 if dtype.kind == "b" else values.astype(dtype)


def chance(shape, fraction, seed=1):
    return np.random.default_rng(seed).random(shape) < fraction


def point(shape, at=None, dtype="f4"):
    """One pixel of 1, by default in the middle."""
    image = np.zeros(shape, dtype)
    image[tuple(n // 2 for n in shape) if at is None else at] = 1
    return image


def night_sky(shape, dtype="f4"):
    """A few stars, some ten orders of magnitude brighter than the sky around them."""
    stars = chance(shape, 0.001)
    stars.flat[stars.size // 3] = True
    return np.where(stars, 5e4, 1e-5 * noise(shape, "f8")).astype(dtype)


def harsh_patterns(height, width, radius):
    """A stack of 0/255 images that bring out the errors of fixed point and of resampling."""
    y, x = np.mgrid[:height, :width]
    patterns = [(x + y) % 2, chance(x.shape, 0.5), chance(x.shape, 0.97), x * height > y * width]
    # Only the border is lit, or all but a window as wide as the kernel.
    patterns += [(y % (height - 1) == 0) | (x % (width - 1) == 0)]
    patterns += [np.maximum(abs(y - height // 2), abs(x - width // 2)) > 2 * radius]
    # Stripes of every period, which alias at any reduction, and blocks that survive the blur.
    patterns += [np.sin(x * x / width) > 0, np.sin(y * y / height + x / width) > 0]
    patterns += [(x // side + y // side) % 2 for side in (int(radius / 2) + 2, int(3 * radius) + 3)]
    return np.array(patterns, "u1") * np.uint8(255)


@cache
def photograph(name):
    with Image.open(Path(__file__).parents[2] / "examples" / "photos" / f"{name}.jpg") as file:
        return np.asarray(file)


def _inside(array, parent_shape, key):
    view = np.zeros(parent_shape, array.dtype)[tuple(key)]
    view[...] = array
    return view


def _bytes_apart(array, lead, gap):
    """Elements `gap` bytes apart, the first `lead` bytes into an allocation."""
    step = array.itemsize + gap
    strides = [step * int(np.prod(array.shape[i + 1 :])) for i in range(array.ndim)]
    view = np.ndarray(
        array.shape, array.dtype, np.zeros(lead + array.size * step, "u1"), lead, strides
    )
    view[...] = array
    return view


# Each makes a writable copy of an array.
LAYOUTS = {
    "plain": lambda a: a.copy(),
    "fortran": lambda a: a.copy("F"),
    "rolled axes": lambda a: np.moveaxis(np.moveaxis(a, -1, 0).copy(), 0, -1),
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "upside down": lambda a: a[::-1].copy()[::-1],
    "cropped": lambda a: _inside(a, [n + 3 for n in a.shape], [slice(1, -2)] * a.ndim),
    "cropped rows": lambda a: _inside(a, (len(a) + 3, *a.shape[1:]), [slice(1, -2)]),
    "stepped": lambda a: _inside(a, [2 * n for n in a.shape], [slice(1, None, 2)] * a.ndim),
    "byte-swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "unaligned": lambda a: _bytes_apart(a, 1, 0),
    "odd strides": lambda a: _bytes_apart(a, 0, 1),
}
