"""However a plan is cut up, and whichever route a pass takes, the bits are the same."""

import gblur
import numpy as np
import pytest
from gblur import _native, effects
from reference.bounds import assert_same_bits
from reference.images import chance, noise

ROUTES = ["rows", "packed", "shifted", "shuffled", "transposed", "segmented", "gathered", "single"]
# Whether every pass is a stage of its own, and the most elements in a tile.
SCHEDULES = [(False, 10**9), (False, 1500), (True, 10**9), (True, 1500)]

BLURS = [
    {"radius": 1},
    {"radius": 7, "mode": "constant", "cval": 3},
    {"radius": 3, "mode": "wrap", "iterations": 2},
    {"radius": 30},
    {"radius": 24, "mode": "constant", "cval": 1},
    {"radius": 20.5, "kernel": "box", "mode": "wrap"},
    {"radius": 3.5, "kernel": "tap7", "mode": "mirror"},
    {"radius": 3, "kernel": "tap5"},
    {"downsample": (2, 3), "mode": "wrap"},
    {"downsample": 5, "filter": "trilinear", "mode": "constant"},
]
EFFECTS = [
    (effects.bloom, {"levels": 3}),
    (effects.bokeh, {"radius": 6.5}),
    (effects.iris, {"radius": 7}),
    (effects.directional, {"length": 12, "angle": 20, "mode": "wrap"}),
    (effects.radial, {"strength": 0.2}),
    (effects.grainy, {"radius": 5}),
]


@pytest.fixture(autouse=True)
def _unforced_afterwards():
    yield
    _native.force_route(None)
    _native.force_schedule(None)


def holed(shape, dtype):
    image = noise(shape, dtype)
    if image.dtype.kind == "f":
        image[3, 5] = np.nan
    return image


@pytest.mark.parametrize("options", BLURS, ids=str)
@pytest.mark.parametrize(("shape", "dtype"), [((131, 150, 3), "u1"), ((150, 131), "f4")], ids=str)
def test_every_route(engine, shape, dtype, options):
    if engine.device != "cpu":
        pytest.skip("routes are the CPU's")
    image = holed(shape, dtype)
    expected = engine.check(image, **options)
    for route in ROUTES:
        _native.force_route(route)
        assert_same_bits(engine.blur(image, **options), expected)


@pytest.mark.parametrize(
    ("function", "options"),
    [*[(gblur.blur, options) for options in BLURS], *EFFECTS],
    ids=lambda value: getattr(value, "__name__", str(value)),
)
@pytest.mark.parametrize(("shape", "dtype"), [((91, 110, 3), "u1"), ((150, 131), "f4")], ids=str)
def test_every_schedule(engine, shape, dtype, function, options):
    image = holed(shape, dtype)
    expected = engine.run(function, image, **options)
    for schedule in SCHEDULES:
        _native.force_schedule(schedule)
        assert_same_bits(engine.run(function, image, **options), expected)


def test_every_schedule_with_further_inputs(engine):
    image = np.where(chance((70, 90, 4), 0.1), np.float32(-1), noise((70, 90, 4)))
    radii = 9 * noise((70, 90), seed=3)
    options = {"nodata": -1, "alpha": True}
    expected = engine.run(effects.bokeh, image, radii, **options)
    for schedule in SCHEDULES:
        _native.force_schedule(schedule)
        assert_same_bits(engine.run(effects.bokeh, image, radii, **options), expected)


def test_the_search_that_follows_many_calls_changes_nothing(cpu):
    image = noise((400, 500, 3), "f8")
    expected = cpu.check(image, 3)
    for _ in range(12):
        assert_same_bits(cpu.blur(image, 3), expected)
