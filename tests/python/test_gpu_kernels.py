"""Each form of GPU kernel against MXNet, with every buffer an allocation of its own."""

import numpy as np
import pytest

import remx
from random_layers import KINDS, RandomLayers, compare_with_mxnet
from reference.agreement import MODEL_TOLERANCE, OPERATOR_TOLERANCE
from reference.symbols import sym
from small_graph import N, assert_matches

pytestmark = pytest.mark.usefixtures("guard_pages")


def check_algorithm(graph, output, algorithm, tolerance=OPERATOR_TOLERANCE, **options):
    checkpoint, trials = graph.ask_mxnet(output)
    shapes = {name: array.shape for name, array in checkpoint.inputs.items()}
    module = checkpoint.compile(checkpoint.symbol.with_suffix(".remx"), shapes=shapes, **options)
    assert algorithm in {step["algorithm"] for step in remx.inspect(module)["steps"]}
    graph.compare(checkpoint, trials, tolerance, **options)


@pytest.mark.parametrize("libraries", ["none", "nvidia"])
@pytest.mark.parametrize("kind", [*KINDS, RandomLayers.attention], ids=lambda kind: kind.__name__)
def test_random_layers(any_graph, kind, libraries):
    def draw(layers):
        return [kind(layers)(), layers.with_epilogue(kind(layers))]

    compare_with_mxnet(any_graph, draw, [OPERATOR_TOLERANCE, MODEL_TOLERANCE], libraries=libraries)


@pytest.mark.parametrize("ragged", [0, 1], ids=["packs", "elements"])
@pytest.mark.parametrize(
    ("tile", "rows", "depth", "columns"),
    [
        ("128x64", 12700, 68, 60),
        ("64x64", 100, 260, 4000),
        ("64x32", 50, 132, 4000),
        ("128x16", 6300, 68, 12),
        ("32x32", 1550, 68, 60),
        ("16x16", 500, 260, 44),
        ("4x64", 3, 260, 12000),
        ("1x64", 1, 260, 12000),
        ("1x16", 1, 600, 100),
    ],
)
def test_each_tile(graph, tile, rows, depth, columns, ragged):
    y = sym.FullyConnected(graph.input(rows, depth + ragged), num_hidden=columns + ragged)
    check_algorithm(graph, sym.relu(y), f"tiles {tile}")


def rounded(values, precision):
    """To the nearest number with the format's bits of significand."""
    significands, exponents = np.frexp(values)
    bits = 8 if precision == "bf16" else 11
    return np.ldexp(np.rint(np.ldexp(significands, bits)), exponents - bits).astype(np.float32)


@pytest.mark.parametrize("precision", ["tf32", "f16", "bf16"])
@pytest.mark.parametrize(
    ("tile", "rows", "depth", "columns"),
    [
        ("128x64", 12700, 36, 60),
        ("64x64", 7, 133, 12001),
        ("128x16", 12700, 36, 12),
        ("32x32", 1550, 69, 60),
        ("16x16", 500, 132, 45),
    ],
)
def test_each_tile_on_tensor_cores(graph, tile, rows, depth, columns, precision):
    def draw(shape):
        return rounded(graph.rng.standard_normal(shape), precision)

    weights = graph.weight(draw((columns, depth)))
    y = sym.FullyConnected(graph.input(rows, depth, draw=draw), weights, num_hidden=columns)
    check_algorithm(graph, sym.relu(y), f"tiles {tile} {precision}", precision=precision)


@pytest.mark.parametrize("precision", ["tf32", "f16", "bf16"])
def test_tensor_cores_round_each_factor_to_the_nearest(graph, precision):
    # An odd last bit rules out ties, which the formats break differently.
    def draw(shape):
        return (graph.rng.standard_normal(shape, np.float32).view(np.int32) | 1).view(np.float32)

    x, w = graph.input(2, 6, 20, 20, draw=draw), graph.input(24, 6, 3, 3, name="w", draw=draw)
    y = sym.Convolution(x, w, kernel=(3, 3), pad=(1, 1), num_filter=24, no_bias=True)
    checkpoint = graph.save(y)
    near = {name: rounded(values, precision) for name, values in checkpoint.inputs.items()}
    model = checkpoint.load(precision=precision, inputs=["w"])
    assert_matches(model.run(checkpoint.inputs), checkpoint.expected(near), OPERATOR_TOLERANCE)


@pytest.mark.parametrize("algorithm", ["cudnn convolution", "cublaslt matmul"])
def test_libraries_are_called_on_request(graph, algorithm):
    x = sym.Convolution(graph.input(2, 5, 9, 8), kernel=(3, 2), stride=(2, 1), num_filter=6)
    y = sym.FullyConnected(sym.relu(x), num_hidden=7)
    check_algorithm(graph, y, algorithm, libraries="nvidia")


@pytest.mark.parametrize(
    ("algorithm", "shape", "axis"),
    [("threads", (3, 40, 50), 1), ("warps", (70, 301), 1), ("blocks", (3, 2500), 1)],
)
def test_softmax_by_each_team(graph, algorithm, shape, axis):
    check_algorithm(graph, sym.softmax(graph.input(*shape), axis=axis), algorithm)


def test_several_reductions_in_one_block(graph):
    check_algorithm(graph, sym.LayerNorm(graph.input(2, 3000)), "blocks")


@pytest.mark.parametrize("shape", [(2, 64, 96), (3, 45, 70)])
def test_transposition_in_patches(graph, shape):
    check_algorithm(graph, sym.transpose(graph.input(*shape), axes=(0, 2, 1)), "patches", 0)


def test_depth_shared_out_between_blocks(any_graph, monkeypatch):
    monkeypatch.setenv("REMX_FORCE", "split-depth")
    x = sym.Convolution(any_graph.input(N, 24, 5, 6), kernel=(3, 3), pad=(1, 1), num_filter=10)
    any_graph.check(x, sym.FullyConnected(any_graph.input(N, 3, 40), num_hidden=9, flatten=False))


def test_depthwise_convolution_in_packs(graph):
    x = sym.Convolution(graph.input(1, 4, 48, 48), kernel=(1, 1), num_filter=32)
    y = sym.Convolution(x, kernel=(3, 3), pad=(1, 1), num_filter=32, num_group=32)
    graph.check(sym.Convolution(sym.relu(y), kernel=(1, 1), num_filter=4))


def test_packs_that_start_between_aligned_addresses(graph):
    x = graph.input(6, 13)
    shifted = sym.slice_axis(x, axis=1, begin=1, end=13)
    graph.check(sym.exp(shifted), sym.dot(shifted, graph.input(12, 8)))


@pytest.mark.parametrize("keep", [3, 1000, 3000, 9000])
def test_long_rankings(graph, keep):
    x = graph.input(2, 9000, draw=lambda shape: graph.rng.permutation(18000).reshape(shape))
    top = sym.topk(x, k=keep, ret_typ="indices")
    check_algorithm(graph, top, "top_f32", tolerance=0)


@pytest.mark.parametrize("topk", [200, -1])
def test_suppression_of_thousands_of_boxes(graph, topk):
    def draw(shape):
        kinds, scores = graph.rng.integers(0, 3, shape[:2]), graph.rng.permutation(shape[1]) + 1
        corners = graph.rng.uniform(0, 40, (*shape[:2], 2))
        sides = graph.rng.uniform(10, 20, corners.shape)
        return np.dstack([kinds, np.broadcast_to(scores, shape[:2]), corners, corners + sides])

    kept = sym.contrib.box_nms(graph.input(2, 2600, 6, draw=draw), id_index=0, topk=topk)
    check_algorithm(graph, kept, "box_nms_f32", tolerance=0)
