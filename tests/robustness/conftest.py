import pytest


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    """The name of each engine, which unlike an `Engine` can be sent to a fresh interpreter."""
    return request.getfixturevalue(request.param).device
