"""What a suite hands over to be measured."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import gblur

from . import machine
from .checks import Check
from .images import Array
from .result import Result

Call = Callable[[], Any]


@dataclass(frozen=True)
class Options:
    quick: bool = False
    seed: int = 0
    simd: str | None = None
    threads: int | None = None
    no_gpu: bool = False

    @property
    def flags(self) -> str:
        given = {
            " --quick": self.quick,
            f" --seed {self.seed}": self.seed,
            f" --simd {self.simd}": self.simd,
            f" --threads {self.threads}": self.threads,
            " --no-gpu": self.no_gpu,
        }
        return "".join(flag for flag, used in given.items() if used)

    def apply(self) -> None:
        machine.force_simd(self.simd)
        if self.threads:
            machine.limit_threads(self.threads)
        if self.no_gpu:
            machine.hide_gpu()


@dataclass(frozen=True)
class Contender:
    name: str
    call: Call
    compiles: bool = False  # its first call is never a fair sample, however long it takes
    estimate: Callable[[], float] | None = None  # seconds, found cheaply, to skip a hopeless peer
    skip: str = ""  # why it is listed but not run
    rival: bool = True  # whether the target is set against it
    same: bool = True  # whether it makes the row's picture, and so can be checked


@dataclass(frozen=True)
class Race:
    """One row: `ours[0]` should be `target` times as fast as the fastest of `peers`."""

    ours: list[Contender]
    peers: list[Contender]
    check: Check
    floor: Array | None = None  # the input, where copying it is a lower bound on the call
    target: float = 2.0
    limit_ms: float | None = None
    note: str = ""
    calls: int = 1  # how many blurs each contender's call makes; times are given for one
    limited: str = "gblur"  # the contender that `limit_ms` binds


# Rows are built on demand, so that `--only` does not pay for the inputs of the others.
Build = Callable[[], Race | Result]
Rows = Iterator[tuple[str, Build]]


def devices() -> dict[str, gblur.DeviceName | None]:
    """As `engines`, for contenders that need more than a keyword: each one's name and `device`."""
    return {"gblur": None, "gpu": "gpu"} if machine.gpu() else {"gblur": None}


def engines(
    image: Any, function: Callable[..., Any] = gblur.blur, /, **arguments: Any
) -> list[Contender]:
    """gblur with its default device, then on the GPU if there is one."""
    call = partial(function, image, **arguments)
    found = [Contender("gblur", call, compiles=True)]
    if machine.gpu():
        found.append(Contender("gpu", partial(call, device="gpu"), compiles=True))
    return found
