"""Checks and plans are made once, take bounded memory, and never stand in for another call's."""

import gblur
import numpy as np
import pytest
from gblur._plan import plans
from reference.bounds import assert_same_bits
from reference.images import noise

IMAGE = noise((16, 20))


@pytest.fixture
def planned(monkeypatch):
    """Grows by one with each plan made."""
    made, layout_for = [], plans.layout_for
    monkeypatch.setattr(plans, "layout_for", lambda *args: made.append(args) or layout_for(*args))
    plans.plan_for.cache_clear()
    plans.direct_plan_for.cache_clear()
    return made


def kept():
    return plans.plan_for.cache_info().currsize + plans.direct_plan_for.cache_info().currsize


@pytest.mark.parametrize(
    "call",
    [
        lambda kind: gblur.blur(IMAGE, kind([1, 2]), kernel=kind([1, 2, 1]), axes=kind([0, 1])),
        lambda kind: gblur.blur(IMAGE, kernel=kind([1] * 101)),
        lambda kind: gblur.blur(IMAGE, mode="constant", cval=float("nan"), nodata=float("nan")),
        lambda kind: gblur.effects.iris(IMAGE, 2, kind([0.5, 0.25])),
        lambda kind: gblur.ndimage.gaussian_filter(IMAGE, kind([1, 2]), kind([0, 1])),
    ],
)
def test_equal_calls_share_a_plan(planned, call):
    for kind in (list, tuple, np.array):
        call(kind)
    assert len(planned) == 1


def test_small_plans_are_limited_in_number():
    for step in range(3 * plans.MOST_PLANS):
        gblur.blur(IMAGE, step / 100, device="cpu")
        gblur.explain(IMAGE, step / 100, device="cpu")
    assert kept() == 2 * plans.MOST_PLANS


@pytest.mark.parametrize(
    "call",
    [
        lambda step: gblur.explain(np.broadcast_to(0.0, 10**7), 1e5 + step, truncate=3.0),
        lambda step: gblur.blur(IMAGE, kernel=np.full(50_001, step), device="cpu"),
    ],
    ids=["tables", "kernel"],
)
def test_only_the_last_large_plan_is_kept(planned, call):
    for step in (1, 2, 3, 3):
        call(step)
    assert (len(planned), kept()) == (3, 1)


@pytest.mark.parametrize("shape", [(20_001,), (101, 101)], ids=str)
@pytest.mark.parametrize("dtype", ["f4", "c8"])
def test_long_weights_count_though_the_plan_folds_them(planned, dtype, shape):
    correlate = gblur.ndimage.correlate if len(shape) == 2 else gblur.ndimage.correlate1d
    for step in (1, 2, 3):
        correlate(IMAGE.astype(dtype), noise(shape, "f8") + step, device="cpu")
    assert kept() == 1


@pytest.mark.parametrize(
    ("name", "good", "equal"),
    [
        ("axes", (0, 1), (0.0, 1.0)),
        ("axes", (0, 1), (False, True)),
        ("axes", [0, 1], np.array([0.0, 1.0])),
        ("axes", 1, 1.0),
        ("radius", 1, True),
        ("radius", (1, 1), (1, True)),
        ("radius", 1.0, 1 + 0j),
        ("downsample", (1, 2), (True, 2)),
        ("iterations", 1, True),
        ("kernel", (1, 1, 1), (1, True, 1)),
        ("linear_light", True, 1),
        ("alpha", False, 0),
        ("nodata", (1,), (True,)),
    ],
    ids=str,
)
def test_an_equal_value_of_another_type_is_checked(name, good, equal):
    expected = gblur.blur(IMAGE, **{name: good})
    with pytest.raises(TypeError, match=name):
        gblur.blur(IMAGE, **{name: equal})
    assert_same_bits(gblur.blur(IMAGE, **{name: good}), expected)


def test_the_other_functions_check_them_too():
    for function in (
        gblur.effects.dual,
        gblur.unity.gaussian_blur,
        lambda image, axes: gblur.ndimage.gaussian_filter(image, 1, axes=axes),
    ):
        function(IMAGE, axes=(0, 1))
        with pytest.raises(TypeError):
            function(IMAGE, axes=(0.0, 1.0))


def test_operations_with_equal_arguments_stay_apart():
    assert not np.allclose(gblur.effects.dual(IMAGE, 2, 1), gblur.effects.directional(IMAGE, 2, 1))


def test_a_number_that_changes_is_read_again():
    class Tensor:
        def __float__(self):
            return self.value

    truncate = Tensor()
    for truncate.value in (1.0, 3.0):
        expected = gblur.blur(IMAGE, 2, truncate=truncate.value)
        assert_same_bits(gblur.blur(IMAGE, 2, truncate=truncate), expected)
