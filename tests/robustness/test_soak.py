"""Memory stays flat over many calls, and every cache has a bound."""

import gblur
import numpy as np
import pytest
from gblur import _native
from reference.images import noise

from .calls import random_call
from .isolation import isolated, needs_adapter, slow
from .memory import MIB, used


def growth(call, count, measure=used):
    """What the last two thirds of the calls add, once the first third has filled the caches."""
    for turn in range(count):
        if turn == count // 3:
            before = measure()
        call(turn)
    return measure() - before


@pytest.mark.parametrize("count", [900, pytest.param(20_000, marks=slow)])
@isolated(timeout=900)
def test_random_calls(device, count):
    rng = np.random.default_rng(0)
    side = {"cpu": 128, "gpu": 48}[device]

    def memory():
        return np.array([used(), _native.gpu_memory() if device == "gpu" else 0])

    grown = growth(lambda _: random_call(rng, device, side)(), count, memory)
    print(f"{count} calls on the {device}: process and GPU memory grew by {grown >> 10} KiB")
    assert (grown < [16 * MIB, 2 * MIB]).all()


@isolated
def test_plans_with_large_tables_are_not_all_kept():
    row = np.ones(200_001, "f4")
    assert growth(lambda turn: gblur.explain(row, turn, 2, device="cpu"), 30) < 32 * MIB


@isolated
def test_plans_with_small_tables_are_not_all_kept():
    row = np.ones(20_000, "f4")
    assert growth(lambda turn: gblur.explain(row, 1000 + turn, device="cpu"), 600) < 16 * MIB


@isolated
def test_long_kernels_are_not_all_kept():
    image = np.ones((8, 8))

    def call(turn):
        gblur.blur(image, kernel=np.full(50_001, 1.0 + turn), device="cpu")

    assert growth(call, 24) < 16 * MIB


@isolated
def test_working_memory_is_not_all_kept():
    gblur.set_num_threads(1)
    image, out = np.ones((2, 2600, 2600), "f4")

    def call(turn):
        # Each needs larger buffers than those before it left.
        window = np.s_[: int(600 * 1.13**turn), : int(600 * 1.13**turn)]
        gblur.blur(image[window], 20, 1, 3, mode="nearest", out=out[window], device="cpu")

    assert growth(call, 12) < 128 * MIB


@needs_adapter
@isolated
def test_dropped_device_arrays_give_their_memory_back():
    image = noise((128, 128))
    arrays = [gblur.upload(image).wait() for _ in range(800)]
    held = _native.gpu_memory()
    assert held >= 800 * image.nbytes
    arrays.clear()
    assert _native.gpu_memory() < held / 4


@needs_adapter
@isolated
def test_abandoned_streams_hold_nothing():
    frames = [noise((128, 128))] * 4

    def call(_):
        next(gblur.stream(frames, 1, device="gpu"))

    assert growth(call, 24, _native.gpu_memory) <= 4 * frames[0].nbytes
