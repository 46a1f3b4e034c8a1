"""The devices of this machine, and the `device` argument."""

from __future__ import annotations

import os
from typing import Literal, NamedTuple

from . import _native
from ._arguments import choice

_NAMES = ("auto", "cpu", "gpu")


class Device(NamedTuple):
    """An entry of `gblur.devices()`, which `device=` accepts."""

    name: str
    kind: Literal["cpu", "gpu", "software"]
    adapter: int | None = None
    """Its number among the adapters; `None` for the CPU."""
    problem: str | None = None
    """Why gblur cannot use it."""


def devices() -> list[Device]:
    """The CPU, then every adapter, best first.

    >>> gblur.devices()[0].kind
    'cpu'
    """
    found = [Device(f"CPU ({_native.simd_level()})", "cpu")]
    try:
        adapters = _native.adapters()
    except _native.DeviceError:
        return found
    for number, (name, is_software, problem) in enumerate(adapters):
        found.append(Device(name, "software" if is_software else "gpu", number, problem))
    return found


def requested(device: str | Device | None) -> str | int:
    """The native module's name for `device`: "auto", "cpu", "gpu" or an adapter's number."""
    if device is None:
        setting = os.environ.get("GBLUR_DEVICE")
        return choice("GBLUR_DEVICE", setting, _NAMES) if setting else "auto"
    if isinstance(device, Device):
        return "cpu" if device.adapter is None else device.adapter
    return choice("device", device, _NAMES, " or an entry of gblur.devices()")
