"""Each generated algorithm against float64 arithmetic, and the optimiser's bolder rewrites."""

import numpy as np
import pytest

import remx
from host import has_avx512
from reference.agreement import MODEL_TOLERANCE, OPERATOR_TOLERANCE
from reference.symbols import sym
from small_graph import N, T, Varying, assert_matches, run_on_each_side

# A Zen target pairs its products, on whatever CPU has the instructions.
ZEN = "znver5" if has_avx512() else "znver3"
TARGETS = ["x86-64-v2", "x86-64-v3", "znver3", *(["x86-64-v4", "znver5"] if has_avx512() else [])]

# The algorithm that each layer is sized for, then channels, side, filters, window, stride, groups.
LAYERS = [
    ("direct", 40, 11, 3, (1, 1), 1, 1),
    ("direct", 24, 13, 18, (3, 3), 2, 3),
    ("paired", 2050, 9, 250, (1, 1), 1, 1),
    ("planar", 3, 77, 3, (3, 3), 2, 1),
    ("planar", 2, 77, 1, (3, 3), 1, 1),
    ("depthwise", 27, 23, 27, (3, 3), 1, 27),
    ("winograd", 21, 45, 30, (3, 3), 1, 1),
    ("winograd", 500, 30, 256, (3, 3), 1, 1),
    ("winograd", 192, 24, 192, (1, 7), 1, 1),
    ("winograd", 96, 35, 128, (5, 5), 1, 1),
    ("winograd", 200, 61, 256, (3, 3), 2, 1),
]


def suits(layer, target):
    algorithm, _, _, filters = layer[:4]
    if algorithm == "paired":
        return target.startswith("znver")
    # Three filters fill enough of four lanes for the direct product.
    return (algorithm, filters, target) != ("planar", 3, "x86-64-v2")


def exact_convolution(x, weights, stride, groups):
    pads = [(0, 0), (0, 0), *((size // 2,) * 2 for size in weights.shape[2:])]
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(x.astype(np.float64), pads), weights.shape[2:], axis=(2, 3)
    )[:, :, ::stride, ::stride]
    parts = zip(np.split(windows, groups, axis=1), np.split(weights, groups), strict=True)
    return np.concatenate(
        [np.einsum("nchwij,fcij->nfhw", *p, optimize=True) for p in parts], axis=1
    )


@pytest.mark.usefixtures("guard_pages")
@pytest.mark.parametrize(
    ("layer", "target"),
    [
        pytest.param(layer, target, id="-".join(map(str, [*layer[:4], target])))
        for layer in LAYERS
        for target in TARGETS
        if suits(layer, target)
    ],
)
def test_algorithm_is_accurate_and_stays_inside_its_buffers(graph, tmp_path, layer, target):
    algorithm, channels, side, filters, window, stride, groups = layer
    weights = graph.rng.standard_normal((filters, channels // groups, *window), np.float32)
    # In these layouts the kernel reads the caller's memory, with no copy between.
    to_nchw = (0, 1, 2, 3) if algorithm == "planar" else (0, 3, 1, 2)
    shape = (2, channels, side, side) if algorithm == "planar" else (2, side, side, channels)
    y = sym.Convolution(
        sym.transpose(graph.input(*shape), axes=to_nchw),
        graph.weight(weights),
        kernel=window,
        stride=(stride, stride),
        pad=tuple(size // 2 for size in window),
        num_filter=filters,
        num_group=groups,
        no_bias=True,
    )
    checkpoint = graph.save(y)
    module = checkpoint.compile(tmp_path / "layer.remx", shapes={"data": shape}, target=target)
    assert any(step["algorithm"].startswith(algorithm) for step in remx.inspect(module)["steps"])

    x = np.maximum(checkpoint.inputs["data"], 0)
    expected = exact_convolution(x.transpose(to_nchw), weights, stride, groups)
    for [actual] in run_on_each_side(remx.load(module), {"data": x}):
        assert np.abs(actual - expected).max() <= OPERATOR_TOLERANCE * np.abs(expected).max()


def test_paired_product_keeps_each_row_precise_at_any_scale(graph):
    weights = graph.rng.standard_normal((256, 300), np.float32)
    weights *= np.exp2(graph.rng.integers(-12, 12, 300)).astype(np.float32)
    y = sym.FullyConnected(
        graph.input(64, 300), graph.weight(weights), num_hidden=256, no_bias=True
    )
    checkpoint = graph.save(y)
    x = checkpoint.inputs["data"] * np.logspace(-28, 28, 64, dtype=np.float32)[:, None]
    x[5] = 0
    x[9, 17] = np.nan

    actual = checkpoint.load(target=ZEN)(x)
    expected = x.astype(np.float64) @ weights.T
    assert np.array_equal(np.isnan(actual), np.isnan(expected))
    error, size = (np.abs(np.delete(a, 9, 0)).max(axis=1) for a in (actual - expected, expected))
    assert np.all(error <= OPERATOR_TOLERANCE * size)


@pytest.mark.parametrize("data", ["rectified", "smooth", "heavy-tailed", "spikes"])
def test_paired_winograd_keeps_each_image_precise_at_any_scale(graph, monkeypatch, data):
    monkeypatch.setenv("REMX_FORCE", "winograd,paired,no-late-weights")
    weights = graph.rng.standard_normal((64, 256, 3, 3), np.float32)
    y = sym.Convolution(
        graph.input(5, 256, 20, 20),
        graph.weight(weights),
        kernel=(3, 3),
        pad=(1, 1),
        num_filter=64,
        no_bias=True,
    )
    checkpoint = graph.save(y)
    noise = checkpoint.inputs["data"]
    x = {
        "rectified": np.maximum(noise, 0),
        "smooth": 5 + noise[:, :, :1, :1] + noise / 10,
        "heavy-tailed": np.maximum(noise, 0) ** 3,
        "spikes": noise * np.where(graph.rng.random((20, 20)) < 0.02, 1, 0.01),
    }[data]
    x = (x * np.array([1e-28, 1e-9, 0, 1, 1e28])[:, None, None, None]).astype(np.float32)

    expected = exact_convolution(x, weights, 1, 1)
    error = np.abs(checkpoint.load(target=ZEN)(x) - expected).max(axis=(1, 2, 3))
    assert np.all(error <= OPERATOR_TOLERANCE * np.abs(expected).max(axis=(1, 2, 3)))


def test_strict_precision_keeps_infinity_and_nan_in_their_places(graph):
    y = sym.Convolution(graph.input(1, 64, 28, 28), kernel=(3, 3), pad=(1, 1), num_filter=128)
    checkpoint = graph.save(y)
    x = checkpoint.inputs["data"]
    x[0, 3, 5, 5], x[0, 7, 20, 11] = np.inf, np.nan
    expected = checkpoint.expected({"data": x})
    assert np.isinf(expected[0]).any()
    assert_matches(checkpoint.load(precision="strict", target=ZEN).run({"data": x}), expected)


@pytest.mark.parametrize("reused", [False, True], ids=["dead", "read-again"])
def test_residual_is_overwritten_only_when_dead(any_graph, reused):
    def project(x, filters):
        return sym.relu(sym.Convolution(x, kernel=(1, 1), num_filter=filters))

    side = Varying("side", (13, 7, 22))
    first = x = project(any_graph.input(N, 96, side, side), 200)
    for _ in range(2):
        x = sym.relu(x + sym.Convolution(project(x, 128), kernel=(1, 1), num_filter=200))
    any_graph.check(project(x * first if reused else x, 24), tolerance=MODEL_TOLERANCE, target=ZEN)


def test_norm_and_activation_before_a_product(any_graph):
    side = Varying("side", (14, 5, 19))
    x = sym.Convolution(any_graph.input(N, 8, side, side), kernel=(1, 1), num_filter=150)
    grown = sym.Convolution(sym.relu(sym.BatchNorm(x)), kernel=(1, 1), num_filter=128)
    any_graph.check(sym.Concat(x, grown, dim=1), tolerance=MODEL_TOLERANCE, target=ZEN)


def test_product_whose_depth_is_known_only_by_a_guard(graph):
    graph.symbolic = True
    x = graph.input(32, Varying("t", (6, 6, 6)), 64)
    graph.check(sym.FullyConnected(x, num_hidden=200), target=ZEN)


def test_one_channel_inside_a_concatenation_feeds_a_product(graph):
    x = graph.input(2, 16, 12, 32)
    one, many = (sym.Convolution(x, kernel=(1, 1), num_filter=count) for count in (1, 20))
    mixed = sym.Convolution(sym.Concat(one, many, dim=1), kernel=(1, 1), num_filter=8)
    graph.check(mixed, sym.FullyConnected(one, num_hidden=4, flatten=False))


def test_strided_readers_and_pools_beside_pointwise_layers(any_graph):
    def pointwise(x, filters, **more):
        return sym.Convolution(x, kernel=(1, 1), num_filter=filters, **more)

    def average(x, size, **more):
        return sym.Pooling(x, kernel=(size, size), pool_type="avg", **more)

    x = any_graph.input(N, 24, Varying("h", (9, 14, 8)), Varying("w", (12, 7, 35)))
    block = sym.relu(x + sym.Convolution(x, kernel=(3, 3), pad=(1, 1), num_filter=24))
    any_graph.check(
        pointwise(block, 10, stride=(2, 3)),
        average(pointwise(x, 12, no_bias=True), 2, stride=(2, 2)),
        pointwise(average(x, 3, pad=(1, 1)), 6),
    )


@pytest.mark.parametrize("target", TARGETS)
def test_every_float16_converts_with_and_without_instructions_for_it(graph, target):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    with np.errstate(all="ignore"):
        wide = halves.astype(np.float32)
        # These are half way to the next float16, or a little more or less.
        between = np.stack(
            [(wide.view(np.uint32) + k).view(np.float32) for k in (4095, 4096, 4097)]
        )
        expected = [wide, between.astype(np.float16), between.astype(np.float16)]
    x, y = graph.input(1 << 16), graph.input(3, 1 << 16)
    checkpoint = graph.save(
        sym.cast(x, dtype="float32"),
        sym.cast(y, dtype="float16"),
        sym.cast(sym.cast(y, dtype="float64"), dtype="float16"),
    )
    model = checkpoint.load(dtypes={"data": np.float16}, target=target)
    for actual, wanted in zip(model(halves, between), expected, strict=True):
        assert np.array_equal(actual, wanted, equal_nan=True)


def test_long_chain_of_shuffles_compiles(graph):
    x = graph.input(30)
    for _ in range(40):
        x = sym.reshape(sym.transpose(sym.reshape(x, shape=(6, 5))), shape=(30,))
    graph.check(x)


@pytest.mark.parametrize("libraries", ["none", "onednn"])
@pytest.mark.parametrize("mode", ["gru", "lstm"])
def test_recurrent_layers_with_and_without_the_library(any_graph, mode, libraries):
    names = ["state", "state_cell"][: 2 if mode == "lstm" else 1]
    x = any_graph.input(T, Varying("n", (11, 1, 5)), 40)
    states = {name: sym.zeros((2, 0, 75)) for name in names}
    y = sym.RNN(x, mode=mode, state_size=75, num_layers=1, bidirectional=True, **states)
    any_graph.check(y, libraries=libraries)


def test_thin_convolutions_of_one_input_are_merged(any_graph):
    x = sym.relu(any_graph.input(N, 40, Varying("h", (9, 14, 3)), Varying("w", (12, 7, 35))))
    window = {"kernel": (3, 3), "pad": (1, 1)}
    any_graph.check(
        sym.relu(sym.BatchNorm(sym.Convolution(x, num_filter=4, no_bias=True, **window))),
        sym.transpose(sym.Convolution(x, num_filter=70, **window), axes=(0, 2, 3, 1)),
        sym.Convolution(
            sym.Convolution(x, num_filter=9, no_bias=True, **window), num_filter=5, **window
        ),
        sym.Convolution(x, kernel=(3, 3), num_filter=3),
    )
