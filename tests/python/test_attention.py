"""Attention operators that only MXNet 2.0 has."""

import json

import numpy as np
import pytest

import remx
from reference.remote import start_oracle
from reference.symbols import sym
from small_graph import N, T, W, assert_matches

HEADS, FEATURES = 3, 20


@pytest.fixture(params=["static", "symbolic"])
def run(request, tmp_path):
    """Runs one operator. With symbols, the first two axes of its first input vary."""

    def run(op, inputs, **attributes):
        named = {f"x{number}": array for number, array in enumerate(inputs)}
        nodes = [{"op": "null", "name": name, "inputs": []} for name in named]
        nodes.append(
            {
                "op": op,
                "name": "y",
                "attrs": {key: str(value) for key, value in attributes.items()},
                "inputs": [[number, 0] for number in range(len(inputs))],
            }
        )
        graph = {"nodes": nodes, "heads": [[len(inputs), 0]]}
        graph["attrs"] = {"mxnet_version": ["int", 20000], "is_np_shape": ["int", 1]}
        path = tmp_path / "model-symbol.json"
        path.write_text(json.dumps(graph))
        symbols = {2: "n", 11: "t"} if request.param == "symbolic" else {}
        shapes = {name: [symbols.get(x, x) for x in array.shape] for name, array in named.items()}
        dtypes = {name: array.dtype for name, array in named.items()}
        hints = {name: size for size, name in symbols.items()}
        return remx.compile(path, shapes=shapes, dtypes=dtypes, hints=hints).run(named)

    return run


def normal(rng, *shape):
    return rng.standard_normal(shape, np.float32)


@pytest.mark.parametrize("axis", [0, -1])
def test_masked_softmax(any_numpy2_graph, axis):
    graph = any_numpy2_graph
    x = graph.input(N, T, W)
    # Along the short first axis, some rows are masked whole.
    whole, shared = (graph.input(N, t, W, draw=graph.integers(0, 3)).astype("bool") for t in (T, 1))
    graph.check(
        sym.npx.masked_softmax(x, whole, axis=axis),
        sym.npx.masked_softmax(x, shared, axis=axis, temperature=2.0),
        sym.npx.masked_log_softmax(x, shared, axis=axis),
        flat=True,
    )


@pytest.mark.parametrize("symmetric", [False, True])
def test_sliding_window_attention(any_numpy2_graph, guard_pages, symmetric):
    graph = any_numpy2_graph
    queries, keys = graph.input(N, W, HEADS, FEATURES), graph.input(N, W, HEADS, FEATURES)
    dilations = graph.input(HEADS, draw=lambda _: [1, 2, 5]).astype("int32")
    lengths = graph.input(N, draw=graph.integers(3, 8)).astype("int32")
    window = {"w": 3, "symmetric": symmetric}
    scores = sym.npx.sldwin_atten_score(queries, keys, dilations, **window)
    context = sym.npx.sldwin_atten_context(scores, keys, dilations, **window)
    mask = sym.npx.sldwin_atten_mask_like(scores, dilations, lengths, **window)
    graph.check(scores, context, mask * scores)


def test_graph_fused_by_mxnet_2_gives_the_plain_results(numpy2_graph):
    np_, npx = sym.np, sym.npx
    x, weight = numpy2_graph.input(2, 5, 7), numpy2_graph.input(24, 7) / 4
    packed = npx.fully_connected(x, weight, num_hidden=24, flatten=False, no_bias=True)
    parts = np_.split(npx.activation(packed, "tanh"), 3, axis=-1)
    queries, keys, values = (
        np_.swapaxes(npx.reshape(parts[number], (-2, -2, 2, -1)), 1, 2) for number in range(3)
    )
    mixed = npx.batch_dot(npx.softmax(npx.batch_dot(queries, keys, transpose_b=True)), values)
    checkpoint = numpy2_graph.save(npx.reshape(np_.transpose(mixed, (0, 2, 1, 3)), (-2, -2, -1)))
    with start_oracle(version=2) as oracle:
        oracle.partition(checkpoint.symbol, "ONEDNN")
    for kind in ("fully_connected", "selfatt_qk", "selfatt_valatt"):
        assert f'"_sg_onednn_{kind}"' in checkpoint.symbol.read_text()
    assert_matches(checkpoint.load().run(checkpoint.inputs), checkpoint.expected(), 1e-5)


def test_attention_fused_for_onednn(run, rng):
    """MXNet 2.0's beta has only some of these, so the reference is their definition."""
    packed = normal(rng, 2, 11, 3 * HEADS * FEATURES)
    parts = np.split(packed, 3, axis=2)
    queries, keys, values = (part.reshape(2, 11, HEADS, FEATURES) for part in parts)
    scores = np.einsum("nthf,nuhf->nhtu", queries, keys)
    mixed = np.einsum("nhtu,nuhf->nthf", scores, values).reshape(2, 11, -1)
    for op, inputs, expected in [
        ("_sg_onednn_selfatt_qk_split", [packed], scores),
        ("_sg_onednn_selfatt_qk", parts[:2], scores),
        ("_sg_onednn_selfatt_valatt", [scores, packed], mixed),
    ]:
        assert_matches(run(op, inputs, heads=HEADS), [expected], 1e-5)
    actual = run("_sg_pow_mul_scalar", [packed], exponent=3, multiplier=0.5)
    assert_matches(actual, [packed**3 / 2], 1e-5)
