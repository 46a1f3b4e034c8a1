"""The `dtype` and `out` arguments."""

import numpy as np
import pytest
from reference.bounds import assert_same_bits
from reference.images import DTYPES, INTEGERS, noise


def castable(source, target):
    rank = {"b": 0, "u": 0, "i": 0, "f": 1, "c": 2}
    return target != "bool" and rank[np.dtype(source).kind] <= rank[np.dtype(target).kind]


@pytest.mark.parametrize("source", DTYPES)
def test_every_conversion_rounds_and_saturates_or_is_refused(engine, source):
    image = noise((11, 23), source)
    image[:, :12] = noise((11, 12), "u1")  # Small values, which no result type saturates.
    for target in DTYPES:
        if castable(source, target):
            result = engine.check(image, 0.8, dtype=target)
            assert_same_bits(engine.blur(image, 0.8, out=np.empty(image.shape, target)), result)
        else:
            with pytest.raises(TypeError, match="dtype"):
                engine.blur(image, dtype=target)
            with pytest.raises(TypeError, match="out"):
                engine.blur(image, out=np.empty(image.shape, target))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_overshoot_saturates(engine, dtype):
    limits = np.iinfo(dtype)
    image = np.array([limits.min, limits.max] * 9, dtype)
    assert_same_bits(engine.blur(image, kernel=[-1, 3, -1], mode="wrap"), image)


@pytest.mark.parametrize("radius", [2, 30])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_float_result_of_8_bit_input_has_float_accuracy(engine, dtype, radius):
    engine.check(noise((80, 150, 3), "u1"), radius, dtype=dtype)


@pytest.mark.parametrize("dtype", [float, np.float64, "float64", np.dtype("f8")])
def test_ways_to_name_a_type(cpu, dtype):
    assert cpu.blur(noise((4, 5)), dtype=dtype, out=np.empty((4, 5))).dtype == np.float64


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize(
    ("source", "target"),
    [
        pytest.param(np.s_[:], np.s_[:], id="in place"),
        pytest.param(np.s_[:-1], np.s_[1:], id="a row later"),
        pytest.param(np.s_[7:], np.s_[:-7], id="rows earlier"),
        pytest.param(np.s_[:, :-1], np.s_[:, 1:], id="a column later"),
        pytest.param(np.s_[:], np.s_[::-1, ::-1], id="reversed"),
        pytest.param(np.s_[:, ::2], np.s_[:, 1::2], id="interleaved"),
    ],
)
def test_out_may_overlap_the_input(engine, source, target, dtype):
    buffer = noise((300, 400), dtype)
    expected = engine.blur(buffer[source].copy(), 3)
    engine.blur(buffer[source], 3, out=buffer[target])
    assert_same_bits(buffer[target], expected)


def test_overlap_through_a_foreign_view_of_another_type(engine):
    memory = bytearray(noise(300 * 400 * 4, "u1").tobytes())
    image = np.frombuffer(memory, "u1", 300 * 400, 5000).reshape(300, 400)
    out = np.frombuffer(memoryview(memory), "f4").reshape(300, 400)
    expected = engine.blur(image.copy(), 2, dtype="f4")
    assert_same_bits(engine.blur(image, 2, out=out), expected)


def test_in_place_across_bands(banded_gpu):
    image = noise((500, 400))
    expected = banded_gpu.blur(image, 4, mode="wrap")
    assert_same_bits(banded_gpu.blur(image, 4, mode="wrap", out=image), expected)


@pytest.mark.parametrize("window", [np.s_[1:-1], np.s_[2:-2, 3:-4], np.s_[::2, ::3]])
@pytest.mark.parametrize("dtype", ["u1", "f2", "f4"])
def test_nothing_around_out_is_written(engine, dtype, window):
    canvas = np.full((23, 41), 77, dtype)
    engine.blur(noise(canvas[window].shape, dtype), 2, out=canvas[window])
    canvas[window] = 77
    assert (canvas == 77).all()
