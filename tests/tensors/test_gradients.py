"""The gradient is the transpose of the blur."""

import gblur
import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from reference.blur import by_matrices
from reference.borders import MODES
from reference.bounds import blur_tolerance
from reference.images import noise, photograph, point
from reference.weights import FILTERS, KERNELS

torch = pytest.importorskip("torch")

LOPSIDED = [0.1, -0.3, 0.7, 0.2]
PSF = noise((3, 4), "f8", seed=5) - 0.2
CALLS = {
    "gaussian": {"radius": 1.2},
    "wider than the image": {"radius": (9, 30)},
    "lopsided": {"kernel": LOPSIDED, "radius": (1, 1.6), "iterations": 2},
    "reduced": {"downsample": (2, 3), "kernel": "tap5", "filter": "bicubic"},
    "mip levels": {"downsample": 3, "filter": "trilinear"},
    "resized": {"shape": (3, 11), "kernel": LOPSIDED},
    "2-D": {"kernel": PSF, "iterations": 2},
    "per sample": {"radius": np.array([0.4, 1.5])[:, None, None], "kernel": LOPSIDED},
    "per latitude": {"radius": (1, np.linspace(0, 3, 6)[None, :, None]), "iterations": 2},
}


def gradient_of(place, shape, upstream, /, **options):
    image = place.tensor(np.zeros(shape, upstream.dtype)).requires_grad_()
    (gradient,) = torch.autograd.grad(place.blur(image, **options), image, place.tensor(upstream))
    return gradient.numpy(force=True)


def matrix_of(shape, /, radius=1.0, axes=(-2, -1), **options):
    """The reference's answer to each impulse, as rows."""
    impulses = np.eye(np.prod(shape)).reshape(-1, *shape)

    def batched(each):
        return each[None] if np.ndim(each) > 1 else each

    radius = tuple(map(batched, radius)) if isinstance(radius, tuple) else batched(radius)
    return by_matrices(impulses, radius, axes=axes, **options).values


def check_transpose(place, shape, dtype="f8", /, **options):
    options = {"axes": (-2, -1)} | options
    matrix = matrix_of(shape, **options | {"cval": 0.0})
    upstream = noise(matrix.shape[1:], dtype) - 0.3
    exact = np.tensordot(matrix, upstream, upstream.ndim).reshape(shape)
    scale = np.tensordot(abs(matrix), abs(upstream), upstream.ndim).max()
    gradient = gradient_of(place, shape, upstream, **options)
    np.testing.assert_allclose(gradient, exact, 0, 10 * blur_tolerance(upstream.dtype, scale))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_it_is_the_references_transpose(place, call, mode, dtype):
    check_transpose(place, (2, 6, 8), dtype, mode=mode, cval=0.5, **CALLS[call])


@st.composite
def random_calls(draw):
    shape = draw(st.tuples(st.integers(1, 9), st.integers(1, 40)))

    def for_each_axis(strategy):
        return draw(st.tuples(strategy, strategy))

    options = {
        "radius": for_each_axis(st.sampled_from([0, 0.3, 1, 1.5, 2.5, 7, 17, 60])),
        "downsample": for_each_axis(st.sampled_from([1, 1, 2, 3, 5])),
        "iterations": draw(st.integers(0, 3)),
        "kernel": draw(st.sampled_from([*KERNELS, LOPSIDED, [1.0, 0, 0]])),
        "filter": draw(st.sampled_from(FILTERS)),
        "mode": for_each_axis(st.sampled_from(MODES)),
        "axes": draw(st.sampled_from([(-2, -1), (-1, -2)])),
    }
    if draw(st.booleans()):
        options["shape"] = for_each_axis(st.integers(1, 20))
    return shape, options


@seed(0)
@settings(max_examples=settings().max_examples // 4)
@given(random_calls())
def test_random_calls(place, call):
    shape, options = call
    check_transpose(place, shape, **options)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "options",
    [
        {"radius": 1},
        {"radius": 4},
        {"radius": 30},
        {"radius": 40, "kernel": "box"},
        {"downsample": 3},
    ],
    ids=str,
)
def test_large_images_keep_the_float_bound(engine, mode, options):
    """They take tiles, shortcuts and fused shaders."""
    photo = photograph("coffee")[:200, :331].astype("f4") + 1e8 * point((200, 331, 3), (1, 2, 0))
    down, across = (matrix_of((len,), axes=-1, mode=mode, **options) for len in (200, 331))
    exact = np.einsum("iy,yxc,jx->ijc", down, photo.astype("f8"), across, optimize=True)
    image = torch.zeros(photo.shape, requires_grad=True)
    result = engine.blur(image, mode=mode, **options)
    gblur._native.force_simd(engine.simd)
    try:
        result.backward(torch.tensor(photo))
    finally:
        gblur._native.force_simd(None)
    assert gblur._native.last_engine() == engine.device
    np.testing.assert_allclose(image.grad, exact, rtol=1e-5)


@pytest.mark.parametrize("mode", ["mirror", "nearest"])
@pytest.mark.parametrize("widest", [2, 25])
def test_a_large_batch(place, mode, widest):
    sigmas = np.linspace(0, widest, 5)
    upstream = noise((5, 3, 120, 150))
    gradient = gradient_of(
        place, upstream.shape, upstream, radius=sigmas[:, None, None, None], mode=mode
    )
    for sigma, own, result in zip(sigmas, upstream, gradient, strict=True):
        down, across = (matrix_of((len,), sigma, -1, mode=mode) for len in (120, 150))
        np.testing.assert_allclose(result, down @ own @ across.T, rtol=1e-5)


@pytest.mark.parametrize("mode", ["mirror", "nearest"])
def test_margins_longer_than_the_axis(place, mode):
    check_transpose(place, (400,), radius=250, axes=-1, mode=mode)


def test_a_volume(place):
    modes = ("mirror", "wrap", "nearest")
    check_transpose(place, (4, 5, 6), axes=(-3, -2, -1), mode=modes, kernel=LOPSIDED, downsample=2)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("call", CALLS)
def test_gradcheck(place, call, mode):
    image = place.tensor(noise((2, 6, 8), "f8")).requires_grad_()

    def function(image):
        return place.blur(image, mode=mode, cval=0.5, **CALLS[call])

    quick = place.device == "gpu" and place.memory == "cpu"
    assert torch.autograd.gradcheck(function, image, check_forward_ad=True, fast_mode=quick)
    assert torch.autograd.gradgradcheck(lambda x: function(x) ** 2, image, fast_mode=True)


@pytest.mark.parametrize("name", gblur.unity.__all__)
@pytest.mark.parametrize("channels", [3, 4])
def test_the_unity_scripts(place, name, channels):
    image = place.tensor(noise((channels, 9, 10), "f8")).requires_grad_()

    def function(image):
        return place.run(getattr(gblur.unity, name), image, 2)

    assert torch.autograd.gradcheck(function, image, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(lambda x: function(x) ** 2, image, fast_mode=True)


@pytest.mark.parametrize(("given", "result"), [("c16", None), ("f8", "c16")])
def test_complex_numbers(place, given, result):
    image = place.tensor(noise((5, 6), given)).requires_grad_()
    assert torch.autograd.gradcheck(lambda x: place.blur(x, mode="mirror", dtype=result), image)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32], ids=str)
@pytest.mark.parametrize("result", [None, torch.float64], ids=str)
def test_the_gradient_has_the_images_type_and_format(place, dtype, result):
    image = place.tensor(noise((2, 3, 8, 9))).to(dtype, memory_format=torch.channels_last)
    blurred = place.blur(image.requires_grad_(), mode="nearest", dtype=result)
    blurred *= 2  # In place, as an activation may be.
    blurred.sum().backward()
    exact = 2 * matrix_of((8, 9), mode="nearest").sum((1, 2)).reshape(8, 9)
    assert image.grad.dtype == dtype
    np.testing.assert_allclose(image.grad[1, 2].double().cpu(), exact, rtol=2**-7)


def test_a_radius_that_changes_afterwards_does_not_change_the_gradient():
    sigma = torch.tensor([[1.0]])
    image = torch.rand(8, 9, requires_grad=True)
    result = gblur.blur(image, sigma)
    sigma += 1
    result.backward(image.detach())
    torch.testing.assert_close(image.grad, result)


WITHOUT_GRADIENT = {
    "alpha": lambda x: gblur.blur(x, alpha=True),
    "linear_light": lambda x: gblur.blur(x, linear_light=True),
    "omit": lambda x: gblur.blur(x, nan_policy="omit"),
    "nodata": lambda x: gblur.blur(x, nodata=0),
    "where": lambda x: gblur.blur(x, where=torch.ones(8, 9)),
    "weights": lambda x: gblur.blur(x, weights=np.ones((8, 9))),
    "an array as out": lambda x: gblur.blur(x, out=np.empty((4, 8, 9), "f4")),
    "an effect": lambda x: gblur.effects.bokeh(x, 2),
    "radius": lambda x: gblur.blur(x.detach(), x[0, 0, 0]),
    "radii": lambda x: gblur.blur(np.ones((4, 8, 9)), x[:, :1, :1]),
    "kernel": lambda x: gblur.blur(x.detach(), kernel=x[0, 0]),
    "cval": lambda x: gblur.blur(x.detach(), mode="constant", cval=x[0, 0, 0]),
    "a map": lambda x: gblur.blur(x.detach(), weights=x[0]),
    "a map of radii": lambda x: gblur.effects.bokeh(x.detach(), x[0]),
}


@pytest.mark.parametrize("name", WITHOUT_GRADIENT)
def test_a_gradient_is_never_dropped(name):
    call = WITHOUT_GRADIENT[name]
    image = torch.rand(4, 8, 9, requires_grad=True)
    with pytest.raises(RuntimeError, match="requires a gradient"):
        call(image)
    with torch.autograd.forward_ad.dual_level(), pytest.raises((RuntimeError, TypeError)):
        call(torch.autograd.forward_ad.make_dual(image.detach(), torch.ones(4, 8, 9)))
    with torch.no_grad():
        assert call(image).shape == image.shape
