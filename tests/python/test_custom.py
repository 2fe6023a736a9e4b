"""`Custom` nodes, with operators registered from Python."""

import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import remx
from reference import custom
from reference.symbols import sym, traced
from small_graph import H, N, W

X = np.arange(6, dtype=np.float32).reshape(2, 3)


def same_shape(shapes, attributes):
    return shapes[:1]


@pytest.fixture
def op_type(request):
    """A name that no other test registers."""
    return request.node.name


@pytest.fixture
def symbol(op_type, tmp_path):
    """A graph that negates what the operator makes of its input."""
    nodes = [
        {"op": "null", "name": "data", "inputs": []},
        {"op": "Custom", "name": "mine", "attrs": {"op_type": op_type}, "inputs": [[0, 0]]},
        {"op": "negative", "name": "negated", "inputs": [[1, 0]]},
    ]
    path = tmp_path / "model-symbol.json"
    path.write_text(json.dumps({"nodes": nodes, "heads": [[2, 0]]}))
    return path


def test_matches_mxnet_with_the_same_code(any_graph):
    custom.register_all(remx.register_custom)
    x = sym.Convolution(any_graph.input(N, 3, H, W), kernel=(1, 1), num_filter=8)
    results = sym.Custom(x, sym.exp(x), op_type="running_sums", gain=0.5)
    any_graph.check(sym.Convolution(results[0], kernel=(3, 3), num_filter=4), results[1])


def test_runs_in_every_round_of_a_loop(graph):
    custom.register_all(remx.register_custom)

    def step(x, states):
        sums = sym.Custom(x, states[0], op_type="running_sums", gain=2)[0]
        return sums * 1, [sym.tanh(sym.slice_axis(sums, axis=0, begin=1, end=None))]

    result = sym.contrib.foreach(traced(step), graph.input(4, 2, 5), [graph.input(2, 5)])
    checkpoint = graph.save(result[0])
    rows, state = checkpoint.inputs.values()
    for row, actual in zip(rows, checkpoint.load().run(checkpoint.inputs)[0], strict=True):
        expected, _ = custom.OPERATORS["running_sums"].forward([row, state], {"gain": "2"})
        np.testing.assert_allclose(actual, expected, atol=1e-5)
        state = np.tanh(expected[1:])


def test_is_neither_folded_nor_merged(op_type, tmp_path):
    counts = iter(range(100))
    remx.register_custom(op_type, lambda *_: [[next(counts)]], infer_shape=lambda *_: [(1,)])
    node = {"op": "Custom", "name": "count", "attrs": {"op_type": op_type}, "inputs": []}
    path = tmp_path / "model-symbol.json"
    path.write_text(json.dumps({"nodes": [node, node], "heads": [[0, 0], [1, 0]]}))
    model = remx.load(path)
    assert np.concatenate([*model(), *model()]).tolist() == [0, 1, 2, 3]


def test_types_and_output_names(symbol, op_type):
    remx.register_custom(
        op_type,
        lambda inputs, _: [inputs[0].argmax(axis=1), inputs[0].T],
        infer_shape=lambda shapes, _: [shapes[0][:1], shapes[0][::-1]],
        infer_type=lambda types, _: [np.int32, types[0]],
        outputs=["best", "turned"],
    )
    best, turned = remx.load(symbol, outputs=["mine_best", "mine_turned"])(X)
    np.testing.assert_array_equal(best, np.array([2, 2], np.int32), strict=True)
    np.testing.assert_array_equal(turned, X.T, strict=True)


def test_shape_that_follows_no_extent_is_compiled_for_each_input(symbol, op_type):
    remx.register_custom(
        op_type,
        lambda inputs, _: [inputs[0] @ inputs[0].T.repeat(len(inputs[0]), axis=1)],
        infer_shape=lambda shapes, _: [(shapes[0][0], shapes[0][0] ** 2)],
    )
    model = remx.load(symbol)
    for rows in (2, 3, 5):
        np.testing.assert_array_equal(model(np.ones((rows, 3))), np.full((rows, rows**2), -3))
    with pytest.raises(remx.Error, match="axis 1 of its output 0 follows no extent"):
        remx.compile(symbol, shapes={"data": ("n", 3)})


def test_wrong_guess_about_a_shape_is_caught_before_the_call(symbol, op_type):
    remx.register_custom(
        op_type,
        lambda inputs, _: [inputs[0][:50]],
        infer_shape=lambda shapes, _: [(min(shapes[0][0], 50), 3)],
    )
    model = remx.load(symbol)
    assert [len(model(np.ones((rows, 3)))) for rows in (2, 3, 70)] == [2, 3, 50]
    with pytest.raises(remx.Error, match=r"is float32 \(50, 3\), but was compiled as .* \(70, 3\)"):
        remx.compile(symbol, shapes={"data": ("n", 3)})(np.ones((70, 3)))


def test_missing_registration_is_named(symbol, op_type, tmp_path):
    missing = f"user-defined operator '{op_type}'.*register"
    with pytest.raises(remx.Error, match=missing):
        remx.load(symbol)
    assert remx.inspect(symbol, shapes={"data": X.shape})["unsupported"]
    remx.register_custom(op_type, lambda inputs, _: inputs, infer_shape=same_shape)
    remx.compile(symbol, shapes={"data": X.shape}).save(tmp_path / "model.remx")
    np.testing.assert_array_equal(remx.load(tmp_path / "model.remx")(X), -X)

    np.save(tmp_path / "x.npy", X)
    command = ["remx-run", tmp_path / "model.remx", "--input", f"data={tmp_path}/x.npy"]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == 1
    assert (
        f"node 'mine' (Custom): it calls the user-defined operator '{op_type}'" in finished.stderr
    )


def test_new_shape_function_is_not_hidden_by_the_cache(symbol, op_type, tmp_path, monkeypatch):
    monkeypatch.setenv("REMX_CACHE_DIR", str(tmp_path / "cache"))
    for size in (1, 2):
        remx.register_custom(
            op_type, lambda *_, n=size: [np.ones(n)], infer_shape=lambda *_, n=size: [(n,)]
        )
        assert remx.load(symbol)(X).tolist() == [-1] * size


@pytest.mark.parametrize("role", ["callback", "shape function"])
def test_exception_is_the_cause_of_the_error(symbol, op_type, role):
    def fail(*_):
        raise LookupError("no such box")

    remx.register_custom(op_type, fail, infer_shape=same_shape if role == "callback" else fail)
    message = f"node 'mine' .*the {role} of .* failed: LookupError: no such box"
    with pytest.raises(remx.Error, match=message) as failure:
        remx.load(symbol)(X)
    assert isinstance(failure.value.__cause__, LookupError)


def test_interrupt_passes_through_and_the_model_survives(symbol, op_type):
    def interrupt(*_):
        raise KeyboardInterrupt

    remx.register_custom(op_type, interrupt, infer_shape=same_shape)
    model = remx.load(symbol)
    with pytest.raises(KeyboardInterrupt):
        model(X)
    remx.register_custom(op_type, lambda inputs, _: inputs, infer_shape=same_shape)
    np.testing.assert_array_equal(model(X), -X)


@pytest.mark.parametrize(
    ("forward", "infer_shape", "message"),
    [
        (lambda x, _: [x[0].T], same_shape, r"has the shape \(3, 2\), but .* gave \(2, 3\)"),
        (lambda x, _: x[0], same_shape, "forward must return a list"),
        (lambda x, _: ["text"], same_shape, "not an array"),
        (lambda x, _: x, lambda *_: [(2, -3)], "no valid shape"),
        (lambda x, _: x, lambda *_: (2, 3), "infer_shape must return a list"),
    ],
)
def test_bad_results_are_refused(symbol, op_type, forward, infer_shape, message):
    remx.register_custom(op_type, forward, infer_shape=infer_shape)
    with pytest.raises(remx.Error, match=message):
        remx.load(symbol)(X)


def test_runs_on_each_calling_thread_in_its_own_float_mode(symbol, op_type):
    together = threading.Barrier(3, timeout=60)
    tiny = np.float32(1e-38)

    def forward(inputs, _):
        together.wait()
        return [inputs[0] + (tiny / np.float32(8) > 0)]

    remx.register_custom(op_type, forward, infer_shape=same_shape)
    model = remx.load(symbol, shapes={"data": X.shape})
    with ThreadPoolExecutor(3) as pool:
        for offset, result in enumerate(pool.map(lambda offset: model(X + offset), range(3))):
            np.testing.assert_array_equal(result, -(X + offset + 1))


def test_callback_may_run_another_model(symbol, op_type):
    plain = remx.load(symbol, outputs=["data"])
    remx.register_custom(op_type, lambda inputs, _: [plain(inputs[0]) * 2], infer_shape=same_shape)
    np.testing.assert_array_equal(remx.load(symbol)(X), -2 * X)
