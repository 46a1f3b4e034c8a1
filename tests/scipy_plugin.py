"""A pytest plugin that runs the Gaussian cases of scipy's own tests on `gblur.ndimage`.

PYTHONPATH=tests GBLUR_DEVICE=cpu pytest -p scipy_plugin --pyargs scipy.ndimage.tests.test_filters
"""

import functools
import os

import gblur
import pytest
from scipy import ndimage
from scipy._lib._array_api import xp_capabilities_table


def replacement(name):
    ours, theirs = getattr(gblur.ndimage, name), getattr(ndimage, name)

    @functools.wraps(ours)
    def call(input, *args, **kwargs):
        # scipy's cases expect an integer Laplacian or magnitude to be put together from rounded
        # terms, whereas gblur rounds once. So scipy puts those together, from gblur's terms.
        is_composite = not name.startswith("gaussian_filter") and input.dtype.kind in "iu"
        result = (theirs if is_composite else ours)(input, *args, **kwargs)
        assert gblur._native.last_engine() == os.environ["GBLUR_DEVICE"]
        return result

    xp_capabilities_table[call] = xp_capabilities_table[theirs]
    return call


for name in gblur.ndimage.__all__:
    setattr(ndimage, name, replacement(name))
ndimage._filters.gaussian_filter = ndimage.gaussian_filter


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if "gauss" in item.name]
    for item in items:
        if item.originalname == "test_gaussian_filter_float16":
            item.add_marker(pytest.mark.xfail(reason="gblur takes float16", strict=True))
