"""Layers that converters are known to mistranslate, from their users' bug reports."""

import ctypes
import ctypes.util

import numpy as np
import pytest

from reference.agreement import MODEL_TOLERANCE
from reference.symbols import sym
from small_graph import H, N, T, Varying, W, assert_matches

FE_TONEAREST, FE_UPWARD = 0, 0x800


@pytest.mark.parametrize("attributes", [{}, {"fix_gamma": True}], ids=["absent", "true"])
def test_fix_gamma_ignores_the_stored_gamma(any_graph, attributes):
    x, gamma = any_graph.input(N, 8, H, W), any_graph.weight([0.3] * 8)
    convolved = sym.Convolution(x, kernel=(3, 3), num_filter=8)
    any_graph.check(*(sym.BatchNorm(y, gamma, **attributes) for y in (x, convolved)))


def test_prelu_slopes_run_along_axis_one_when_all_extents_are_equal(graph):
    slopes = graph.weight(np.linspace(0.1, 0.8, 8))
    graph.check(sym.LeakyReLU(graph.input(1, 8, 8, 8), slopes, act_type="prelu"))


def test_softmax_activation_in_channel_mode_normalises_axis_one(any_graph):
    any_graph.check(sym.SoftmaxActivation(any_graph.input(1, 2, H, W), mode="channel"))


def test_crop_after_upsampling_follows_its_second_input(any_graph):
    fine = any_graph.input(1, 4, Varying("h", (25, 26, 7)), Varying("w", (25, 13, 40)))
    coarse = sym.Convolution(fine, kernel=(3, 3), stride=(2, 2), pad=(1, 1), num_filter=4)
    any_graph.check(sym.Crop(sym.UpSampling(coarse, scale=2, sample_type="nearest"), fine) + fine)


def test_full_max_pooling_on_odd_and_even_sizes(any_graph):
    # Negative values expose an overhang that is padded with zeros.
    x = any_graph.input(N, 10, H, W, draw=any_graph.uniform(-3, -1))
    any_graph.check(sym.Pooling(x, kernel=(2, 2), stride=(2, 2), pooling_convention="full"))


def test_slice_axis_with_end_none_slices_to_the_end(any_graph):
    x = any_graph.input(N, 6, W)
    any_graph.check(*(sym.slice_axis(x, axis=axis, begin=2, end="None") for axis in (1, -1)))


def test_rnn_param_concat_packs_a_bidirectional_gru(any_graph):
    features, hidden = 11, 16
    shapes = [(3 * hidden, features), (3 * hidden, hidden)] * 2 + [(3 * hidden,)] * 4
    pieces = [any_graph.weight(any_graph.rng.normal(0, 0.3, shape)) for shape in shapes]
    flat = [sym.Reshape(piece, shape=(-1,)) for piece in pieces]
    any_graph.check(
        sym.RNN(
            any_graph.input(T, N, features),
            sym._internal._rnn_param_concat(*flat, dim=0),
            sym.zeros((2, 0, hidden)),
            mode="gru",
            state_size=hidden,
            num_layers=1,
            bidirectional=True,
        )
    )


def test_zeros_with_unknown_batch_start_an_lstm(any_graph):
    hidden, cell = sym.zeros((0, 40)), sym.zeros((0, 40))
    x = any_graph.input(N, 12)
    for _ in range(2):
        summed = sym.FullyConnected(x, num_hidden=160) + sym.FullyConnected(hidden, num_hidden=160)
        gates = sym.split(summed, num_outputs=4)
        cell = sym.sigmoid(gates[1]) * cell + sym.sigmoid(gates[0]) * sym.tanh(gates[2])
        hidden = sym.sigmoid(gates[3]) * sym.tanh(cell)
    any_graph.check(hidden, cell, tolerance=MODEL_TOLERANCE)


@pytest.fixture
def denormal_prelu(graph):
    x = graph.input(2, 16, 96, 96)
    return graph.save(sym.LeakyReLU(x, graph.weight([1e-40] * 16), act_type="prelu"))


@pytest.mark.parametrize("threads", [1, 2])
def test_denormal_prelu_slopes_are_flushed(denormal_prelu, threads):
    # Arithmetic on denormals is what makes such models slow, so none may come out.
    x = denormal_prelu.inputs["data"]
    y = denormal_prelu.load(threads=threads)(x)
    assert_matches([y], denormal_prelu.expected())
    assert not y[x < 0].any()


def test_run_leaves_the_callers_float_mode_untouched(denormal_prelu):
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    model, x = denormal_prelu.load(), denormal_prelu.inputs["data"]
    one, tiny = np.float32(1), np.float32(1e-40)
    model(x)
    libm.fesetround(FE_UPWARD)
    try:
        model(x)
        rounded, kept = one + tiny, tiny * one
    finally:
        libm.fesetround(FE_TONEAREST)
    assert rounded > one
    assert kept.tobytes() == tiny.tobytes()
