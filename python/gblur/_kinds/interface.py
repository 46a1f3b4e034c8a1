"""What every kind of image provides: one function, `prepare(image, call, prepare_contents)`.

It checks the call and returns a `Task`, having blurred nothing. An array that has pixels of its own
asks for a plan. A container hands what it holds to `prepare_contents`, with the call as it applies
there, and adds the way back to the task. So containers nest in any order.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._describe.arguments import refusal
from .._describe.blur import Blur
from .._describe.frozen import FrozenArray
from .._describe.maps import Map
from .._describe.operation import Operation
from .._describe.options import Options
from .._describe.radius import radius_arrays, with_arrays
from .._devices import Device
from .._native import Plan
from .._plan.layout import Layout
from .._plan.maps import NO_MAPS, NativeMaps, native_maps
from .._plan.plans import is_worth_keeping, layout_for, plan_for


class Call(NamedTuple):
    """Everything that a public function was given, but the image."""

    operation: Operation
    options: Options
    out: Any = None
    device: str | Device | None = None
    progress: bool = False
    maps: tuple[NDArray[Any], ...] = ()
    """Further inputs of the plan, each with one value per pixel of the blurred axes."""
    mask: NDArray[np.bool_] | None = None
    """What the containers around the image hide of it."""
    shared_maps: tuple[Map, ...] = ()
    """`weights` and `where`, as far as they are given."""

    def with_options(self, **changes: Any) -> Call:
        return self._replace(options=self.options._replace(**changes))

    def with_mask(self, mask: NDArray[np.bool_]) -> Call:
        return self._replace(mask=mask if self.mask is None else np.asarray(mask | self.mask))

    def with_last(self, axis: int, rank: int) -> Call:
        """For the image with this unblurred axis moved to the end. The axes must be numbered."""

        def moved(values: Any) -> Any:
            return np.moveaxis(values, axis, -1) if values.ndim == rank else values

        axes = tuple(int(own) - (int(own) > axis) for own in self.options.axes or ())
        maps = tuple(given._replace(values=moved(given.values)) for given in self.shared_maps)
        call = self._replace(options=self.options._replace(axes=axes), shared_maps=maps)
        return call.with_radius_arrays(lambda radii: FrozenArray(moved(radii.values)))

    def for_later(self) -> Call:
        """A call that is safe from whatever the caller does to its arguments meanwhile."""
        return self._replace(
            maps=tuple(values.copy() for values in self.maps),
            shared_maps=tuple(map(Map.for_later, self.shared_maps)),
        )

    def arrays(self) -> list[Any]:
        """The values of the shared maps, and then of the radius arrays."""
        radii = radius_arrays(self.operation.radius) if type(self.operation) is Blur else []
        return [given.values for given in self.shared_maps] + [each.values for each in radii]

    def with_radius_arrays(self, change: Callable[[FrozenArray], FrozenArray]) -> Call:
        operation = self.operation
        if type(operation) is not Blur:
            return self
        return self._replace(
            operation=Blur(with_arrays(operation.radius, change), operation.stages)
        )

    def plan(
        self, shape: tuple[int, ...], dtype: np.dtype[Any], out_dtype: np.dtype[Any] | None
    ) -> tuple[Plan, Layout, NativeMaps]:
        """For an array that has pixels of its own."""
        masked = self.mask is not None
        maps = NO_MAPS
        if self.shared_maps:
            layout = layout_for(self.options, shape, dtype, out_dtype, masked)
            maps = native_maps(self.shared_maps, shape, dtype, layout)
        make = plan_for if is_worth_keeping(self.operation) else plan_for.__wrapped__
        plan, layout = make(
            self.operation, self.options, shape, dtype, out_dtype, masked, maps.forms
        )
        return plan, layout, maps


class Task(NamedTuple):
    """A call that is ready to run."""

    plan: Plan
    layout: Layout
    adapter: Callable[[], int | None]
    """Where it would run; `None` is the CPU."""
    run: Callable[[], Any]

    def then(self, finish: Callable[[Any], Any]) -> Task:
        run = self.run
        return Task(self.plan, self.layout, self.adapter, lambda: finish(run()))

    def wrapped(self, call: Call, wrap: Callable[[Any], Any]) -> Task:
        """Puts the result in a container, unless it goes to `out`."""
        return self.then(wrap) if call.out is None else self


def check_out_shape(own: tuple[int, ...], shape: tuple[int, ...], image: tuple[int, ...]) -> None:
    if own != shape:
        whose = "the image's" if shape == image else "the result's"
        raise ValueError(f"out must have {whose} shape {shape}, got {own}")


def check_unit(out: Any, unit: Any) -> None:
    """`out` gets the image's numbers, so any unit that it has must be the image's."""
    own = getattr(out, "unit", None)
    if own is not None and own != unit:
        raise refusal(ValueError, "out's unit", f"the image's, {unit}", str(own))


Prepare: TypeAlias = Callable[[Any, Call], Task]
Kind: TypeAlias = Callable[[Any, Call, Prepare], Task]
