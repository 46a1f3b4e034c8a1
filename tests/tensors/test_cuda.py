"""The bridge to CUDA's memory: streams, threads and memory."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gblur
import numpy as np
import pytest
from gblur import _native
from reference.blur import by_matrices
from reference.images import chance, noise
from scipy import ndimage

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.usefixtures("cuda")

SHAPE = (2, 3, 200, 300)


def hold_up_the_stream(seconds=0.2):
    torch.cuda._sleep(int(seconds * 2e9))


def flat(level, shape=SHAPE):
    return torch.full(shape, level, dtype=torch.uint8, device="cuda")


@pytest.fixture
def cupy():
    # CuPy is no requirement of the tests, so its absence must not read as a missing package.
    return pytest.importorskip("cupy", reason="needs CuPy")


def test_a_chain_is_queued_without_waiting(cuda):
    image = noise(SHAPE)
    source = cuda.tensor(image)
    cuda.blur(source * 1, 2, mode="wrap")
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        result = torch.zeros_like(source)
        hold_up_the_stream(1)
        held = torch.cuda.current_stream().record_event()
        result.copy_(source)
        for _ in range(8):
            result = cuda.blur(result * 1, 2, mode="wrap")
        assert not held.query()
        by_matrices(image, 2, iterations=8, mode="wrap").check(result.cpu().numpy())


def test_streams_do_not_spoil_each_others_buffers(cuda):
    streams = [torch.cuda.Stream() for _ in range(3)] + [torch.cuda.default_stream()]
    results = []
    for level in range(40):
        with torch.cuda.stream(streams[level % 4]):
            hold_up_the_stream(0.02 if level % 3 == 0 else 0)
            # Growing sizes replace the buffers while earlier calls are still queued.
            results.append(cuda.blur(flat(level, (1 + level, 3, 400, 500)), 2))
    torch.cuda.synchronize()
    assert [result.unique().tolist() for result in results] == [[level] for level in range(40)]


def test_threads(cuda):
    def work(level):
        with torch.cuda.stream(torch.cuda.Stream()):
            for turn in range(50):
                assert (cuda.blur(flat(level + turn), 1 + turn % 3) == level + turn).all()
                on_host = gblur.blur(np.full((99, 99), level, "u1"), device="gpu")
                assert (on_host == level).all()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(0, 180, 30)))


def test_memory_is_flat_over_many_calls(cuda):
    def calls(count):
        for turn in range(count):
            cuda.blur(flat(turn % 256, (1 + turn % 5, 3, 64, 64)), 0.5 + turn % 200 / 50)
        torch.cuda.synchronize()
        return _native.gpu_memory(), torch.cuda.memory_reserved(), len(os.listdir("/proc/self/fd"))

    before = calls(1000)
    after = calls(10_000)
    assert after[0] <= before[0] + (4 << 20)
    assert after[1:] == before[1:]


def test_a_batch_larger_than_a_buffer_goes_in_parts(cuda):
    image = noise((7, 3, 100, 150))
    options = {
        "radius": np.linspace(0.5, 3, 7)[:, None, None, None],
        "where": chance((7, 1, 100, 150), 0.5),
        "weights": noise((100, 150), seed=2),
    }
    _native.limit_gpu(256 << 10, None)
    try:
        by_matrices(image, **options).check(cuda.blur(cuda.tensor(image), **options).cpu().numpy())
        with pytest.raises(gblur.DeviceError, match="needs a buffer"):
            cuda.blur(flat(0, (900, 900)))
    finally:
        _native.limit_gpu(None, None)


@pytest.mark.parametrize("radius", [1, 30], ids=["sharing", "working"])
def test_running_out_of_memory_leaves_the_bridge_usable(cuda, radius):
    large = flat(3, (4, 3, 4000, 3000 + radius))
    cuda.blur(large if radius == 30 else flat(1))
    _native.limit_gpu(None, 1)
    try:
        with pytest.raises(gblur.DeviceError, match="out of memory"):
            cuda.blur(large, radius)
    finally:
        _native.limit_gpu(None, None)
    assert (cuda.blur(large, radius) == 3).all()


def run_alone(code, **environment):
    script = f"import gblur, torch\n{code}"
    return subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )


@pytest.mark.skipif(os.environ.get("GBLUR_SLOW") != "1", reason="it takes the whole card")
@pytest.mark.parametrize("first", [1, 64], ids=["sharing", "working"])
def test_torchs_cache_is_emptied_when_it_holds_the_whole_card(first):
    outcome = run_alone(f"""
image = torch.ones(64, 3, 512, 512, device="cuda")
gblur.blur(image[:{first}]).sum().item()
torch.cuda.empty_cache()
free, _ = torch.cuda.mem_get_info()
spare = torch.empty(free - (64 << 20), dtype=torch.uint8, device="cuda")
del spare
assert gblur.blur(image, 30).allclose(image)
""")
    assert outcome.returncode == 0, outcome.stderr


def test_without_vulkan_the_error_says_what_to_do():
    code = """
image = torch.ones(9, 9, device="cuda")
assert gblur.blur(image, device="cpu").allclose(image)
print("through the host", flush=True)
gblur.blur(image)
"""
    outcome = run_alone(code, VK_DRIVER_FILES=os.devnull, VK_ICD_FILENAMES=os.devnull)
    assert "through the host" in outcome.stdout
    assert "DeviceError" in outcome.stderr
    assert "libvulkan1" in outcome.stderr


def test_exiting_with_work_in_the_queue():
    outcome = run_alone("""
image = gblur.blur(torch.ones(999, 999, device="cuda"))
torch.cuda._sleep(10**9)
gblur.blur(image)
""")
    assert (outcome.returncode, outcome.stderr) == (0, "")


@pytest.mark.filterwarnings("ignore:The CUDA Graph is empty")
def test_a_cuda_graph_refuses(cuda):
    image = flat(1)
    cuda.blur(image)
    with torch.cuda.graph(torch.cuda.CUDAGraph()), pytest.raises(gblur.DeviceError, match="graph"):
        gblur.blur(image)


def test_the_compiler_keeps_the_blur_out_of_its_cuda_graphs():
    compiled = torch.compile(
        lambda x: gblur.blur(x + 1, 2) + 1, mode="reduce-overhead", fullgraph=True
    )
    for level in range(5):
        assert (compiled(flat(level)) == level + 2).all()


@pytest.mark.parametrize("device", ["gpu", "cpu"])
@pytest.mark.parametrize(
    "options", [{}, {"alpha": True, "axes": (1, 2)}, {"shape": (9, 7)}], ids=str
)
def test_cupy(cupy, device, options):
    image = noise((4, 60, 90), "u1")
    with cupy.cuda.Stream(non_blocking=True):
        result = gblur.blur(cupy.asarray(image)[:, ::2], 2, device=device, **options)
        assert type(result) is cupy.ndarray
        assert _native.last_engine() == device
        by_matrices(image[:, ::2], 2, **options).check(result.get())


def test_cupy_as_out_and_as_a_map(cupy):
    image, where = noise((60, 90)), chance((60, 90), 0.5)
    array = cupy.asarray(image)
    assert gblur.blur(array, 2, where=cupy.asarray(where), out=array) is array
    by_matrices(image, 2, where=where).check(array.get())
    with pytest.raises(TypeError, match="out must be a CuPy array"):
        gblur.blur(array, out=image)


@pytest.mark.parametrize("name", ["gaussian_gradient_magnitude", "uniform_filter", "sobel"])
def test_scipys_filters_keep_cupy_on_the_card(cupy, name):
    image = noise((60, 90), "f8")
    size = () if name == "sobel" else (3,)
    result = getattr(gblur.ndimage, name)(cupy.asarray(image), *size)
    np.testing.assert_allclose(result.get(), getattr(ndimage, name)(image, *size), atol=1e-13)
