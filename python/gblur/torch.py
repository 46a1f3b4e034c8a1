"""A torchvision transform. Tensors themselves need nothing from here: see `gblur.blur`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

from ._blur import blur
from ._describe.arguments import items, number, refusal
from ._describe.radius import LARGEST_RADIUS
from ._tensors import derivatives  # noqa: F401 (An exported program needs the operator.)

__all__ = ["GaussianBlur"]


class GaussianBlur(v2.Transform):  # type: ignore[misc]
    """Blurs images and videos, `[..., C, H, W]`, and Pillow images, with torchvision's border.

    `sigma` is a number, or a range `(low, high)` from which each sample of a batch draws its own.
    A `Video`'s frames share one, as do a call's images of equal batch shape. Masks pass through.
    """

    def __init__(self, sigma: float | Sequence[float] = (0.1, 2.0)) -> None:
        super().__init__()
        ends = [number("sigma", end, 0, LARGEST_RADIUS) for end in items(sigma) or (sigma, sigma)]
        if len(ends) != 2 or ends[0] > ends[1]:
            raise refusal(ValueError, "sigma", "a number, or a range (low, high)", sigma)
        self.sigma = (ends[0], ends[1])

    def make_params(self, flat_inputs: list[Any]) -> dict[str, Any]:
        low, high = self.sigma
        # A list, since the compiler's symbolic sizes cannot be hashed.
        sigmas: list[torch.Tensor] = []
        for batch in [_batch_shape(each) for each in flat_inputs if _is_picture(each)]:
            if low < high and all(drawn.shape != batch for drawn in sigmas):
                sigmas.append(torch.empty(batch, device="cpu").uniform_(low, high))
        return {"sigmas": sigmas}

    def transform(self, inpt: Any, params: dict[str, Any]) -> Any:
        if not _is_picture(inpt):
            return inpt
        batch = _batch_shape(inpt)
        sigma = next((drawn for drawn in params["sigmas"] if drawn.shape == batch), self.sigma[0])
        if not isinstance(inpt, torch.Tensor):
            return blur(inpt, sigma, mode="mirror")
        if batch and isinstance(sigma, torch.Tensor):
            sigma = sigma.reshape(batch + (1,) * (inpt.ndim - len(batch)))
        result = blur(inpt, sigma, mode="mirror", axes=(-2, -1))
        is_typed = isinstance(inpt, tv_tensors.TVTensor)
        return tv_tensors.wrap(result, like=inpt) if is_typed else result


def _is_picture(value: object) -> bool:
    is_typed = isinstance(value, tv_tensors.TVTensor)
    return not is_typed or isinstance(value, (tv_tensors.Image, tv_tensors.Video))


def _batch_shape(picture: Any) -> tuple[int, ...]:
    if not isinstance(picture, torch.Tensor):
        return ()
    return tuple(picture.shape[: -4 if isinstance(picture, tv_tensors.Video) else -3])
