"""`gblur.explore`, the progress bar, and the stored form of the tutorial."""

import html
import io
import json
import re
import sys
from pathlib import Path

import gblur
import numpy as np
import pytest
from PIL import Image
from reference.images import noise, photograph


class Explorer:
    def __init__(self, image, **options):
        pytest.importorskip("ipywidgets")
        panel, self.pictures, self.status, self.code = gblur.explore(image, **options).children
        self.controls = {control.description: control for control in panel.children}

    def shown(self):
        """The pixels before and after."""
        return [np.asarray(Image.open(io.BytesIO(each.value))) for each in self.pictures.children]


def test_the_picture_and_the_call_follow_the_controls():
    image = photograph("coffee")
    explorer = Explorer(image, mode="wrap")
    moves = {"radius": 2.5, "downsample": 2, "iterations": 3, "kernel": "tap5", "filter": "nearest"}
    for name, value in moves.items():
        explorer.controls[name].value = value
    before, after = explorer.shown()
    assert np.array_equal(before, image)
    assert np.array_equal(after, gblur.blur(image, mode="wrap", **moves))
    call = html.unescape(re.sub("</?code>", "", explorer.code.value))
    assert np.array_equal(eval(call, {"gblur": gblur, "image": image}), after)
    assert re.fullmatch(r"[\d.]+ ms on the [CG]PU", explorer.status.value)


@pytest.mark.parametrize(
    "image",
    [
        noise((3, 20, 30)),
        noise((20, 30), "u2"),
        noise((20, 30), "?"),
        np.ma.masked_greater(1e4 * noise((20, 30)), 9e3),
        Image.fromarray(noise((20, 30, 3), "u1")).convert("P"),
        Image.fromarray(noise((20, 30), "u2")),
    ],
    ids=["CHW", "uint16", "bool", "masked", "palette", "I;16"],
)
def test_other_pictures_fill_the_range_of_the_screen(image):
    before, after = Explorer(image).shown()
    assert before.shape[:2] == after.shape[:2] == (20, 30)
    assert np.ptp(before) > 240
    assert 0 < after.std(axis=(0, 1)).sum() < before.std(axis=(0, 1)).sum()


def test_a_refused_setting_is_shown_and_can_be_undone():
    explorer = Explorer(noise((9, 9, 4), "u1"), alpha=True)
    explorer.controls["filter"].value = "bicubic"
    assert "negative weights" in explorer.status.value
    explorer.controls["filter"].value = "bilinear"
    assert " ms " in explorer.status.value


def test_a_users_text_stays_text():
    image = pytest.importorskip("xarray").DataArray(noise((9, 9)), dims=["<b>y", "x"])
    assert "&lt;b&gt;y" in Explorer(image, axes=["<b>y", "x"]).code.value


def test_a_volume_is_refused():
    with pytest.raises(ValueError, match="one real picture"):
        Explorer(noise((6, 6, 6)), axes=(0, 1, 2))


@pytest.mark.parametrize(("delay", "is_shown"), [(0, True), (3600, False)])
def test_progress_shows_only_after_its_delay(engine, monkeypatch, capsys, delay, is_shown):
    pytest.importorskip("tqdm")
    monkeypatch.setattr(gblur._host, "PROGRESS_DELAY", delay)
    image = noise((64, 64))
    assert np.array_equal(engine.blur(image, progress=True), engine.blur(image))
    assert ("gblur: 100%" in capsys.readouterr().err) == is_shown


def test_progress_names_the_package_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    with pytest.raises(ImportError, match="pip install tqdm"):
        gblur.blur(noise((4, 4)), progress=True)


def test_the_tutorial_is_stored_without_outputs():
    notebook = json.loads((Path(__file__).parents[1] / "examples/tutorial.ipynb").read_bytes())
    assert not any(cell.get("outputs") for cell in notebook["cells"])
