"""The effects avoid the visible faults of their usual shaders: dots, shifts and darkening."""

import gblur
import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference.bounds import EFFECT_RANGE, assert_same_bits
from reference.images import noise, point

BLURS = {
    "kawase": {"iterations": 12},
    "dual": {"levels": 5},
    "bokeh": {"radius": 9.5},
    "tilt_shift": {"radius": 7},
    "iris": {"radius": 7},
    "directional": {"length": 25, "angle": 30},
    "radial": {"strength": 0.37},
    "grainy": {"radius": 5, "samples": 7},
}


def apply(engine, name, image, **options):
    return engine.run(getattr(gblur.effects, name), image, **options)


def offsets(image):
    """Each pixel's (y, x) from the middle one."""
    return np.indices(image.shape) - np.reshape(image.shape, (2, 1, 1)) // 2


@pytest.mark.parametrize("name", [*BLURS, "bloom"])
def test_flat_images_stay_flat(engine, name):
    # Bloom's knee begins at 0.4 of full scale.
    colour = (0, 0.01, 0.39) if name == "bloom" else (0, 0.3, 1)
    for dtype, scale in [("u1", 255), ("u2", 65535), ("f4", 1)]:
        image = np.full((37, 60, 3), np.multiply(colour, scale)).astype(dtype)
        assert_allclose(apply(engine, name, image, **BLURS.get(name, {})), image, rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *[(name, {"radius": 0}) for name in ("bokeh", "tilt_shift", "iris", "grainy")],
        ("bokeh", {"radius": np.zeros((21, 34))}),
        ("kawase", {"iterations": 0}),
        ("dual", {"levels": 0}),
        ("directional", {"length": 0, "angle": 30}),
        ("radial", {"strength": 0}),
        ("bloom", {"intensity": 0}),
    ],
    ids=lambda value: str(value)[:20],
)
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_size_0_is_the_identity(engine, dtype, name, options):
    image = noise((21, 34, 3), dtype)
    assert_same_bits(apply(engine, name, image, **options), image)


@pytest.mark.parametrize("radius", [1.5, 4, 13.7, 40])
def test_bokeh_of_a_point_is_an_even_round_disc(engine, radius):
    disc = apply(engine, "bokeh", point((91, 241)), radius=radius)
    distance = np.hypot(*offsets(disc))
    assert_allclose(disc[distance <= radius - 0.5], disc.max(), rtol=0.05)
    assert_allclose(disc[distance >= radius + 0.5], 0, atol=EFFECT_RANGE * disc.max())
    assert disc.sum() == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize("angle", [0, 17, 45, 90, 150])
@pytest.mark.parametrize("length", [5, 18.5, 70])
def test_directional_of_a_point_is_an_even_line(engine, length, angle):
    line = apply(engine, "directional", point((81, 161)), length=length, angle=angle)
    direction = np.array([-np.sin(np.radians(angle)), np.cos(np.radians(angle))])
    y, x = offsets(line)
    assert abs(y * direction[1] - x * direction[0])[line > 1e-6].max() < 1.5
    assert line.sum() == pytest.approx(1, rel=0.01)

    along = np.argmax(abs(direction))
    profile, extent = line.sum(1 - along), length * abs(direction[along])
    inner = abs(np.arange(len(profile)) - len(profile) // 2) <= extent / 2 - 1
    assert_allclose(profile[inner], 1 / extent, rtol=0.05)


@pytest.mark.parametrize("name", [name for name in [*BLURS, "bloom"] if name != "grainy"])
@pytest.mark.parametrize("shape", [(32, 64), (37, 51)])
def test_nothing_shifts(engine, shape, name):
    image, options = noise(shape), BLURS.get(name, {})
    turned = apply(engine, name, np.flip(image), **options)
    assert_allclose(np.flip(turned), apply(engine, name, image, **options), atol=2 * EFFECT_RANGE)


@pytest.mark.parametrize("name", ["kawase", "dual", "bokeh", "directional"])
def test_nothing_darkens(engine, name):
    image = noise((64, 96))
    result = apply(engine, name, image, mode="wrap", **BLURS[name])
    assert result.mean(dtype=float) == pytest.approx(image.mean(dtype=float), rel=1e-5)


@pytest.mark.parametrize("name", BLURS)
def test_hidden_colour_makes_no_halo(engine, name):
    image = np.full((30, 44, 4), (255, 0, 0, 255), "u1")
    image[:, 25:] = (0, 255, 0, 0)
    result = apply(engine, name, image, alpha=True, **BLURS[name])
    assert not result[..., 1:3].any()
    assert (result[result[..., 3] > 0, 0] == 255).all()


def test_the_sharp_parts_have_the_right_shape_on_a_wide_picture(engine):
    image = noise((61, 201))
    y, x = offsets(image)
    for name, options, distance in [
        ("iris", {"size": 0.3}, np.hypot(y, x)),
        ("tilt_shift", {"width": 0.3, "angle": 45}, abs(x + y) / np.sqrt(2)),
    ]:
        changed = abs(apply(engine, name, image, radius=6, **options) - image) > EFFECT_RANGE
        assert not changed[distance <= 0.15 * 61].any()
        assert changed[distance >= 0.3 * 61].mean() > 0.99


def test_radial_streaks_point_away_from_the_centre(engine):
    streak = apply(engine, "radial", point((81, 161), (50, 110)), strength=0.3)
    y, x = offsets(streak)[:, streak > 1e-6]
    assert abs(3 * y - x).max() / np.sqrt(10) < 2
    assert (x.min(), x.max()) == pytest.approx((30, 30 / 0.7), abs=2)


def test_grain_fills_its_square_and_follows_the_seed(engine):
    # Blurring the coordinates themselves shows where each pixel read.
    where = np.indices((80, 120), "f4")
    first, second = (apply(engine, "grainy", where, radius=5, samples=1, seed=n) for n in (0, 1))
    scatter = (first - where)[:, 5:-5, 5:-5].reshape(2, -1)
    assert 4.9 < abs(scatter).max() < 5.001
    assert_allclose(scatter.mean(1), 0, atol=0.15)
    assert_allclose(np.cov(scatter), np.eye(2) * 25 / 3, atol=0.4)
    assert (first != second).mean() > 0.99


def test_bloom_only_adds_light_and_keeps_hdr(engine):
    image = point((64, 64)) * 50
    result = apply(engine, "bloom", image, levels=3, mode="wrap")
    assert (result >= image).all()
    assert result.sum() == pytest.approx(50 + 0.5 * (50 - 0.8), rel=0.01)
