"""`explain`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ._apply import call_of, prepare
from ._blur import blur

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._keywords import ExplainKeywords


class Explanation(NamedTuple):
    """What a call would do. Printing it lists the passes."""

    device: Literal["cpu", "gpu"]
    sigma: tuple[float, ...]
    """For each blurred axis, the whole pipeline's standard deviation in input pixels.

    NaN for weights that sum to 0, and for an effect or a radius array that has no single width.
    """
    axes: tuple[int, ...]
    passes: tuple[str, ...]

    def __repr__(self) -> str:
        sigma = ", ".join(f"{value:.4g}" for value in self.sigma)
        steps = "".join(f"\n{index:3}. {text}" for index, text in enumerate(self.passes, 1))
        return f"On the {self.device}, sigma ({sigma}) along axes {self.axes}:{steps}"


def explain(
    image: Any, *args: Any, effect: Callable[..., Any] = blur, **kwargs: Unpack[ExplainKeywords]
) -> Explanation:
    """Says what `blur`, or another `effect`, would do with these arguments, without blurring.

    >>> gblur.explain(np.zeros((64, 64), np.float32), 2.0, device="cpu")
    On the cpu, sigma (2, 2) along axes (0, 1):
      1. load
      2. convolve axis 0, 17 taps
      3. convolve axis 1, 17 taps
      4. store
    """
    call = call_of(effect, args, kwargs)
    task = prepare(image, call)
    order = task.layout.passes.order
    by_axis = sorted(zip(order, task.plan.sigma(), strict=True))
    adapter = task.adapter()
    return Explanation(
        "cpu" if adapter is None else "gpu",
        tuple(sigma for _, sigma in by_axis),
        task.layout.axes,
        tuple(task.plan.passes("cpu" if adapter is None else adapter)),
    )
