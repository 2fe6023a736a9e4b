"""Seeded random graphs of elementwise, broadcast, movement and reduction operators.

The compiler fuses these into few kernels by composing their index maps. Steps may read any
earlier value, so values get several consumers, and some of them are outputs as well.
"""

from dataclasses import dataclass

import pytest

from reference.agreement import MODEL_TOLERANCE
from reference.symbols import Symbol, sym
from small_graph import H, N, W

STEPS = 14


@dataclass(frozen=True)
class Value:
    """A symbol, with None for each extent that varies between runs."""

    symbol: Symbol
    shape: tuple

    def resized(self, symbol, axis, size):
        """`symbol`, whose extent on `axis` is `size` of this value's."""
        extent = self.shape[axis] and size(self.shape[axis])
        return Value(symbol, (*self.shape[:axis], extent, *self.shape[axis + 1 :]))


class RandomSteps:
    """Each step is continuous and keeps values near 1, so that rounding cannot decide a test."""

    def __init__(self, graph):
        self._graph = graph
        self._rng = graph.rng

    def apply_any(self, value):
        steps = [self.unary, self.broadcast, self.transpose, self.reverse, self.slice, self.reduce]
        steps += [self.normalise, self.merge_axes, self.add_axis, self.concat, self.repeat]
        return self._pick(*steps)(value, int(self._rng.integers(len(value.shape))))

    def unary(self, value, _):
        function = self._pick(
            sym.tanh,
            sym.erf,
            sym.negative,
            lambda x: sym.LeakyReLU(x, slope=0.5),
            lambda x: x * sym.sigmoid(x) + x,
            lambda x: 0.25 - x * 1.5,
        )
        return Value(function(value.symbol), value.shape)

    def broadcast(self, value, _):
        shape = [self._pick(extent or 1, 1) for extent in value.shape]
        other = self._graph.weight(self._rng.uniform(0.5, 1.5, shape))
        function = self._pick(sym.broadcast_sub, sym.broadcast_mul, sym.broadcast_div)
        return Value(function(value.symbol, other), value.shape)

    def transpose(self, value, _):
        axes = tuple(self._rng.permutation(len(value.shape)).tolist())
        return Value(sym.transpose(value.symbol, axes=axes), tuple(value.shape[a] for a in axes))

    def reverse(self, value, axis):
        return Value(sym.reverse(value.symbol, axis=axis) + value.symbol * 0.5, value.shape)

    def slice(self, value, axis):
        begin = int((value.shape[axis] or 1) > 1)
        whole = (None,) * axis
        symbol = sym.slice(
            value.symbol, begin=(*whole, begin), end=(*whole, None), step=(*whole, 2)
        )
        return value.resized(symbol, axis, lambda extent: (extent - begin + 1) // 2)

    def reduce(self, value, axis):
        symbol = self._pick(sym.mean, sym.max)(value.symbol, axis=axis, keepdims=True)
        return Value(symbol, (*value.shape[:axis], 1, *value.shape[axis + 1 :]))

    def normalise(self, value, axis):
        mean = sym.mean(value.symbol, axis=axis, keepdims=True)
        shifted = sym.broadcast_sub(value.symbol, mean * 0.5)
        return Value(self._pick(shifted, shifted + sym.softmax(shifted, axis=axis)), value.shape)

    def merge_axes(self, value, axis):
        if axis == 0 or len(value.shape) <= 2:
            return self.add_axis(value, axis)
        outer, inner = value.shape[axis - 1 : axis + 1]
        symbol = sym.Reshape(value.symbol, shape=(*[0] * (axis - 1), -3, -2))
        merged = outer and inner and outer * inner
        return Value(symbol, (*value.shape[: axis - 1], merged, *value.shape[axis + 1 :]))

    def add_axis(self, value, axis):
        if len(value.shape) >= 5:
            return self.unary(value, axis)
        extent = value.shape[axis]
        factor = 2 if extent and extent % 2 == 0 else 1
        symbol = sym.Reshape(value.symbol, shape=(*[0] * axis, -4, factor, -1, -2))
        parts = (factor, extent and extent // factor)
        return Value(symbol, (*value.shape[:axis], *parts, *value.shape[axis + 1 :]))

    def concat(self, value, axis):
        symbol = sym.Concat(value.symbol, self.unary(value, axis).symbol, dim=axis)
        return value.resized(symbol, axis, lambda extent: 2 * extent)

    def repeat(self, value, axis):
        symbol = sym.repeat(value.symbol, repeats=2, axis=axis)
        return value.resized(symbol, axis, lambda extent: 2 * extent)

    def _pick(self, *choices):
        return choices[self._rng.integers(len(choices))]


@pytest.mark.parametrize("number", range(20))
def test_chain(any_graph, number):
    rng = any_graph.rng
    channels = int(rng.choice([3, 6, 16, 20]))
    source = any_graph.input(N, channels, H, W)
    if number % 2:
        # A convolution puts the chain's input in the compiler's own layout.
        source = sym.Convolution(source, kernel=(1, 1), num_filter=channels)
    steps = RandomSteps(any_graph)
    values = [Value(source, (None, channels, None, None))]
    unread = set()
    for _ in range(STEPS):
        operand = values[-1] if rng.random() < 0.8 else values[rng.integers(len(values))]
        values.append(steps.apply_any(operand))
        unread = unread - {operand} | {values[-1]}
    also_read = values[STEPS // 2]
    outputs = [value.symbol for value in values if value in unread or value is also_read]
    any_graph.check(*outputs, tolerance=MODEL_TOLERANCE)
