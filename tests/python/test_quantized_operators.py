"""Quantised operators match MXNet's MKLDNN path to one quantisation step."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import remx
from reference import graphs
from reference.quantized import Case, start_quantized_oracle
from reference.quantized_graphs import has_flag, is_quantized
from reference.quantized_weights import exact_steps
from reference.snapshot import Snapshot
from reference.symbols import sym

contrib = sym.contrib
IMAGE = (2, 5, 7, 9)
EIGHT_BITS = ("int8", "uint8")


def calibrated(low, high):
    return {"min_calib_range": low, "max_calib_range": high}


def triple(node):
    return node[0], node[1], node[2]


def operands(*tensors):
    """Lists quantised tensors as operators take them: all the data, then each one's range."""
    return [tensor[0] for tensor in tensors] + [end for tensor in tensors for end in tensor[1:]]


def layer(operator, data, weight, bias=None, **options):
    """Names the inputs, because by position MXNet takes the third for a bias regardless."""
    tensors = {"data": data, "weight": weight} | ({"bias": bias} if bias else {})
    for name, (values, low, high) in tensors.items():
        options |= {name: values, f"min_{name}": low, f"max_{name}": high}
    return operator(no_bias=not bias, **options)


def assert_within_one_step(case):
    __tracebackhide__ = True
    assert not case.dead_outputs()
    dtypes = {name: array.dtype for name, array in case.inputs.items()}
    model = remx.load(case.symbol, params=case.params, inputs=list(case.inputs), dtypes=dtypes)
    if problems := case.differences(model.run(case.inputs)):
        pytest.fail("\n".join([f"remx differs from MXNet on {case.symbol}", *problems]))


class QuantizedGraph:
    """Like `SmallGraph`, with values of any type."""

    def __init__(self, mkldnn, folder, rng):
        self.rng = rng
        self.fixed_ranges = True
        self.files = Snapshot(folder)
        self.inputs = {}
        self._mkldnn = mkldnn
        # MXNet cannot read a file of no arrays by name.
        self._weights = {"arg:unused": np.zeros(1, np.float32)}

    def input(self, values):
        name = f"data{len(self.inputs)}"
        self.inputs[name] = values
        return sym.var(name)

    def weight(self, values):
        name = f"weight{len(self._weights)}"
        self._weights[f"arg:{name}"] = values
        return sym.var(name)

    def floats(self, shape, low=-1, high=1):
        return self.input(self.rng.uniform(low, high, shape).astype(np.float32))

    def range(self, low, high):
        add = self.weight if self.fixed_ranges else self.input
        return add(np.float32([low])), add(np.float32([high]))

    def integers(self, dtype, shape=IMAGE):
        limits = np.iinfo(dtype)
        return self.input(self.rng.integers(limits.min, limits.max, shape, dtype, endpoint=True))

    def tensor(self, dtype, shape=IMAGE, high=2.5):
        """An input that covers its type, with its minimum and maximum."""
        return self.integers(dtype, shape), *self.range(0 if dtype == "uint8" else -high, high)

    def stored(self, steps, high):
        """An int8 weight with its minimum and maximum."""
        ends = (self.weight(np.float32([end])) for end in (-high, high))
        return self.weight(np.rint(steps).astype(np.int8)), *ends

    def filters(self, *shape):
        return self.stored(exact_steps(self.rng, shape, per_filter=True), 0.4)

    def bias(self, count):
        return self.stored(self.rng.integers(-127, 128, count), 0.7)

    def ask_mxnet(self, *outputs):
        symbol, params = self.files.symbol, self.files.params
        self._mkldnn.write_symbol(list(outputs), symbol)
        self._mkldnn.write_params(self._weights, params)
        graph = graphs.read(symbol)
        names = [f"{graph['nodes'][head[0]]['name']}[{head[1]}]" for head in graph["heads"]]
        expected = self._mkldnn.run(symbol, params, self.inputs)
        return Case(symbol, params, self.inputs, names, expected)

    def check(self, *outputs):
        __tracebackhide__ = True
        assert_within_one_step(self.ask_mxnet(*outputs))

    def quantize(self, *outputs, **options):
        """Quantises a float graph with MXNet's tool. Returns the quantised nodes."""
        source = self.files.folder / "float-symbol.json"
        self._mkldnn.write_symbol(list(outputs), source)
        self._mkldnn.quantize(source, self.files, self.inputs, self.rng.integers(2**31), **options)
        return list(filter(is_quantized, graphs.read(self.files.symbol)["nodes"]))

    def isolate(self, inputs=None):
        """By default the inputs are wider than calibration saw, so that some results saturate."""
        inputs = inputs or {
            name: self.rng.permuted(array) * np.float32(1.1) for name, array in self.inputs.items()
        }
        return self._mkldnn.isolate(self.files.symbol, self.files.params, inputs)

    def check_each_node(self, inputs=None):
        __tracebackhide__ = True
        assert_within_one_step(self.isolate(inputs))


@pytest.fixture(scope="module")
def mkldnn():
    with start_quantized_oracle() as remote:
        yield remote


@pytest.fixture
def graph(mkldnn, tmp_path, rng):
    return QuantizedGraph(mkldnn, tmp_path, rng)


@pytest.fixture(params=["fixed", "given"])
def any_graph(request, graph):
    """Runs the test twice: with ranges that are weights, and with ranges that are inputs."""
    graph.fixed_ranges = request.param == "fixed"
    return graph


def test_quantize(any_graph):
    signed, positive = any_graph.floats(IMAGE, -3, 3), any_graph.floats((6, 35), -0.3, 3)
    any_graph.check(
        contrib.quantize(signed, *any_graph.range(-2.5, 1.5), out_type="int8"),
        contrib.quantize(positive, *any_graph.range(0, 2.5), out_type="uint8"),
        contrib.quantize(signed, *any_graph.range(-1, 2.5), out_type="uint8"),
    )


def test_quantize_v2(graph):
    signed, positive = graph.floats(IMAGE, -3, 2), graph.floats((6, 35), 0.5, 3)
    cases = (signed, {}), (signed, calibrated(-2.5, 1.5))
    cases += (positive, {}), (positive, calibrated(0, 2.5))
    graph.check(
        contrib.quantize_v2(signed),
        *(
            contrib.quantize_v2(data, out_type=out_type, **calibration)
            for out_type in (*EIGHT_BITS, "auto")
            for data, calibration in cases
        ),
    )


def test_quantize_v2_passes_integers_through(graph):
    signed, unsigned = map(graph.integers, EIGHT_BITS)
    graph.check(
        contrib.quantize_v2(signed, out_type="int8"),
        contrib.quantize_v2(unsigned, out_type="uint8"),
        contrib.quantize_v2(signed, out_type="auto", **calibrated(-1.5, 2.5)),
        contrib.quantize_v2(unsigned, out_type="auto", **calibrated(0, 2.5)),
    )


def test_dequantize(any_graph):
    any_graph.check(
        *(contrib.dequantize(*any_graph.tensor(dtype)) for dtype in EIGHT_BITS),
        contrib.dequantize(any_graph.integers("int8", (6, 35)), *any_graph.range(-3, 1)),
        contrib.dequantize(any_graph.integers("uint8", (6, 35)), *any_graph.range(0.5, 2)),
    )


def test_requantize(any_graph):
    sums = any_graph.input(any_graph.rng.integers(-90_000, 70_000, IMAGE, np.int32))
    tensor = sums, *any_graph.range(-60_000, 60_000)
    any_graph.check(
        contrib.requantize(*tensor),
        *(
            contrib.requantize(*tensor, out_type=out_type, **calibration)
            for out_type in (*EIGHT_BITS, "auto")
            for calibration in ({}, calibrated(-2, 1.5), calibrated(0, 1.5))
        ),
    )


def test_quantize_asym(graph):
    # MXNet crashes on any other rank.
    data = graph.floats((4, 3, 17), -1, 3)
    graph.check(contrib.quantize_asym(data), contrib.quantize_asym(data, **calibrated(-0.7, 2.5)))


def test_convolution(any_graph):
    data = any_graph.tensor("uint8", (2, 8, 9, 11))

    def convolution(filters, kernel, bias=False, **options):
        weights = any_graph.filters(filters, 8, *kernel), any_graph.bias(filters) if bias else None
        options |= {"kernel": kernel, "num_filter": filters}
        return layer(contrib.quantized_conv, data, *weights, **options)

    any_graph.check(
        convolution(20, (1, 1)),
        convolution(12, (3, 3), bias=True, pad=(1, 1)),
        convolution(8, (3, 2), bias=True, stride=(2, 1), pad=(0, 1)),
        convolution(4, (3, 3), dilate=(2, 2)),
    )


@pytest.mark.parametrize("dtype", EIGHT_BITS)
def test_fully_connected(any_graph, dtype):
    data = any_graph.tensor(dtype, (3, 5, 14))
    dense = contrib.quantized_fully_connected
    any_graph.check(
        layer(dense, data, any_graph.filters(19, 70), any_graph.bias(19), num_hidden=19),
        layer(dense, data, any_graph.filters(6, 14), num_hidden=6, flatten=False),
    )


@pytest.mark.parametrize("dtype", EIGHT_BITS)
def test_pooling(graph, dtype):
    image, volume = graph.tensor(dtype), graph.tensor(dtype, (2, 4, 4, 5, 6))
    padded = {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1)}
    cases = [
        (image, {"kernel": (2, 2), "stride": (2, 2)}),
        (image, {"kernel": (2, 2), "stride": (2, 2), "pooling_convention": "full"}),
        (image, padded),
        (image, padded | {"count_include_pad": False}),
        (graph.tensor(dtype, (2, 19, 2, 3)), {"kernel": (1, 1), "global_pool": True}),
        (volume, {"kernel": (2, 2, 3), "stride": (1, 2, 2), "pad": (0, 0, 1)}),
    ]
    graph.check(
        *(
            contrib.quantized_pooling(*data, pool_type=pool_type, **options)
            for pool_type in ("max", "avg")
            for data, options in cases
        )
    )


def test_activation_and_flatten(any_graph):
    tensors = [any_graph.tensor(dtype) for dtype in EIGHT_BITS]
    any_graph.check(
        # MXNet would relabel uint8 as int8, which makes half of its values negative.
        contrib.quantized_act(*tensors[0], act_type="relu"),
        *(contrib.quantized_flatten(*tensor) for tensor in tensors),
    )


def test_concat(any_graph):
    signed, wide_signed = (any_graph.tensor("int8", high=high) for high in (1.5, 4))
    unsigned, wide_unsigned = (any_graph.tensor("uint8", high=high) for high in (2.5, 6))
    cases = [
        (1, signed, wide_signed),
        (0, wide_unsigned, unsigned),
        (1, unsigned, wide_signed, signed),
        (3, signed, wide_unsigned),
    ]
    any_graph.check(
        *(
            contrib.quantized_concat(*operands(*parts), dim=dim, num_args=len(parts))
            for dim, *parts in cases
        )
    )


@pytest.mark.parametrize("right", EIGHT_BITS)
@pytest.mark.parametrize("left", EIGHT_BITS)
def test_add(any_graph, left, right):
    inputs = operands(any_graph.tensor(left, high=1.5), any_graph.tensor(right, high=2.75))
    total = contrib.quantized_elemwise_add(*inputs)
    any_graph.check(
        contrib.quantized_elemwise_add(*inputs, **calibrated(-3, 3.5)),
        contrib.quantized_elemwise_add(*inputs, **calibrated(0, 3.5)),
        # oneDNN computes the int32 sum in float32, so its last seven bits vary with the CPU.
        *([contrib.requantize(*triple(total), **calibrated(-4, 4))] if left == right else []),
        total[1],
        total[2],
    )


def test_uncalibrated_add_of_mixed_types_keeps_both_terms(graph):
    """MXNet saturates the uint8 term to int8 at the scale of int32, and so loses it."""
    terms = graph.tensor("int8", high=1.5), graph.tensor("uint8", high=2.75)
    case = graph.ask_mxnet(contrib.quantized_elemwise_add(*operands(*terms))[0])
    dtypes = {name: array.dtype for name, array in case.inputs.items()}
    [actual] = remx.load(case.symbol, params=case.params, dtypes=dtypes).run(case.inputs)
    exact = case.inputs["data0"] * (1.5 / 127.5) + case.inputs["data1"] * (2.75 / 255.5)
    np.testing.assert_allclose(actual * (4.25 / 2**31), exact, atol=1e-6)


def test_multiply(any_graph):
    inputs = operands(any_graph.tensor("int8", high=1.5), any_graph.tensor("int8", high=2.5))
    any_graph.check(
        contrib.quantized_elemwise_mul(*inputs),
        # MXNet's conversion is undefined for a product outside this range.
        contrib.quantized_elemwise_mul(*inputs, **calibrated(-4, 3)),
        contrib.quantized_elemwise_mul(*inputs, enable_float_output=True),
    )


def test_embedding(graph):
    indices = graph.input(graph.rng.integers(0, 30, (4, 5)).astype(np.float32))
    table = graph.stored(graph.rng.integers(-127, 128, (30, 11)), 1.5)
    graph.check(contrib.quantized_embedding(indices, *table, input_dim=30, output_dim=11))


def test_batch_norm(any_graph):
    def normalize(dtype, **options):
        data, *ends = any_graph.tensor(dtype)
        gamma, beta, mean, variance = (
            any_graph.weight(any_graph.rng.uniform(low, low + 1, IMAGE[1]).astype(np.float32))
            for low in (0.5, -0.5, -0.5, 0.5)
        )
        return contrib.quantized_batch_norm(
            data, gamma, beta, mean, variance, *ends, **calibrated(-2, 3), **options
        )

    any_graph.check(
        normalize("int8", fix_gamma=False),
        normalize("uint8", fix_gamma=False, eps=0.1),
        normalize("int8", fix_gamma=True),
    )


def conv(data, filters=16, kernel=(3, 3), **options):
    options = {"pad": tuple(extent // 2 for extent in kernel), **options}
    return sym.Convolution(data, kernel=kernel, num_filter=filters, **options)


def norm(data):
    return sym.BatchNorm(data, fix_gamma=False)


def relu(data):
    return sym.Activation(data, act_type="relu")


def fused(nodes, op):
    return [node for node in nodes if node["op"] == f"_sg_mkldnn_{op}"]


MODES = {
    "calibrated": {},
    "uncalibrated": {"calib_mode": "none"},
    "channel-wise": {"quantize_granularity": "channel-wise"},
    "full": {"quantize_mode": "full"},
}
# A mode and the lowest input value. Calibration gives uint8 to data that is never negative.
SIGNS = [("calibrated", -1), ("calibrated", 0), ("uncalibrated", -1)]


@pytest.mark.parametrize(("mode", "low"), SIGNS)
def test_fused_convolution_with_activations(graph, mode, low):
    x = graph.floats((2, 12, 7, 9), low)
    outputs = [
        conv(x),
        norm(conv(x, no_bias=True)),
        sym.BatchNorm(conv(x), fix_gamma=True, eps=0.1),
        relu(conv(x)),
        relu(norm(conv(x))),
        sym.LeakyReLU(conv(x), slope=0.2),
    ]
    # MXNet leaves a clip to the saturation of its result, which int32 does not have.
    if mode == "calibrated":
        outputs.append(sym.clip(norm(conv(x)), 0, 1.5))
    assert len(fused(graph.quantize(*outputs, **MODES[mode]), "conv")) == len(outputs)
    graph.check_each_node()


@pytest.mark.parametrize(("mode", "low"), SIGNS)
def test_fused_convolution_geometry(graph, mode, low):
    x = graph.floats((2, 16, 7, 9), low)
    outputs = [
        conv(graph.floats((2, 3, 13, 11), low), 10, (7, 7), stride=(2, 2)),
        conv(x, 35, (1, 1)),
        conv(x, 8, (1, 1), stride=(2, 2), no_bias=True),
        conv(x, 8, (3, 2), dilate=(2, 3), pad=(2, 0)),
        conv(x, 24, num_group=2),
        relu(norm(conv(x, num_group=16))),
        conv(x, num_group=16, stride=(2, 2)),
        conv(graph.floats((2, 4, 4, 5, 6), low), 8, (3, 3, 3)),
    ]
    assert len(fused(graph.quantize(*outputs, **MODES[mode]), "conv")) == len(outputs)
    graph.check_each_node()


@pytest.mark.parametrize(("mode", "low"), SIGNS)
def test_fused_convolution_with_sum(graph, mode, low):
    """MXNet saturates a sum in the addend's type, so after an int8 addend uint8 stops at 127."""
    x = graph.floats((2, 16, 7, 9), low)
    outputs = [
        conv(x) + sym.tanh(graph.floats((2, 16, 7, 9))),
        norm(conv(x, kernel=(1, 1))) + norm(conv(x)),
        relu(norm(conv(x)) + norm(conv(x))),
        relu(conv(x) + relu(sym.tanh(x))),
    ]
    nodes = fused(graph.quantize(*outputs, **MODES[mode]), "conv")
    assert sum(has_flag(node, "with_sum") for node in nodes) == len(outputs)
    graph.check_each_node()


def test_fused_convolution_with_pruned_filters(graph, mkldnn):
    """The scale of a filter that is zero, or nearly, is limited by its bias."""
    graph.quantize(conv(graph.floats((2, 8, 7, 9)), name="pruned"))
    weights = mkldnn.read_params(graph.files.params)
    weights["arg:pruned_weight"][:2] *= np.float32([0, 1e-12]).reshape(2, 1, 1, 1)
    weights["arg:pruned_bias"][:2] = 1, -1
    mkldnn.write_params(weights, graph.files.params)
    graph.check_each_node()


@pytest.mark.parametrize(("mode", "low"), [*SIGNS, ("channel-wise", -1), ("channel-wise", 0)])
def test_fused_fully_connected(graph, mode, low):
    """A layer gives 8 bits to another layer, floats to anything else, and int32 uncalibrated."""
    x = graph.floats((6, 3, 14), low)

    def dense(data, units=24, **options):
        return sym.FullyConnected(data, num_hidden=units, **options)

    activations = [relu]
    if mode != "uncalibrated":
        activations += [
            lambda y: sym.Activation(y, act_type="sigmoid"),
            lambda y: sym.Activation(y, act_type="tanh"),
            lambda y: sym.LeakyReLU(y, act_type="gelu"),
            lambda y: sym.clip(y, 0, 1.5),
            sym.abs,
        ]
    outputs = [
        dense(dense(x, no_bias=True), 7),
        dense(dense(x, flatten=False), 5, flatten=False),
        *(activate(dense(activate(dense(x)))) for activate in activations),
    ]
    nodes = fused(graph.quantize(*outputs, **MODES[mode]), "fully_connected")
    assert len(nodes) == 2 * len(outputs)
    graph.check_each_node()


def test_fused_self_attention(graph):
    """Uncalibrated, MXNet gives the scores a range of zero and refuses int8 attention weights."""
    # One query sets the range, and leaves the rest too small to saturate oneDNN's int16 sums.
    values = graph.rng.uniform(-2, 2, (10, 2, 3 * 2 * 8)).astype(np.float32)
    values[0, 0, :2] = 4, 0
    projected = graph.input(values)

    def scores():
        return contrib.interleaved_matmul_selfatt_qk(projected, heads=2)

    def context():
        return contrib.interleaved_matmul_selfatt_valatt(projected, sym.softmax(scores()), heads=2)

    def project(data):
        return sym.FullyConnected(data, num_hidden=6, flatten=False)

    nodes = graph.quantize(scores(), project(scores()), context(), project(context()))
    for op in "selfatt_qk", "selfatt_valatt":
        kinds = {has_flag(node, "enable_float_output") for node in fused(nodes, op)}
        assert kinds == {True, False}
    graph.check_each_node(graph.inputs)


@pytest.mark.parametrize("mode", MODES)
def test_operators_between_fused_layers(graph, mode):
    x = relu(conv(graph.floats((4, 8, 8, 8))))
    pooled = [sym.Pooling(x, kernel=(2, 2), stride=(2, 2), pool_type=way) for way in ("max", "avg")]
    joined = sym.concat(pooled[0] + pooled[1], conv(x, stride=(2, 2)))
    graph.quantize(sym.FullyConnected(sym.flatten(relu(joined)), num_hidden=10), **MODES[mode])
    graph.check_each_node()


@pytest.mark.parametrize("low", [-1, 0])
@pytest.mark.parametrize(("channels", "groups"), [(3, 1), (32, 1), (12, 2), (16, 16)])
def test_mxnet_is_exact_on_the_seeded_weights(graph, mkldnn, low, channels, groups):
    """Without this, a difference on some CPU could be oneDNN's saturation and not remx's fault."""
    x = graph.floats((2, channels, 6, 7), low)
    graph.quantize(conv(x, pad=(0, 0), num_group=groups, no_bias=True, name="layer"))
    data, _, high, result, *ends, _ = graph.isolate().expected
    weight = mkldnn.read_params(graph.files.params)["arg:layer_weight"]
    scales = np.float32(127.5) / np.abs(weight).max(axis=(1, 2, 3), keepdims=True)
    steps = np.rint(weight * scales).astype(np.int64).reshape(groups, -1, *weight.shape[1:])
    windows = sliding_window_view(data.astype(np.int64), (3, 3), axis=(2, 3))
    sums = np.einsum("ngchwij,gfcij->ngfhw", windows.reshape(2, groups, -1, 4, 5, 3, 3), steps)
    values = sums.reshape(result.shape) / scales[:, 0] * high / (127.5 if low else 255.5)
    exact = np.clip(values * 127.5 / np.abs(ends).max(), -128, 127)
    assert np.abs(result - exact).max() < 0.501
