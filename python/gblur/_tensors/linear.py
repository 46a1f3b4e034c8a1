"""Which blurs have a derivative, and what it is."""

from __future__ import annotations

from collections.abc import Iterable

import torch
from torch import Tensor

from .._describe.options import Options
from .._plan.axes import channel_axis
from . import forms


def no_gradient(cause: str) -> RuntimeError:
    return RuntimeError(
        f"the image requires a gradient, and {cause} has none. gblur.blur and gblur.unity have "
        "one, if they weigh all pixels alike. Detach the image, or use torch.no_grad()"
    )


def check_linear(options: Options, maps: Iterable[str]) -> None:
    """`maps` are the names of those that are given."""
    causes = [
        *maps,
        options.alpha and "alpha=True",
        options.linear_light and "linear_light=True",
        options.nan_policy in ("omit", "preserve") and f'nan_policy="{options.nan_policy}"',
        options.nodata and "nodata",
    ]
    for cause in filter(None, causes):
        raise no_gradient(f"a blur with {cause}")


def linear_part(change: Tensor, options: Options, dtype: torch.dtype) -> tuple[Tensor, Options]:
    """The input and the options that give a derivative of type `dtype`, in either direction.

    They leave out the constants that a blur adds: a border's value, and an opaque alpha.
    """
    if options.opaque:
        channels = channel_axis(forms.axes_of(options), change.ndim)
        if channels is not None and change.shape[channels] == 4:
            change = change.index_fill(channels, torch.tensor(3, device=change.device), 0)
    if change.is_complex() and not dtype.is_complex:
        change = change.real
    return change, options._replace(
        cval=0.0,
        nan_policy="propagate",
        opaque=False,
        dtype=forms.numpy_dtype(dtype),
        bfloat16=dtype is torch.bfloat16,
    )
