"""Where a read outside an image lands."""

import numpy as np

MODES = ["reflect", "mirror", "nearest", "wrap", "constant"]
ALIASES = {"grid-mirror": "reflect", "grid-wrap": "wrap", "grid-constant": "constant"}


def locate(index, n, mode):
    """Map any whole index to one of `n` pixels, or to `n` itself, which stands for `cval`."""
    match ALIASES.get(mode, mode):
        case "reflect":
            index = index % (2 * n)
            return np.minimum(index, 2 * n - 1 - index)
        case "mirror":
            index = index % max(1, 2 * n - 2)
            return np.minimum(index, 2 * n - 2 - index)
        case "nearest":
            return np.clip(index, 0, n - 1)
        case "wrap":
            return index % n
        case "constant":
            return np.where((index < 0) | (index >= n), n, index)
    raise ValueError(mode)


def with_cval(values, axis, cval):
    """Append the slice of `cval` that `locate` points to."""
    shape = (*values.shape[:axis], 1, *values.shape[axis + 1 :])
    return np.concatenate([values, np.broadcast_to(cval, shape)], axis)
