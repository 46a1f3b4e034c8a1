"""Resampling whose weights come from a formula, and shrinking by a large factor."""

import numpy as np
import pytest
from gblur import _native
from reference.bounds import assert_same_bits
from reference.images import night_sky, noise
from reference.weights import FILTERS

LENGTH = 9001  # a prime, so the weights repeat only after the whole line


@pytest.fixture(autouse=True)
def _unforced_afterwards():
    yield
    _native.force_route(None)
    _native.force_schedule(None)


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize(("dtype", "downsample"), [("f4", 3), ("f8", 7), ("u2", 4), ("f4", 200)])
def test_every_filter_on_a_long_signal(engine, filter, dtype, downsample):
    signal = noise((LENGTH,), dtype) if dtype == "u2" else night_sky((1, LENGTH), dtype)[0]
    engine.check(signal, 0.7, downsample, filter=filter, mode="mirror")


@pytest.mark.parametrize("mode", ["wrap", "constant"])
@pytest.mark.parametrize(
    ("shape", "axis", "downsample", "filter"),
    [
        ((LENGTH,), 0, 5, "bicubic"),
        ((70_001,), 0, 40, "antialias"),
        ((LENGTH, 3), 0, 2, "antialias"),
        ((2, 70_001), 1, 3, "quilez"),
    ],
)
def test_every_route_and_schedule(cpu, shape, axis, downsample, filter, mode):
    signal = noise(shape)
    signal.flat[::1009] = np.nan
    options = {"downsample": downsample, "filter": filter, "axes": axis, "mode": mode}
    expected = cpu.blur(signal, 0, **options)
    for route in ["gathered", "transposed", "single"]:
        _native.force_route(route)
        assert_same_bits(cpu.blur(signal, 0, **options), expected)
    _native.force_route("gathered")
    _native.force_schedule((False, 1500))
    assert_same_bits(cpu.blur(signal, 0, **options), expected)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("filter", ["antialias", "quilez", "nearest"])
@pytest.mark.parametrize("downsample", [3, 500, 3000])
def test_a_flat_signal_stays_in_range(engine, dtype, filter, downsample):
    for level in (1, np.finfo(dtype).max):
        result = engine.blur(np.full(70_001, level, dtype), 0, downsample, filter=filter)
        assert result.max() <= level
        assert result.min() >= (level if filter == "nearest" else level * (1 - 2e-6))


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_thumbnail_of_a_picture_that_outgrows_the_cache(cpu, dtype, step):
    image = noise((700, 1403, 3), dtype)[::step]
    expected = cpu.check(image, 0, shape=(9, 17))
    _native.force_route("packed")
    assert_same_bits(cpu.blur(image, 0, shape=(9, 17)), expected)
