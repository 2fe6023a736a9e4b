"""The operators behind `mx.np` that the legacy ones have no match for."""

from random_graphs.builder import Builder, need
from random_graphs.case import Value


def rearrange(g: Builder, x: Value) -> Value:
    axis, other = g.axis(x), g.axis(x)
    return g.either(
        lambda: g("_np_roll", x, shift=(g.between(-5, 5),), axis=(axis,)),
        lambda: g("_np_moveaxis", x, source=(axis,), destination=(other,)),
        lambda: g("_npi_rot90", x, k=g.between(1, 3), axes=(axis, other)),
        lambda: g("_npi_flip", x, axis=g.axes(x)),
    )


def join(g: Builder, x: Value) -> Value:
    return g(g.pick("_npi_hstack", "_npi_vstack", "_npi_dstack"), x, g.alike(x), num_args=2)


def diagonal(g: Builder, x: Value) -> Value:
    need(x.rank > 1 and min(g.least(x, -1), g.least(x, -2)) > 1)
    offset, axes = g.between(-1, 1), {"axis1": x.rank - 2, "axis2": x.rank - 1}
    return g.either(
        lambda: g("_npi_tril", x, k=offset),
        lambda: g("diag", x, k=offset, **axes),
        lambda: g("_np_trace", x, offset=offset, **axes) if x.rank > 2 else x,
    )


def scan(g: Builder, x: Value) -> Value:
    axis = g.axis(x)
    return g.either(
        lambda: g("_np_cumsum", x, axis=axis),
        lambda: g("_npi_diff", x, n=1, axis=axis) if g.least(x, axis) > 1 else x,
    )


def spread(g: Builder, x: Value) -> Value:
    return g(g.pick("_npi_var", "_npi_std"), x, axis=g.axes(x), keepdims=True)


def contract(g: Builder, x: Value) -> Value:
    letters, axis = "abcde"[: x.rank], g.axis(x)
    other = g.variable(x.sizes[axis], g.any_extent(1, 9))
    kept = "".join(g.rng.permutation(list(letters.replace(letters[axis], "z"))))
    formula = f"{letters},{letters[axis]}z->{kept}"
    return g.either(
        lambda: g("_npi_einsum", x, other, subscripts=formula, num_args=2),
        lambda: g("_npi_tensordot", x, other, a_axes_summed=(axis,), b_axes_summed=(0,)),
    )


def unfold(g: Builder, x: Value) -> Value:
    need(x.rank == 4)
    return g("im2col", x, kernel=(3, g.between(1, 3)), pad=(1, 1), stride=(g.between(1, 2), 1))


STEPS = [rearrange, join, diagonal, scan, spread, contract, unfold]
