"""Which elements `nan_policy` and `nodata` leave out, and who finds them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._describe.arguments import refusal
from .._describe.options import Options
from .dtypes import held_as

NAN_FOUND = 'the image contains NaN, and nan_policy="raise"; "omit" fills such holes'


class Gaps(NamedTuple):
    omits_nan: bool
    keeps_nan: bool
    refuses_nan: bool
    nodata: NDArray[Any]
    """The distinct values that an element could have."""
    need_mask: bool
    """The engines compare each real number with one value, so a mask must find these gaps."""

    def find(self, image: NDArray[Any]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """The elements that are left out, and those of them that keep their value."""
        kept = np.zeros(image.shape, bool)
        for value in self.nodata:
            kept |= image == value
        left_out = np.asarray(kept | np.isnan(image)) if self.omits_nan else kept
        return left_out, left_out if self.keeps_nan else kept


def gaps_of(options: Options, image: np.dtype[Any], result: np.dtype[Any]) -> Gaps:
    has_nan = image.kind in "fc"
    nan_is_nodata = has_nan and any(value != value for value in options.nodata)
    policy = "preserve" if nan_is_nodata else options.nan_policy
    omits_nan = policy in ("omit", "preserve")

    held = (held_as(image, value) for value in options.nodata if value == value)
    nodata = list(dict.fromkeys(value for value in held if value is not None))
    for value in nodata:
        if held_as(result, value.item()) is None:
            allowed = f"a type that can hold the nodata value {value}"
            raise refusal(ValueError, "dtype (or out's)", allowed, str(result))
    return Gaps(
        omits_nan=omits_nan,
        keeps_nan=has_nan and policy == "preserve",
        refuses_nan=policy == "raise",
        nodata=np.array(nodata, image),
        need_mask=(omits_nan or bool(nodata)) if image.kind == "c" else len(nodata) > 1,
    )
