"""What this machine has: hardware, instruction sets and optional libraries."""

import importlib
import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import cv2
import gblur
from gblur import _native

from .peers import libblur
from .result import Setup

LIBRARIES = ("numpy", "scipy", "pillow", "torchvision", "kornia", "dask", "dask-image")
simd_levels, force_simd = _native.simd_levels, _native.force_simd


@cache
def gpu() -> str | None:
    """The name of the real GPU. A software adapter's times would mean nothing."""
    if os.environ.get("GBLUR_DEVICE") == "cpu":
        return None
    return next((device.name for device in gblur.devices() if device.kind == "gpu"), None)


def hide_gpu() -> None:
    """From gblur and its peers, here and in new processes. Call it before they look for one."""
    os.environ.update(GBLUR_DEVICE="cpu", CUDA_VISIBLE_DEVICES="")


def limit_threads(count: int) -> None:
    """The other peers follow gblur's count, or read the environment when they are imported."""
    for name in ("GBLUR_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ[name] = str(count)
    gblur.set_num_threads(count)
    cv2.setNumThreads(count)


@cache
def optional(module: str) -> Any:
    """The module, or None where it is not installed."""
    try:
        return importlib.import_module(module)
    except Exception as error:
        if not isinstance(error, ModuleNotFoundError):  # a peer must not drop out unnoticed
            print(f"{module} is installed but unusable: {error}")
        return None


def output_of(module: str, *arguments: object) -> str:
    """What a module prints when it is run in a new process."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    child = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    if child.returncode:
        raise RuntimeError(child.stderr.strip().rpartition("\n")[2] or child.returncode)
    return child.stdout


def processor() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return model[1] if model else platform.processor() or platform.machine()


def describe(flags: str) -> Setup:
    versions = {"Python": platform.python_version(), "gblur": gblur.__version__}
    versions["OpenCV"] = cv2.__version__
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    if libblur.library():
        versions["libblur"] = libblur.version()
    if gpu() and (cupy := optional("cupy")):
        versions["CuPy"] = cupy.__version__
    return {
        "cpu": processor(),
        "threads": str(gblur.get_num_threads()),
        "simd": _native.simd_level(),
        "gpu": gpu() or "",
        "versions": ", ".join(f"{name} {version}" for name, version in versions.items()),
        "flags": flags,
    }


def title(setup: Setup) -> str:
    """Such as `2 threads, AVX2`."""
    simd = setup["simd"].upper().replace("AVX512", "AVX-512")
    card = re.sub(r"^NVIDIA | \d+GB.*", "", setup["gpu"])
    return ", ".join(filter(None, [f"{setup['threads']} threads", simd, card]))
