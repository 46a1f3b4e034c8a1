"""Calls that the tests share."""

import threading

import gblur
import numpy as np
from gblur import _native, effects
from reference.blur import by_scipy
from reference.images import noise


def check_blur(device, engine=None, seed=0):
    """Checks a blur that is large enough for the thread pool, and which engine ran it."""
    image = noise((300, 400), seed=seed)
    result = gblur.blur(image, 3, device=device)
    assert _native.last_engine() == (engine or device)
    by_scipy(image, 3).check(result)
    return result


def random_call(rng, device, longest_side=48):
    """A call of random shape, type and kind, as a function that returns an array."""
    shape = (*rng.integers(1, longest_side, 2), *[(), (3,), (4,)][rng.integers(3)])
    image = noise(shape, rng.choice(["u1", "u2", "f4"]), rng.integers(1 << 30))
    radius, mode = rng.uniform(0.3, 6), str(rng.choice(["reflect", "nearest", "wrap", "constant"]))
    options = {"mode": mode, "device": device}
    calls = [
        lambda: gblur.blur(image, radius, **options),
        lambda: gblur.blur(image[::-1], 5 * radius, **options),
        lambda: gblur.blur(image, radius, 2, 2, kernel="tap5", **options),
        lambda: gblur.blur(image, radius, kernel="box", linear_light=True, **options),
        lambda: effects.bokeh(image, radius / 2, **options),
        lambda: list(gblur.stream([image, image], radius, **options))[1],
    ]
    if device == "gpu":
        calls.append(lambda: np.asarray(gblur.blur(gblur.upload(image), radius, **options)))
    return calls[rng.integers(len(calls))]


def long_call(device):
    """A call that needs little memory, and seconds even on the fastest device."""
    image = np.ones((2048, 2048), "f4")
    # Under "nearest" the iterations cannot be merged.
    return lambda: gblur.blur(image, 400, iterations=1000, mode="nearest", device=device)


def keep_busy(call):
    """Repeats `call` on a daemon thread, and returns once it has finished for the first time."""
    started = threading.Event()

    def repeat():
        while True:
            call()
            started.set()

    threading.Thread(target=repeat, daemon=True).start()
    started.wait()
