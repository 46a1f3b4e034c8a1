"""All of a blur that is no tensor, as the text that the operator takes.

Exported programs store this text, so every later version has to read what this one writes.
"""

from __future__ import annotations

import functools
import json
from typing import Any, NamedTuple

from .._describe.blur import Stages, check_stages
from .._describe.options import Options, check_options
from .._devices import Device

_OF_STAGES = ("downsample", "iterations", "kernel", "filter", "truncate")
_OF_OPTIONS = ("mode", "cval", "axes", "alpha", "linear_light", "nan_policy", "nodata")


class Settings(NamedTuple):
    stages: Stages
    """Its kernel is a name, which an array of weights may override. It has no lengths."""
    options: Options
    """They are `forms.settled`."""
    device: str | Device | None
    progress: bool = False


@functools.lru_cache
def as_text(settings: Settings) -> str:
    stages, options, device, progress = settings
    named = {name: getattr(stages, name) for name in _OF_STAGES}
    named |= {name: getattr(options, name) for name in _OF_OPTIONS}
    named["dtype"] = "bfloat16" if options.bfloat16 else str(options.dtype)
    named |= {"opaque": options.opaque, "device": device, "progress": progress}
    return json.dumps(named, default=lambda number: {"real": number.real, "imag": number.imag})


@functools.lru_cache
def from_text(text: str) -> Settings:
    named = json.loads(text, object_hook=_complex_or_same)
    stages = check_stages(*(named[name] for name in _OF_STAGES))
    is_bfloat16 = named["dtype"] == "bfloat16"
    dtype = "float32" if is_bfloat16 else named["dtype"]
    listed: list[Any] = [*(named[name] for name in _OF_OPTIONS), dtype, False]
    options = check_options(*listed)
    options = options._replace(opaque=named["opaque"], bfloat16=is_bfloat16)
    device = Device(*named["device"]) if isinstance(named["device"], list) else named["device"]
    return Settings(stages, options, device, named["progress"])


def _complex_or_same(named: dict[str, Any]) -> Any:
    return complex(**named) if "real" in named else named
