"""Operators whose positions come from data."""

from random_graphs.builder import Builder, need
from random_graphs.case import Value


def take(g: Builder, x: Value) -> Value:
    need(x.rank < 5)
    axis = g.signed_axis(x)
    extents = [g.any_extent(1, 5) for _ in range(g.between(1, 2))]
    indices = g.variable(*extents, draw=g.integers(-3, g.least(x, axis) + 2))
    return g("take", x, indices, axis=axis, mode=g.pick("clip", "wrap"))


def pick(g: Builder, x: Value) -> Value:
    need(x.rank > 1)
    axis = g.axis(x)
    others = x.sizes[:axis] + x.sizes[axis + 1 :]
    indices = g.either(
        lambda: g.variable(*others, draw=g.integers(-1, g.least(x, axis))),
        lambda: g("argmax", g.alike(x), axis=axis),
    )
    return g("pick", x, indices, axis=axis, keepdims=g.flag(), mode=g.pick("clip", "wrap"))


def gather(g: Builder, x: Value) -> Value:
    depth = g.between(1, x.rank)
    draw = g.integers(0, min(g.least(x, axis) for axis in range(depth)) - 1)
    return g("gather_nd", x, g.variable(depth, g.extent(1, 9), draw=draw))


def look_up(g: Builder, x: Value) -> Value:
    need(x.rank > 1)
    axis = g.axis(x)
    indices, rows, width = g("argmax", x, axis=axis), max(x.sizes[axis]), g.between(1, 20)
    return g.either(
        lambda: g("Embedding", indices, g.weight(rows, width), input_dim=rows, output_dim=width),
        lambda: g("one_hot", indices, depth=rows, on_value=g.number(1, 2), off_value=g.pick(0, -1)),
    )


def sequence(g: Builder, x: Value) -> Value:
    need(x.rank > 1)
    name = g.pick("SequenceMask", "SequenceLast", "SequenceReverse")
    axis = 0 if name == "SequenceReverse" else g.between(0, 1)
    lengths = g.variable(x.sizes[1 - axis], draw=g.integers(1, g.least(x, axis)))
    return g(name, x, lengths, use_sequence_length=True, axis=axis)


def mask_rows(g: Builder, x: Value) -> Value:
    """The number of rows depends on the data, so later steps may not assume anything about it."""
    rows = g("_contrib_boolean_mask", x, g.input(x.sizes[0], draw=g.integers(0, 2)))
    return g(g.pick("sum", "max"), g("tanh", rows), axis=0, keepdims=True)


def positions(g: Builder, x: Value) -> Value:
    steps = g("_contrib_arange_like", x, axis=-1, start=g.number(-1, 1), step=g.number(0.1, 0.5))
    return g("broadcast_add", x, steps)


STEPS = [take, pick, gather, look_up, sequence, mask_rows, positions]
