"""Loops, branches and the operators that wrap a subgraph."""

import json

import numpy as np
import pytest

import remx
from reference.symbols import sym, traced
from small_graph import H, N, T, W, assert_alive, assert_matches


def dense(graph, columns, rows):
    weight = graph.weight(graph.rng.standard_normal((rows, columns)) / columns**0.5)
    bias = graph.weight(graph.rng.standard_normal(rows) / 4)
    return lambda x: sym.FullyConnected(x, weight, bias, num_hidden=rows)


def foreach(body, sequences, states):
    return sym.contrib.foreach(traced(body), sequences, states)


def while_loop(condition, body, states, limit):
    return sym.contrib.while_loop(traced(condition), traced(body), states, max_iterations=limit)


def cond(condition, when_true, when_false):
    return sym.contrib.cond(condition, traced(when_true), traced(when_false))


def recurrent_cell(graph):
    given, kept = dense(graph, 13, 20), dense(graph, 20, 20)

    def step(x, states):
        state = sym.tanh(given(x) + kept(states[0]))
        return state * 2, [state]

    result = foreach(step, graph.input(T, N, 13), [graph.input(N, 20)])
    return result[0], result[1][0]


def test_foreach_carries_a_state_through_shared_weights(any_graph):
    any_graph.check(*recurrent_cell(any_graph))


def test_foreach_is_not_unrolled_and_its_body_is_fused(graph, tmp_path):
    checkpoint = graph.save(*recurrent_cell(graph))

    def steps(length):
        shapes = {"data": (length, 2, 13), "data1": (2, 20)}
        module = checkpoint.compile(tmp_path / "model.remx", shapes=shapes)
        return [step["algorithm"] for step in remx.inspect(module)["steps"]]

    assert steps(1000) == steps(10)
    # Two products and the doubling, then a copy to each output. Nothing packs weights.
    assert len(steps(10)) <= 5


def test_foreach_with_several_sequences_states_and_captures(any_graph, guard_pages):
    x, y, scale = any_graph.input(T, N, W), any_graph.input(T, W), any_graph.input(N, W)
    captured = sym.exp(scale)

    def step(data, states):
        mixed = sym.broadcast_add(data[0], sym.expand_dims(data[1], axis=0)) * captured
        # The states swap, so neither may overwrite the other.
        return [mixed + states[0], data[1] * 1], [states[1] + mixed, states[0] * 0.5]

    result = foreach(step, [x, y], [scale, sym.zeros_like(scale)])
    any_graph.check(result[0][0], result[0][1], result[1][0], result[1][1] + captured)


def test_foreach_over_a_vector_from_zeros_of_unknown_batch(any_graph):
    x, times = any_graph.input(N, 6), any_graph.input(T)
    step = lambda t, states: (t * 3, [sym.broadcast_add(states[0] + x, t)])  # noqa: E731
    result = foreach(step, times, [sym.zeros((0, 6)) + x])
    any_graph.check(result[0], result[1][0])


def test_foreach_around_a_convolution(any_graph):
    rng = any_graph.rng
    weight = any_graph.weight(rng.standard_normal((16, 19, 3, 3)) / 13)
    norm = [any_graph.weight(rng.uniform(0.5, 1.5, 16)) for _ in range(4)]

    def step(frame, states):
        joined = sym.concat(frame, states[0])
        mixed = sym.Convolution(
            joined, weight, kernel=(3, 3), pad=(1, 1), num_filter=16, no_bias=True
        )
        state = sym.tanh(sym.BatchNorm(mixed, *norm, fix_gamma=False)) + states[0]
        return sym.Pooling(state, kernel=(2, 2), stride=(2, 2)), [state]

    result = foreach(step, any_graph.input(3, N, 3, H, W), [any_graph.input(N, 16, H, W)])
    any_graph.check(result[0], result[1][0])


def test_nested_foreach(any_graph):
    layer, other = dense(any_graph, 8, 8), dense(any_graph, 8, 8)
    x, start = any_graph.input(T, H, N, 8), any_graph.input(N, 8)

    def inner(row, states):
        state = sym.tanh(layer(states[0]) + row) - start
        return state * 1, [state]

    def outer(rows, states):
        result = foreach(inner, rows, [states[0] * 1])
        return sym.sum(result[0], axis=0), [other(result[1][0])]

    result = foreach(outer, x, [start * 1])
    any_graph.check(result[0], result[1][0])


def test_loop_in_a_branch_in_a_loop(any_graph):
    layer = dense(any_graph, 8, 8)
    x, count = any_graph.input(T, N, 8), any_graph.input(1, draw=any_graph.integers(4, 9))

    def step(left, state):
        def cell(row, states):
            return [], [sym.tanh(layer(states[0]) + row)]

        is_odd = sym.broadcast_mod(left, sym.full((1,), 2))
        following = cond(is_odd, lambda: foreach(cell, x, [state * 1])[1][0], lambda: state * -0.5)
        return [], [left - 1, following]

    result = while_loop(lambda left, state: sym.relu(left), step, [count, any_graph.input(N, 8)], 7)
    any_graph.check(result[1][1])


@pytest.mark.parametrize("rounds", [0, 1, 4, 9])
def test_while_loop_runs_as_often_as_the_data_says(graph, rounds):
    limit = 6
    layer = dense(graph, 7, 7)
    x, count = graph.input(2, 7), graph.input(1, draw=lambda shape: np.full(shape, rounds))
    result = while_loop(
        lambda left, state: sym.relu(left),
        lambda left, state: (state + x, [left - 1, sym.tanh(layer(state))]),
        [count, x * 2],
        limit,
    )
    checkpoint = graph.save(result[0][0], result[1][0], result[1][1])
    rows = np.zeros((limit, 2, 7), np.float32)
    # MXNet leaves the other rows undefined, and fails without a round.
    states = [checkpoint.inputs["data1"], checkpoint.inputs["data"] * 2]
    if rounds:
        written, *states = checkpoint.expected()
        rows[:rounds] = written[:rounds]
    assert_matches(checkpoint.load().run(checkpoint.inputs), [rows, *states], 1e-5)


def test_while_loop_whose_condition_reads_only_some_states(any_graph):
    x = any_graph.input(N, W, draw=any_graph.uniform(0.5, 1))
    bound = any_graph.input(1, draw=any_graph.uniform(20, 900))
    result = while_loop(
        lambda total, power: sym.broadcast_lesser(sym.max(power), bound),
        lambda total, power: ([], [total + power, power * (x + 1)]),
        [sym.zeros_like(x), x * 1],
        1000,
    )
    any_graph.check(result[1][0], result[1][1])


@pytest.mark.parametrize("flag", [0, -0.5, 1])
def test_cond_takes_one_branch(any_graph, flag):
    x = any_graph.input(N, 9)
    first, second = dense(any_graph, 9, 9), dense(any_graph, 9, 9)
    chosen = any_graph.input(1, draw=lambda shape: np.full(shape, flag))
    result = cond(chosen * 1, lambda: [first(x), x * 1], lambda: [sym.exp(x), second(x) * 2])
    any_graph.check(result[0], result[1] * 2)


def test_body_with_a_size_that_depends_on_the_data(any_graph):
    def step(rows, states):
        picked = sym.contrib.boolean_mask(rows, sym.relu(sym.max(rows, axis=1)))
        return [], [states[0] + sym.sum(picked, axis=0)]

    x, start = any_graph.input(T, H, 2), any_graph.input(2)
    checkpoint = any_graph.save(foreach(step, x, [start])[1][0])
    model = checkpoint.load(
        **({"shapes": any_graph.symbolic_shapes()} if any_graph.symbolic else {})
    )
    x, start = checkpoint.inputs.values()
    # MXNet cannot infer the shapes of this body.
    assert_matches([model(x, start)], [start + x[x.max(axis=2) > 0].sum(axis=0)], 1e-5)


def edit_nodes(checkpoint, op, edit):
    saved = json.loads(checkpoint.symbol.read_text())
    for node in saved["nodes"]:
        if node["op"] == op:
            edit(node)
    checkpoint.symbol.write_text(json.dumps(saved))


def check_with_attributes(graph, outputs, **attributes_of):
    """MXNet 2.0 computes these operators but saves no attributes, so those are put back."""
    checkpoint = graph.save(*outputs)
    with pytest.raises(remx.Error, match="export leaves them out"):
        checkpoint.load()
    for op, attributes in attributes_of.items():
        edit_nodes(checkpoint, op, lambda node, given=attributes: node.update(attrs=given))
    assert_matches(checkpoint.load().run(checkpoint.inputs), checkpoint.expected(), 1e-5)


def test_foreach_of_mxnet_2_with_a_state_that_it_never_reads(numpy2_graph):
    def step(x, states):
        return sym.np.tanh(x + states[2]), [states[0] * 2, x * 3, states[0] - x]

    x, start = numpy2_graph.input(5, 2, 6), numpy2_graph.input(2, 6)
    result = sym.npx.foreach(traced(step), x, [start, start * 2, start * 3])
    # Each output of the body has its own copies of the variables.
    attributes = {
        "num_out_data": "1",
        "in_data_locs": "[0,3,5]",
        "in_state_locs": "[1,2,4]",
        "in_state_index": "[2,0,0]",
    }
    outputs = [result[0], result[1][0], result[1][1], result[1][2]]
    check_with_attributes(numpy2_graph, outputs, _npx_foreach=attributes)


def test_while_loop_and_cond_of_mxnet_2(numpy2_graph):
    x, count = numpy2_graph.input(2, 6), numpy2_graph.input(1, draw=lambda _: [4])
    result = sym.npx.while_loop(
        traced(lambda left, state: sym.npx.relu(left)),
        traced(lambda left, state: ([], [left - 1, sym.np.tanh(state) * 2])),
        [count, x],
        max_iterations=9,
    )
    parts = [lambda x: sym.npx.relu(sym.np.sum(x)), lambda x: x * 2, lambda x: sym.np.exp(x)]
    check_with_attributes(
        numpy2_graph,
        [result[1][1], sym.npx.cond(*map(traced, parts), [x])],
        _npx_while_loop={
            "num_out_data": "0",
            "max_iterations": "9",
            "cond_input_locs": "[0]",
            "func_input_locs": "[0,1]",
            "func_var_locs": "[0,1]",
        },
        _npx_cond={f"{part}_input_locs": "[0]" for part in ("cond", "then", "else")},
    )


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda node: node.pop("subgraphs"), "subgraphs are missing"),
        (lambda node: node["attrs"].update(in_data_locs="[7]"), "do not fit its inputs"),
        (lambda node: node["attrs"].update(num_out_data="9"), "do not fit its inputs"),
        (lambda node: node["subgraphs"][0].update(heads=[[99, 0]]), "in the subgraph of node"),
        (
            lambda node: node["subgraphs"][0]["nodes"][-1].update(op="Unheard"),
            r"\(_foreach\): in its subgraph, node '.*' \(Unheard\): the operator is not supported",
        ),
    ],
)
def test_damaged_loop_is_refused(graph, edit, message):
    checkpoint = graph.save(*recurrent_cell(graph))
    edit_nodes(checkpoint, "_foreach", edit)
    with pytest.raises(remx.Error, match=message):
        checkpoint.load()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (
            lambda x: foreach(lambda row, s: (row * 1, [sym.concat(s[0], s[0])]), x, [x * 1])[1][0],
            r"a state must keep one shape, not \(3, 4\) and \(3, 8\)",
        ),
        (
            lambda x: cond(sym.sum(x), lambda: x * 1, lambda: sym.transpose(x)),
            "two branches must keep one shape",
        ),
        (lambda x: cond(x * 1, lambda: x * 1, lambda: x * 2), "condition must have one element"),
        (
            lambda x: foreach(lambda row, s: (sym.contrib.boolean_mask(row, row), []), x, [])[0],
            "must not depend on data",
        ),
    ],
)
def test_shapes_that_change_are_refused(graph, build, message):
    checkpoint = graph.save(build(graph.input(3, 4)))
    with pytest.raises(remx.Error, match=message):
        checkpoint.load().run(checkpoint.inputs)


def test_cached_op_is_inlined(graph, oracle, tmp_path):
    a, b = sym.var("a"), sym.var("b")
    oracle.write_symbol([sym.exp(b) * a, a - b], tmp_path / "inner.json")
    inner = (tmp_path / "inner.json").read_text()
    x, y = graph.input(3, 4), graph.input(3, 4)
    checkpoint = graph.save(sym.exp(x) * y, y - x)
    expected = checkpoint.expected()
    variables = [{"op": "null", "name": name, "inputs": []} for name in checkpoint.inputs]
    node = {"op": "_CachedOp", "name": "cached", "inputs": [[0, 0], [1, 0]]}
    for held in ({"attrs": {"subgraph": inner}}, {"subgraphs": [json.loads(inner)]}):
        saved = {"nodes": [*variables, node | held], "heads": [[2, 0], [2, 1]]}
        checkpoint.symbol.write_text(json.dumps(saved))
        assert_matches(checkpoint.load().run(checkpoint.inputs), expected, 1e-5)


def test_graph_fused_for_mkldnn_gives_the_plain_results(graph, oracle):
    def convolve(x):
        return sym.BatchNorm(sym.Convolution(x, kernel=(3, 3), pad=(1, 1), num_filter=8))

    first = sym.relu(convolve(graph.input(2, 3, 9, 9)))
    # MXNet swaps the operands of the first sum and not of the second.
    second = sym.Activation(first + convolve(first), act_type="relu")
    features = sym.FullyConnected(convolve(second) + first, num_hidden=72)
    packed = sym.reshape(sym.Activation(features, act_type="tanh"), shape=(3, 2, 24))
    scores = sym.contrib.interleaved_matmul_selfatt_qk(packed, heads=2)
    checkpoint = graph.save(sym.contrib.interleaved_matmul_selfatt_valatt(packed, scores, heads=2))
    expected = checkpoint.expected()
    assert_alive(expected)

    oracle.partition(checkpoint.symbol, "MKLDNN")
    for kind in ("conv", "fully_connected", "selfatt_qk", "selfatt_valatt"):
        assert f'"_sg_mkldnn_{kind}"' in checkpoint.symbol.read_text()
    assert_matches(checkpoint.load().run(checkpoint.inputs), expected)
    assert [each["name"] for each in remx.inspect(checkpoint.symbol)["inputs"]] == ["data"]
