"""Reductions, and the normalisations that are built on them."""

from random_graphs.builder import Builder, need
from random_graphs.case import Value


def reduce(g: Builder, x: Value) -> Value:
    name = g.pick("sum", "mean", "max", "min", "nansum", "prod")
    axes = g.axes(x)
    exclude = len(axes) < x.rank and g.pick(False, False, True)
    return g(name, x, axis=axes, keepdims=g.flag(), exclude=exclude)


def statistic(g: Builder, x: Value) -> Value:
    return g.either(
        lambda: g("norm", x, ord=g.pick(1, 2), axis=g.signed_axis(x), keepdims=g.flag()),
        lambda: g.pick(*g.outputs("moments", x, axes=g.axes(x), keepdims=g.flag())),
        lambda: g(g.pick("_np_sum", "_npi_mean", "_np_max"), x, axis=g.axes(x), keepdims=True),
    )


def position_of_extreme(g: Builder, x: Value) -> Value:
    return g(g.pick("argmax", "argmin"), x, axis=g.signed_axis(x), keepdims=g.flag())


def softmax(g: Builder, x: Value) -> Value:
    name = g.pick("softmax", "softmax", "log_softmax", "softmin")
    return g(name, x, axis=g.signed_axis(x), temperature=g.pick(None, None, 0.7))


def normalise(g: Builder, x: Value) -> Value:
    def affine(axis: int) -> list[Value]:
        count = g.fixed(x, axis)
        return [g.weight(count, draw=g.uniform(0.5, 1.5)), g.weight(count)]

    need(x.rank > 1)
    axis = g.signed_axis(x)
    return g.either(
        lambda: g("LayerNorm", x, *affine(axis), axis=axis, eps=g.pick(1e-5, 1e-2)),
        lambda: g("InstanceNorm", x, *affine(1)) if x.rank > 2 else x,
        lambda: g("L2Normalization", x, mode=g.pick("instance", "channel", "spatial")),
    )


STEPS = [reduce, reduce, statistic, position_of_extreme, softmax, normalise]
