"""NumPy-mode reductions, statistics and products."""

import numpy
import pytest

from numpy_graph import np
from reference.symbols import sym
from small_graph import H, N, T, W, assert_matches


def test_all_and_any(numpy_graph):
    x = numpy_graph.input(N, 3, W, draw=numpy_graph.integers(-1, 2)) * 0.5
    axes = [{}, {"axis": 1}, {"axis": (0, 1), "keepdims": True}]
    tests = [
        test(operand, **axis)
        for test in (np.all, np.any)
        for operand in (x, x > 0)
        for axis in axes
    ]
    numpy_graph.check(*tests, flat=True)


def test_moments(numpy_graph):
    x = numpy_graph.input(N, H, W) + 3
    weights = numpy_graph.input(N, H, W, draw=numpy_graph.uniform(0.5, 2))
    along = numpy_graph.input(H, draw=numpy_graph.uniform(0.5, 2))
    numpy_graph.check(
        np.var(x),
        np.var(x, axis=(0, 2), ddof=1, keepdims=True),
        np.std(x, axis=-1),
        np.std(x, axis=1, ddof=2, dtype="float64"),
        np.average(x, axis=1),
        np.average(x, weights=weights),
        np.average(x, axis=(1, 2), weights=weights, returned=True)[1],
        np.average(x, axis=1, weights=along),
        np.average(x, axis=1, weights=along, returned=True)[1],
    )


@pytest.mark.parametrize("name", ["sum", "prod", "max", "min"])
def test_initial_value(numpy2_graph, name):
    # MXNet stores the attribute, but cannot run it.
    x = numpy2_graph.input(3, 4)
    saved = numpy2_graph.save(sym.operator(f"_npi_{name}", x, axis=1))
    saved.symbol.write_text(saved.symbol.read_text().replace('"axis"', '"initial": "0.5", "axis"'))
    expected = getattr(numpy, name)(saved.inputs["data"], axis=1, initial=0.5)
    assert_matches(saved.load().run(saved.inputs), [expected], 1e-6)


def test_norms(numpy_graph):
    x = numpy_graph.input(N, H, W)

    def norm(order, flag=-1, **attributes):
        return sym.operator("_npi_norm", x, ord=order, flag=flag, **attributes)

    numpy_graph.check(
        np.linalg.norm(x),
        np.linalg.norm(x, axis=(2, 1), keepdims=True),
        *(np.linalg.norm(x, order, axis=1) for order in (None, 1, 3, 0.5, -1)),
        norm(0, axis=(2,)) + np.sum(x, axis=2),
        *(norm(order, axis=axes) for order in (1, -1, "inf", "-inf") for axes in [(1, 2), (2, 0)]),
        norm(2, flag=1),
    )


def test_legacy_norm_of_another_type(numpy1_graph):
    # MXNet runs this only with MXNET_SAFE_ACCUMULATION set.
    x = numpy1_graph.input(3, 40)
    saved = numpy1_graph.save(sym.operator("norm", x, axis=1, out_dtype="float64"))
    expected = numpy.linalg.norm(saved.inputs["data"].astype("float64"), axis=1)
    assert_matches(saved.load().run(saved.inputs), [expected], 1e-12)


def test_allclose(numpy_graph):
    x = numpy_graph.input(N, W)
    pairs = [(x, x + 1e-3, 0, 1e-2), (x, x + 1e-3, 0, 1e-4), (x, x * 1.01, 0.02, 0)]
    close = [sym.operator("_contrib_allclose", a, b, rtol=r, atol=t) for a, b, r, t in pairs]
    logs = np.log(x)
    nans = [sym.operator("_contrib_allclose", logs, logs, equal_nan=flag) for flag in (True, False)]
    numpy_graph.check(*close, *nans, flat=True)


def test_scans_and_differences(numpy_graph):
    x, row = numpy_graph.input(N, H, W), numpy_graph.input(T)
    numpy_graph.check(
        *(np.cumsum(x, axis=axis) for axis in (None, 0, 1, 2)),
        np.cumsum(numpy_graph.input(3, 1100), axis=0, dtype="float64"),
        np.cumsum((x * 9).astype("int32"), axis=2),
        np.diff(x),
        np.diff(x, 3, 1),
        np.ediff1d(x),
        np.ediff1d(x, to_end=row, to_begin=2.5),
        np.ediff1d(x, to_end=row * 2, to_begin=row),
    )


def test_counting(numpy_graph):
    x = numpy_graph.input(H, W)
    edges = np.cumsum(numpy_graph.input(9, draw=numpy_graph.uniform(0.05, 0.8))) - 2
    whole = numpy_graph.input(H, W, draw=numpy_graph.integers(-4, 6))
    values = numpy_graph.indices(W, high=9)
    even = np.histogram(x, 7, (-1.5, 2.0))
    numpy_graph.check(
        even[0],
        even[1],
        np.histogram(x, edges)[0],
        np.histogram(whole, 6, (-3.0, 3.0))[0],
        np.bincount(values),
        np.bincount(values.astype("int32"), minlength=20),
        np.bincount(values, numpy_graph.input(W)),
    )


def test_percentile(numpy_graph):
    x = numpy_graph.input(N, H, W)
    percents = numpy_graph.input(4, draw=numpy_graph.uniform(0, 100))
    between = ["linear", "lower", "higher", "midpoint", "nearest"]
    numpy_graph.check(
        *(np.percentile(x, percents, axis=1, interpolation=kind) for kind in between),
        np.percentile(x, 30.0),
        np.percentile(x, 100.0, axis=(0, 2), keepdims=True),
        np.percentile((x * 20).astype("int32"), 50.0, axis=2),
    )


def test_unique(numpy_graph):
    x = numpy_graph.input(W, 2, draw=numpy_graph.integers(-1, 3))
    flat, rows = np.unique(x * 0.5, True, True, True), np.unique(x, False, True, True, 0)
    numpy_graph.check(
        np.unique(x.astype("int64")),
        np.unique(x, axis=1),
        *(flat[k] for k in range(4)),
        *(rows[k] for k in range(3)),
        flat=True,
    )


def test_interp(any_numpy2_graph):
    steps = any_numpy2_graph.input(T, draw=any_numpy2_graph.uniform(0.1, 1)).astype("float64")
    knots, values = np.cumsum(steps), any_numpy2_graph.input(T).astype("float64")
    x = any_numpy2_graph.input(N, W, draw=any_numpy2_graph.uniform(-1, 5)).astype("float64")
    any_numpy2_graph.check(
        np.interp(x, knots, values),
        np.interp(knots, knots, values, left=9.0, right=-9.0),
        np.interp(x, knots, values, left=9.0, right=-9.0),
        np.interp(x, knots, values, period=1.75),
        np.interp(1.25, knots, values),
        tolerance=1e-12,
    )


def test_hawkes_likelihood(any_graph):
    def positive(*shape):
        return any_graph.input(*shape, draw=any_graph.uniform(0.2, 1.5))

    marks = sym.cast(any_graph.input(N, W, draw=any_graph.integers(0, 3)), "int32")
    lengths = any_graph.input(N, draw=any_graph.integers(0, 8))
    process = positive(N, 3), positive(3), positive(3), positive(N, 3)
    both = sym.contrib.hawkesll(*process, positive(N, W), marks, lengths, positive(N) + 11)
    any_graph.check(both[0], both[1], flat=True)


EQUATIONS = {
    "ij,jk": [(H, W), (W, 5)],
    "bij,bkj->bki": [(N, H, W), (N, 4, W)],
    "...ij,...jk->...ik": [(N, 1, H, 3), (4, 3, W)],
    "ab,cd,bc->da": [(H, 3), (4, W), (3, 4)],
    "abc,cbd->ad": [(H, 3, 4), (4, 3, W)],
    "bi,bi->b": [(H, W), (H, W)],
    "i, j -> ij": [(H,), (W,)],
    "iij->ji": [(H, H, W)],
    "ij,kl->ik": [(H, 3), (W, 2)],
    "ji": [(H, W)],
    "ij,j->": [(H, W), (W,)],
}


def test_einsum(numpy_graph):
    numpy_graph.check(
        *(
            np.einsum(equation, *(numpy_graph.input(*shape) + 0.5 for shape in shapes))
            for equation, shapes in EQUATIONS.items()
        )
    )


def test_products(numpy_graph):
    x, y, row = numpy_graph.input(N, H, W), numpy_graph.input(H, W, 3), numpy_graph.input(W)
    numpy_graph.check(
        np.tensordot(x, y),
        np.tensordot(x, y, ([-1, 1], [1, 0])),
        np.tensordot(row, x, 0),
        np.tensordot(x.astype("float64"), y.astype("float64"), (2, 1)),
        np.matmul(x, row),
        np.matmul(row, y),
        np.matmul(row, row),
        np.polyval(numpy_graph.input(4), x),
        np.polyval(row, np.tanh(x)),
    )


def test_kron_and_cross(any_numpy2_graph):
    x, y = any_numpy2_graph.input(N, W), any_numpy2_graph.input(2, 3, H)
    planar, spatial = any_numpy2_graph.input(W, 2), any_numpy2_graph.input(N, W, 3)
    any_numpy2_graph.check(
        np.kron(x, y),
        np.kron(y, x),
        np.cross(spatial, np.tanh(spatial)),
        np.cross(planar, spatial, axisc=0),
        np.cross(planar, np.exp(planar)),
        np.cross(any_numpy2_graph.input(3, W), spatial, axisa=0, axisc=1),
    )


def test_khatri_rao(any_graph):
    factors = [any_graph.input(rows, W) for rows in (N, 3, H)]
    any_graph.check(sym.khatri_rao(*factors), sym.khatri_rao(*factors[:2]))
