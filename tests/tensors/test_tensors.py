"""A tensor gives a tensor of its own device, type and memory format."""

import subprocess
import sys

import gblur
import numpy as np
import pytest
from reference.blur import by_matrices
from reference.bounds import assert_same_bits
from reference.images import DTYPES, chance, noise, photograph

torch = pytest.importorskip("torch")


def values(tensor):
    return tensor.numpy(force=True)


def test_importing_gblur_leaves_torch_alone():
    code = "import sys; from gblur import *; blur([1.0, 2]); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_types(place, dtype):
    image = noise((2, 3, 21, 35), dtype)
    by_matrices(image, 1.5).check(values(place.blur(place.tensor(image), 1.5)))


@pytest.mark.parametrize("radius", [0, 1, 4, 20])
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_a_photograph_as_torchvision_decodes_it(place, radius, dtype):
    photo = photograph("coffee").astype(dtype)
    result = place.blur(place.tensor(photo).permute(2, 0, 1), radius).permute(1, 2, 0)
    assert result.is_contiguous()
    by_matrices(photo, radius).check(values(result))


def test_bfloat16(place):
    image = place.tensor(noise((3, 20, 30))).bfloat16()
    result = place.blur(image, 2)
    assert result.dtype == torch.bfloat16
    exact = by_matrices(values(image.double()), 2).values
    np.testing.assert_allclose(values(result.double()), exact, rtol=2**-8)
    assert place.blur(image, 2, dtype=torch.float32).dtype == torch.float32
    assert place.blur(image.float(), 2, dtype=torch.bfloat16).equal(result)


def test_nodata_is_rounded_as_the_tensor_was(place):
    image = place.tensor(np.array([5.0, 5, -9999, 5, 5])).bfloat16()
    assert place.blur(image, nodata=-9999).equal(image)


@pytest.mark.parametrize("dtype", ["f8", "c8"])
def test_another_type(place, dtype):
    image = noise((20, 30), "u1")
    result = place.blur(place.tensor(image), dtype=dtype)
    np.testing.assert_allclose(values(result), by_matrices(image, dtype="f8").values, rtol=1e-5)
    assert values(result).dtype == dtype


VIEWS = {
    "contiguous": lambda x: x,
    "channels_last": lambda x: x.contiguous(memory_format=torch.channels_last),
    "cropped": lambda x: x[:, :, 3:-2, 1:-4],
    "cropped channels_last": lambda x: VIEWS["channels_last"](x)[:, :, 3:-2, 1:-4],
    "stepped": lambda x: x[::2, :, ::2, ::3],
    "transposed": lambda x: x.mT,
    "expanded": lambda x: x[:1, :1].expand(x.shape),
    "offset": lambda x: x[1:],
    "negated": lambda x: torch.complex(x, x).conj().imag,
}
CALLS = {
    "plain": {},
    "per sample": {"radius": np.array([0.5, 2, 1, 3])[:, None, None, None]},
    "per channel": {"radius": np.array([0.5, 2, 1, 3])[None, :, None, None]},
    "resized": {"shape": (7, 9), "mode": ("wrap", "nearest"), "axes": (3, 2)},
    "alpha": {"alpha": True},
    "volume": {"axes": (1, 2, 3)},
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("view", VIEWS)
def test_memory_formats(place, view, call):
    image = VIEWS[view](place.tensor(noise((4, 4, 24, 31))))
    options = dict(CALLS[call])
    if call == "per sample":
        options["radius"] = options["radius"][: len(image)]
    result = place.blur(image, **options)
    form = torch.channels_last if "channels_last" in view else torch.contiguous_format
    assert result.is_contiguous(memory_format=form)
    by_matrices(values(image), **{"axes": (2, 3)} | options).check(values(result))


def test_channels_come_first_where_both_fit(place):
    red = np.zeros((2, 3, 4, 4), "f4")
    red[:, 0] = 1
    assert_same_bits(values(place.blur(place.tensor(red))), red)
    assert gblur.explain(place.tensor(red[0])).axes == (1, 2)
    assert gblur.explain(place.tensor(noise((9, 8, 3)))).axes == (0, 1)
    assert gblur.explain(place.tensor(noise((9, 8, 3))).permute(2, 0, 1)).axes == (1, 2)


@pytest.mark.parametrize("shape", [(), (0,), (0, 3, 8, 8), (1,), (1, 1, 1, 1)], ids=str)
def test_tiny_and_empty(place, shape):
    image = place.tensor(noise(shape))
    torch.testing.assert_close(place.blur(image), image)


@pytest.mark.parametrize("view", ["contiguous", "channels_last"])
@pytest.mark.parametrize("convert", [np.asarray, torch.as_tensor], ids=["arrays", "tensors"])
def test_maps(place, view, convert):
    image = noise((2, 3, 20, 30))
    maps = {"weights": noise((2, 1, 20, 30), seed=3), "where": chance((20, 30), 0.5)}
    given = {name: convert(each) for name, each in maps.items()}
    if convert is torch.as_tensor:
        given = {name: each.to(place.memory) for name, each in given.items()}
    result = place.blur(VIEWS[view](place.tensor(image)), 2, **given)
    by_matrices(image, 2, **maps).check(values(result))


def test_tensors_as_arguments(place):
    image = noise((2, 3, 20, 30))
    sigmas = np.array([1, 2.5])[:, None, None, None]
    psf = noise((3, 4), "f8")
    for options in [{"radius": sigmas}, {"radius": np.array([1.0, 2])}, {"kernel": psf}]:
        tensors = {name: place.tensor(each) for name, each in options.items()}
        exact = by_matrices(image, **options)
        exact.check(values(place.blur(place.tensor(image), **tensors)))
        exact.check(gblur.blur(image, **tensors))
    mixed = place.blur(place.tensor(image), (2, place.tensor(sigmas)))
    by_matrices(image, (2, sigmas)).check(values(mixed))


def test_missing_values(place):
    image = np.where(chance((30, 40), 0.1), np.nan, noise((30, 40)))
    result = place.blur(place.tensor(image), 2, nan_policy="omit")
    by_matrices(image, 2, nan_policy="omit").check(values(result))
    with pytest.raises(ValueError, match="contains NaN"):
        place.blur(place.tensor(image), nan_policy="raise")


EFFECTS = [
    (gblur.effects.bokeh, 5),
    (gblur.effects.bokeh, 6 * noise((40, 50))),
    (gblur.effects.radial, 0.1),
    (gblur.effects.dual, 2),
    (gblur.unity.gaussian_blur, 2),
    (gblur.unity.gaussian_blur_plus, 2),
    (gblur.unity.single_pass, 2),
]


@pytest.mark.parametrize("view", ["contiguous", "channels_last"])
@pytest.mark.parametrize(("function", "size"), EFFECTS)
def test_effects_equal_those_of_an_array(place, view, function, size):
    image = noise((2, 4, 40, 50))
    given = place.tensor(size) if np.ndim(size) else size
    result = place.run(function, VIEWS[view](place.tensor(image)), given)
    np.testing.assert_allclose(values(result), function(image, size), atol=1e-5)


@pytest.mark.parametrize("function", [gblur.blur, gblur.effects.bokeh])
def test_out(place, function):
    image = place.tensor(noise((3, 20, 30)))
    expected = place.run(function, image, 2)
    wide = torch.empty_like(image, dtype=torch.float64)
    assert place.run(function, image, 2, out=wide) is wide
    torch.testing.assert_close(wide.float(), expected)
    version = image._version
    assert place.run(function, image, 2, out=image) is image
    assert image.equal(expected)
    assert image._version > version
    with pytest.raises(ValueError, match="out must have the image's shape"):
        function(image, 2, out=image[0])
    with pytest.raises(TypeError, match="disagrees with out"):
        function(image, 2, out=image, dtype=torch.bfloat16)


def test_the_image_can_still_be_resized():
    image = torch.rand(3, 8, 9)
    gblur.blur(image)
    assert image.resize_(1000).numel() == 1000


def test_an_array_as_out():
    image = noise((3, 20, 30))
    out = np.empty_like(image)
    assert gblur.blur(torch.tensor(image), 2, out=out) is out
    by_matrices(image, 2).check(out)


def test_a_stream_of_tensors(place):
    frames = place.tensor(noise((3, 3, 20, 30)))
    results = torch.stack(list(gblur.stream(frames, 2, device=place.device)))
    assert results.equal(place.blur(frames, 2))


def test_a_tensor_without_values():
    image = torch.empty(2, 3, 20, 30, device="meta").to(memory_format=torch.channels_last)
    result = gblur.blur(image, shape=(5, 6))
    assert result.is_meta
    assert result.shape == (2, 3, 5, 6)
    assert result.is_contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda x: gblur.blur(x, -1), ValueError, "radius must be"),
        (lambda x: gblur.blur(x, torch.tensor(-1.0)), ValueError, "radius must be"),
        (lambda x: gblur.blur(x, (x[0, 0, 0], "1")), TypeError, "radius must be"),
        (lambda x: gblur.blur(x, (1, 2, 3)), ValueError, "each of the 2 blurred axes"),
        (lambda x: gblur.blur(x, axes=5), ValueError, "axes must be"),
        (lambda x: gblur.blur(x, device="cuda"), ValueError, "device must be"),
        (lambda x: gblur.blur(x, out=[]), TypeError, "out must be a tensor"),
        (lambda x: gblur.blur(x, dtype=torch.uint8), TypeError, "dtype must be"),
        (lambda x: gblur.blur(x.to_sparse()), TypeError, "dense tensor"),
        (lambda x: gblur.blur(x.to(torch.float8_e5m2)), TypeError, "dtype must be"),
        (lambda x: gblur.blur(x.numpy(), dtype=torch.bfloat16), TypeError, "only when the image"),
        (lambda x: gblur.blur(x.expand(2, 3, 8, 9).repeat(1, 2, 1, 1)), ValueError, "which axes"),
    ],
)
def test_refusals(call, kind, message):
    with pytest.raises(kind, match=message):
        call(torch.rand(3, 8, 9))
