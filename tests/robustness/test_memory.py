"""Working memory follows the image, not the reach or the divisor."""

import gblur
import numpy as np
import pytest
from gblur import effects

from .calls import check_blur
from .isolation import isolated
from .memory import MIB, cap, used

CALLS = {
    "odd divisor": ((3 * 10**7,), "u1", lambda a, **o: gblur.blur(a, 1, 3 * 10**6 + 1, **o)),
    "one pixel": ((10**7,), "f4", lambda a, **o: gblur.blur(a, 1, 10**7, **o)),
    "mip levels": (
        (4 * 10**6,),
        "f4",
        lambda a, **o: gblur.blur(a, 1, 10**7, filter="trilinear", **o),
    ),
    "grainy": ((8, 8, 64), "f4", lambda a, **o: effects.grainy(a, 4096, axes=(0, 1), **o)),
    "directional": ((8, 8, 3), "f4", lambda a, **o: effects.directional(a, 8192, 45, **o)),
    "bokeh": ((8, 8, 64), "f4", lambda a, **o: effects.bokeh(a, 512, axes=(0, 1), **o)),
    "dual": ((8, 8, 64), "f4", lambda a, **o: effects.dual(a, 16, 1024, axes=(0, 1), **o)),
}


@pytest.mark.parametrize("name", CALLS)
@isolated
def test_under_256_mib_beyond_input_and_result(device, name):
    shape, dtype, call = CALLS[name]
    gblur.set_num_threads(2)
    check_blur(device)
    image, out = np.ones(shape, dtype), np.ones(shape, dtype)
    out[...] = 0
    before = used()
    call(image, out=out, device=device)
    assert used("VmHWM") - before < 256 * MIB
    assert 0.9999 < out.min() <= out.max() <= 1


@isolated
def test_a_far_scatter_of_a_large_picture_is_not_padded():
    gblur.set_num_threads(2)
    check_blur("cpu")
    image, out = np.ones((2, 2000, 2000, 3), "f4")
    before = used()
    effects.grainy(image, 4096, samples=1, out=out, device="cpu")
    assert used("VmHWM") - before < 64 * MIB
    assert 0.9999 < out.min() <= out.max() <= 1


@pytest.mark.parametrize("room", [2, 8, 32])
@pytest.mark.parametrize("name", CALLS)
@isolated
def test_too_little_memory_raises_or_works(name, room):
    shape, dtype, call = CALLS[name]
    gblur.set_num_threads(2)
    check_blur("cpu")
    image, out = np.ones(shape, dtype), np.zeros(shape, dtype)
    cap(room * MIB)
    try:
        call(image, out=out, device="cpu")
    except MemoryError:
        out = gblur.blur(np.ones((4, 4), dtype), device="cpu")
    assert out.min() > 0.9999


@isolated
def test_a_dropped_result_serves_the_next_and_both_own_their_data():
    image = np.ones((1500, 1500), "f4")
    first = gblur.blur(image, 1, device="cpu")
    second = gblur.blur(2 * image, 1, device="cpu")
    assert first.flags.owndata
    assert first.base is None
    assert not np.shares_memory(first, second)
    del first
    third = gblur.blur(3 * image, 1, device="cpu")
    third.resize(3000, 1500, refcheck=False)
    np.testing.assert_allclose(third[:1500], 3, rtol=1e-5)
    np.testing.assert_allclose(second, 2, rtol=1e-5)


@isolated
def test_dropped_results_are_kept_only_up_to_a_bound():
    image = np.ones((3000, 3000), "f4")
    before = used()
    results = [gblur.blur(image, 0.5, device="cpu") for _ in range(16)]
    assert used() - before > 500 * MIB
    results.clear()
    assert used() - before < 280 * MIB
