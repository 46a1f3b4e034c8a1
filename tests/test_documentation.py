"""The examples in the docstrings, the README and the manual run."""

import doctest
import importlib
import pkgutil
import re
import shutil
from pathlib import Path

import gblur
import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
OPTIONAL = {"dask", "ipywidgets", "torch", "torchvision", "tqdm", "xarray", "zarr"}
DOCSTRINGS = [
    found
    for module in pkgutil.iter_modules(gblur.__path__, "gblur.")
    if module.name != "gblur.torch"  # It needs PyTorch, and has its examples in the manual.
    for found in doctest.DocTestFinder().find(importlib.import_module(module.name), globs={})
    if found.examples
]


def require(source, request):
    """Skips an example that needs what this machine lacks."""
    if re.search(r'gblur\.upload|device="gpu"', source):
        request.getfixturevalue("gpu")
    source = source.replace("explore(", "ipywidgets ").replace("progress=True", "tqdm")
    for package in OPTIONAL.intersection(re.findall(r"[a-z]+", source)):
        pytest.importorskip(package)


@pytest.mark.parametrize("docstring", DOCSTRINGS, ids=lambda docstring: docstring.name)
def test_docstring(docstring, request):
    require("".join(example.source for example in docstring.examples), request)
    docstring.globs = {"gblur": gblur, "np": np}
    assert doctest.DocTestRunner().run(docstring).failed == 0


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/api.md",
        "docs/accuracy.md",
        "docs/ecosystem.md",
        "docs/effects.md",
        "docs/kernels.md",
        "docs/notebook.md",
        "docs/ndimage.md",
        "docs/tensors.md",
    ],
)
def test_page(page, request, tmp_path, monkeypatch):
    """A page's blocks run in turn, in a folder that holds a copy of `examples`."""
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)
    assert blocks
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for number, block in enumerate(blocks, 1):
        require(block, request)
        exec(compile(block, f"{page}, block {number}", "exec"), names)
