"""The interpreter exits in silence, whatever is still going on."""

import atexit
import threading
import time

import gblur
import numpy as np
import pytest
from reference.bounds import assert_same_bits
from reference.images import noise

from .calls import check_blur, keep_busy, long_call
from .isolation import isolated, needs_adapter


@needs_adapter
@isolated
def test_with_live_device_arrays_and_an_unfinished_stream():
    image = noise((600, 800))
    frames = gblur.stream([image] * 9, 4, device="gpu")
    assert next(frames).shape == image.shape
    # Nothing waits for these, so work is still in the queue.
    return frames, [gblur.blur(gblur.upload(image), 4) for _ in range(3)]


@isolated
def test_with_daemon_threads_in_short_and_long_calls(device):
    image = noise((300, 400))
    keep_busy(lambda: gblur.blur(image, 3, device=device))
    caller = threading.Thread(target=long_call(device), daemon=True)
    caller.start()
    time.sleep(0.2)
    assert caller.is_alive()


@needs_adapter
@pytest.mark.parametrize("delay", [0, 0.02])
@isolated
def test_with_a_daemon_thread_starting_the_gpu(delay):
    starter = threading.Thread(target=long_call("gpu"), daemon=True)
    starter.start()
    time.sleep(delay)
    assert starter.is_alive()


@needs_adapter
@isolated
def test_exit_handlers_may_still_use_the_gpu():
    image, held = noise((20, 30)), []
    # A failure here is printed, which fails the test.
    atexit.register(lambda: assert_same_bits(np.asarray(held[0]), image))
    atexit.register(check_blur, "gpu")
    held.append(gblur.upload(image))
