"""PyTorch tensors.

float32 NCHW in and out, against torchvision and kornia with the same reach and border: forward
alone, and with the backward pass. Where each sample has its own sigma, from 0.1 to 2, every call
draws new ones, and torchvision makes a call for each sample. The SSIM loss is one formula around
each library's blur. The target is 4x on the CPU and 2x in CUDA's memory, where every call is waited
for and two `conv2d` calls, which pad with zeros, are shown beside. 8x3x256x256 has a limit in
milliseconds instead, which is set for an H100.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .. import machine
from ..checks import Check
from ..images import Array, Shape, picture
from ..peers import tensors
from ..race import Contender, Options, Race, Rows
from ..result import Mean

MEANS = [
    Mean("CPU tensors, over torchvision or kornia", "^cpu", headline=True),
    Mean("CUDA tensors, over torchvision or kornia", "^cuda", headline=True),
]
DRAWS = 200  # More than gblur keeps plans for.
MOST_PLANE_TAPS = {"cpu": 17, "cuda": 33}  # torchvision's kernel is 2-D, and hopeless beyond.
SMALL_BATCH = (8, 3, 256, 256)


@dataclass(frozen=True)
class Work:
    shape: Shape
    sigma: float | None
    """`None` gives each sample its own."""
    is_loss: bool = False

    def __str__(self) -> str:
        what = "SSIM" if self.is_loss else f"r={self.sigma or 'each'}"
        return f"{'x'.join(map(str, self.shape))} {what}"


ON_CPU = [
    Work((1, 3, 224, 224), 2),
    Work((1, 3, 1080, 1920), 2),
    Work((32, 3, 224, 224), None),
    Work(SMALL_BATCH, 1.5, is_loss=True),
]
ON_CUDA = [
    Work((256, 3, 224, 224), None),
    *(Work((1, 3, 2160, 3840), sigma) for sigma in (1, 2, 4, 8, 16)),
    Work(SMALL_BATCH, 1),
]


def rows(options: Options) -> Rows:
    if not (machine.optional("torchvision") and machine.optional("kornia")):
        print("skipped: needs torchvision and kornia")
        return
    cases = [("cpu", work, is_last) for work in ON_CPU for is_last in (False, True)]
    if machine.gpu() and machine.optional("torch").cuda.is_available():
        cases += [("cuda", work, False) for work in ON_CUDA]
    for (device, work, is_last), backward in itertools.product(cases, (False, True)):
        name = f"{device} {work}{' channels_last' * is_last}{' with backward' * backward}"
        yield name, partial(race, device, work, is_last, backward)


def race(device: str, work: Work, is_channels_last: bool, backward: bool) -> Race:
    torch = machine.optional("torch")
    count, channels, height, width = work.shape
    pixels = torch.from_numpy(picture((count * height, width, channels), "float32"))
    image = pixels.to(device).reshape(count, height, width, channels).permute(0, 3, 1, 2)
    image = image if is_channels_last else image.contiguous()
    other = 1 - image
    image.requires_grad_(backward)
    if work.sigma is None:
        draws = torch.from_numpy(np.random.default_rng(0).uniform(0.1, 2, (DRAWS, count))).float()
    else:
        draws = torch.tensor([[float(work.sigma)]])

    def contender(name: str, blur: tensors.Blur, **traits: Any) -> Contender:
        sigmas = itertools.cycle(draws)

        def call() -> Any:
            sigma = next(sigmas)
            if work.is_loss:
                result = ssim_map(lambda each: blur(each, sigma, 3.5), image, other)
                outputs, upstream = 1 - result.mean(), None
            else:
                result = outputs = blur(image, sigma, 4)
                upstream = other
            if backward:
                (result,) = torch.autograd.grad(outputs, image, upstream)
            if device == "cuda":
                torch.cuda.synchronize()
            return result

        return Contender(name, call, compiles=True, **traits)

    is_hopeless = tensors.taps(draws, 4) > MOST_PLANE_TAPS[device]
    peers = [
        contender("kornia", tensors.kornia),
        contender("torchvision", tensors.torchvision, skip="a 2-D kernel" * is_hopeless),
    ]
    if device == "cuda":
        peers.append(contender("conv2d", tensors.two_conv2d, rival=False, same=False))
    # The peers' float32 sums are the yardstick, and kornia's short kernels reach further.
    check = Check(some_values, 2e-3 if work.is_loss else 3e-4)
    ours = [contender("gblur", tensors.ours)]
    if device == "cuda" and work.shape == SMALL_BATCH:
        return Race(ours, peers, check, target=0, limit_ms=None if backward else 0.5)
    return Race(ours, peers, check, target=4 if device == "cpu" else 2)


def ssim_map(blur: Callable[[Any], Any], x: Any, y: Any) -> Any:
    mean_x, mean_y = blur(x), blur(y)
    product = mean_x * mean_y
    squares = mean_x * mean_x + mean_y * mean_y
    covariance = blur(x * y) - product
    variances = blur(x * x) + blur(y * y) - squares
    return (2 * product + 1e-4) * (2 * covariance + 9e-4) / ((squares + 1e-4) * (variances + 9e-4))


def some_values(result: Any) -> Array:
    """The first and last rows of a few samples, and some between."""
    rows = np.linspace(0, result.shape[2] - 1, 8).astype(int)
    return np.asarray(result.detach()[:4, :, rows].cpu())
