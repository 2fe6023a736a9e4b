"""Layers with weights or windows, which have kernels and layouts of their own."""

import math

from random_graphs.builder import Builder, need
from random_graphs.case import Value


def weights(g: Builder, *shape: int, terms: int) -> Value:
    return g.weight(*shape, draw=g.normal(terms**-0.5))


def convolution(g: Builder, x: Value) -> Value:
    need(x.rank >= 3)
    channels, axes = g.fixed(x, 1), range(2, x.rank)
    groups = g.pick(1, 1, 1, channels, 2 - channels % 2)
    filters = g.pick(channels, groups * g.between(1, max(1, 24 // groups)))
    size = g.pick(1, 3, None)
    kernel = tuple(size or g.between(1, 5) for _ in axes)
    dilate = tuple(g.pick(1, 1, 1, 2) for _ in axes)
    reach = [(k - 1) * d + 1 for k, d in zip(kernel, dilate, strict=True)]
    pad = tuple(g.pick(r // 2, r // 2, g.between(0, r // 2)) for r in reach)
    need(all(r <= g.least(x, a) + 2 * p for a, r, p in zip(axes, reach, pad, strict=True)))
    depth = channels // groups
    parameters = [weights(g, filters, depth, *kernel, terms=depth * math.prod(kernel))]
    parameters += [g.weight(filters)] * g.flag()
    return g(
        "Convolution",
        x,
        *parameters,
        kernel=kernel,
        dilate=dilate,
        pad=pad,
        stride=g.pick(None, tuple(g.pick(1, 2, 2, 3) for _ in axes), None),
        num_filter=filters,
        num_group=groups,
        no_bias=len(parameters) == 1,
    )


def deconvolution(g: Builder, x: Value) -> Value:
    need(x.rank in (3, 4))
    channels, axes = g.fixed(x, 1), range(2, x.rank)
    groups = g.pick(1, 1, channels)
    kernel, stride = (tuple(g.between(1, most) for _ in axes) for most in (4, 3))
    each = g.between(1, max(1, 12 // groups))
    return g(
        "Deconvolution",
        x,
        weights(g, channels, each, *kernel, terms=channels // groups),
        g.weight(each * groups),
        kernel=kernel,
        stride=stride,
        pad=tuple(g.between(0, (size - 1) // 2) for size in kernel),
        adj=tuple(g.between(0, step - 1) for step in stride),
        num_filter=each * groups,
        num_group=groups,
        no_bias=False,
    )


def pooling(g: Builder, x: Value) -> Value:
    need(x.rank >= 3)
    kernel = tuple(g.between(1, min(3, min(sizes))) for sizes in x.sizes[2:])
    pad = tuple(g.between(0, (size - 1) // 2) for size in kernel)
    return g(
        "Pooling",
        x,
        kernel=kernel,
        pad=pad,
        # A longer stride could put a `full` window wholly outside the data.
        stride=tuple(g.between(1, k - p) for k, p in zip(kernel, pad, strict=True)),
        pool_type=g.pick("max", "max", "avg", "avg", "sum"),
        pooling_convention=g.pick("valid", "full"),
        count_include_pad=g.flag(),
        global_pool=g.chance(0.15),
    )


def batch_norm(g: Builder, x: Value) -> Value:
    need(x.rank > 1)
    axis = g.pick(1, 1, 1, g.axis(x))
    count = g.fixed(x, axis)
    draws = [g.uniform(-1.5, 1.5), g.normal(), g.normal(0.3), g.uniform(0.5, 1.5)]
    parameters = [g.weight(count, draw=draw) for draw in draws]
    return g("BatchNorm", x, *parameters, axis=axis, fix_gamma=g.flag())


def prelu(g: Builder, x: Value) -> Value:
    need(x.rank > 1)
    return g("LeakyReLU", x, g.weight(g.fixed(x, 1), draw=g.uniform(-0.5, 1.5)), act_type="prelu")


def block(g: Builder, x: Value) -> Value:
    """What networks are made of, and so what the optimiser looks for."""
    y = convolution(g, x)
    for follow in (batch_norm, prelu, pooling):
        y = follow(g, y) if g.flag() else y
    if y.shape == x.shape:
        y = g("elemwise_add", x, y)
    return g("relu", y) if g.flag() else y


def fully_connected(g: Builder, x: Value) -> Value:
    need(x.rank > 1)
    flatten, columns = g.flag(), g.between(1, 40)
    depth = math.prod(g.fixed(x, axis) for axis in range(1 if flatten else x.rank - 1, x.rank))
    parameters = weights(g, columns, depth, terms=depth), g.weight(columns)
    return g("FullyConnected", x, *parameters, num_hidden=columns, flatten=flatten)


def product(g: Builder, x: Value) -> Value:
    need(x.rank > 1)
    flip_a, flip_b = g.flag(), g.flag()
    depth, columns = x.sizes[-2 if flip_a else -1], g.any_extent(1, 20)
    matrix = (columns, depth) if flip_b else (depth, columns)
    other = g.variable(*x.sizes[:-2], *matrix, draw=g.normal(max(depth) ** -0.5))
    if flip_a != flip_b and g.flag():
        other = g.alike(x)
    name = g.pick("_linalg_gemm2", "dot" if x.rank == 2 else "batch_dot")
    return g(name, x, other, transpose_a=flip_a, transpose_b=flip_b)


def recurrent(g: Builder, x: Value) -> Value:
    need(x.rank == 3)
    mode, gates = g.pick(("lstm", 4), ("gru", 3), ("rnn_tanh", 1), ("rnn_relu", 1))
    hidden, directions = g.between(1, 20), g.between(1, 2)
    terms = g.fixed(x, 2) + hidden + 2
    states = [g.variable(directions, x.sizes[1], hidden) for _ in range(1 + (mode == "lstm"))]
    results = g.outputs(
        "RNN",
        x,
        weights(g, directions * gates * hidden * terms, terms=terms),
        *states,
        mode=mode,
        state_size=hidden,
        num_layers=1,
        bidirectional=directions == 2,
        state_outputs=g.flag(),
    )
    return g.pick(*results)


STEPS = [
    *[convolution, block] * 2,
    deconvolution,
    pooling,
    batch_norm,
    prelu,
    fully_connected,
    product,
    recurrent,
]
