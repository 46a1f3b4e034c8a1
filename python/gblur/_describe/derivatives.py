"""The operation of `gblur.ndimage`'s Gaussian filters, and scipy's rules for their arguments."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._native import Canvas, Plan
from .arguments import number, refusal, scalar, whole
from .family import Family, shared_family
from .kernel import LONGEST_REACH
from .operation import Passes
from .options import Options
from .radius import LARGEST_RADIUS
from .remembered import remembered
from .scipy_rules import axis_numbers, is_sequence, scipy_options, spread

HIGHEST_ORDER = 32
NEGLIGIBLE_SIGMA = 1e-15  # scipy skips such an axis, whatever its order.


class Factor(NamedTuple):
    """A Gaussian's derivative along one axis."""

    which_sigma: int
    order: int
    radius: int | None
    truncate: float
    """Gives the reach where `radius` does not."""

    def reach(self, sigma: float) -> int:
        if self.radius is not None:
            return self.radius
        reach = self.truncate * sigma
        if reach > LONGEST_REACH:
            number("truncate * sigma", reach, 0, LONGEST_REACH)
        return int(reach + 0.5)


Term = tuple[Factor, ...]
Active = bool | tuple[bool, ...]
"""Whether the one sigma, or each of them, is more than negligible."""


class Derivatives(NamedTuple):
    """The sum of separable filters, or with `magnitude` the root of the sum of their squares."""

    sigmas: tuple[float, ...]
    terms: tuple[Term, ...]
    magnitude: bool

    def plan(self, canvas: Canvas, passes: Passes, shape: tuple[int, ...], /) -> Plan:
        sigmas, terms, magnitude = self
        native_terms = []
        for term in terms:
            factors = []
            for factor in term:
                sigma = sigmas[factor.which_sigma]
                factors.append((sigma, factor.reach(sigma), factor.order))
            native_terms.append(factors)
        return canvas.derivatives(native_terms, magnitude)


class Filters(NamedTuple):
    """All of a call but the values of its sigmas, which are what changes from call to call."""

    terms: tuple[Term, ...]
    options: tuple[Options, ...]
    """For each term, since a term has its own mode. Just one if they all agree."""
    magnitude: bool
    family: Family
    """Under the first of the options."""


def _filters(terms: tuple[Term, ...], options: tuple[Options, ...], magnitude: bool) -> Filters:
    family = shared_family(Derivatives, (terms, magnitude), options[0])
    return Filters(terms, options, magnitude, family)


def check_sigma(sigma: Any) -> tuple[tuple[float, ...], Active]:
    if type(sigma) is float and NEGLIGIBLE_SIGMA < sigma <= LARGEST_RADIUS:
        return (sigma,), True
    if isinstance(sigma, (int, float)) or not is_sequence(sigma):
        sigma = number("sigma", sigma, 0, LARGEST_RADIUS)
        return (sigma,), sigma > NEGLIGIBLE_SIGMA
    sigmas = tuple([number("sigma", value, 0, LARGEST_RADIUS) for value in sigma])
    return sigmas, tuple([value > NEGLIGIBLE_SIGMA for value in sigmas])


@remembered
def one_filter(
    rank: int,
    axes: Any,
    active: Active,
    order: Any,
    mode: Any,
    cval: Any,
    truncate: Any,
    radius: Any,
    dtype: np.dtype[Any] | None,
) -> Filters:
    axes = axis_numbers(axes, rank)
    sigmas = _sigma_for_each(active, len(axes))
    term, options = _term(axes, sigmas, order, mode, cval, truncate, radius, dtype)
    return _filters((term,), (options,), magnitude=False)


@remembered
def filter_for_each_axis(
    rank: int,
    axes: Any,
    active: Active,
    order: int,
    mode: Any,
    cval: Any,
    truncate: Any,
    radius: Any,
    dtype: np.dtype[Any] | None,
) -> Filters:
    """The gradient's magnitude for `order` 1, and the Laplacian for 2."""
    axes = axis_numbers(axes, rank)
    if not axes:
        return one_filter(rank, (), False, 0, "reflect", cval, truncate, None, dtype)
    # scipy's magnitude smooths along the other axes too, unless told their sigmas are 0.
    smooths_all = order == 1 and (not isinstance(active, tuple) or len(active) == rank)
    sigmas = _sigma_for_each(active, rank if smooths_all else len(axes))
    every_axis = tuple(range(rank))
    if len(sigmas) < rank:
        sigmas = tuple(sigmas[axes.index(axis)] if axis in axes else None for axis in every_axis)
    terms = []
    options = []
    # As in scipy, a mode belongs to a whole term.
    for axis, own_mode in zip(axes, spread("mode", mode, len(axes)), strict=True):
        orders = [order * (other == axis) for other in every_axis]
        term, own = _term(every_axis, sigmas, orders, own_mode, cval, truncate, radius, dtype)
        terms.append(term)
        options.append(own)
    if len(set(options)) == 1:
        del options[1:]
    return _filters(tuple(terms), tuple(options), magnitude=order == 1)


def _sigma_for_each(active: Active, count: int) -> tuple[int | None, ...]:
    """For each axis, which of the caller's sigmas it takes; `None` if it is skipped."""
    if not isinstance(active, tuple):
        return (0 if active else None,) * count
    checked = spread("sigma", active, count)
    return tuple(index if is_active else None for index, is_active in enumerate(checked))


def _term(
    axes: tuple[int, ...],
    sigmas: tuple[int | None, ...],
    orders: Any,
    modes: Any,
    cval: Any,
    truncate: Any,
    radii: Any,
    dtype: np.dtype[Any] | None,
) -> tuple[Term, Options]:
    orders = spread("order", orders, len(axes))
    modes = spread("mode", modes, len(axes))
    radii = spread("radius", radii, len(axes))
    used = [index for index, which_sigma in enumerate(sigmas) if which_sigma is not None]
    term = tuple(
        _factor(which_sigma, order, radius, truncate)
        for which_sigma, order, radius in zip(sigmas, orders, radii, strict=True)
        if which_sigma is not None
    )
    used_axes = [axes[index] for index in used]
    return term, scipy_options(used_axes, [modes[index] for index in used], cval, dtype)


def _factor(which_sigma: int, order: Any, radius: Any, truncate: Any) -> Factor:
    order = whole("order", order, 0, HIGHEST_ORDER)
    if radius is None:
        return Factor(which_sigma, order, None, number("truncate", truncate, 0))
    if not isinstance(scalar("radius", radius), int):
        raise refusal(ValueError, "radius", "a nonnegative integer", radius)
    return Factor(which_sigma, order, whole("radius", radius, 0, LONGEST_REACH), 0.0)
