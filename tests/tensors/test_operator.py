"""The operator, as PyTorch's compiler and transforms meet it."""

import itertools

import gblur
import numpy as np
import pytest
from reference.blur import by_matrices
from reference.borders import MODES
from reference.images import noise

torch = pytest.importorskip("torch")
from torch.autograd import forward_ad  # noqa: E402
from torch.utils._python_dispatch import TorchDispatchMode  # noqa: E402

LOPSIDED = [0.1, -0.3, 0.7, 0.2]


@pytest.fixture(autouse=True)
def _fresh_compiler():
    torch.compiler.reset()


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator.namespace == "gblur":
            self.calls.append(args)
        return operator(*args, **kwargs or {})


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("options", "form"),
    [
        ({"kernel": LOPSIDED, "downsample": 2}, torch.contiguous_format),
        (
            {"radius": np.array([1.0, 2])[:, None, None, None], "shape": (5, 12)},
            torch.channels_last,
        ),
    ],
    ids=["lopsided", "resized"],
)
def test_opcheck(place, mode, options, form):
    image = place.tensor(noise((2, 3, 8, 9))).contiguous(memory_format=form).requires_grad_()
    with Recorder() as recorder:
        result = place.blur(image, mode=mode, **options)
        result.backward(result.detach())
    assert [call[-1] for call in recorder.calls] == [False, True]
    for tensor, *rest in recorder.calls:
        torch.library.opcheck(
            torch.ops.gblur.blur.default, (tensor.detach().requires_grad_(), *rest)
        )


def everything(image, sigmas, kernel):
    blurred = gblur.blur(image * 2, 1.5, mode="mirror") + gblur.blur(image, sigmas, downsample=2)
    blurred = blurred + gblur.blur(image, kernel=kernel) + gblur.blur(image, kernel=LOPSIDED)
    blurred = blurred + gblur.unity.gaussian_blur(image) + gblur.unity.single_pass(image, 2)
    blurred = gblur.unity.gaussian_blur_plus(blurred)
    return gblur.blur(blurred, (1, 2), shape=(4, 5), dtype=torch.float64).sin()


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
@pytest.mark.parametrize("memory", ["cpu", "cuda"])
def test_one_graph(request, backend, memory):
    if memory == "cuda":
        request.getfixturevalue("cuda")
    compiled = torch.compile(everything, fullgraph=True, backend=backend)
    for batch in (2, 3):  # The second makes the size symbolic.
        image = torch.rand(batch, 4, 12, 14, device=memory, requires_grad=True)
        others = torch.rand(batch, 1, 1, 1, device=memory), torch.rand(3, 2, device=memory)
        results = [function(image, *others) for function in (compiled, everything)]
        torch.testing.assert_close(*results, rtol=1e-4, atol=1e-4)
        gradients = [torch.autograd.grad(result.sum(), image) for result in results]
        torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


def test_a_new_radius_needs_no_new_graph():
    compiled = torch.compile(gblur.blur, fullgraph=True, backend="aot_eager")
    image = noise((3, 12, 14))
    for radius in np.linspace(0.5, 3, 12).tolist():
        by_matrices(image, radius).check(compiled(torch.tensor(image), radius).numpy())


def test_options_without_a_gradient_compile_too():
    def function(image, matte):
        return gblur.blur(image, 2, alpha=True, where=matte, out=torch.empty_like(image))

    arguments = torch.rand(4, 12, 14), torch.rand(12, 14)
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    assert compiled(*arguments).equal(function(*arguments))


def test_an_effect_breaks_the_graph_and_is_right():
    def function(image):
        return gblur.effects.bokeh(image * 2, 3) + 1

    image = torch.rand(3, 12, 14)
    assert torch.compile(function, backend="aot_eager")(image).equal(function(image))


def test_an_exported_program_runs(tmp_path):
    class Model(torch.nn.Module):
        def forward(self, image):
            return gblur.blur(image, 2, mode="nearest")

    torch.export.save(torch.export.export(Model(), (torch.rand(3, 8, 9),)), tmp_path / "model.pt2")
    image = noise((3, 8, 9))
    result = torch.export.load(tmp_path / "model.pt2").module()(torch.tensor(image))
    by_matrices(image, 2, mode="nearest").check(result.numpy())


def test_the_text_in_exported_programs_stays_readable():
    """Never change this text: programs that users have saved hold ones like it."""
    settings = (
        '{"downsample": [1, 2], "iterations": 2, "kernel": "tap5", "filter": "bicubic", '
        '"truncate": 4.0, "mode": ["constant", "wrap"], "cval": {"real": 1.0, "imag": 2.0}, '
        '"axes": [0, 1], "alpha": null, "linear_light": false, "nan_policy": "propagate", '
        '"nodata": [], "dtype": "complex64", "opaque": false, "device": "cpu", "progress": false}'
    )
    pytest.importorskip("gblur.torch")
    image = noise((8, 10), "c8")
    arguments = [torch.tensor(1.5)], settings, None, None, None, [4, 5], False
    result = torch.ops.gblur.blur(torch.tensor(image), *arguments)
    options = {"kernel": "tap5", "filter": "bicubic", "mode": ("constant", "wrap"), "shape": (4, 5)}
    for part, own, cval in [(image.real, result.real, 1), (image.imag, result.imag, 2)]:
        by_matrices(part, 1.5, (1, 2), 2, cval=cval, **options).check(own.numpy())


def test_function_transforms():
    def function(image):
        return gblur.blur(image, mode="nearest", kernel=LOPSIDED)

    images = torch.rand(3, 5, 6, dtype=torch.float64)
    expected = torch.autograd.functional.jacobian(function, images[0])
    torch.testing.assert_close(torch.vmap(function)(images), torch.stack([*map(function, images)]))
    torch.testing.assert_close(torch.func.jacfwd(function)(images[0]), expected)
    image = images[0].requires_grad_()
    result = function(image)
    rows = torch.vmap(lambda row: torch.autograd.grad(result, image, row)[0])(
        torch.eye(30).double().view(30, 5, 6)
    )
    torch.testing.assert_close(rows.view(5, 6, 5, 6), expected)


@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this PyTorch has no jit.trace")
@pytest.mark.filterwarnings("ignore")
def test_a_trace_holds_no_constant_result():
    first, second = torch.rand(2, 8, 9)
    assert torch.jit.trace(lambda x: gblur.blur(x, 2), first)(second).equal(gblur.blur(second, 2))
    with pytest.raises(RuntimeError, match="for a constant"):
        torch.jit.trace(lambda x: gblur.effects.bokeh(x, 2), first)


def test_second_derivatives_in_every_mode():
    def loss(image):
        blurred = gblur.blur(image, mode="mirror", kernel=LOPSIDED, shape=(3, 7))
        return (blurred**3).sum() + (image**2).sum()

    image, direction = torch.rand(2, 4, 5, dtype=torch.float64)
    expected = torch.autograd.functional.hessian(loss, image)
    for outer, inner in itertools.product([torch.func.jacfwd, torch.func.jacrev], repeat=2):
        torch.testing.assert_close(outer(inner(loss))(image), expected)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(image.requires_grad_(), direction)
        product = forward_ad.unpack_dual(torch.autograd.grad(loss(dual), dual)[0]).tangent
    torch.testing.assert_close(product, torch.tensordot(expected, direction))


def test_a_tangent_of_a_mapped_blur():
    images, directions = torch.rand(2, 3, 8, 9)
    sigmas = torch.tensor([0.5, 1, 2])
    _, tangent = torch.func.jvp(
        lambda x: torch.vmap(gblur.blur)(x, sigmas), (images,), (directions,)
    )
    torch.testing.assert_close(tangent, gblur.blur(directions, sigmas[:, None, None]))


class WithRadius(torch.nn.Module):
    def forward(self, image, radius):
        return gblur.blur(image, radius)


@pytest.mark.parametrize(
    "ask",
    [
        lambda x, r: torch.vmap(gblur.blur)(x[None], r[None]).sum().backward(),
        lambda x, r: torch.func.grad(lambda r: gblur.blur(x, r).sum())(r),
        lambda x, r: torch.func.jvp(lambda r: gblur.blur(x, r), (r,), (r,)),
        lambda x, r: torch.compile(gblur.blur, backend="aot_eager")(x, r),
        lambda x, r: torch.export.export(WithRadius(), (x, r.detach())).module()(x, r),
    ],
    ids=["vmap", "grad", "jvp", "compile", "export"],
)
def test_no_transform_drops_a_radiuss_gradient(ask):
    with pytest.raises(RuntimeError, match="radius requires a gradient"):
        ask(torch.rand(8, 9, requires_grad=True), torch.tensor(1.0, requires_grad=True))


def test_new_sizes_need_no_new_graph():
    transform = pytest.importorskip("gblur.torch").GaussianBlur()

    def function(image):
        return gblur.blur(transform(image), shape=(image.shape[2] // 2, 5))

    compiled = torch.compile(function, fullgraph=True, dynamic=True, backend="aot_eager")
    for size in range(10, 22):
        torch.testing.assert_close(
            compiled(torch.ones(size, 3, size, 9)), torch.ones(size, 3, size // 2, 5)
        )
