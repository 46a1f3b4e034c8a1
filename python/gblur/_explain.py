"""`explain`."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from . import _resident
from ._blur import bind
from ._call import Call
from ._device_array import DeviceArray
from ._devices import Device, requested
from ._foreign import is_dask, unwrap
from ._host import split_mask
from ._setup import Setup, set_up


class Explanation(NamedTuple):
    """What `blur` would do. Printing it lists the passes."""

    device: Literal["cpu", "gpu"]
    sigma: tuple[float, ...]
    """For each blurred axis, the whole pipeline's standard deviation in input pixels."""
    axes: tuple[int, ...]
    passes: tuple[str, ...]

    def __repr__(self) -> str:
        sigma = ", ".join(f"{value:.4g}" for value in self.sigma)
        steps = "".join(f"\n{index:3}. {text}" for index, text in enumerate(self.passes, 1))
        return f"On the {self.device}, sigma ({sigma}) along axes {self.axes}:{steps}"


def explain(image: Any, *args: Any, **kwargs: Any) -> Explanation:
    """Takes `blur`'s arguments and says what it would do, without blurring.

    >>> gblur.explain(np.zeros((64, 64), np.float32), 2.0, device="cpu")
    On the cpu, sigma (2, 2) along axes (0, 1):
      1. load
      2. convolve axis 0, 17 taps
      3. convolve axis 1, 17 taps
      4. store
    """
    call, named = bind(*args, **kwargs)
    setup, adapter = _decide(image, call, named["out"], named["device"])
    sigma = dict(zip(setup.order, setup.plan.sigma(), strict=True))
    return Explanation(
        "cpu" if adapter is None else "gpu",
        tuple(sigma[index] for index in range(len(sigma))),
        setup.axes,
        tuple(setup.plan.passes()),
    )


def _decide(
    image: Any, call: Call, out: Any, device: str | Device | None
) -> tuple[Setup, int | None]:
    """The setup for a call, and the adapter it would run on; `None` is the CPU."""
    image, options, _ = unwrap(image, call.options, out)
    call = call._replace(options=options)
    if isinstance(image, DeviceArray):
        return _resident.checked(image, call, out, device), image._adapter
    if is_dask(image):
        from ._dask import split

        chunked = split(image, call, out)
        image, call = chunked.largest_block(), call.with_options(axes=chunked.setup.axes)
    array, mask = split_mask(image)
    setup = set_up(array, call, out, mask is not None)
    return setup, setup.plan.adapter(requested(device))
