"""The options that every function shares: how to read an image, and the type of the result."""

from __future__ import annotations

import contextlib
import math
import operator
from typing import Any, NamedTuple, get_args

import numpy as np

from .._types import ModeName, NanPolicy
from .arguments import choice, flag, items, one_or_each, refusal, scalar
from .remembered import remembered

_ALIASES = {"grid-mirror": "reflect", "grid-wrap": "wrap", "grid-constant": "constant"}
MODES: dict[str, str] = {name: _ALIASES.get(name, name) for name in get_args(ModeName)}
NAN_POLICIES = get_args(NanPolicy)
SUPPORTED_TYPES = "an integer type, float16, float32, float64, complex64 or complex128"


class Options(NamedTuple):
    """Checked as far as they can be without the image."""

    mode: str | tuple[str, ...] = "reflect"
    cval: complex = 0.0
    axes: tuple[int | str, ...] | None = None
    alpha: bool | None = None
    linear_light: bool = False
    nan_policy: str = "propagate"
    nodata: tuple[complex, ...] = ()
    dtype: np.dtype[Any] | None = None
    opaque: bool = False
    """A fourth channel comes out at full scale."""
    planar: bool = False
    """Exactly two axes must be blurred."""
    like_scipy: bool = False
    """Axes are taken in the order given, and floats may round to integers."""
    bfloat16: bool = False
    """The result, a tensor of float32, is then rounded to bfloat16."""

    def has_constant_border(self) -> bool:
        return "constant" in (self.mode if isinstance(self.mode, tuple) else (self.mode,))

    def unused(self) -> list[str]:
        """A message for each option that was set and can have no effect."""
        if self.cval != 0 and not self.has_constant_border():
            return ['cval has no effect without mode="constant"']
        return []


@remembered
def check_options(
    mode: Any,
    cval: Any,
    axes: Any,
    alpha: Any,
    linear_light: Any,
    nan_policy: Any,
    nodata: Any,
    dtype: Any,
    planar: bool,
) -> Options:
    result_dtype, is_bfloat16 = check_dtype(dtype)
    return Options(
        mode=one_or_each(mode, lambda name: MODES[choice("mode", name, MODES)]),
        cval=border_value(cval),
        axes=check_axes(axes),
        alpha=None if alpha is None else flag("alpha", alpha),
        linear_light=flag("linear_light", linear_light),
        nan_policy=choice("nan_policy", nan_policy, NAN_POLICIES),
        nodata=nodata_values("nodata", nodata),
        dtype=result_dtype,
        planar=planar,
        bfloat16=is_bfloat16,
    )


def check_axes(axes: Any) -> tuple[int | str, ...] | None:
    def check(axis: Any) -> int | str:
        if isinstance(axis, str):
            return str(axis)
        if not isinstance(axis, bool | np.bool_):
            with contextlib.suppress(TypeError):
                return operator.index(axis)
        raise refusal(TypeError, "axes", "axis numbers, or the names of xarray dimensions", axes)

    if axes is None:
        return None
    checked = one_or_each(axes, check)
    return checked if isinstance(checked, tuple) else (checked,)


def border_value(cval: Any) -> complex:
    # True and False are the values of a bool image.
    value = _pixel_value("cval", int(cval) if isinstance(cval, bool | np.bool_) else cval)
    try:
        return value if isinstance(value, complex) else float(value)
    except OverflowError:
        raise refusal(ValueError, "cval", "within the range of float64", cval) from None


def nodata_values(name: str, nodata: Any) -> tuple[complex, ...]:
    if nodata is None:
        return ()
    listed = items(nodata)
    return tuple(_pixel_value(name, value) for value in ((nodata,) if listed is None else listed))


def _pixel_value(name: str, given: Any) -> complex:
    value = scalar(name, given)
    if value is None:
        raise refusal(TypeError, name, "a number", given)
    return value if value == value else math.nan  # Always the same NaN, which a cache can find.


def check_dtype(dtype: Any) -> tuple[np.dtype[Any] | None, bool]:
    """NumPy's type for one of its own or PyTorch's, and whether it stands in for bfloat16."""
    given = str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else dtype
    if given is not dtype and given == "bfloat16":
        return np.dtype(np.float32), True
    try:
        return None if given is None else np.dtype(given), False
    except (TypeError, ValueError):
        raise refusal(TypeError, "dtype", SUPPORTED_TYPES, dtype) from None
