"""The `place` fixture: where a tensor lies, and the engine that blurs it."""

from dataclasses import dataclass

import gblur
import pytest
from gblur import _native


@dataclass(frozen=True)
class Place:
    memory: str
    device: str

    def tensor(self, array):
        import torch

        return torch.tensor(array, device=self.memory)

    def run(self, function, *args, **options):
        result = function(*args, device=self.device, **options)
        assert result.numel() == 0 or _native.last_engine() == self.device
        assert result.device.type == self.memory
        return result

    def blur(self, *args, **options):
        return self.run(gblur.blur, *args, **options)


@pytest.fixture
def cuda():
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs a CUDA device")
    return Place("cuda", "gpu")


@pytest.fixture(params=["cpu", "gpu", "cuda"])
def place(request):
    found = request.getfixturevalue(request.param)
    return found if request.param == "cuda" else Place("cpu", request.param)
