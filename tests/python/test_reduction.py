"""Operators that combine the elements along an axis."""

import numpy as np
import pytest

from reference.symbols import sym
from small_graph import H, N, T, W


@pytest.mark.parametrize("name", ["sum", "mean", "max", "min"])
def test_reduce(any_graph, name):
    # The offset keeps sums away from zero, where a relative bound means nothing.
    x = any_graph.input(N, 19, H, W) + 0.5
    reduce = getattr(sym, name)
    any_graph.check(
        reduce(x),
        reduce(x, axis=1),
        reduce(x, axis=1, keepdims=True),
        reduce(x, axis=-1),
        reduce(x, axis=(2, 3)),
        reduce(x, axis=(0, 2), keepdims=True),
        reduce(x, axis=1, exclude=True),
    )


def test_long_sum_keeps_its_accuracy(graph):
    x = graph.input(2, 200_000, draw=graph.uniform(0, 1))
    graph.check(sym.sum(x, axis=1), sym.mean(x), flat=True)


def test_numpy_sum(any_graph):
    x = any_graph.input(N, T, 10).as_numpy()
    any_graph.check(sym.np.sum(x, axis=1), sym.np.sum(x, axis=1, keepdims=True))


def test_softmax(any_graph):
    x = any_graph.input(N, 21, W)
    any_graph.check(
        sym.softmax(x),
        sym.softmax(x, axis=1),
        sym.softmax(x, temperature=2.5),
        sym.log_softmax(x),
        sym.log_softmax(x, axis=1),
    )


def test_softmax_of_large_logits_does_not_overflow(any_graph):
    x = any_graph.input(N, W, draw=any_graph.uniform(997, 1000))
    any_graph.check(sym.softmax(x), sym.log_softmax(x), sym.softmax(x * -1))


def test_softmax_layers(any_graph):
    image, row = any_graph.input(N, 3, H, W), any_graph.input(N, 10)
    any_graph.check(
        sym.SoftmaxActivation(row),
        sym.SoftmaxActivation(image, mode="channel"),
        sym.SoftmaxOutput(row),
        sym.SoftmaxOutput(image),
        sym.SoftmaxOutput(image, multi_output=True, use_ignore=True, normalization="valid"),
        sym.SoftmaxOutput(image, preserve_shape=True),
    )


def test_layer_norm(any_graph):
    x = any_graph.input(N, T, 37) + 2
    any_graph.check(
        sym.LayerNorm(x),
        sym.LayerNorm(x, axis=-1, eps=1e-12),
        sym.LayerNorm(x, eps=0.5),
        sym.LayerNorm(any_graph.input(N, 6, W), axis=1),
    )


def test_l2_normalization(any_graph):
    x = any_graph.input(N, 19, H, W)
    modes = ["instance", "channel", "spatial"]
    any_graph.check(
        *(sym.L2Normalization(x, mode=mode) for mode in modes),
        sym.L2Normalization(x, mode="channel", eps=3.0),
    )


def test_softmax_of_rows_that_are_not_finite(graph):
    def draw(shape):
        x = np.linspace(-3, 3, np.prod(shape)).reshape(shape)
        x[0, 5], x[1, 0], x[2, -1], x[3, 7], x[4] = np.nan, np.nan, np.inf, -np.inf, -np.inf
        return x

    x = graph.input(6, 40, draw=draw)
    (powers,) = graph.save(sym.softmax(x)).load().run({"data": draw((6, 40)).astype(np.float32)})
    assert np.isnan(powers[[0, 1, 2, 4]]).all()
    assert powers[3, 7] == 0
    np.testing.assert_allclose(powers[[3, 5]].sum(axis=1), 1, rtol=1e-6)
