"""Inputs on which other blurs have failed their users."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference.bounds import assert_same_bits
from reference.images import point


def test_integers_do_not_darken(engine):
    assert (engine.blur(np.full((8, 8), 255, "u1"), 2.5) == 255).all()


def test_floats_do_not_leave_0_to_1(engine):
    assert engine.blur(np.ones((8, 8)), 0.8).max() <= 1


def test_boolean_masks_do_not_vanish(engine):
    result = engine.blur(np.ones((8, 8), bool), 2.5)
    assert result.dtype == np.float32
    assert_allclose(result, 1, rtol=1e-5)


def test_channels_do_not_mix(engine):
    red = np.full((8, 8, 3), (1.0, 0, 0))
    assert_allclose(engine.blur(red, 2), red, rtol=1e-12)


def test_half_floats(engine):
    result = engine.blur(np.array([[0, 1, 0]], "f2"), 1)
    assert_allclose(result, [[0.2961, 0.4077, 0.2961]], atol=3e-4)


def test_16_bits(engine):
    result = engine.blur(np.array([[0, 1000, 0]], "u2"), 1)
    assert_same_bits(result, np.array([[296, 408, 296]], "u2"))


def test_a_kernel_longer_than_the_image(engine):
    result = engine.blur(np.array([[0.0, 0, 9]]), 5)
    assert_allclose(result, [[2.999856, 3.000053, 3.000090]], rtol=0, atol=1e-6)


def test_the_border_loses_no_light(engine):
    assert engine.blur(np.array([[9.0, 0, 0, 0, 0]]), 1).sum() == pytest.approx(9, rel=1e-12)


def test_radius_0_on_one_axis(engine):
    assert engine.blur(np.pad([[1.0]], 8), (0, 2))[8, 8] == pytest.approx(0.199475, abs=1e-6)


@pytest.mark.parametrize("mode", ["reflect", "wrap"])
def test_a_moving_star_survives_reduction(engine, mode):
    path = np.array([(y, (3 * y + 1) % 64) for y in range(64)])
    frames = np.array([point((64, 64), tuple(at)) for at in path])
    result = engine.blur(frames, downsample=4, axes=(1, 2), mode=mode).astype(float)
    assert_allclose(result.sum((1, 2)), 1, rtol=1e-5)
    centres = np.einsum("fyx,ayx->fa", result, np.indices((64, 64)))
    clear_of_borders = abs(path - 31.5) < 9
    assert_allclose(centres[clear_of_borders], path[clear_of_borders], rtol=0, atol=0.01)


def test_alpha_makes_no_halo(engine):
    image = np.array([[[255, 0, 0, 255]] * 8 + [[0, 255, 0, 0]] * 8], "u1")
    assert engine.blur(image, 1, alpha=True)[0, 7].tolist() == [255, 0, 0, 178]


def test_black_and_white_mix_to_half_the_light(engine):
    stripes = np.tile(np.array([0, 255], "u1"), (16, 16))
    assert engine.blur(stripes, 2, linear_light=True)[8, 16] in (187, 188)


def test_one_nan_ruins_nothing(engine):
    image = np.pad([[np.nan]], 7, constant_values=5.0)
    assert_allclose(engine.blur(image, 1, nan_policy="omit"), 5, rtol=1e-12)


def test_the_mask_is_kept(engine):
    result = engine.blur(np.ma.masked_equal([5.0, 5, -9999, 5, 5], -9999), 1)
    assert result.mask.tolist() == [False, False, True, False, False]
    assert_allclose(result.compressed(), 5, rtol=1e-12)
