"""The blur pipeline as a fragment shader runs it: one 2-D texture read per tap, nothing folded."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from .borders import locate, with_cval
from .weights import mip_reads, neighbours, taps


@dataclass
class Texture:
    """Pixels with y and x as their first two axes, and a sampler's state."""

    pixels: np.ndarray
    modes: tuple
    cval: np.ndarray
    absolute: bool = False

    def __post_init__(self):
        self.size = self.pixels.shape[:2]
        self._bordered = with_cval(with_cval(self.pixels, 0, self.cval), 1, self.cval)

    def holding(self, pixels):
        return replace(self, pixels=pixels)

    def weigh(self, weight, pixels):
        """Multiply `pixels` by a number, or by a weight per (y, x)."""
        weight = np.abs(weight) if self.absolute else np.asarray(weight)
        return weight.reshape(weight.shape + (1,) * (self.pixels.ndim - 2)) * pixels

    def fetch(self, y, x):
        (height, width), (mode_y, mode_x) = self.size, self.modes
        return self._bordered[locate(y, height, mode_y), locate(x, width, mode_x)]

    def read(self, y, x, filter="bilinear"):
        (y, ty), (x, tx) = np.divmod(y, 1), np.divmod(x, 1)
        return sum(
            self.weigh(wy * wx, self.fetch(y.astype(int) + dy, x.astype(int) + dx))
            for (dy, wy), (dx, wx) in product(neighbours(filter, ty), neighbours(filter, tx))
        )

    def fragments(self, size=None):
        """Where each pixel of a render target of `size` falls on this texture."""
        y, x = (
            ((2 * np.arange(m) + 1) * n - m) / (2 * m)
            for n, m in zip(self.size, size or self.size, strict=True)
        )
        return y[:, None], x[None, :]

    def draw(self, reads, size=None, filter="bilinear"):
        """Render a target in which each pixel adds up `reads`: (dy, dx, weight)."""
        y, x = self.fragments(size)
        terms = (self.weigh(w, self.read(y + dy, x + dx, filter)) for dy, dx, w in reads)
        return self.holding(sum(terms))

    def blit(self, size, filter="bilinear"):
        return self.draw([(0, 0, 1)], size, filter)


def _antialias(texture, size):
    y, x = texture.fragments(size)
    sy, sx = np.divide(texture.size, size)
    total = norm = 0
    for dy, dx in product(*(range(-int(s) - 1, int(s) + 3) for s in (sy, sx))):
        iy, ix = np.floor(y).astype(int) + dy, np.floor(x).astype(int) + dx
        weight = np.maximum(1 - abs(iy - y) / sy, 0) * np.maximum(1 - abs(ix - x) / sx, 0)
        total, norm = total + texture.weigh(weight, texture.fetch(iy, ix)), norm + weight
    return texture.holding(texture.weigh(1 / norm, total))


def _mipmapped(texture, size, downsample, filter):
    (ny, nx), levels = mip_reads(filter, texture.size, downsample)
    total = 0
    for level, blend in levels:
        mip = texture
        for _ in range(level):
            half = zip(mip.size, downsample, strict=True)
            mip = mip.blit([max(1, n // 2) if d > 1 else n for n, d in half])
        sy, sx = np.divide(mip.size, size)
        reads = [
            (((ky + 0.5) / ny - 0.5) * sy, ((kx + 0.5) / nx - 0.5) * sx, blend / (ny * nx))
            for ky, kx in product(range(ny), range(nx))
        ]
        total = total + mip.draw(reads, size).pixels
    return texture.holding(total)


def reduce(texture, downsample, filter):
    size = [max(1, n // d) for n, d in zip(texture.size, downsample, strict=True)]
    if max(downsample) == 1:
        return texture
    if filter == "antialias":
        return _antialias(texture, size)
    if filter in ("trilinear", "anisotropic"):
        return _mipmapped(texture, size, downsample, filter)
    return texture.blit(size, filter)


def render(draw, values, cval, absolute, indices, modes):
    """Run `draw`, from texture to texture, on the two axes `indices` of `values`."""
    values, cval = (np.moveaxis(array, indices, (0, 1)) for array in (values, cval))
    return np.moveaxis(draw(Texture(values, modes, cval, absolute)).pixels, (0, 1), indices)


def pipeline(values, cval, absolute, *, axes, iterations, kernel, filter, truncate):
    """`separable.pipeline` for exactly two axes and finite pixels."""
    y, x = axes

    def draw(source):
        texture = reduce(source, (y.downsample, x.downsample), filter)
        for radius, (dy, dx) in [(y.radius, (1, 0)), (x.radius, (0, 1))] * iterations:
            if radius > 0:
                along = zip(*taps(kernel, radius, truncate), strict=True)
                texture = texture.draw([(d * dy, d * dx, w) for d, w in along], filter=filter)
        return texture.blit(source.size, filter)

    return render(draw, values, cval, absolute, (y.index, x.index), (y.mode, x.mode))
