"""Writes the contact sheets of kernels, filters and effects to docs/images."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import gblur
import numpy as np
from gblur import effects, unity
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

Picture = NDArray[Any]
Looks = Mapping[str, Callable[[Picture], Picture]]

EXAMPLES = Path(__file__).parent
IMAGES = EXAMPLES.parent / "docs" / "images"
SIDE, GAP, CAPTION = 216, 4, 22

KERNELS: Looks = {
    "input": np.copy,
    "gaussian, radius 3": partial(gblur.blur, radius=3),
    "box, radius 5": partial(gblur.blur, radius=5, kernel="box"),
    "tap7, radius 1.5": partial(gblur.blur, radius=1.5, kernel="tap7"),
    "tap5, radius 1.5": partial(gblur.blur, radius=1.5, kernel="tap5"),
    "tap3, radius 1.5": partial(gblur.blur, radius=1.5, kernel="tap3"),
    "tap5, radius 4": partial(gblur.blur, radius=4, kernel="tap5"),
    "[-0.5, 2, -0.5], radius 1": partial(gblur.blur, kernel=[-0.5, 2, -0.5]),
}
FILTERS: Looks = {
    "input": np.copy,
    **{
        name: partial(gblur.blur, downsample=6, iterations=0, filter=name)
        for name in ("antialias", "nearest", "bilinear", "bicubic", "quilez", "trilinear")
    },
    "anisotropic, downsample (2, 6)": partial(
        gblur.blur, downsample=(2, 6), iterations=0, filter="anisotropic"
    ),
}
UNITY: Looks = {
    "input": np.copy,
    "gaussian_blur": unity.gaussian_blur,
    "gaussian_blur_plus": unity.gaussian_blur_plus,
    "single_pass, blur 0.15": partial(unity.single_pass, blur=0.15),
}
EFFECTS: Looks = {
    "input": np.copy,
    "kawase": effects.kawase,
    "dual, levels 2": partial(effects.dual, levels=2),
    "bokeh, radius 7": partial(effects.bokeh, radius=7),
    "bokeh, radius map 0 to 9": partial(
        effects.bokeh, radius=np.tile(np.linspace(0, 9, SIDE), (SIDE, 1))
    ),
    "tilt_shift, radius 7": partial(effects.tilt_shift, radius=7, center=(0.3, 0.5)),
    "iris, radius 7": partial(effects.iris, radius=7, center=(0.25, 0.45)),
    "directional, length 24, angle 30": partial(effects.directional, length=24, angle=30),
    "radial, strength 0.2": partial(effects.radial, strength=0.2),
    "grainy, radius 4": partial(effects.grainy, radius=4),
    "grainy, radius 4, samples 64": partial(effects.grainy, radius=4, samples=64),
    "bloom": effects.bloom,
}


def night() -> Picture:
    """One-pixel lights, far brighter than white, on a dim sky. Values are linear light."""
    rng = np.random.default_rng(3)
    sky = np.linspace((0.002, 0.003, 0.012), (0.012, 0.010, 0.025), SIDE)
    scene = np.repeat(sky[:, None], SIDE, axis=1).astype(np.float32)
    colours = np.array([(1, 0.55, 0.2), (1, 0.9, 0.7), (0.3, 0.6, 1), (1, 0.15, 0.1)])
    y, x = rng.integers(SIDE, size=(2, 45))
    scene[y, x] = rng.choice(colours, y.size) * rng.uniform(10, 60, (y.size, 1))
    return scene


def to_srgb(light: Picture) -> Picture:
    light = light.clip(0, 1)
    encoded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * encoded), np.uint8)


def with_point(look: Callable[[Picture], Picture], photo: Picture) -> Picture:
    """The look of `photo`, with what it makes of a single pixel magnified in a corner."""
    spread = look(np.pad([[1.0]], 11))
    grey = 255 * (spread - spread.min()) / np.ptp(spread)
    inset = np.kron(grey, np.ones((4, 4)))
    picture = look(photo)
    picture[-len(inset) :, -len(inset) :] = inset[..., None]
    return picture


def write_sheet(name: str, pictures: Mapping[str, Picture], columns: int = 4) -> None:
    width, height = SIDE + GAP, SIDE + CAPTION
    rows = -(-len(pictures) // columns)
    sheet = Image.new("RGB", (columns * width - GAP, rows * height), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    for index, (caption, picture) in enumerate(pictures.items()):
        x, y = index % columns * width, index // columns * height
        sheet.paste(Image.fromarray(picture), (x, y))
        draw.text((x + 2, y + SIDE + 2), caption, "black", font)
    # Subsampled chroma would fringe the coloured lights.
    sheet.save(IMAGES / name, quality=80, subsampling=0, optimize=True)
    print(f"Wrote docs/images/{name}")


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with Image.open(EXAMPLES / "photos" / "astronaut.jpg") as file:
        photo = np.asarray(file.resize((SIDE, SIDE), Image.Resampling.LANCZOS))
    lights = night()
    write_sheet("kernels.jpg", {name: with_point(look, photo) for name, look in KERNELS.items()})
    for sheet, looks in {"filters": FILTERS, "unity": UNITY, "effects": EFFECTS}.items():
        write_sheet(f"{sheet}.jpg", {name: look(photo) for name, look in looks.items()})
    write_sheet("night.jpg", {name: to_srgb(look(lights)) for name, look in EFFECTS.items()})


if __name__ == "__main__":
    main()
