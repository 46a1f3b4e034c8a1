"""Blurs a sequence of frames, keeping the bus and the GPU busy together."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._blur import bind
from ._call import Call
from ._device_array import upload
from ._devices import Device, requested
from ._native import DeviceError, threaded_copy
from ._run import run
from ._setup import set_up

FRAMES_AHEAD = 2
# Larger frames go through `blur`, which overlaps their bands instead and holds less memory.
LARGEST_FRAME = 128 << 20


def stream(frames: Iterable[Any], *args: Any, **kwargs: Any) -> Iterator[Any]:
    """Lazily yields `blur(frame, ...)` for each frame, in order.

    On a GPU, upload, work and download overlap, so `frames` is read up to two frames ahead. Each
    is copied as it arrives: a source may reuse its buffer.

    >>> frames = (np.full((4, 4), level, np.uint8) for level in range(3))
    >>> [int(frame[0, 0]) for frame in gblur.stream(frames, radius=2)]
    [0, 1, 2]
    """
    call, named = bind(*args, **kwargs)
    if named["out"] is not None:
        raise TypeError("stream yields a new array for each frame, and takes no out")
    return _blurred(iter(frames), call, named["device"], named["progress"])


def _blurred(
    frames: Iterator[Any], call: Call, device: str | Device | None, progress: bool
) -> Iterator[Any]:
    pending: deque[Callable[[], Any]] = deque()
    while True:
        try:
            frame = next(frames)
            finish = _start(frame, call, device)
        except Exception as error:
            # The frames before a bad one still come out, as they would from a loop.
            while pending:
                yield pending.popleft()()
            if isinstance(error, StopIteration):
                return
            raise
        if finish is not None:
            pending.append(finish)
        while len(pending) > (0 if finish is None else FRAMES_AHEAD):
            yield pending.popleft()()
        if finish is None:
            yield run(frame, call, None, device, progress)


def _start(frame: Any, call: Call, device: str | Device | None) -> Callable[[], Any] | None:
    """Queues a frame on the GPU and returns the function that fetches it, if that is the way."""
    if type(frame) is not np.ndarray or not frame.ndim or not 0 < frame.nbytes <= LARGEST_FRAME:
        return None
    setup, request = set_up(frame, call, None, masked=False), requested(device)
    if call.options.nan_policy == "raise" or setup.dtype.kind == "c":
        return None
    adapter = setup.plan.adapter(request)
    if adapter is None:
        return None
    gpu = Device("", "gpu", adapter)
    try:
        fetch = run(upload(frame, gpu), call, None, gpu)._download()
    except DeviceError:
        return None
    # "auto" finishes on the CPU if the GPU fails, by when the source may have reused the frame.
    kept = _copy(frame) if request == "auto" else None

    def finish() -> Any:
        try:
            return fetch().astype(setup.dtype, copy=False)
        except DeviceError:
            if kept is None:
                raise
            return run(kept, call, None, "cpu")

    return finish


def _copy(frame: NDArray[Any]) -> NDArray[Any]:
    copy = np.empty(frame.shape, frame.dtype)
    threaded_copy(frame, copy)
    return copy
