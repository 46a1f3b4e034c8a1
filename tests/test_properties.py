"""Random calls: valid ones meet the bounds on every engine, and the rest are refused cleanly."""

import os

import gblur
import numpy as np
from hypothesis import given, note, seed, settings
from hypothesis import strategies as st
from reference.blur import by_matrices
from reference.borders import ALIASES, MODES
from reference.images import DTYPES, FLOATS, INTEGERS, LAYOUTS, chance, noise
from reference.pixels import full_scale
from reference.weights import FILTERS, KERNELS

seeded = seed(int(os.environ.get("GBLUR_SEED", "0")))
pick = st.sampled_from
sometimes = pick([False, False, False, True])

# Round numbers put taps exactly on pixels, or exactly between them.
radii = st.one_of(
    st.integers(0, 12).map(lambda n: n / 4),
    st.integers(15, 600).map(lambda n: n / 100),
    st.integers(6, 70),
)
downsamples = st.one_of(st.just(1), st.integers(1, 5), st.integers(1, 40))
modes = pick([*MODES, *ALIASES])


def per_axis(values, count):
    return st.one_of(values, st.tuples(*[values] * count))


def custom_kernels(signed):
    weights = st.integers(-6 if signed else 0, 8).map(lambda n: n / 8)
    return pick([1, 3, 5, 9]).flatmap(lambda n: st.lists(weights, min_size=n, max_size=n))


@st.composite
def geometries(draw, alpha):
    """A shape, and the axes to blur in any order and with either sign."""
    ndim = draw(st.integers(1 + alpha, 4))
    order = draw(st.permutations(range(ndim)))
    axes = order[: draw(st.integers(1, ndim - alpha))]
    shape = [draw(st.integers(1, 40 if ndim < 3 else 7)) for _ in range(ndim)]
    if draw(st.booleans()):
        shape[draw(st.integers(0, ndim - 1))] = draw(st.integers(1, 140))
    if alpha:
        shape[max(order[len(axes) :])] = draw(pick([2, 4]))
    return tuple(shape), tuple(axis - ndim * draw(st.booleans()) for axis in axes)


@st.composite
def images(draw, shape, dtype, signed):
    salt = draw(st.integers(0, 999))
    image = noise(shape, dtype, salt)
    match draw(pick(["noise", "sparse", "extremes"])):
        case "sparse":
            image[chance(shape, 0.9, salt + 1)] = 0
        case "extremes":
            image = chance(shape, 0.5, salt).astype(dtype) * image.dtype.type(full_scale(dtype))
    if image.dtype.kind in "fc":
        if signed and draw(st.booleans()):
            image *= 1000
            image -= 300
        for value in draw(st.lists(pick([np.nan, np.nan, np.inf, -np.inf]), max_size=2)):
            if signed or value != -np.inf:
                image.flat[draw(st.integers(0, image.size - 1))] = value
    if draw(sometimes):
        image = np.broadcast_to(image[:1], shape)
    return image


@st.composite
def calls(draw):
    """An image and valid options for it."""
    alpha, linear_light, omit, masked = (draw(sometimes) for _ in range(4))
    colour, weighted = alpha or linear_light, alpha or omit or masked
    dtype = draw(pick(["u1", "u2", *FLOATS] if colour else ["u1", "f4", *DTYPES]))
    shape, axes = draw(geometries(alpha))
    image = draw(images(shape, dtype, signed=not colour))
    if masked:
        image = np.ma.array(image, mask=chance(shape, draw(pick([0.05, 0.6])), seed=1000))

    kind = np.dtype(dtype).kind
    results = ["c8", "c16", *FLOATS * (kind != "c"), *INTEGERS * (kind in "biu")]
    optional = {
        "downsample": per_axis(downsamples, len(axes)),
        "iterations": st.integers(0, 4),
        "kernel": st.one_of(pick(KERNELS), custom_kernels(signed=not weighted)),
        "filter": pick([name for name in FILTERS if not (weighted and name == "bicubic")]),
        "mode": per_axis(modes, len(axes)),
        "cval": pick([1, 0.5, full_scale(dtype)] + [-3, 300] * (not colour)),
        "truncate": pick([0, 1, 2.5, 3, 5]),
        "dtype": pick(results[2:] if colour else results),
    }
    options = draw(st.fixed_dictionaries({"radius": per_axis(radii, len(axes))}, optional=optional))
    options |= {"axes": axes, "alpha": alpha, "linear_light": linear_light}
    return image, options | {"nan_policy": "omit" if omit else "propagate"}


@seeded
@given(calls(), pick(list(LAYOUTS)), pick([None, None, "input", "flipped input", *LAYOUTS]))
def test_valid_calls_meet_the_bounds(engines, call, layout, target):
    image, options = call
    exact = by_matrices(image, **options)
    for engine in engines:
        note(f"on {engine}")
        source, out = image, None
        if not np.ma.isMaskedArray(image):
            source = LAYOUTS[layout](image) if image.flags.writeable else image
            if target in LAYOUTS:
                out = LAYOUTS[target](np.zeros(image.shape, exact.dtype))
            elif target and source.flags.writeable and source.dtype == exact.dtype:
                out = source if target == "input" else np.flip(source)
        # A byte-swapped `out` already says what type the result has.
        named = options if out is None else options | {"dtype": None}
        result = engine.blur(source, out=out, **named)
        exact.check(result)
        assert out is None or result is out
        if out is None or target in LAYOUTS:
            np.testing.assert_array_equal(source, image)


@seeded
@settings(max_examples=max(1, settings.default.max_examples // 8))
@given(st.integers(0, 2**32))
def test_images_of_many_tiles_and_bands(cpu, banded_gpu, salt):
    # Drawn uniformly, since hypothesis favours the small values that need no cutting.
    rng = np.random.default_rng(salt)
    image = noise((*rng.integers(100, 500, 2), rng.choice([1, 3, 4])), rng.choice(["u1", "f4"]))
    options = {
        "radius": rng.choice([0, 0.6, 1, 2.5, 7, 19, 120], 2).tolist(),
        "downsample": rng.choice([1, 1, 2, 3, 7, 9], 2).tolist(),
        "iterations": int(rng.integers(3)),
        "kernel": str(rng.choice(KERNELS)),
        "filter": str(rng.choice(FILTERS)),
        "mode": rng.choice(MODES, 2).tolist(),
    }
    note(f"{image.shape} {image.dtype} {options}")
    for engine in (cpu, banded_gpu):
        engine.check(image, **options)


odd_scalars = pick(
    [
        *(None, True, 0, 1, 2, -1, 7, 2**31, 2**63, -(2**63), 2**64, 10**400),
        *(0.5, -0.0, 5e-324, 1e-200, 1e-20, 1e39, 1e308, np.nan, np.inf, -np.inf, 1j),
        *(np.float16(3), np.uint8(200), np.int64(-1), np.array(2), np.zeros((2, 2)), np.ma.masked),
        *("", "wrap", "constant", "box", "tap7", "bicubic", "anisotropic", "omit", "raise", b"f4"),
        *(float, object, {}, range(2)),
    ]
)
ARGUMENTS = ["radius", "downsample", "iterations", "kernel", "filter", "mode", "cval", "truncate"]
ARGUMENTS += ["axes", "alpha", "linear_light", "nan_policy", "dtype"]


@seeded
@given(
    st.lists(st.integers(0, 6), min_size=1, max_size=4),
    pick(DTYPES),
    st.dictionaries(pick(ARGUMENTS), odd_scalars | st.lists(odd_scalars, max_size=3), max_size=3),
    st.booleans(),
)
def test_odd_calls_work_or_are_refused_untouched(engines, shape, dtype, options, on_last):
    image = noise(shape, dtype)
    out = np.full(shape, 7, "f4" if dtype == "bool" else dtype)
    try:
        result = gblur.blur(image, out=out, device=engines[-on_last].device, **options)
    except (TypeError, ValueError) as error:
        message = str(error)
    else:
        assert result is out
        return
    assert any(name in message for name in [*options, "axes"]), message
    assert (out == 7).all()
