"""Gaussians of NCHW tensors, with torchvision's border and as far as gblur's reach."""

from collections.abc import Callable
from typing import Any

import gblur

from ..machine import optional

# From an image, a tensor of one sigma or of one for each sample, and `truncate`.
Blur = Callable[[Any, Any, float], Any]


def taps(sigma: Any, truncate: float) -> int:
    return 2 * int(truncate * float(sigma.max()) + 0.5) + 1


def ours(image: Any, sigma: Any, truncate: float) -> Any:
    radius = sigma[:, None, None, None] if len(sigma) > 1 else float(sigma)
    return gblur.blur(image, radius, mode="mirror", truncate=truncate)


def torchvision(image: Any, sigma: Any, truncate: float) -> Any:
    """It has one sigma to a call."""
    if len(sigma) > 1:
        pairs = zip(image.split(1), sigma.split(1), strict=True)
        return optional("torch").cat([torchvision(*pair, truncate) for pair in pairs])
    blur = optional("torchvision.transforms.v2.functional").gaussian_blur
    return blur(image, [taps(sigma, truncate)] * 2, [float(sigma)] * 2)


def kornia(image: Any, sigma: Any, truncate: float) -> Any:
    sigmas = (
        sigma[:, None].expand(-1, 2).to(image.device) if len(sigma) > 1 else (float(sigma),) * 2
    )
    return optional("kornia.filters").gaussian_blur2d(image, taps(sigma, truncate), sigmas)


def two_conv2d(image: Any, sigma: Any, truncate: float) -> Any:
    """It pads with zeros, and so makes another picture."""
    torch = optional("torch")
    reach = taps(sigma, truncate) // 2
    offsets = torch.arange(-reach, reach + 1, device=image.device)
    weights = torch.softmax(-0.5 * (offsets / sigma.to(image.device)[:, None]) ** 2, 1)
    weights = weights.repeat_interleave(image.shape[1], 0)[:, None]
    planes = image.reshape(-1, len(weights), *image.shape[2:])
    for kernel in (weights[..., None], weights[..., None, :]):
        planes = torch.nn.functional.conv2d(planes, kernel, padding="same", groups=len(weights))
    return planes.reshape(image.shape)
