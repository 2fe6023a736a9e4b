"""The fused RNN operator, and cells unrolled into plain operators."""

import pytest

from reference.agreement import MODEL_TOLERANCE
from reference.symbols import sym
from small_graph import N, T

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
