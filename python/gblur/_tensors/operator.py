"""`torch.ops.gblur.blur`: a blur or its transpose."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._describe.blur import Blur, refuse_shape
from .._describe.kernel import check_kernel
from .._describe.maps import check_maps
from .._describe.radius import check_radius
from .._describe.tensors import on_host
from .._kinds.interface import Call
from . import forms, values
from .settings import from_text

NAME = "gblur::blur"


class Arguments(NamedTuple):
    """The operator's, after the image."""

    radius: Sequence[Tensor]
    """The argument, or each of its items."""
    settings: str
    kernel: Tensor | None = None
    weights: Tensor | None = None
    where: Tensor | None = None
    lengths: Sequence[int] | None = None
    """Of the result's blurred axes."""
    transposed: bool = False


torch.library.define(
    NAME,
    "(Tensor image, Tensor[] radius, str settings, Tensor? kernel, Tensor? weights, Tensor? where, "
    "SymInt[]? lengths, bool transposed) -> Tensor",
    # The shaders are no part of a stream, so a CUDA graph cannot record them.
    tags=(torch.Tag.pt2_compliant_tag, torch.Tag.cudagraph_unsafe),
)


def blur(image: Tensor, arguments: Arguments) -> Tensor:
    result: Tensor = torch.ops.gblur.blur.default(image, *arguments)
    return result


@torch.library.impl(NAME, "default")
def _run(image: Tensor, *rest: Any) -> Tensor:
    radius, settings, kernel, weights, where, lengths, transposed = rest
    stages, options, device, progress = from_text(settings)
    if kernel is not None:
        stages = stages._replace(kernel=check_kernel(on_host("kernel", kernel)))
    if lengths is not None or transposed:
        lengths = None if lengths is None else tuple(lengths)
        stages = stages._replace(lengths=lengths, transposed=transposed)
    radii = [on_host("radius", each) for each in radius]
    operation = Blur(check_radius(radii[0] if len(radii) == 1 else radii), stages)
    if where is not None:
        refuse_shape(operation, "where")
    maps = () if weights is None and where is None else check_maps(weights, where)
    call = Call(operation, options, None, device, progress, shared_maps=maps)
    result: Tensor = values.prepare(image, call).run()
    return result


@torch.library.register_fake(NAME)  # type: ignore[untyped-decorator]
def _without_values(image: Tensor, *rest: Any) -> Tensor:
    arguments = Arguments(*rest)
    options = from_text(arguments.settings).options
    lengths = None if arguments.lengths is None else tuple(arguments.lengths)
    shape = forms.shape_of(image, forms.axes_of(options), lengths)
    return forms.new_result(image, shape, forms.dtype_of(options))


@torch.library.register_vmap(NAME)  # type: ignore[untyped-decorator]
def _for_each(info: Any, dims: tuple[Any, ...], *given: Any) -> tuple[Tensor, int]:
    def sample(value: Any, dim: Any, index: int) -> Any:
        if isinstance(dim, list | tuple):
            return [sample(*pair, index) for pair in zip(value, dim, strict=True)]
        return value if dim is None else value.select(dim, index)

    samples = (sample(given, dims, index) for index in range(info.batch_size))
    return torch.stack([blur(image, Arguments(*rest)) for image, *rest in samples]), 0
