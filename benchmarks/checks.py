"""Cheap checks that a timed call gave the right picture."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .images import Array

# What gblur promises against float64: levels for integers, and for floats a share of 0..1.
BOUNDS = {"uint8": 0.75, "uint16": 0.75, "float16": 2**-10, "float32": 1e-5, "float64": 1e-12}
PAD_MODES = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge"}


@dataclass(frozen=True)
class Check:
    sample: Callable[[Any], Array]  # picks the values to compare out of a result
    tolerance: float  # binds gblur; a peer's error is only recorded
    expected: Array | None = None  # by default, the first peer's sample


def on_host(result: Any) -> Array:
    """Any contender's result as an ndarray; CuPy's only leaves the GPU when told to."""
    return np.asarray(result.get() if hasattr(result, "get") else np.ma.filled(result, 0))


def largest_difference(got: Array, expected: Array) -> float:
    if got.shape != expected.shape:
        return np.inf
    difference = np.abs(got.astype(np.float64) - expected).max()
    return float(np.nan_to_num(difference, nan=np.inf))


def agreement(tolerance: float) -> Check:
    """Compares with the first peer on rows spread from the top edge to the bottom one."""

    def sample(result: Any) -> Array:
        array = on_host(result)
        return np.asarray(array[np.linspace(0, len(array) - 1, 24).astype(int)])

    return Check(sample, tolerance)


def exact_gaussian(image: Array, sigma: float, axes: tuple[int, ...], mode: str) -> Check:
    """Compares with a float64 Gaussian on patches at the first corner, centre and last corner."""
    patches = [
        [np.arange(min(n, 6)) + int(place * max(n - 6, 0)) for n in image.shape]
        for place in (0, 0.5, 1)
    ]

    def blurred(patch: list[Array]) -> Array:
        reads, weights = list(patch), {}
        for axis in axes:
            reads[axis], weights[axis] = taps(patch[axis], image.shape[axis], sigma, mode)
        block = image[np.ix_(*reads)].astype(np.float64)
        for axis in axes:  # einsum, since BLAS would leave threads spinning during the race
            block = np.einsum("ij,j...->i...", weights[axis], np.moveaxis(block, axis, 0))
            block = np.moveaxis(block, 0, axis)
        return block

    def sample(result: Any) -> Array:
        array = on_host(result)
        if (array.shape, array.dtype) != (image.shape, image.dtype):
            raise ValueError(f"the result is {array.dtype} {array.shape}")
        return np.stack([array[np.ix_(*patch)] for patch in patches])

    return Check(sample, BOUNDS[image.dtype.name], np.stack([blurred(p) for p in patches]))


def taps(outputs: Array, length: int, sigma: float, mode: str) -> tuple[Array, Array]:
    """The pixels of an axis that `outputs` read, and each output's weights over them."""
    weights = gaussian(sigma)
    pad_mode: Any = PAD_MODES.get(mode, mode)
    # Pixels count from 1 here, which leaves 0 for the constant border.
    padded = np.pad(np.arange(1, length + 1), len(weights) // 2, pad_mode)
    rows = [np.bincount(padded[i : i + len(weights)], weights, length + 1)[1:] for i in outputs]
    reads = np.flatnonzero(np.any(rows, axis=0))
    return reads, np.array(rows)[:, reads]


def gaussian(sigma: float) -> Array:
    reach = int(4 * sigma + 0.5)
    weights: Array = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    weights /= weights.sum()
    return weights
