"""`gblur.explore`, through its widgets. test_notebook_browser.py covers what needs a browser."""

import html
import io
import re
import subprocess
import sys
import time
from decimal import Decimal
from fractions import Fraction

import gblur
import numpy as np
import pytest
from PIL import Image
from reference.images import noise, photograph

widgets = pytest.importorskip("ipywidgets")

from gblur._explore import controls, drawing, explorer  # noqa: E402

MAGENTA = drawing.MISSING_COLOUR


class Screen:
    """Finds a widget's parts as a user would, by label or by role."""

    def __init__(self, image, *args, variables=None, **options):
        self.variables = {"gblur": gblur, "picture": image} if variables is None else variables
        call = eval("lambda f, args, options: f(*args, **options)", self.variables)
        self.widget = call(gblur.explore, (image, *args), options)

    def parts(self, widget=None):
        widget = widget or self.widget
        yield widget
        for child in getattr(widget, "children", ()):
            yield from self.parts(child)

    def __getitem__(self, label):
        return next(part for part in self.parts() if getattr(part, "description", "") == label)

    def of_type(self, kind):
        return [part for part in self.parts() if isinstance(part, kind)]

    def role(self, name):
        return next((part for part in self.parts() if f"gblur-{name}" in part._dom_classes), None)

    def text(self, name):
        return html.unescape(re.sub("<[^>]*>", "", self.role(name).value))

    def pixels(self, name):
        return np.asarray(Image.open(io.BytesIO(self.role(name).value)))

    def unzoomed(self, name):
        zoom = self["zoom"].value
        return self.pixels(name)[::zoom, ::zoom]

    def window(self):
        found = re.search(r"\[(\d+):(\d+), (\d+):(\d+)\]", self.text("legend"))
        top, bottom, left, right = map(int, found.groups())
        return np.s_[top:bottom, left:right]

    def paste(self, **names):
        *before, call = self.text("code").splitlines()
        variables = self.variables | names
        exec("\n".join(before), variables)
        return eval(call, variables)


def test_the_picture_and_the_call_follow_the_controls():
    image = photograph("coffee")
    screen = Screen(image, mode="wrap")
    moves = {"radius": 2.5, "downsample": 2, "iterations": 3, "kernel": "tap5", "filter": "nearest"}
    for name, value in moves.items():
        screen[name].value = value
    expected = gblur.blur(image, mode="wrap", **moves)
    assert np.array_equal(screen.pixels("before"), image[screen.window()])
    assert np.array_equal(screen.pixels("after"), expected[screen.window()])
    assert np.array_equal(screen.paste(), expected)
    assert re.match(r"[\d.]+ m?s on the [CG]PU", screen.text("status"))


def test_arguments_are_positional_as_in_blur():
    screen = Screen(noise((20, 30)), 8, 2, 3)
    assert screen.text("code") == "gblur.blur(picture, radius=8.0, downsample=2, iterations=3)"


def test_the_radius_slider_has_round_stops_and_the_box_takes_any_radius():
    screen = Screen(noise((20, 30)), 1.13)
    assert screen.text("code").endswith("radius=1.13)")
    assert {0, 0.1, 0.5, 1, 2, 100} <= set(screen["radius"].options)
    for stop in screen["radius"].options:
        screen["radius"].value = stop
        assert screen.text("code").endswith(f"radius={stop:.1f})")
    screen.of_type(widgets.FloatText)[0].value = 777.25
    assert screen.text("code").endswith("radius=777.25)")
    assert screen["radius"].value == 200


@pytest.mark.parametrize(("axes", "moved"), [((0, 1), (1, 5)), ((1, 0), (5, 3))])
def test_each_axis_gets_its_own_controls(axes, moved):
    image = noise((20, 30))
    screen = Screen(image, np.array([1, 3]), (1, 2), axes=axes)
    screen["radius x"].value = 5
    assert np.array_equal(screen.paste(), gblur.blur(image, moved, (1, 2), axes=axes))


def test_a_custom_kernel_can_be_left_and_chosen_again():
    image = noise((20, 30))
    weights = np.array([0.1, 0.2, 0.7])
    screen = Screen(image, 1, kernel=weights)
    for name, kernel in [("box", "box"), ("custom", weights)]:
        screen["kernel"].value = name
        assert np.array_equal(screen.paste(), gblur.blur(image, 1, kernel=kernel))


@pytest.mark.parametrize(
    ("name", "listed"), [("kernel", controls.KERNELS), ("filter", controls.FILTERS)]
)
def test_the_menus_offer_all_that_blur_takes(name, listed):
    with pytest.raises(ValueError, match="one of") as refusal:
        gblur.blur(noise((4, 4)), **{name: "?"})
    assert set(re.findall(r"'(\w+)'", str(refusal.value))) == set(listed)


@pytest.mark.parametrize(
    "options",
    [
        {"dtype": np.float64},
        {"dtype": float},
        {"dtype": np.dtype("f2")},
        {"mode": "constant", "cval": np.nan},
        {"mode": np.str_("constant"), "cval": np.float32("-inf")},
        {"mode": ["wrap", "nearest"], "truncate": Fraction(5, 2)},
        {"axes": np.array([1, 0]), "linear_light": np.True_},
        {"truncate": Decimal("2.5")},
        {"axes": range(2), "out": None},
        {"device": gblur.Device("", "cpu", None, None)},
    ],
    ids=str,
)
def test_the_call_runs_with_nothing_imported(options):
    image = noise((20, 30))
    screen = Screen(image, 2, variables={}, **options)
    assert "# Replace `image` with" in screen.text("code")
    np.testing.assert_array_equal(
        screen.paste(image=image), gblur.blur(image, 2, **options), strict=True
    )


@pytest.mark.parametrize("name", ["float64", "bfloat16"])
def test_the_call_takes_a_dtype_of_pytorch(name):
    torch = pytest.importorskip("torch")
    dtype = getattr(torch, name)
    image = torch.from_numpy(noise((20, 30)))
    screen = Screen(image, 2, variables={}, dtype=dtype)
    pasted = screen.paste(image=image, dtype=dtype)
    assert pasted.dtype is dtype
    assert torch.equal(pasted, gblur.blur(image, 2, dtype=dtype))


def test_the_call_uses_the_callers_names():
    image = noise((20, 30))
    weights = np.full(1001, 1 / 1001)
    screen = Screen(image, 1, kernel=weights, variables={"_": image, "gb": gblur, "scan": image})
    assert screen.text("code").splitlines() == [
        "# Replace `kernel` with the kernel that you gave to explore.",
        "gb.blur(scan, radius=1.0, kernel=kernel)",
    ]
    screen.variables["psf"] = weights
    screen["radius"].value = 2
    assert screen.text("code") == "gb.blur(scan, radius=2.0, kernel=psf)"


def test_looking_around_reaches_every_corner_and_never_blurs_again(monkeypatch):
    image = noise((700, 900, 3), "u1")
    expected = gblur.blur(image, 1)
    screen = Screen(image, 1)
    monkeypatch.setattr(explorer, "blur", None)
    first_map = screen.pixels("whole")
    screen["x"].value = screen["y"].value = 0
    assert np.array_equal(screen.pixels("after")[:9, :9], expected[:9, :9])
    assert not np.array_equal(screen.pixels("whole"), first_map)
    (cells,) = screen.of_type(widgets.RadioButtons)
    cells.index = len(cells.options) - 1
    assert np.array_equal(screen.pixels("after")[-9:, -9:], expected[-9:, -9:])
    screen["zoom"].value = 4
    assert np.array_equal(screen.unzoomed("after"), expected[screen.window()])


def test_the_whole_picture_is_averaged_not_sampled():
    stripes = np.tile([0.0, 1.0], (1248, 624))
    screen = Screen(stripes, 0)
    screen["zoom"].label = "whole"
    assert np.abs(screen.pixels("before") - 127.5).max() < 2


def test_a_tiny_image_is_enlarged_in_whole_squares():
    image = noise((16, 16, 3), "u1")
    screen = Screen(image, 1)
    zoom = screen["zoom"].value
    assert zoom >= 16
    squares = gblur.blur(image, 1).repeat(zoom, 0).repeat(zoom, 1)
    assert np.array_equal(screen.pixels("after"), squares)


@pytest.mark.parametrize("shape", [(2000, 100), (100, 2000), (1, 50000), (50000, 1), (1, 1)])
def test_any_proportions_stay_within_the_screen(shape):
    screen = Screen(noise(shape))
    for zoom in screen["zoom"].options:
        screen["zoom"].value = zoom[1]
        for shown in screen.of_type(widgets.Image):
            if shown.value:
                width, height = Image.open(io.BytesIO(shown.value)).size
                assert width <= 824
                assert height <= 384


@pytest.mark.parametrize(
    "image",
    [
        noise((3, 20, 30)),
        noise((1, 20, 30, 3)),
        noise((20, 30), "u2"),
        noise((20, 30), "i8"),
        noise((20, 30), "?"),
        1e-6 * noise((20, 30)),
        255 * noise((20, 30, 3)),
        1.7e308 * (2 * noise((20, 30), "f8") - 1),
        noise((20, 30, 2)) - 0.5,
        Image.fromarray(noise((20, 30, 3), "u1")).convert("P"),
        Image.fromarray(noise((20, 30, 3), "u1")).convert("CMYK"),
        Image.fromarray(noise((20, 30), "u2")),
    ],
    ids=lambda image: getattr(image, "mode", None) or f"{image.dtype}{image.shape}",
)
def test_other_pictures_fill_the_range_of_the_screen(image):
    screen = Screen(image)
    before, after = screen.unzoomed("before"), screen.unzoomed("after")
    assert before.shape == after.shape == (20, 30, 3)
    assert np.ptp(before) > 240
    assert 0 < after.std() < before.std() / 2


def test_highlights_dim_neither_the_other_colours_nor_alpha():
    image = np.full((20, 30, 4), (0.2, 0.4, 0.6, 1), "f4")
    image[0, 0, :3] = 8
    image[-1, -1, 3] = 0.2
    screen = Screen(image, 1, alpha=True)
    assert screen.unzoomed("after")[10, 15].tolist() == [51, 102, 153, 255]
    assert screen.unzoomed("before")[-1, -1, 3] == 51
    assert "transparent" in screen.text("legend")
    screen["levels"].label = "0.2 to 8 (all)"
    assert screen.unzoomed("after")[10, 15].tolist() == [0, 7, 13, 255]


def test_a_mostly_bright_picture_is_shown_whole_and_opaque():
    image = np.dstack([8 * noise((20, 30, 3)), np.ones((20, 30), "f4")])
    before = Screen(image).unzoomed("before")
    assert np.abs(before - image * (32, 32, 32, 255)).max() < 2


def test_a_transparent_colour_shows_as_transparent():
    image = Image.fromarray(np.tile(np.uint8([[255, 0, 0], [0, 255, 0]]), (4, 1, 1)))
    image.info["transparency"] = (0, 255, 0)
    assert Screen(image).unzoomed("before")[0, :, 3].tolist() == [255, 0]


def with_fill_value(values):
    return pytest.importorskip("xarray").DataArray(values, attrs={"_FillValue": -9999.9})


@pytest.mark.parametrize(
    "declare",
    [
        lambda values: np.where(values < 0, np.nan, values),
        lambda values: np.where(values < 0, np.inf, values),
        lambda values: np.ma.masked_less(values, 0),
        lambda values: pytest.importorskip("astropy.utils.masked").Masked(values, values < 0),
        lambda values: pytest.importorskip("pint").Quantity(np.ma.masked_less(values, 0), "K"),
        with_fill_value,
    ],
    ids=["NaN", "infinity", "np.ma", "astropy", "pint", "xarray"],
)
def test_gaps_have_their_own_colour_and_do_not_set_the_levels(declare):
    values = 100 + 50 * noise((20, 30))
    values[5, 7] = -9999.9
    screen = Screen(declare(values), 1)
    before = screen.unzoomed("before")
    assert np.array_equal((before == MAGENTA).all(axis=2), values < 0)
    assert np.ptp(before[values > 0]) == 255
    assert "missing" in screen.text("legend")


def test_nodata_is_a_gap_before_and_after():
    values = noise((20, 30), "u1") | 1
    values[5, 7] = 0
    screen = Screen(values, 1, nodata=0)
    for name in ("before", "after"):
        assert np.array_equal((screen.unzoomed(name) == MAGENTA).all(axis=2), values == 0)


def test_a_picture_of_nothing_but_gaps():
    assert (Screen(np.full((9, 9), np.nan)).pixels("after") == MAGENTA).all()


def test_a_refused_setting_is_shown_and_can_be_undone():
    screen = Screen(noise((9, 9, 4), "u1"), alpha=True)
    good = screen.pixels("after")
    screen["filter"].value = "bicubic"
    assert "negative weights" in screen.text("status")
    assert np.ptp(screen.pixels("after")) == 0
    screen["filter"].value = "antialias"
    assert np.array_equal(screen.pixels("after"), good)


@pytest.mark.parametrize(
    ("error", "message"), [(KeyboardInterrupt, "Interrupted"), (MemoryError, "MemoryError")]
)
def test_the_old_result_goes_before_a_blur_starts_and_stays_gone(monkeypatch, error, message):
    screen = Screen(noise((500, 500)), 1)
    seen_meanwhile = []

    def failing_blur(*args, **options):
        seen_meanwhile.extend([screen.text("status"), screen.role("busy") is not None])
        raise error

    monkeypatch.setattr(explorer, "blur", failing_blur)
    screen["radius"].value = 2
    assert seen_meanwhile == ["Blurring…", True]
    assert message in screen.text("status")
    screen["x"].value = 0
    assert np.ptp(screen.pixels("after")) == 0


def test_the_time_is_the_blurs_alone(monkeypatch):
    clock = [0.0]

    def taking(seconds, function):
        def slow(*args, **options):
            clock[0] += seconds
            return function(*args, **options)

        return slow

    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(explorer, "blur", taking(0.025, gblur.blur))
    monkeypatch.setattr(explorer, "read_picture", taking(1, explorer.read_picture))
    assert Screen(Image.new("RGB", (9, 9))).text("status").startswith("25 ms")

    dask_array = pytest.importorskip("dask.array")
    monkeypatch.setattr(dask_array.Array, "compute", taking(2, dask_array.Array.compute))
    assert Screen(dask_array.ones((9, 9))).text("status").startswith("2.0")


def test_a_device_array_is_shown(gpu):
    image = noise((20, 30, 3), "u1")
    screen = Screen(gblur.upload(image), 2)
    assert np.array_equal(screen.unzoomed("after"), gpu.blur(image, 2))
    assert "GPU" in screen.text("status")


def test_a_users_text_stays_text(monkeypatch):
    image = pytest.importorskip("xarray").DataArray(noise((9, 9)), dims=["<b>y", "x"])
    screen = Screen(image, axes=["<b>y", "x"])
    assert "&lt;b&gt;y" in screen.role("code").value

    def refusing_blur(*args, **options):
        raise ValueError("<b>y")

    monkeypatch.setattr(explorer, "blur", refusing_blur)
    screen["radius"].value = 2
    assert "&lt;b&gt;y" in screen.role("status").value


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (noise((6, 6, 6)), {"axes": (0, 1, 2)}, "one real picture"),
        (noise((5, 6, 6, 3)), {}, "one real picture"),
        (noise((6, 6), "c8"), {}, "one real picture"),
        (noise((0, 6)), {}, "one real picture"),
        (noise((6, 6)), {"radius": -1}, "radius"),
        (noise((6, 6)), {"out": noise((6, 6))}, "takes no out"),
    ],
)
def test_a_bad_start_raises(image, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gblur.explore(image, **options)


def test_its_packages_load_late_and_are_named_when_missing():
    script = """
import sys, gblur
assert not {"ipywidgets", "PIL"} & set(sys.modules)
sys.modules["ipywidgets"] = None
gblur.explore([[1.0]])
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert finished.stderr.endswith("pip install ipywidgets pillow\n")
