"""Elementwise operators and layers on types other than float32, and NumPy mode's promotions."""

import itertools

import numpy
import pytest

import remx
from numpy_graph import np, npx
from reference.symbols import sym
from small_graph import H, N, W, assert_matches

internal = sym._internal
# Two units in the last place for float16.
FLOATS = {"float16": 2**-9, "float32": 1e-5, "float64": 1e-12}
INTEGERS = ["int8", "uint8", "int32", "int64"]
SPECIAL = [numpy.nan, numpy.inf, -numpy.inf, -2.5, -0.0, 0.5, 1.5, 7]


def each(space, names, *inputs, **attributes):
    return [getattr(space, name)(*inputs, **attributes) for name in names.split()]


def with_numbers(names, x, y, number):
    """Each function of two tensors, and of a tensor and a number on either side."""
    pairs = [(x, y), (x, number), (number, y)]
    return [result for pair in pairs for result in each(np, names, *pair)]


@pytest.mark.parametrize("dtype", FLOATS)
def test_functions_of_floats(any_graph, dtype):
    x = sym.Cast(any_graph.input(N, W, draw=any_graph.uniform(-4, 4)), dtype=dtype)
    unit = sym.Cast(any_graph.input(N, W, draw=any_graph.uniform(0.05, 0.95)), dtype=dtype)
    any_graph.check(
        *each(sym, "sin cos arctan exp expm1 sinh cosh tanh arcsinh erf cbrt rcbrt", x),
        *each(sym, "sigmoid softsign degrees radians hard_sigmoid", x),
        *each(sym, "tan arcsin arccos arctanh log log2 log10 log1p erfinv gamma gammaln", unit),
        *each(sym, "broadcast_power broadcast_hypot broadcast_mod", unit, x),
        *(sym.LeakyReLU(x, act_type=kind, slope=0.3) for kind in ("leaky", "elu", "selu")),
        sym.Activation(x, act_type="softrelu"),
        sym.smooth_l1(x, scalar=0.7),
        sym.contrib.quadratic(unit, a=0.3, b=2, c=1.5),
        tolerance=FLOATS[dtype],
    )


def test_softmax_into_another_type(any_graph):
    x = any_graph.input(N, W)
    any_graph.check(
        sym.softmax(sym.Cast(x, dtype="float16"), dtype="float32"),
        sym.softmax(x, dtype="float16"),
        tolerance=FLOATS["float16"],
    )


def test_layers_in_float64(any_graph):
    def wide(*shape):
        return sym.Cast(any_graph.input(*shape, draw=any_graph.uniform(0.5, 2)), dtype="float64")

    x, gamma, beta = wide(N, 4, H, W), wide(4), wide(4)
    any_graph.check(
        *each(sym, "softmax log_softmax softmin", x, axis=1),
        sym.LayerNorm(x, gamma, beta, axis=1),
        sym.L2Normalization(x, mode="channel"),
        sym.Pooling(x, kernel=(2, 2), pool_type="lp", p_value=3),
        sym.LeakyReLU(x - 1, gamma, act_type="prelu"),
        tolerance=1e-12,
    )


def test_convolutions_in_float64(any_graph, guard_pages):
    def convolve(extents, groups, **window):
        shapes = [(N, 6, *extents), (10, 6 // groups, *window["kernel"]), (10,)]
        wide = (sym.Cast(any_graph.input(*shape), dtype="float64") for shape in shapes)
        return sym.Convolution(*wide, num_filter=10, num_group=groups, **window)

    any_graph.check(
        convolve((W,), 1, kernel=(3,), stride=(2,)),
        convolve((H, W), 2, kernel=(3, 2), pad=(1, 2), stride=(2, 1), dilate=(1, 2)),
        convolve((4, H, W), 1, kernel=(2, 3, 1), pad=(1, 1, 0)),
        tolerance=1e-12,
    )


@pytest.mark.parametrize("dtype", INTEGERS)
def test_functions_of_integers(graph, dtype):
    x = sym.Cast(graph.input(3, 20, draw=graph.integers(1, 6)), dtype=dtype)
    y = sym.Cast(graph.input(3, 20, draw=graph.integers(0, 4)), dtype=dtype)
    graph.check(
        *each(sym, "sqrt exp log gamma square sign", x),
        *each(sym, "broadcast_power broadcast_hypot", x, y),
        internal._power_scalar(x, scalar=3 if dtype == "uint8" else -1),
        internal._rpower_scalar(x, scalar=2),
        # Without `is_int`, the number is cut to the tensor's type.
        internal._mul_scalar(x, scalar=0.5),
        internal._mul_scalar(x, scalar=0.5, is_int=False),
        flat=True,
    )


def test_bfloat16_rounds_after_each_operator(graph):
    def rounded(values):
        bits = values.astype(numpy.float32).view(numpy.uint32)
        return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(numpy.float32)

    # MXNet's plain kernels take no bfloat16, so they run the graph in float32 and it is edited.
    x = sym.amp_cast(graph.input(5, 40), dtype="float16")
    saved = graph.save(sym.amp_cast(sym.square(x * 3 + x), dtype="float32"))
    saved.symbol.write_text(saved.symbol.read_text().replace("float16", "bfloat16"))
    half = rounded(saved.inputs["data"])
    expected = rounded(rounded(rounded(half * 3) + half) ** 2)
    numpy.testing.assert_array_equal(saved.load().run(saved.inputs)[0], expected)


def test_types_of_a_half_precision_network_come_from_its_files(oracle, tmp_path, rng):
    half = sym.Cast(sym.var("data"), dtype="float16")
    convolved = sym.Convolution(half, kernel=(3, 3), num_filter=8, no_bias=True, name="conv")
    symbol, params = tmp_path / "model-symbol.json", tmp_path / "model-0000.params"
    oracle.write_symbol([sym.relu(sym.BatchNorm(convolved, fix_gamma=False, name="bn"))], symbol)
    vectors = ["arg:bn_gamma", "arg:bn_beta", "aux:bn_moving_mean", "aux:bn_moving_var"]
    weights = {key: rng.uniform(0.5, 2, 8).astype("float32") for key in vectors}
    # Few enough bits that every sum is exact, since MXNet adds in float16.
    weights["arg:conv_weight"] = (rng.integers(-4, 5, (8, 3, 3, 3)) / 8).astype("float16")
    oracle.write_params(weights, params)
    inputs = {"data": (rng.integers(-8, 9, (2, 3, 9, 11)) / 4).astype("float32")}
    (actual,) = remx.load(symbol).run(inputs)
    assert actual.dtype == numpy.float16

    wide = {key: array.astype("float32") for key, array in weights.items()}
    oracle.write_params(wide, tmp_path / "wide.params")
    (tmp_path / "wide.json").write_text(symbol.read_text().replace("float16", "float32"))
    (expected,) = oracle.run(tmp_path / "wide.json", tmp_path / "wide.params", inputs)
    assert_matches([actual], [expected.astype("float16")], FLOATS["float16"])


def test_numpy_functions_of_floats(numpy_graph):
    x, y = numpy_graph.input(N, 3, W), numpy_graph.input(3, 1)
    numpy_graph.check(
        *each(np, "sin cos", x),
        np.tan(x * 0.3),
        *with_numbers("arctan2 ldexp", x, y, 1.5),
        np.copysign(x, y),
        np.copysign(x, -1.5),
        *(np.around(x * 300, decimals) for decimals in (0, 2, -1)),
        *each(npx, "erfinv gamma gammaln", np.abs(np.tanh(x)) * 0.9 + 0.05),
    )


def test_numpy_functions_of_special_values(numpy_graph):
    x = numpy_graph.input(len(SPECIAL), draw=lambda _: SPECIAL)
    numpy_graph.check(
        *each(np, "isnan isinf isposinf isneginf isfinite around sign", x),
        np.nan_to_num(x),
        np.nan_to_num(x.astype("float64"), nan=3.0, posinf=9.0),
        np.copysign(2.0, x),
        flat=True,
    )


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64"])
def test_numpy_functions_of_integers(numpy_graph, dtype):
    x, y = (
        numpy_graph.input(N, W, draw=numpy_graph.integers(-11, 12)).astype(dtype) for _ in range(2)
    )
    numpy_graph.check(
        *with_numbers("bitwise_and bitwise_or bitwise_xor lcm", x, y, 6),
        *each(np, "bitwise_not isnan isfinite floor", x),
        # Integers in 1.9.1, and floats in 2.0.
        np.sqrt(np.abs(x)),
        np.true_divide(x, np.abs(y) + 1),
        np.bitwise_not(x > 0),
        flat=True,
    )


def test_numpy_promotion(numpy_graph):
    x, y = (numpy_graph.input(N, W, draw=numpy_graph.integers(1, 9)) for _ in range(2))
    pairs = itertools.permutations(["int8", "int64", "float32", "float64"], 2)
    numpy_graph.check(
        *(x.astype(a) * y.astype(b) for a, b in pairs),
        x.astype("float16") + y,
        (x > 4) * y,
        (x > 4) + 2,
        flat=True,
    )


def test_functions_that_came_with_version_2(numpy2_graph):
    x, y = numpy2_graph.input(N, 3, W) * 4, numpy2_graph.input(3, 1)
    numpy2_graph.check(
        *with_numbers("fmod floor_divide logaddexp", x, y, 1.5),
        *with_numbers("fmax fmin", np.log(x), y, 0.5),
        npx.digamma(np.abs(x) + 0.1),
        npx.digamma(np.tanh(x) * 0.4 - 2.5),
        flat=True,
    )


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_integer_functions_that_came_with_version_2(numpy2_graph, dtype):
    x = numpy2_graph.input(N, W, draw=numpy2_graph.integers(-900, 900)).astype(dtype)
    y = numpy2_graph.input(N, W, draw=numpy2_graph.integers(1, 25)).astype(dtype)
    numpy2_graph.check(
        *with_numbers("gcd fmod floor_divide", x, y, 12),
        np.floor_divide(x, 0 - y),
        np.gcd(x * 0, x),
        flat=True,
    )
