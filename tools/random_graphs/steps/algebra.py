"""Linear algebra on matrices that are made to be well conditioned."""

import numpy as np

from random_graphs.builder import Builder, need
from random_graphs.case import Value


def positive_definite(g: Builder, x: Value) -> Value:
    need(x.rank > 1 and max(x.sizes[-2]) <= 12)
    gram = g("_linalg_syrk", g("tanh", x), alpha=round(1 / max(x.sizes[-1]), 3))
    identity = g.variable(*gram.sizes[-2:], draw=lambda shape: np.eye(shape[0], dtype=np.float32))
    return g("broadcast_add", gram, identity)


def factorise(g: Builder, x: Value) -> Value:
    name = g.pick("_linalg_potrf", "_linalg_inverse", "_linalg_det", "_linalg_slogdet")
    return g.outputs(name, positive_definite(g, x))[-1]


def triangular(g: Builder, x: Value) -> Value:
    factor = g("_linalg_potrf", positive_definite(g, x))
    return g.either(
        lambda: g(g.pick("_linalg_trsm", "_linalg_trmm"), factor, x, transpose=g.flag()),
        lambda: g(g.pick("_linalg_potri", "_linalg_sumlogdiag", "_linalg_extractdiag"), factor),
    )


def diagonal_matrix(g: Builder, x: Value) -> Value:
    need(x.rank < 5)
    return g("_linalg_makediag", x, offset=g.between(-1, 1))


STEPS = [factorise, triangular, diagonal_matrix]
