"""Blurs a photograph, writes before-and-after.png, and prints the device and the time."""

import time
from pathlib import Path

import gblur
import numpy as np
from PIL import Image

RADIUS = 6

photo = np.asarray(Image.open(Path(__file__).parent / "photos" / "coffee.jpg"))
gblur.blur(photo, RADIUS)  # The first call makes the plan and starts the device.

start = time.perf_counter()
blurred = gblur.blur(photo, RADIUS)
milliseconds = 1000 * (time.perf_counter() - start)

Image.fromarray(np.hstack([photo, blurred])).save("before-and-after.png")
height, width = photo.shape[:2]
device = gblur.explain(photo, RADIUS).device.upper()
print(f"Blurred {width}x{height} pixels at radius {RADIUS} on the {device}: {milliseconds:.2f} ms")
print("Wrote before-and-after.png")
