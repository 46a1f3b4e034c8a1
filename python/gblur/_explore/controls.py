"""The controls for `blur`'s arguments."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets as widgets
import numpy as np

from .._describe.blur import FILTERS
from .._describe.kernel import KERNELS

# Round numbers at about even ratios: the step from 1 to 1.2 shows as much as that from 10 to 12.
RADIUS_STOPS = (
    *(0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
    *(1, 1.2, 1.5, 1.8, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8),
    *(10, 12, 16, 20, 25, 32, 40, 50, 64, 80, 100, 128, 160, 200),
)


class Controls:
    """Calls `on_change` when one moves. A starting value that no control can hold gets none."""

    def __init__(
        self, start: Mapping[str, Any], axes: tuple[int, ...], on_change: Callable[[], None]
    ) -> None:
        self._inputs: dict[str, list[Any]] = {}
        self._weights = start["kernel"]
        shown = []
        for name in ("radius", "downsample", "iterations"):
            for label, value in _labelled_numbers(name, start[name], axes).items():
                control, widget = _NUMBER_CONTROLS[name](label, value)
                self._inputs.setdefault(name, []).append(control)
                shown.append(widget)
        for name, choices in (("kernel", KERNELS), ("filter", FILTERS)):
            menu = _menu(name, start[name], choices)
            self._inputs[name] = [menu]
            shown.append(menu)
        for controls in self._inputs.values():
            for control in controls:
                control.observe(lambda change: on_change(), "value")
        self.widget = widgets.Box(shown).add_class("gblur-controls")

    def values(self) -> dict[str, Any]:
        values = {}
        for name, controls in self._inputs.items():
            per_axis = tuple(control.value for control in controls)
            values[name] = per_axis if len(per_axis) > 1 else per_axis[0]
        if values["kernel"] == "custom":
            values["kernel"] = self._weights
        return values


def _labelled_numbers(name: str, value: Any, axes: tuple[int, ...]) -> dict[str, float]:
    """One number or one for each axis, by label; nothing for an array or a dict of them."""
    if _is_number(value):
        return {name: float(value)}
    if isinstance(value, Mapping) or not all(map(_is_number, value)):
        return {}
    directions = "yx" if axes[0] < axes[1] else "xy"
    return {f"{name} {way}": float(each) for way, each in zip(directions, value, strict=True)}


def _is_number(value: Any) -> bool:
    return not isinstance(value, Mapping | list | tuple) and np.ndim(value) == 0


def _radius(label: str, value: float) -> tuple[Any, Any]:
    """A box that holds any radius, and a slider that fills it with round ones."""
    box = widgets.FloatText(value, step=None, tooltip=f"Type any {label}")
    slider = widgets.SelectionSlider(
        options=RADIUS_STOPS,
        value=_nearest_stop(value),
        description=label,
        continuous_update=False,
    )

    def follow_slider(change: Any) -> None:
        if slider.value != _nearest_stop(box.value):  # Else it only followed the box.
            box.value = slider.value

    def follow_box(change: Any) -> None:
        slider.value = _nearest_stop(box.value)

    slider.observe(follow_slider, "value")
    box.observe(follow_box, "value")
    return box, widgets.HBox([slider, box]).add_class("gblur-radius")


def _nearest_stop(radius: float) -> float:
    return min(RADIUS_STOPS, key=lambda stop: abs(stop - radius))


def _whole_numbers(low: int, high: int) -> Callable[[str, float], tuple[Any, Any]]:
    def make(label: str, value: float) -> tuple[Any, Any]:
        # Updating on release keeps a slow blur from queueing up behind a drag.
        slider = widgets.IntSlider(
            int(value), low, max(high, int(value)), description=label, continuous_update=False
        )
        return slider, slider

    return make


_NUMBER_CONTROLS = {
    "radius": _radius,
    "downsample": _whole_numbers(1, 16),
    "iterations": _whole_numbers(0, 10),
}


def _menu(label: str, value: Any, choices: tuple[str, ...]) -> Any:
    if isinstance(value, str):
        return widgets.Dropdown(options=choices, value=value, description=label)
    return widgets.Dropdown(options=(*choices, "custom"), value="custom", description=label)
