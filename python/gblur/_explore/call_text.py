"""A call of `blur` as code that runs when pasted into the caller's notebook."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

import gblur

from .._describe.options import check_dtype

# A longer sequence is better referred to than spelled out.
LONGEST_LITERAL = 256


class _NoLiteral(Exception):
    """The value cannot be written out."""


def call_text(image: Any, arguments: Mapping[str, Any], variables: Mapping[str, Any]) -> str:
    """A value with no literal goes by its name in `variables`, else a comment explains it."""
    lines = []
    package = _name_of(gblur, variables)
    if package is None:
        package = "gblur"
        lines.append("import gblur")

    def refer_to(value: Any, parameter: str) -> str:
        name = _name_of(value, variables)
        if name is None:
            lines.append(f"# Replace `{parameter}` with the {parameter} that you gave to explore.")
        return name or parameter

    parts = [refer_to(image, "image")]
    for parameter, value in arguments.items():
        if isinstance(value, gblur.Device):
            text = f"{package}.devices()[{0 if value.adapter is None else value.adapter + 1}]"
        elif parameter == "dtype" and value is not None:
            dtype, is_bfloat16 = check_dtype(value)
            text = refer_to(value, parameter) if is_bfloat16 else repr(str(dtype))
        else:
            try:
                text = _literal(value)
            except _NoLiteral:
                text = refer_to(value, parameter)
        parts.append(f"{parameter}={text}")
    return "\n".join([*lines, f"{package}.blur({', '.join(parts)})"])


def _name_of(value: Any, variables: Mapping[str, Any]) -> str | None:
    # IPython keeps recent outputs under names such as `_` and `_7`.
    names = (name for name, held in list(variables.items()) if held is value)
    return next((name for name in names if name.isidentifier() and name[0] != "_"), None)


def _literal(value: Any) -> str:
    """Code for `value` that needs no import."""
    is_short_array = type(value) is np.ndarray and value.ndim <= 1 and value.size <= LONGEST_LITERAL
    if is_short_array or isinstance(value, np.generic):
        value = value.tolist()
    if value is None or isinstance(value, bool):
        return repr(value)
    if isinstance(value, str):
        return str.__repr__(value)
    if isinstance(value, numbers.Integral):
        return repr(int(value))
    if isinstance(value, complex):
        return f"complex({_literal(value.real)}, {_literal(value.imag)})"
    # A 0-d tensor and a dimensionless quantity are numbers too.
    if hasattr(value, "__float__") and np.ndim(value) == 0:
        number = float(value)
        return repr(number) if math.isfinite(number) else f"float('{number}')"
    if isinstance(value, list | tuple | range) and len(value) <= LONGEST_LITERAL:
        items = ", ".join(map(_literal, value))
        return f"({items})" if isinstance(value, tuple) and len(value) > 1 else f"[{items}]"
    if isinstance(value, Mapping):
        pairs = (f"{_literal(key)}: {_literal(each)}" for key, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    raise _NoLiteral
