"""Sorting, and writing at positions that come from data."""

import numpy as np

from random_graphs.builder import Builder, need
from random_graphs.case import Value


def _has_no_ties(x: Value, axis: int) -> bool:
    """MXNet gives the positions of equal values in no particular order."""
    ordered = (np.moveaxis(np.sort(array, axis), axis, 0) for array in x.arrays)
    return not any(np.any(rows[1:] == rows[:-1]) for rows in ordered)


def sort(g: Builder, x: Value) -> Value:
    op, axis = g.pick("sort", "sort", "argsort"), g.signed_axis(x)
    need(op == "sort" or _has_no_ties(x, axis))
    return g(op, x, axis=axis, is_ascend=g.flag())


def top(g: Builder, x: Value) -> Value:
    axis = g.signed_axis(x)
    kind = g.pick("value", "value", "indices", "both", "mask")
    need(kind == "value" or _has_no_ties(x, axis))
    count = g.between(1, g.least(x, axis))
    return g.pick(*g.outputs("topk", x, axis=axis, k=count, ret_typ=kind, is_ascend=g.flag()))


def scatter(g: Builder, x: Value) -> Value:
    rest = [g.fixed(x, axis) for axis in range(1, x.rank)]
    rows = max(x.sizes[0]) + 2
    # MXNet does not say which of two writes to one place wins.
    places = g.variable(1, x.sizes[0], draw=g.distinct(rows))
    return g("scatter_nd", x, places, shape=(rows, *rest))


def replace_rows(g: Builder, x: Value) -> Value:
    count = g.between(1, g.least(x, 0))
    places = g.variable(count, draw=g.distinct(g.least(x, 0)))
    return g("_contrib_index_copy", x, places, g.variable(count, *x.sizes[1:]))


def assign_slice(g: Builder, x: Value) -> Value:
    need(g.least(x, 0) > 1)
    bounds = {"begin": (1,), "end": (None,), "step": (g.between(1, 2),)}
    return g.either(
        lambda: g("_slice_assign_scalar", x, scalar=g.number(-1, 1), **bounds),
        lambda: g("_slice_assign", x, g("slice", g.alike(x), **bounds), **bounds),
    )


STEPS = [sort, top, top, scatter, replace_rows, assign_slice]
