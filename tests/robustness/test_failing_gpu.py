"""A device that is lost, or runs out of memory."""

import threading

import gblur
import numpy as np
import pytest
from gblur import _native
from reference.blur import by_scipy
from reference.bounds import assert_same_bits
from reference.images import noise

from .calls import check_blur
from .isolation import isolated, needs_adapter
from .memory import MIB, cap

pytestmark = needs_adapter

FAILURES = {"lost": _native.lose_device, "out of memory": lambda: _native.limit_gpu(None, 0)}


def warm_up():
    """Leaves another image of the same size in every kept buffer."""
    _native.prefer_gpu(True)
    return check_blur("auto", "gpu", seed=1)


@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize("in_place", [False, True])
@isolated
def test_auto_finishes_on_the_cpu_and_gpu_raises(failure, in_place):
    earlier, image = warm_up(), noise((300, 400))
    exact = by_scipy(image, 3)
    FAILURES[failure]()
    exact.check(gblur.blur(image, 3, out=image if in_place else None))
    assert _native.last_engine() == "cpu"
    for call in (gblur.upload, lambda image: gblur.blur(image, 3, device="gpu")):
        with pytest.raises(gblur.DeviceError, match=f'{failure}.*device="cpu"'):
            call(image)
    by_scipy(noise((300, 400), seed=1), 3).check(earlier)


@pytest.mark.parametrize("failure", FAILURES)
@isolated
def test_a_failure_between_bands_spoils_no_image_blurred_in_place(failure):
    warm_up()
    _native.limit_gpu(64 << 10, None)
    image = noise((600, 800))
    exact = by_scipy(image, 3)
    threading.Timer(0.1, FAILURES[failure]).start()
    while _native.last_engine() == "gpu":
        # With no pause between the calls, the failure all but surely meets one.
        result = image.copy()
        gblur.blur(result, 3, out=result)
    exact.check(result)


@pytest.mark.parametrize("first_use", ["download", "blur", "wait"])
@isolated
def test_a_dead_device_array_raises(first_use):
    warm_up()
    dead = gblur.blur(gblur.upload(noise((300, 400))), 3)
    _native.lose_device()
    uses = {"download": np.asarray, "blur": gblur.blur, "wait": gblur.DeviceArray.wait}
    for use in (uses[first_use], *uses.values()):
        with pytest.raises(gblur.DeviceError, match="lost"):
            use(dead)
    return dead


@isolated
def test_streams_that_lose_their_device_yield_no_stale_frame():
    def frames():
        buffer = np.empty((300, 400), "f4")
        for seed in range(6):
            buffer[:] = noise(buffer.shape, seed=seed)
            yield buffer

    def check(results, first=1):
        count = 0
        for seed, result in enumerate(results, first):
            by_scipy(noise(result.shape, seed=seed), 3).check(result)
            count += 1
        return count

    warm_up()
    auto, gpu = (gblur.stream(frames(), 3, device=device) for device in ("auto", "gpu"))
    for stream in (auto, gpu):
        check([next(stream)], first=0)
    _native.lose_device()
    assert check(auto) == 5
    with pytest.raises(gblur.DeviceError, match="lost"):
        check(gpu)


@isolated
def test_running_out_of_memory_at_any_point_leaves_the_device_usable():
    warm_up()
    image, outcomes = noise((300, 400)), set()
    expected, held = check_blur("gpu"), gblur.upload(image)
    for limit in range(0, 12 * image.nbytes, image.nbytes // 2):
        _native.limit_gpu(None, limit)
        try:
            assert_same_bits(gblur.blur(image, 3, device="gpu"), expected)
            outcomes.add("ran")
        except gblur.DeviceError as error:
            outcomes.add("refused" if "out of memory" in str(error) else str(error))
    assert outcomes == {"ran", "refused"}
    _native.limit_gpu(None, None)
    assert_same_bits(np.asarray(held), image)
    check_blur("auto", "gpu")


def test_a_driver_that_runs_out_of_memory_stays_usable():
    if gblur.devices()[1].kind != "software":
        pytest.skip("only a software adapter's memory can be capped")
    fill_the_adapter()


@isolated
def fill_the_adapter():
    warm_up()
    image, arrays = np.ones((2000, 2000), "f4"), []
    gblur.upload(image).wait()
    cap(200 * MIB)
    with pytest.raises(gblur.DeviceError, match="out of memory"):
        arrays.extend(gblur.upload(image) for _ in range(100))
    assert arrays
    arrays.clear()
    check_blur("gpu")
