"""Symmetric kernels, which the CPU applies pair by pair, and the running sums of 8-bit boxes."""

import numpy as np
import pytest
from reference.blur import by_matrices
from reference.borders import MODES
from reference.bounds import MEAN_LEVELS, assert_same_bits
from reference.images import harsh_patterns, night_sky, noise, photograph


def bell(taps):
    weights = np.hanning(taps + 2)[1:-1]
    weights += weights[::-1]
    return weights / weights.sum()


# Lengths with loops of their own, and around the end of a turn of the ring and of a block.
@pytest.mark.parametrize("taps", [7, 9, 11, 15, 17, 47, 49, 97])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_every_length(engine, dtype, taps):
    shape = (107, 101, 3)
    image = noise(shape, dtype) if dtype[0] == "u" else night_sky(shape, dtype)
    engine.check(image, kernel=bell(taps), mode="constant", cval=7)


@pytest.mark.parametrize("channels", [1, 2, 5, 15, 16, 17, 31])
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_every_step_along_a_line(engine, dtype, channels):
    for radius in (1, 2, 3.2, 5.5):
        engine.check(noise((19, 300 // channels + 140, channels), dtype), radius, axes=(0, 1))


@pytest.mark.parametrize("shape", [(1, 70), (5, 70), (9, 70), (70, 5), (5,), (700,)], ids=str)
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_few_rows_and_short_lines(engine, dtype, shape):
    engine.check(noise(shape, dtype), 1, mode="nearest")


@pytest.mark.parametrize("radii", [(0.3, 2), (2, 0.3)], ids=str)
@pytest.mark.parametrize("mode", MODES)
def test_pairs_along_one_axis_only(engine, mode, radii):
    engine.check(noise((40, 150)), radii, mode=mode, cval=3)


@pytest.mark.parametrize("radius", [1, 4, 7])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_largest_floats_do_not_overflow(engine, dtype, radius):
    for level in (np.finfo(dtype).max, np.finfo(dtype).min):
        image = np.full((70, 90), level, dtype)
        np.testing.assert_allclose(engine.blur(image, radius), image, rtol=1e-5)


def test_halving_does_not_darken(engine):
    image = photograph("astronaut")[:200, :200]
    options = {"radius": 1, "iterations": 6, "mode": "nearest"}
    exact = engine.exact(by_matrices, image, **options)
    assert abs((engine.blur(image, **options) - exact.values).mean()) < MEAN_LEVELS / 2


@pytest.mark.parametrize("radius", [0.3, 1])
def test_a_result_that_goes_past_the_caches(engine, radius):
    """Its rows start anywhere in a cache line, and each third of it is too small to stream."""
    image = noise((2100, 1501), "f8")
    result = engine.blur(image, radius)
    for start in (0, 696, 1392):
        third = engine.blur(image[start : start + 708], radius)
        assert_same_bits(result[start + 4 : start + 704], third[4:-4])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("radius", [14, 17.5, 40, 100.01, 900])
def test_running_sums(engine, radius, mode):
    engine.check(noise((150, 411, 3), "u1"), radius, kernel="box", mode=mode, cval=200)


@pytest.mark.parametrize("radius", [20, 33.3])
def test_running_sums_of_harsh_patterns(engine, radius):
    engine.check(harsh_patterns(90, 140, radius), radius, 1, 3, kernel="box", axes=(1, 2))


@pytest.mark.parametrize("radius", [32767, 32767.5, 32768])
@pytest.mark.parametrize("level", [0, 255])
def test_the_widest_running_sums_do_not_overflow(cpu, level, radius):
    signal = np.full(70_000, level, "u1")
    assert_same_bits(cpu.blur(signal, radius, kernel="box"), signal)
