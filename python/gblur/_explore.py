"""Notebook sliders over `blur`'s arguments."""

from __future__ import annotations

import io
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import choice, number, whole
from ._blur import bind, blur
from ._explain import explain
from ._native import DeviceError
from ._pipeline import FILTERS, KERNELS

PREVIEW_SIZE = (768, 768)


def explore(image: Any, **options: Any) -> Any:
    """A notebook widget: sliders, the picture before and after, the time, and the call to paste.

    `image` is one picture of 1 to 4 channels. `options` are `blur`'s, and set where the controls
    start. Needs ipywidgets and Pillow: `pip install "gblur[notebook]"`.

    >>> widget = gblur.explore(np.eye(64), radius=3.0, mode="wrap")
    >>> type(widget).__name__
    'VBox'
    """
    import html

    import ipywidgets as widgets

    _, start = bind(**{"radius": 4.0, **options})
    if start["out"] is not None:
        raise TypeError("explore blurs the image again and again, and takes no out")
    axes = sorted(explain(image, **start).axes)
    original = _picture(image, axes)
    levels = _levels(original)

    def slider(kind: Any, value: float, low: int, high: int, step: float = 1) -> Any:
        # Updating on release keeps a slow blur from queueing up behind a drag.
        return kind(value, min=low, max=max(high, value), step=step, continuous_update=False)

    controls = {
        "radius": slider(widgets.FloatSlider, number("radius", start["radius"]), 0, 50, 0.1),
        "downsample": slider(widgets.IntSlider, whole("downsample", start["downsample"], 1), 1, 16),
        "iterations": slider(widgets.IntSlider, start["iterations"], 0, 10),
        "kernel": widgets.Dropdown(
            options=KERNELS, value=choice("kernel", start["kernel"], KERNELS)
        ),
        "filter": widgets.Dropdown(options=FILTERS, value=start["filter"]),
    }
    before, after = (widgets.Image(layout={"width": "49%", "max_width": "768px"}) for _ in range(2))
    before.value = _png(original, *levels)
    status, code = widgets.HTML(), widgets.HTML()

    def update(change: object = None) -> None:
        call = {name: control.value for name, control in controls.items()}
        call |= {name: value for name, value in options.items() if name not in call}
        arguments = ", ".join(f"{name}={value!r}" for name, value in call.items())
        code.value = f"<code>gblur.blur(image, {html.escape(arguments, quote=False)})</code>"
        try:
            began = time.perf_counter()
            picture = _picture(blur(image, **call), axes)
            milliseconds = 1000 * (time.perf_counter() - began)
        except (ValueError, DeviceError) as error:
            status.value = html.escape(str(error))
            return
        status.value = f"{milliseconds:.1f} ms on the {explain(image, **call).device.upper()}"
        after.value = _png(picture, *levels)

    for name, control in controls.items():
        control.description = name
        control.style.description_width = "7em"
        control.observe(update, "value")
    update()
    panel = widgets.Box(list(controls.values()), layout={"flex_flow": "row wrap"})
    pictures = widgets.HBox([before, after], layout={"align_items": "flex-start"})
    return widgets.VBox([panel, pictures, status, code])


def _picture(image: Any, axes: list[int]) -> NDArray[Any]:
    """The pixels as rows, columns and channels."""
    if hasattr(image, "getbands"):
        # Pillow knows how to show a palette or CMYK, but would clip deep greys.
        image = image if image.mode[0] in "IF" else image.convert("RGBA")
    pixels = np.asanyarray(image)
    if len(axes) == 2 and pixels.size and pixels.ndim <= 3 and pixels.dtype.kind != "c":
        pixels = np.atleast_3d(np.moveaxis(pixels, axes, (0, 1)))
        if pixels.shape[2] <= 4:
            return pixels
    raise ValueError(
        "explore shows one real picture of 1 to 4 channels with two blurred axes, got "
        f"{pixels.dtype} of shape {pixels.shape} with axes={tuple(axes)}"
    )


def _levels(pixels: NDArray[Any]) -> tuple[float, float]:
    """The values to show as black and as white."""
    if pixels.dtype == np.uint8:
        return 0, 255
    finite = np.ma.masked_invalid(pixels).compressed()
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0, 1)
    return (0, 1) if low == high or 0 <= low <= high <= 1 else (low, high)


def _png(pixels: NDArray[Any], black: float, white: float) -> bytes:
    from PIL import Image

    if pixels.dtype != np.uint8:
        scaled = (np.ma.filled(pixels.astype(float), black) - black) * (255 / (white - black))
        pixels = np.nan_to_num(scaled).clip(0, 255).round().astype(np.uint8)
    preview = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    preview.thumbnail(PREVIEW_SIZE)
    file = io.BytesIO()
    preview.save(file, "png", compress_level=1)
    return file.getvalue()
