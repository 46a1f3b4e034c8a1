"""Arguments at and past their limits, and too little memory."""

import math

import gblur
import numpy as np
import pytest
from gblur import effects
from reference.images import noise

from .calls import check_blur
from .isolation import isolated
from .memory import MIB, cap

PAST_EVERY_LIMIT = [math.nan, math.inf, -math.inf, -1, 1e18, 10**400]
FIRST_REFUSED = [
    (gblur.blur, "radius", 1e6 + 1),
    (gblur.blur, "iterations", 1001),
    (gblur.blur, "truncate", 1e7 + 1),
    (effects.bokeh, "radius", effects.LARGEST_DISC + 1),
    (effects.directional, "length", effects.LONGEST_LINE + 1),
    (effects.dual, "levels", effects.MOST_LEVELS + 1),
    (effects.dual, "offset", effects.LARGEST_OFFSET + 1),
    (effects.grainy, "radius", effects.LARGEST_SCATTER + 1),
    (effects.kawase, "iterations", effects.MOST_KAWASE_PASSES + 1),
]


@pytest.mark.parametrize("mode", ["reflect", "wrap"])
@isolated
def test_the_largest_radius_gives_the_mean(device, mode):
    # Unfolded, the kernel would take 10^12 steps.
    image = noise((256, 256))
    result = gblur.blur(image, 1e6, mode=mode, device=device)
    np.testing.assert_allclose(result, image.mean(dtype="f8"), rtol=1e-5)


@isolated
def test_refusals_need_no_memory_and_no_time():
    # Blurring this would take hours and terabytes.
    image = np.broadcast_to(np.float32(1), (10**6 + 1, 10**6 + 1))
    cap(16 * MIB)
    for function, name, first in FIRST_REFUSED:
        for value in [first, *PAST_EVERY_LIMIT]:
            with pytest.raises(ValueError, match=name):
                function(image, **{name: value})
    with pytest.raises(ValueError, match="kernel"):
        gblur.blur(image, 1e6, kernel=[1] * 23)


@pytest.mark.parametrize(("shape", "downsample"), [((10**6, 10**6), 1), ((10**11 + 1,), 2)])
@isolated
def test_a_result_too_large_raises_memory_error(shape, downsample):
    cap(256 * MIB)
    with pytest.raises(MemoryError):
        gblur.blur(np.broadcast_to(np.float32(1), shape), 1, downsample, device="cpu")


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((64, 64), {"radius": 1e6}),
        ((4_000_001,), {"downsample": 2}),
        ((3000, 3000), {"radius": 30, "iterations": 3, "mode": "nearest"}),
    ],
    ids=["kernel", "resampling table", "working image"],
)
@isolated
def test_too_little_working_memory_never_ends_the_process(shape, options):
    gblur.set_num_threads(2)
    check_blur("cpu")
    image, out = np.ones(shape, "f4"), np.zeros(shape, "f4")
    cap(16 * MIB)
    try:
        gblur.blur(image, out=out, device="cpu", **options)
    except MemoryError:
        gblur.blur(image[..., :9], out=(out := out[..., :9]), device="cpu")
    assert 0.999 < out.min() <= out.max() <= 1


@isolated
def test_no_memory_for_threads():
    image = np.ones((1000, 1000), "f4")
    gblur.set_num_threads(256)
    cap(64 * MIB)
    try:
        result = gblur.blur(image, 4, device="cpu")
    except MemoryError:
        gblur.set_num_threads(1)
        result = gblur.blur(image, 4, device="cpu")
    assert result.min() > 0.999
