"""The fused RNN operator, cells unrolled into plain operators, and the CTC loss."""

import json

import numpy as np
import pytest

import remx
from reference.agreement import MODEL_TOLERANCE, OPERATOR_TOLERANCE
from reference.symbols import sym
from small_graph import H, N, T, W, assert_matches

HIDDEN = 20
MODES = ["rnn_relu", "rnn_tanh", "gru", "lstm"]


def start_states(mode, make):
    return {name: make() for name in ["state", "state_cell"][: 2 if mode == "lstm" else 1]}


@pytest.mark.parametrize("bidirectional", [False, True], ids=["forward", "bidirectional"])
@pytest.mark.parametrize("mode", MODES)
def test_fused_from_given_states(any_graph, mode, bidirectional):
    layers = 2
    x = any_graph.input(T, N, 13)
    states = start_states(mode, lambda: any_graph.input(layers * (1 + bidirectional), N, HIDDEN))
    outputs = sym.RNN(
        x,
        mode=mode,
        state_size=HIDDEN,
        num_layers=layers,
        bidirectional=bidirectional,
        state_outputs=True,
        p=0.3,
        **states,
    )
    any_graph.check(outputs)


@pytest.mark.parametrize("mode", MODES)
def test_fused_from_zero_states_of_unknown_batch(any_graph, mode):
    x = sym.transpose(any_graph.input(N, T, 28), axes=(1, 0, 2))
    states = start_states(mode, lambda: sym.zeros((1, 0, HIDDEN)))
    any_graph.check(sym.RNN(x, mode=mode, state_size=HIDDEN, num_layers=1, **states))


@pytest.mark.parametrize("bidirectional", [False, True], ids=["forward", "bidirectional"])
def test_projection(any_graph, bidirectional):
    cells = 2 * (1 + bidirectional)
    outputs = sym.RNN(
        any_graph.input(T, N, 13),
        state=any_graph.input(cells, N, 7),
        state_cell=any_graph.input(cells, N, HIDDEN),
        mode="lstm",
        state_size=HIDDEN,
        projection_size=7,
        num_layers=2,
        bidirectional=bidirectional,
        state_outputs=True,
    )
    any_graph.check(outputs)


def two_way_stack(graph, mode, dtype="float32", **options):
    """Two layers in both directions, of which the second reads as many features as the first."""
    rows = HIDDEN * {"lstm": 4, "gru": 3}.get(mode, 1)
    parameters = graph.weight(graph.rng.standard_normal(4 * rows * (3 * HIDDEN + 2)) / 8)
    inputs = [graph.input(T, N, 2 * HIDDEN), parameters]
    inputs += start_states(mode, lambda: graph.input(4, N, HIDDEN)).values()
    inputs = [sym.Cast(tensor, dtype=dtype) for tensor in inputs]
    shape = {"state_size": HIDDEN, "num_layers": 2, "bidirectional": True, "state_outputs": True}
    return sym.RNN(*inputs, mode=mode, **shape, **options)


@pytest.mark.parametrize("mode", MODES)
def test_float64(graph, mode):
    # MXNet rounds the result of this one activation to float32.
    tolerance = OPERATOR_TOLERANCE if mode == "rnn_relu" else 1e-12
    graph.check(two_way_stack(graph, mode, "float64"), tolerance=tolerance)


def test_float64_products_with_partial_tiles(any_graph, guard_pages):
    def wide(*shape):
        return sym.Cast(any_graph.input(*shape), dtype="float64")

    layer = sym.FullyConnected(wide(101, 300), wide(43, 300), wide(43), num_hidden=43)
    batched = sym.batch_dot(wide(N, H, 5), wide(N, 5, W))
    any_graph.check(layer, batched, tolerance=1e-12)


@pytest.mark.parametrize("mode", ["gru", "lstm"])
def test_lengths_give_what_each_sequence_gives_alone(any_graph, mode):
    """On the CPU, MXNet takes no lengths."""
    checkpoint = any_graph.save(two_way_stack(any_graph, mode))
    inputs = any_graph.draw_inputs(2) | {"data": any_graph.rng.standard_normal((6, 3, 2 * HIDDEN))}
    inputs = {name: array.astype(np.float32) for name, array in inputs.items()}
    lengths = np.array([6, 1, 4])
    alone = []
    for sample, length in enumerate(lengths):
        own = {name: array[:, [sample]] for name, array in inputs.items()}
        output, *states = checkpoint.expected(own | {"data": own["data"][:length]})
        alone.append([np.pad(output, [(0, 6 - length), (0, 0), (0, 0)]), *states])

    graph = json.loads(checkpoint.symbol.read_text())
    graph["nodes"][-1]["attrs"]["use_sequence_length"] = "True"
    graph["nodes"][-1]["inputs"].append([len(graph["nodes"]), 0])
    graph["nodes"].append({"op": "null", "name": "lengths", "inputs": []})
    checkpoint.symbol.write_text(json.dumps(graph))
    shapes = any_graph.symbolic_shapes() | {"lengths": ("n",)} if any_graph.symbolic else {}
    actual = checkpoint.load(shapes=shapes).run(inputs | {"lengths": lengths})
    assert_matches(actual, [np.concatenate(x, axis=1) for x in zip(*alone, strict=True)], 1e-5)


@pytest.mark.parametrize("clip_nan", [False, True])
def test_cell_state_is_clipped_before_it_is_shown(graph, clip_nan):
    """On the CPU, MXNet does not clip."""
    weights = graph.rng.standard_normal((2, 4 * HIDDEN, HIDDEN), np.float32) / 3
    biases = graph.rng.standard_normal((2, 4 * HIDDEN), np.float32)
    outputs = sym.RNN(
        graph.input(5, 2, HIDDEN),
        graph.weight(np.append(weights, biases)),
        *start_states("lstm", lambda: graph.input(1, 2, HIDDEN)).values(),
        mode="lstm",
        state_size=HIDDEN,
        num_layers=1,
        state_outputs=True,
        lstm_state_clip_min=-0.25,
        lstm_state_clip_max=0.5,
        lstm_state_clip_nan=clip_nan,
    )
    checkpoint = graph.save(outputs)
    steps, shown, memory = checkpoint.inputs.values()
    memory[0, 1, 3] = np.nan
    rows = []
    for x in steps:
        gates = np.split(x @ weights[0].T + shown @ weights[1].T + biases.sum(0), 4, axis=2)
        admit, keep, _, show = (1 / (1 + np.exp(-gate)) for gate in gates)
        memory = np.clip(keep * memory + admit * np.tanh(gates[2]), -0.25, 0.5)
        memory = np.nan_to_num(memory, nan=-0.25) if clip_nan else memory
        rows.append(shown := show * np.tanh(memory))
    actual = checkpoint.load().run(checkpoint.inputs)
    assert_matches(actual, [np.concatenate(rows), shown, memory], 1e-5)


@pytest.mark.parametrize(
    ("mode", "options", "message"),
    [
        ("gru", {"projection_size": 4}, "only an LSTM"),
        ("lstm", {"lstm_state_clip_min": 1}, "must make a range"),
        ("lstm", {"lstm_state_clip_min": 1, "lstm_state_clip_max": 0}, "must make a range"),
    ],
)
def test_meaningless_options_are_refused(graph, mode, options, message):
    with pytest.raises(remx.Error, match=message):
        graph.save(two_way_stack(graph, mode, **options)).load()


@pytest.mark.parametrize("blank", ["first", "last"])
def test_ctc_loss(any_graph, guard_pages, blank):
    first = blank == "first"
    # Repeats, padding, no labels at all, and more repeats than there are steps to part them.
    rows = np.array([[1, 2, 2, 3], [3, 1, 0, 0], [0, 0, 0, 0], [2, 2, 2, 2], [4, 0, 0, 0]])
    labels = any_graph.weight(rows - (not first))
    x = any_graph.input(H, 5, 5)
    steps = {"data_lengths": any_graph.weight([8, 5, 3, 6, 1]), "use_data_lengths": True}
    counts = {"label_lengths": any_graph.weight([3, 1, 0, 4, 1]), "use_label_lengths": True}
    losses = [
        sym.CTCLoss(x, labels, blank_label=blank, **more) for more in ({}, steps, steps | counts)
    ]
    any_graph.check(*losses)


def test_unrolled_gru(any_graph):
    def gates(x, name):
        weight, bias = sym.var(f"{name}_weight"), sym.var(f"{name}_bias")
        return sym.split(sym.FullyConnected(x, weight, bias, num_hidden=3 * HIDDEN), num_outputs=3)

    steps = sym.split(any_graph.input(N, 4, 9), num_outputs=4, squeeze_axis=True)
    states = [sym.zeros((0, HIDDEN))]
    for step in range(4):
        given, kept = gates(steps[step], "i2h"), gates(states[-1], "h2h")
        reset, update = sym.sigmoid(given[0] + kept[0]), sym.sigmoid(given[1] + kept[1])
        states.append((1 - update) * sym.tanh(given[2] + reset * kept[2]) + update * states[-1])
    any_graph.check(sym.Concat(*states[1:], dim=0), tolerance=MODEL_TOLERANCE)
