"""Quantised operators from MXNet 2.0 and from its last sources, and the quantised LSTM."""

import functools
import json

import numpy as np
import pytest

import remx
from reference import graphs
from reference.agreement import MODEL_TOLERANCE, differences
from reference.quantized import Case
from reference.quantized_graphs import has_flag, with_heads
from reference.quantized_weights import exact_steps, settle_peaks
from reference.remote import MXNET2, REFERENCE_PYTHON, Remote, plain_path_environment
from reference.snapshot import Snapshot
from reference.symbols import sym
from test_quantized_operators import EIGHT_BITS, IMAGE, assert_within_one_step, calibrated

npx = sym.npx
GRANULARITIES = "tensor-wise", "channel-wise"
STEPS = {"int8": 127.5, "uint8": 255.5}


class Network:
    """A float network for MXNet 2.0 to quantise, with weights on which oneDNN is exact."""

    def __init__(self, onednn, folder, rng):
        self.rng = rng
        self.files = Snapshot(folder)
        self.inputs = {}
        self._weights = {}
        self._onednn = onednn

    def input(self, values):
        name = f"data{len(self.inputs)}"
        self.inputs[name] = np.float32(values)
        return sym.var(name)

    def floats(self, shape, low=-1, high=1):
        return self.input(self.rng.uniform(low, high, shape))

    def _layer(self, *shape):
        filters = exact_steps(self.rng, shape, per_filter=True) / np.float32(256)
        settle_peaks(filters, np.ones(shape[0], np.float32))
        # The tool finds the parameters to quantise by these endings.
        names = [f"layer{len(self._weights)}_{kind}" for kind in ("weight", "bias")]
        bias = self.rng.uniform(-0.3, 0.3, shape[0]).astype(np.float32)
        self._weights |= zip(names, (filters, bias), strict=True)
        return map(sym.var, names)

    def conv(self, data):
        layer = self._layer(16, 16, 3, 3)
        return npx.convolution(data, *layer, kernel=(3, 3), pad=(1, 1), num_filter=16)

    def dense(self, data, width=24):
        layer = self._layer(24, width)
        return npx.fully_connected(data, *layer, num_hidden=24, no_bias=False, flatten=False)

    def quantize(self, *outputs, **options):
        """Returns the float results, and the inputs under the names that Gluon exports."""
        floats = self._onednn.quantize(
            list(outputs), self.inputs, self._weights, self.files, **options
        )
        return floats, self.inputs if len(self.inputs) > 1 else {"data": self.inputs["data0"]}

    def check_end_to_end(self, output, **options):
        """Returns the nodes of the quantised graph."""
        [floats], inputs = self.quantize(output, **options)
        [theirs] = self._onednn.run(self.files.symbol, self.files.params, inputs)
        [ours] = remx.load(self.files.symbol, params=self.files.params).run(inputs)
        assert_as_near(ours, theirs, floats)
        return graphs.read(self.files.symbol)["nodes"]

    def check(self, op, *outputs, **options):
        """Checks each quantised node on MXNet's inputs. Returns those fused from `op`."""
        __tracebackhide__ = True
        _, inputs = self.quantize(*outputs, **options)
        nodes = graphs.read(self.files.symbol)["nodes"]
        assert_within_one_step(self._onednn.isolate(self.files.symbol, self.files.params, inputs))
        return [n for n in nodes if op in n["op"] and has_flag(n, "quantized")]


@pytest.fixture(scope="module")
def onednn():
    environment = plain_path_environment()
    environment |= {"PYTHONPATH": str(MXNET2), "MXNET_ONEDNN_ENABLED": "1"}
    with Remote("reference.quantized_later", REFERENCE_PYTHON, environment) as remote:
        yield remote


@pytest.fixture(scope="module")
def mkldnn():
    environment = plain_path_environment()
    environment |= {"MXNET_MKLDNN_ENABLED": "1", "MXNET_USE_MKLDNN_RNN": "1"}
    with Remote("reference.quantized_oracle", REFERENCE_PYTHON, environment) as remote:
        yield remote


@pytest.fixture
def net(onednn, tmp_path, rng):
    return Network(onednn, tmp_path, rng)


def relu(data):
    return npx.activation(data, act_type="relu")


def assert_as_near(ours, theirs, floats):
    assert np.linalg.norm(ours - floats) <= 1.1 * np.linalg.norm(theirs - floats)


def flags(nodes, name):
    return {has_flag(node, name) for node in nodes}


@pytest.mark.parametrize("low", [-1, 0])
def test_convolution(net, low):
    x = net.floats((2, 16, 7, 9), low)
    pooled = npx.pooling(relu(net.conv(x)), kernel=(2, 2), stride=(2, 2))
    nodes = net.check("conv", net.conv(net.conv(x)), relu(net.conv(pooled)))
    assert flags(nodes, "enable_float_output") == {True, False}


@pytest.mark.parametrize("dedup", [False, True])
@pytest.mark.parametrize("last", [False, True])
def test_convolution_with_sum(net, last, dedup):
    x = net.floats((2, 16, 7, 9))

    def residual(y):
        return net.conv(y) + y

    outputs = [
        residual(net.conv(x)),
        relu(residual(net.conv(x))),
        relu(residual(relu(net.conv(x)))),
    ]
    nodes = net.check("conv", *(outputs if last else map(net.conv, outputs)), dedup_subgraph=dedup)
    sums = [node for node in nodes if has_flag(node, "with_sum")]
    assert len(sums) == len(outputs)
    assert flags(sums, "dedup_sum") == {dedup}
    assert flags(sums, "enable_float_output") == {last}


def test_convolution_with_unsigned_addend_keeps_negative_sums(net):
    """MXNet sums over the addend, in uint8, and so loses them."""
    y = relu(net.conv(net.floats((2, 16, 7, 9))))
    assert True in flags(net.check_end_to_end(net.conv(net.conv(y) + y)), "with_sum")


@pytest.mark.parametrize("granularity", GRANULARITIES)
def test_fully_connected_with_activations(net, granularity):
    x = net.floats((6, 3, 24))
    # MXNet 2.0.0b1 leaves sigmoid, tanh and the like outside a quantised layer.
    activations = [relu, sym.np.abs]
    activations += [functools.partial(npx.leaky_relu, act_type=kind) for kind in ("leaky", "gelu")]
    outputs = [activate(net.dense(activate(net.dense(x)))) for activate in activations]
    nodes = net.check("fully_connected", *outputs, quantize_granularity=granularity)
    activated = [node for node in nodes if has_flag(node, "with_eltwise")]
    assert len(activated) == 2 * len(outputs)
    assert flags(activated, "enable_float_output") == {True, False}


@pytest.mark.parametrize("granularity", GRANULARITIES)
@pytest.mark.parametrize("mode", ["smart", "full"])
def test_fully_connected_with_sum(net, granularity, mode):
    x, a, b = (net.floats((6, 3, 24)) for _ in range(3))
    outputs = sym.elemwise_add(net.dense(x), a), net.dense(sym.elemwise_add(b, net.dense(x)))
    options = {"quantize_granularity": granularity, "quantize_mode": mode}
    nodes = net.check("fully_connected", *outputs, **options)
    assert sum(has_flag(node, "with_sum") for node in nodes) == len(outputs)


def test_fully_connected_with_unsigned_addend_keeps_its_sign(net):
    """MXNet 2.0.0b1 reads the addend as int8. Later sources convert it."""
    total = sym.elemwise_add(net.dense(net.floats((6, 3, 24))), net.floats((6, 3, 24), 0))
    assert True in flags(net.check_end_to_end(net.dense(total)), "with_sum")


def small_but_one(rng, shape):
    """One element sets the range, and leaves the rest too small to saturate oneDNN's int16 sums."""
    values = rng.uniform(-1, 1, shape)
    values[0, :2, :2] = (4, 0), (0, 0)
    return values


def test_self_attention(net):
    def attend(project):
        parts = sym.np.split(net.input(small_but_one(net.rng, (2, 24, 3 * 24))), 3, axis=-1)
        queries, keys, values = (
            sym.np.swapaxes(npx.reshape(parts[at], (-2, -2, 2, -1)), 1, 2) for at in range(3)
        )
        scores = project(npx.batch_dot(queries, keys, transpose_b=True))
        context = npx.batch_dot(npx.softmax(scores), values)
        return project(npx.reshape(sym.np.transpose(context, (0, 2, 1, 3)), (-2, -2, -1)))

    nodes = net.check("selfatt", attend(lambda x: x), attend(net.dense))
    kinds = {(node["op"], has_flag(node, "enable_float_output")) for node in nodes}
    assert len(kinds) == 4


@pytest.mark.parametrize("low", [-1, 0])
def test_batch_dot(net, low):
    a = net.floats((3, 24, 24), low)
    b = net.input(small_but_one(net.rng, (3, 24, 24)))
    outputs = (
        npx.batch_dot(a, b, transpose_a=True),
        net.dense(npx.batch_dot(a, b, transpose_b=True)),
    )
    assert flags(net.check("batch_dot", *outputs), "enable_float_output") == {True, False}


def one_node(folder, op, arrays, **attributes):
    """Saves a graph of one operator on `arrays`. Returns its path and its inputs."""
    inputs = {f"data{index}": array for index, array in enumerate(arrays)}
    nodes = [{"op": "null", "name": name, "inputs": []} for name in inputs]
    node = {"op": op, "name": "node", "attrs": {key: str(attributes[key]) for key in attributes}}
    graph = {
        "nodes": [*nodes, node | {"inputs": [[index, 0, 0] for index in range(len(nodes))]}],
        "arg_nodes": list(range(len(nodes))),
        "heads": [[len(nodes), output, 0] for output in range(3)],
        "attrs": {"mxnet_version": ["int", 20000], "is_np_shape": ["int", 1]},
    }
    path = folder / "model-symbol.json"
    path.write_text(json.dumps(graph))
    return path, inputs


def check_node(symbol, inputs, expected):
    __tracebackhide__ = True
    assert_within_one_step(Case(symbol, None, inputs, ["output", "min", "max"], expected))


def integers(rng, dtype, shape=IMAGE):
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def ends(high, dtype="int8"):
    return [np.float32([0 if dtype == "uint8" else -high]), np.float32([high])]


def in_steps(real, high, dtype):
    limits = np.iinfo(dtype)
    return np.rint(real * STEPS[dtype] / high).clip(limits.min, limits.max).astype(dtype)


@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        ("_npx_quantized_act", {"act_type": "relu"}),
        ("_npx_quantized_flatten", {}),
        ("_npx_quantized_pooling", {"kernel": (2, 2), "pool_type": "avg"}),
        ("_npx_quantized_reshape", {"newshape": (-2, -5, -1), "reverse": False, "order": "C"}),
        ("_npx_quantized_transpose", {"axes": (0, -1, 1, 2)}),
        ("_npx_quantized_transpose", {"axes": None}),
        ("_npx_quantized_transpose", {}),
        ("_contrib_quantized_reshape", {"shape": (0, -3, -1)}),
        ("quantized_reshape", {"shape": (-1, 0), "reverse": True}),
        ("_contrib_quantized_transpose", {"axes": (0, 2, 3, 1)}),
        ("quantized_transpose", {}),
    ],
)
def test_operator_on_one_tensor(onednn, tmp_path, rng, op, attributes):
    symbol, inputs = one_node(tmp_path, op, [integers(rng, "int8"), *ends(2.5)], **attributes)
    check_node(symbol, inputs, onednn.run(symbol, None, inputs))


@pytest.mark.parametrize("left", EIGHT_BITS)
@pytest.mark.parametrize("op", ["_npx_quantized_elemwise_add", "_contrib_quantized_concat"])
def test_operator_on_two_tensors(onednn, tmp_path, rng, op, left):
    arrays = integers(rng, left), integers(rng, "int8"), *ends(2.5, left), *ends(2.75)
    attributes = calibrated(-2, 2) if op.endswith("add") else {"num_args": 2, "dim": 1}
    symbol, inputs = one_node(tmp_path, op, arrays, **attributes)
    check_node(symbol, inputs, onednn.run(symbol, None, inputs))


@pytest.mark.parametrize("dtype", EIGHT_BITS)
def test_batch_norm_with_relu(tmp_path, rng, dtype):
    """No release has this operator. Epsilon is too small for oneDNN's second use of it to show."""
    data = integers(rng, dtype, (2, 7, 9, 5))
    statistics = np.float32([rng.uniform(low, low + 1, 5) for low in (0.5, -0.5, -0.5, 0.5)])
    gamma, beta, mean, variance = statistics
    real = (data * (2.5 / STEPS[dtype]) - mean) / np.sqrt(variance + 1e-5) * gamma + beta
    arrays = data, *statistics, *ends(2.5, dtype)
    options = {"axis": 3, "eps": 1e-5, "fix_gamma": False, **calibrated(0, 3)}
    # The partitioner writes out every field.
    options |= {"momentum": 0.9, "use_global_stats": 0, "output_mean_var": 0, "cudnn_off": 0}
    node = one_node(tmp_path, "_contrib_quantized_batch_norm_relu", arrays, **options)
    check_node(*node, [in_steps(np.maximum(real, 0), 3, "int8"), *ends(3, "uint8")])


@pytest.mark.parametrize("shape", [IMAGE, (5, 1, 9)])
@pytest.mark.parametrize("right", EIGHT_BITS)
@pytest.mark.parametrize("left", EIGHT_BITS)
def test_broadcast_add(tmp_path, rng, left, right, shape):
    """No release has this operator. A term alone can pass the range of the sum."""
    a, b = integers(rng, left, shape), integers(rng, right)
    arrays = a, b, *ends(2.5, left), *ends(2.75, right)
    real = a * (2.5 / STEPS[left]) + b * (2.75 / STEPS[right])
    dtype = left if left == right else "int8"
    node = one_node(tmp_path, "_contrib_quantized_npi_add", arrays, **calibrated(-2, 2))
    check_node(*node, [in_steps(real, 2, dtype), *ends(2)])


@pytest.mark.parametrize(("layers", "directions"), [(1, 1), (2, 2)])
def test_lstm(oracle, mkldnn, tmp_path, rng, layers, directions):
    shape = layers * directions, 6, 16
    inputs = {"data": rng.uniform(-1, 1, (12, *shape[1:])).astype(np.float32)}
    options = {"num_layers": layers, "bidirectional": directions == 2, "state_outputs": True}
    variables = map(sym.var, ("data", "weights", "state", "cell"))
    source, files = tmp_path / "float-symbol.json", Snapshot(tmp_path)
    mkldnn.write_symbol([sym.RNN(*variables, mode="lstm", state_size=16, **options)], source)
    mkldnn.quantize(source, files, inputs, rng.integers(2**31), quantize_mode="full")
    assert "_contrib_quantized_rnn" in {node["op"] for node in graphs.read(files.symbol)["nodes"]}
    # MXNet quantises the state to the range of the data.
    state = rng.uniform(-0.9, 0.9, shape).astype(np.float32)
    mkldnn.write_params(mkldnn.read_params(files.params) | {"arg:state": state}, files.params)

    ours = remx.load(files.symbol, params=files.params).run(inputs)
    theirs = mkldnn.run(files.symbol, files.params, inputs)
    for results in zip(ours, theirs, oracle.run(source, files.params, inputs), strict=True):
        assert_as_near(*results)

    # That bound is loose where oneDNN's sums saturate. Only the data should have been rounded.
    graph = graphs.read(files.symbol)
    [index] = (at for at, node in enumerate(graph["nodes"]) if node["op"].endswith("_asym"))
    rounding = tmp_path / "rounding-symbol.json"
    rounding.write_text(json.dumps(with_heads(graph, [(index, output) for output in range(3)])))
    steps, scale, shift = mkldnn.run(rounding, files.params, inputs)
    expected = oracle.run(source, files.params, {"data": (steps - shift) / scale})
    assert not differences(ours, expected, MODEL_TOLERANCE)
