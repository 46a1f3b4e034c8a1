"""Checks the arguments of the pipeline that `blur` and the Unity scripts run."""

from __future__ import annotations

import sys
from typing import Any

from ._arguments import choice, number, per_axis, refusal, whole
from ._call import Pipeline, Scene

KERNELS = ("gaussian", "box", "tap7", "tap5", "tap3")
FILTERS = ("antialias", "nearest", "bilinear", "bicubic", "quilez", "trilinear", "anisotropic")

LARGEST_RADIUS = 1e6
LONGEST_REACH = 1e7
MOST_ITERATIONS = 1000


def recipe(
    scene: Scene,
    radius: Any,
    downsample: Any,
    iterations: Any,
    kernel: Any,
    filter: Any,
    truncate: Any,
) -> Pipeline:
    radii = per_axis(
        "radius", radius, scene.order, lambda r: number("radius", r, 0, LARGEST_RADIUS)
    )
    divisors = downsampling(scene, downsample)
    iterations = whole("iterations", iterations, 0, MOST_ITERATIONS)
    filter = choice("filter", filter, FILTERS)
    truncate = number("truncate", truncate, 0)
    if isinstance(kernel, tuple):
        if len(kernel) % 2 == 0:
            raise refusal(ValueError, "kernel", "an odd number of weights", kernel)
        kernel = [number("each weight of kernel", weight) for weight in kernel]
        spread, source = float(len(kernel) // 2), f"a kernel of {len(kernel)} weights"
    else:
        kernel = choice("kernel", kernel, KERNELS, " or an odd number of weights")
        spread, source = truncate * (kernel == "gaussian"), f"truncate={truncate:g}"
    widest = max(radii, default=0.0)
    if spread * widest > LONGEST_REACH:
        raise ValueError(
            f"radius={widest:g} with {source} reaches {spread * widest:g} pixels; "
            f"the limit is {LONGEST_REACH:,.0f}"
        )
    if scene.weighted_by and filter == "bicubic":
        allowed = f"one without negative weights, for {scene.weighted_by}"
        raise refusal(ValueError, "filter", allowed, filter)
    if scene.weighted_by and isinstance(kernel, list) and min(kernel) < 0:
        allowed = f"free of negative weights, for {scene.weighted_by}"
        raise refusal(ValueError, "kernel", allowed, kernel)
    return Pipeline(radii, divisors, iterations, kernel, filter, truncate)


def downsampling(scene: Scene, downsample: Any) -> list[int]:
    def check(divisor: Any) -> int:
        return min(whole("downsample", divisor, 1), sys.maxsize)

    return per_axis("downsample", downsample, scene.order, check)
