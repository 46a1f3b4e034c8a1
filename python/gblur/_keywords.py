"""The keywords of the functions that pass theirs on. Only type checkers read this."""

from __future__ import annotations

from typing import Any, TypedDict

from numpy.typing import ArrayLike

from ._devices import Device
from ._types import (
    Axes,
    DeviceName,
    DType,
    FilterName,
    Flag,
    Kernel,
    MapLike,
    Modes,
    NanPolicy,
    Number,
    Numbers,
    Radius,
    Value,
    Whole,
    Wholes,
)


class _Shared(TypedDict, total=False):
    mode: Modes
    cval: Value
    axes: Axes | None
    alpha: Flag | None
    linear_light: Flag
    nan_policy: NanPolicy
    nodata: Value | Numbers | None
    weights: MapLike | None
    where: MapLike | None
    dtype: DType | None
    device: DeviceName | Device | None
    progress: Flag


class EffectKeywords(_Shared, total=False):
    out: Any


class StreamKeywords(_Shared, total=False):
    """Every argument of `blur`, the effects and the Unity scripts, but `out`."""

    radius: Radius | ArrayLike
    downsample: Wholes
    iterations: Whole
    kernel: Kernel
    filter: FilterName
    truncate: Number
    shape: Wholes | None
    angle: Number
    center: Numbers
    intensity: Number
    length: Number
    levels: Whole
    offset: Number
    samples: Whole
    seed: Whole
    size: Number
    strength: Number
    threshold: Number
    width: Number
    blur: Number
    blur_radius: Number
    blur_spread: Number
    down_sample: Whole
    iteration: Whole


class ExplainKeywords(StreamKeywords, total=False):
    out: Any
