"""Linear algebra against MXNet, or against NumPy where only MXNet 2.0 has the operator."""

from itertools import product

import numpy as np
import pytest

import remx
from lone_operator import load_operator
from reference.symbols import sym
from small_graph import N, Varying, assert_matches

linalg, numpy_linalg = sym.linalg, sym.np.linalg
# Eigen's algorithms are blocked from 16, 32 or 48 on.
SIDE = Varying("side", (5, 53, 3))
LONG = Varying("long", (9, 70, 3))
COLUMNS = Varying("columns", (4, 1, 19))
TOLERANCES = {"float32": 1e-5, "float64": 1e-12}
EPSILONS = {"finfoEps32": np.finfo(np.float32).eps, "finfoEps64": np.finfo(np.float64).eps}
each_type = pytest.mark.parametrize("dtype", TOLERANCES)


def orthogonal(rng, shape):
    return np.linalg.qr(rng.standard_normal(shape))[0]


def conditioned(rng, symmetric=False):
    """Draws matrices whose singular values are evenly spread, so that every factor is stable."""

    def draw(shape):
        *batch, rows, columns = shape
        least = min(rows, columns)
        left = orthogonal(rng, (*batch, rows, least))
        right = left if symmetric else orthogonal(rng, (*batch, columns, least))
        return left * np.linspace(0.5, 1.5, least) @ right.swapaxes(-1, -2)

    return draw


def dominant(rng):
    """Draws matrices both of whose triangles are well conditioned."""
    return lambda shape: rng.uniform(-1, 1, shape) / shape[-1] + np.eye(shape[-1])


def test_diagonals_and_triangles(any_graph):
    matrices = any_graph.input(N, SIDE, SIDE)
    vectors, packed = any_graph.input(N, SIDE), any_graph.input(N, 2, 10)
    outputs = [linalg.sumlogdiag(sym.abs(matrices))]
    for offset in (-2, 0, 1):
        outputs += [linalg.extractdiag(matrices, offset), linalg.makediag(vectors, offset)]
    for offset, lower in [(0, True), (0, False), (-1, False), (2, True)]:
        outputs += [
            linalg.extracttrian(matrices, offset, lower),
            linalg.maketrian(packed, offset, lower),
        ]
    any_graph.check(*outputs)


@each_type
@pytest.mark.parametrize("operator", ["trmm", "trsm"])
def test_triangular_operands(any_graph, rng, operator, dtype):
    triangles = sym.Cast(any_graph.input(N, SIDE, SIDE, draw=dominant(rng)), dtype=dtype)
    left = sym.Cast(any_graph.input(N, SIDE, COLUMNS), dtype=dtype)
    sides = {False: left, True: sym.swapaxes(left, 1, 2)}
    apply = getattr(linalg, operator)
    any_graph.check(
        *(
            apply(triangles, sides[right], transpose=turn, rightside=right, lower=lower, alpha=1.5)
            for turn, right, lower in product([False, True], repeat=3)
        ),
        tolerance=TOLERANCES[dtype],
    )


def test_products(any_graph):
    a, b = any_graph.input(SIDE, N, 2, LONG), any_graph.input(LONG, N, 2, COLUMNS)
    c = any_graph.input(SIDE, N, 2, COLUMNS)
    any_graph.check(
        linalg.gemm(a, b, c, axis=0, alpha=0.5, beta=2),
        linalg.gemm2(a, c, axis=-4, transpose_a=True),
        linalg.gemm2(b, b, axis=1, transpose_b=True),
        linalg.syrk(a, alpha=3),
        linalg.syrk(a, transpose=True),
    )


@each_type
def test_cholesky_reads_one_triangle(any_graph, rng, dtype):
    x = sym.Cast(any_graph.input(N, 2, SIDE, SIDE, draw=dominant(rng)), dtype=dtype)
    any_graph.check(
        *(
            apply(x, lower=lower)
            for apply in (linalg.potrf, linalg.potri)
            for lower in (True, False)
        ),
        numpy_linalg.cholesky(x.as_numpy()),
        tolerance=TOLERANCES[dtype],
    )


@each_type
def test_square_systems(any_graph, rng, dtype):
    def add(*shape, draw=None):
        return sym.Cast(any_graph.input(*shape, draw=draw), dtype=dtype)

    x = add(N, SIDE, SIDE, draw=conditioned(rng))
    logarithm = linalg.slogdet(x * 2)
    any_graph.check(
        linalg.inverse(x),
        linalg.det(x),
        logarithm[0],
        logarithm[1],
        numpy_linalg.solve(x.as_numpy(), add(N, SIDE, COLUMNS).as_numpy()),
        numpy_linalg.solve(x.as_numpy(), add(N, SIDE).as_numpy()),
        tolerance=TOLERANCES[dtype],
        flat=True,
    )


def test_one_matrix_gives_a_vector_of_one(graph, rng):
    x = graph.input(4, 4, draw=conditioned(rng, symmetric=True))
    singular = graph.input(3, 3, draw=lambda _: [[1, 2, 4], [2, 4, 8], [0, 1, 1]])
    graph.check(
        linalg.det(x),
        linalg.sumlogdiag(x),
        linalg.det(singular),
        linalg.slogdet(singular)[1],
        flat=True,
    )


def test_systems_over_several_axes(graph, rng):
    x = graph.input(2, 3, 6, draw=lambda shape: conditioned(rng)((6, 6)).reshape(shape)).as_numpy()
    graph.check(
        numpy_linalg.tensorinv(x, ind=2),
        numpy_linalg.tensorsolve(x, graph.input(2, 3).as_numpy()),
        numpy_linalg.tensorsolve(x, graph.input(6).as_numpy(), axes=(1, 0)),
    )


@each_type
def test_lq_has_lapacks_signs(any_graph, rng, dtype):
    x = sym.Cast(any_graph.input(N, SIDE, LONG, draw=conditioned(rng)), dtype=dtype)
    factors = linalg.gelqf(x)
    any_graph.check(factors[0], factors[1], tolerance=TOLERANCES[dtype])


def spectral_outputs(symmetric, wide):
    rows, columns = linalg.syevd(symmetric), numpy_linalg.eigh(symmetric.as_numpy(), UPLO="U")
    svd = numpy_linalg.svd(wide.as_numpy())
    return [
        *(factors[index] for factors in (rows, columns, svd) for index in (0, 1)),
        svd[2],
        numpy_linalg.eigvalsh(symmetric.as_numpy()),
    ]


def nearly_symmetric(rng):
    """The triangles differ, so a result shows which was read."""
    return lambda shape: conditioned(rng, True)(shape) + rng.uniform(-1e-3, 1e-3, shape)


def test_spectra_have_mxnets_signs(any_graph, rng):
    symmetric = any_graph.input(N, SIDE, SIDE, draw=nearly_symmetric(rng))
    wide = any_graph.input(N, SIDE, LONG, draw=conditioned(rng))
    inputs = (sym.Cast(x, dtype="float64") for x in (symmetric, wide))
    any_graph.check(*spectral_outputs(*inputs), tolerance=1e-12)


def test_repeated_graded_and_zero_eigenvalues(tmp_path, rng):
    side = 37
    spectra = [np.repeat([1.0, 2.0], [20, 17]), np.logspace(-250, 0, side), np.zeros(side)]
    basis = orthogonal(rng, (side, side))
    matrices = np.stack([*(basis * s @ basis.T for s in spectra), *map(np.diag, spectra)]) * 1e100
    vectors, values = load_operator(tmp_path, "_linalg_syevd", [matrices], outputs=2)(matrices)
    np.testing.assert_allclose(values / 1e100, spectra * 2, atol=1e-13)
    np.testing.assert_allclose(vectors @ vectors.mT, [np.eye(side)] * 6, atol=1e-13)
    np.testing.assert_allclose(vectors.mT * values[:, None] @ vectors, matrices, atol=1e87)


def test_spectra_in_float32(graph, rng):
    symmetric = graph.input(40, 4, 4, draw=nearly_symmetric(rng))
    graph.check(*spectral_outputs(symmetric, graph.input(40, 3, 6, draw=conditioned(rng))))


@each_type
def test_pseudo_inverse(any_graph, rng, dtype):
    x = sym.Cast(any_graph.input(N, LONG, SIDE, draw=conditioned(rng)), dtype=dtype).as_numpy()
    cutoffs = sym.Cast(any_graph.input(N, draw=any_graph.uniform(0.1, 0.3)), dtype=dtype)
    any_graph.check(
        numpy_linalg.pinv(x),
        numpy_linalg.pinv(sym.np.swapaxes(x, 1, 2), cutoffs.as_numpy()),
        tolerance=TOLERANCES[dtype],
    )


def test_pseudo_inverse_drops_small_singular_values(graph, rng):
    x = graph.input(2, 3, 5, draw=conditioned(rng)).as_numpy()
    cutoffs = graph.input(2, draw=lambda _: [0.5, 0.8]).as_numpy()
    graph.check(numpy_linalg.pinv(x, 0.5), numpy_linalg.pinv(x, cutoffs))


def test_norms_of_singular_values(any_graph):
    x = any_graph.input(N, SIDE, LONG).as_numpy()
    any_graph.check(
        *(numpy_linalg.norm(x, order, axis=(1, 2)) for order in ("nuc", 2, -2)),
        numpy_linalg.norm(x, 2, axis=(0, 2), keepdims=True),
    )


def test_general_eigenvectors_satisfy_their_definition(tmp_path, rng):
    # MXNet leaves the order and the signs to LAPACK.
    like = [np.zeros(0)]
    pairs = load_operator(tmp_path, "_npi_eig", like, outputs=2, shapes=[("n", "k", "k")])
    alone = load_operator(tmp_path, "_npi_eigvals", like)
    for side in (1, 4, 40):
        basis, spectrum = conditioned(rng)((3, side, side)), np.linspace(-1, 2, side)
        x = basis * spectrum @ np.linalg.inv(basis)
        values, vectors = pairs(x)
        assert_matches(
            [np.sort(values), np.sort(alone(x)), x @ vectors, np.linalg.norm(vectors, axis=1)],
            [*[np.tile(spectrum, (3, 1))] * 2, vectors * values[:, None], np.ones((3, side))],
            1e-12,
        )


@pytest.mark.parametrize("side", [2, 3, 7, 8, 33, 64])
def test_general_eigenvectors_of_awkward_matrices(tmp_path, rng, side):
    pairs = load_operator(tmp_path, "_npi_eig", [np.zeros(0)], outputs=2, shapes=[("n", "k", "k")])
    basis, shift = orthogonal(rng, (side, side)), np.eye(side, k=1)
    noise = rng.standard_normal((side, side))
    x = np.stack(
        [
            np.zeros((side, side)),
            np.eye(side),
            np.eye(side) + shift,
            shift + shift.T,
            np.flip(np.eye(side), 0) / 8,
            np.triu(noise),
            np.ones((side, side)) / side / 8,
            basis * np.logspace(-1, -200, side) @ basis.T,
            (noise + noise.T) * 1e200,
            (noise + noise.T) * 1e-200,
        ]
    )
    values, vectors = pairs(x)
    scales = np.maximum(np.abs(x).max(axis=(1, 2), keepdims=True), 1e-300)
    np.testing.assert_allclose((x @ vectors - vectors * values[:, None]) / scales, 0, atol=1e-12)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-14)
    expected = np.sort(np.linalg.eigvals(x / scales).real)
    np.testing.assert_allclose(np.sort(values) / scales[:, 0], expected, atol=1e-12)


@each_type
def test_qr(tmp_path, rng, dtype):
    model = load_operator(tmp_path, "_npi_qr", [np.zeros(0, dtype)], outputs=2)
    for shape in [(2, 6, 4), (2, 3, 8), (1, 1, 1), (1, 120, 60), (1, 2000, 2)]:
        x = conditioned(rng)(shape).astype(dtype)
        assert_matches(model(x), np.linalg.qr(x), TOLERANCES[dtype])


@each_type
@pytest.mark.parametrize("cutoff", [None, 0.6])
def test_least_squares(tmp_path, rng, dtype, cutoff):
    options = {"rcond": cutoff} if cutoff else {"new_default": True, **EPSILONS}
    model = load_operator(tmp_path, "_npi_lstsq", [np.zeros(0, dtype)] * 2, outputs=4, **options)
    for rows, columns, sides in [(9, 4, (3,)), (3, 5, (2,)), (500, 20, (2,)), (6, 2, ())]:
        a = conditioned(rng)((rows, columns)).astype(dtype)
        b = rng.standard_normal((rows, *sides)).astype(dtype)
        solution, residuals, rank, values = np.linalg.lstsq(a, b, cutoff)
        expected = [solution, residuals, np.asarray(rank, np.int64), values]
        assert_matches(model(a, b), expected, TOLERANCES[dtype])


@each_type
def test_matrix_rank(tmp_path, rng, dtype):
    left = rng.standard_normal((5, 7, 4)) * np.tri(5, 4, -1)[:, None]
    x = (left @ rng.standard_normal((5, 4, 6))).astype(dtype)
    model = load_operator(tmp_path, "_npi_matrix_rank_none_tol", [x], **EPSILONS)
    assert model(x).tolist() == [0, 1, 2, 3, 4]
    assert model(x[3]) == 3
    assert model(x[3, 0]) == 1

    x, tolerances = (
        conditioned(rng)((2, 3, 3)).astype(dtype),
        np.array([[0.1], [0.7], [1.2]], dtype),
    )
    model = load_operator(tmp_path, "_npi_matrix_rank", [x, tolerances])
    assert model(x, tolerances).tolist() == [[3, 3], [2, 2], [1, 1]]


@pytest.mark.usefixtures("guard_pages")
def test_workspace_suffices_for_any_proportions(tmp_path, rng):
    def load(name, outputs, inputs=1):
        shapes = [("n", "rows", "columns")] if inputs == 1 else [("n", "k", "k"), ("n", "k", "m")]
        return load_operator(tmp_path, name, [np.zeros(0)] * inputs, outputs, shapes)

    svd, qr, solve = load("_npi_svd", 3), load("_npi_qr", 2), load("_npi_solve", 1, inputs=2)
    for rows, columns in product([1, 2, 17, 49, 150], [1, 16, 100, 3000]):
        wide = rng.standard_normal((1, rows, columns))
        for x in (wide, wide.swapaxes(1, 2)):
            left, values, right = svd(x)
            assert_matches([left * values[:, None] @ right, np.matmul(*qr(x))], [x, x], 1e-12)
        a = conditioned(rng)((1, rows, rows))
        assert_matches([a @ solve(a, wide)], [wide], 1e-12)


def test_eigen_runs_without_avx(graph, rng):
    x = graph.input(2, 5, 5, draw=conditioned(rng, symmetric=True))
    outputs = [sym.np.sum(numpy_linalg.eigvals(x.as_numpy()), axis=1), *spectral_outputs(x, x)]
    for y in (x, sym.Cast(x, dtype="float64")):
        outputs += [linalg.potri(linalg.potrf(y)), linalg.inverse(y), linalg.det(y)]
        outputs += [linalg.gelqf(y)[0]]
    graph.check(*outputs, target="x86-64-v2", flat=True)


@pytest.mark.parametrize(
    ("operator", "matrix", "message"),
    [
        ("_linalg_potrf", [[1, 2], [2, 1]], "not positive definite"),
        ("_linalg_potrf", [[np.nan, 0], [0, 1]], "not positive definite"),
        ("_linalg_inverse", [[1, 2], [2, 4]], "singular"),
        ("_npi_eigvals", [[0, -1], [1, 0]], "complex"),
        ("_npi_eigvals", [[1, np.nan], [0, 1]], "do not converge"),
        ("_npi_eigvalsh", [[np.nan, 1], [1, 0]], "may not be finite"),
        ("_npi_pinv_scalar_rcond", [[np.inf, 1], [1, 0]], "may not be finite"),
    ],
)
def test_matrix_without_an_answer_is_an_error(tmp_path, operator, matrix, message):
    good = np.tile(np.eye(2, dtype=np.float32), (50, 1, 1))
    bad = good.copy()
    bad[37] = matrix
    model = load_operator(tmp_path, operator, [good])
    with pytest.raises(remx.Error, match=f"node 'node' \\({operator}\\): .*{message}"):
        model(bad)
    assert np.isfinite(model(good)).all()


@pytest.mark.parametrize(
    ("operator", "x", "message"),
    [
        ("_linalg_det", np.ones((2, 3)), "needs square matrices"),
        ("_linalg_det", np.ones((2, 0, 0)), "must not be empty"),
        ("_linalg_potrf", np.ones(3), "rank 2 or more"),
        ("_linalg_inverse", np.ones((2, 2), np.float16), "needs float32 or float64"),
        ("_linalg_maketrian", np.ones(4), "4 elements do not fill a triangle"),
        ("_npi_tensorinv", np.ones((2, 3, 5)), "do not make a square matrix"),
    ],
)
def test_unfit_input_is_an_error(tmp_path, operator, x, message):
    with pytest.raises(remx.Error, match=message):
        load_operator(tmp_path, operator, [x])(x)
