"""Sparse weights, SciPy's matrices as inputs, and the operators that MXNet has for them."""

import json
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

import remx
from reference.symbols import sym
from small_graph import Checkpoint, N, W, assert_alive, assert_matches

internal = sym._internal
COLUMNS = 50


def random_matrix(rng, rows, columns=COLUMNS, per_row=6):
    """Its rows are unsorted and name some columns twice, and its second is empty."""
    counts = np.where(np.arange(rows) == 1, 0, per_row)
    values = rng.standard_normal(counts.sum()).astype(np.float32)
    indices = rng.integers(0, columns, counts.sum())
    indices[1] = indices[0]
    return sparse.csr_array((values, indices, np.r_[0, counts.cumsum()]), (rows, columns))


def save(oracle, folder, outputs, **weights):
    symbol, params = folder / "model-symbol.json", folder / "model-0000.params"
    oracle.write_symbol(outputs, symbol)
    arrays = {f"arg:{name}": np.asarray(array, np.float32) for name, array in weights.items()}
    oracle.write_params(arrays, params, symbol)
    return Checkpoint(oracle, symbol, params, {})


def save_factorisation_machine(oracle, folder, rng, columns, factors):
    """The graph of MXNet's example, which SageMaker's algorithm has too."""
    x = sym.var("data", stype="csr")
    v, w = sym.var("v", stype="row_sparse"), sym.var("w", stype="row_sparse")
    linear = sym.broadcast_add(sym.dot(x, w), sym.var("bias"))
    own_terms = sym.dot(sym.square(x), internal._square_sum(v, axis=1, keepdims=True))
    pairs = sym.Concat(linear, 0.5 * sym.square(sym.dot(x, v)), dim=1)
    score = sym.sum(pairs, axis=1, keepdims=True) - 0.5 * own_terms
    weights = {
        "v": rng.standard_normal((columns, factors), np.float32) * 0.3,
        "w": rng.standard_normal((columns, 1), np.float32),
        "bias": [0.25],
    }
    weights["v"][::3] = 0
    checkpoint = save(oracle, folder, [score, sym.LogisticRegressionOutput(score)], **weights)
    return checkpoint, weights


@pytest.fixture
def machine(oracle, tmp_path, rng):
    return save_factorisation_machine(oracle, tmp_path, rng, COLUMNS, 87)[0]


def assert_predicts(machine, outputs, matrix):
    assert_matches(outputs, machine.expected({"data": matrix.toarray().astype(np.float32)}), 1e-5)


def test_stored_values_may_change_in_number_without_a_compile(machine, rng):
    model = machine.load()
    for matrix in [*(random_matrix(rng, 5, per_row=n) for n in (2, 40)), sparse.csr_array((5, 50))]:
        assert_predicts(machine, model(matrix), matrix)
    assert model.compilations == 1
    for rows in (3, 200, 1):
        matrix = random_matrix(rng, rows)
        assert_predicts(machine, model(matrix), matrix)
    assert model.compilations == 2


def test_every_format_and_type_of_scipy(machine, rng):
    model, matrix = machine.load(), random_matrix(rng, 6)
    narrow = matrix.copy()
    narrow.indices, narrow.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    strided = matrix.copy()
    strided.data = np.repeat(matrix.data, 2)[::2]
    forms = [matrix.copy().asformat(form) for form in ("csc", "coo", "bsr", "dia", "dok", "lil")]
    forms += [narrow, strided, sparse.csr_matrix(matrix), matrix.astype(np.float64)]
    forms += [(matrix.copy() * 2).astype(np.int16), matrix.copy() > 0]
    for form in forms:
        assert_predicts(machine, model(form), form)
    assert model.compilations == 1


def test_the_callers_matrix_is_left_as_it_is(machine, rng):
    matrix = random_matrix(rng, 4)
    before = matrix.copy()
    machine.load()(matrix)
    for part in ("data", "indices", "indptr"):
        assert np.array_equal(getattr(matrix, part), getattr(before, part))


def test_any_model_takes_either_form(machine, rng, tmp_path):
    matrix = random_matrix(rng, 4)
    for_csr = remx.load(machine.compile(tmp_path / "csr.remx"))
    assert remx.inspect(tmp_path / "csr.remx")["inputs"] == [
        {"name": "data", "dtype": "float32", "shape": ["n", COLUMNS], "storage": "csr"}
    ]
    expected = machine.expected({"data": matrix.toarray()})
    document = json.loads(machine.symbol.read_text())
    del document["nodes"][0]["attrs"]["__storage_type__"]
    machine.symbol.write_text(json.dumps(document))
    for_dense = remx.load(machine.compile(tmp_path / "dense.remx", shapes=("n", COLUMNS)))
    for model in (for_csr, for_dense, machine.load()):
        for form in (matrix, matrix.toarray()):
            assert_matches(model(form), expected, 1e-5)


MEASURE_GROWTH = """
import resource, sys, numpy, remx, scipy.sparse
model, matrix = remx.load(sys.argv[1]), scipy.sparse.load_npz(sys.argv[2])
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
numpy.save(sys.argv[3], model(matrix)[0])
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
"""


def test_millions_of_columns_cost_no_memory(oracle, tmp_path, rng):
    columns = 2_000_000
    machine, weights = save_factorisation_machine(oracle, tmp_path, rng, columns, 2)
    matrix = random_matrix(rng, 10_000, columns)  # 80 GB if it were dense.
    files = [machine.compile(tmp_path / "model.remx"), tmp_path / "x.npz", tmp_path / "y.npy"]
    sparse.save_npz(files[1], matrix)
    kibibytes = subprocess.check_output([sys.executable, "-c", MEASURE_GROWTH, *files])
    assert int(kibibytes) < 20_000

    matrix.sum_duplicates()
    v, w = weights["v"], weights["w"]
    pairs = ((matrix @ v) ** 2 - matrix.power(2) @ v**2).sum(axis=1, keepdims=True)
    assert_matches([np.load(files[2])], [matrix @ w + 0.25 + 0.5 * pairs], 1e-5)


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_commands_read_scipys_files(machine, rng, tmp_path, form):
    matrix = random_matrix(rng, 7).asformat(form)
    sparse.save_npz(tmp_path / "x.npz", matrix, compressed=form == "csr")
    module = tmp_path / "model.remx"
    subprocess.run(
        ["remx", "compile", machine.symbol, "--sparse", "data", "-o", module], check=True
    )
    for command, name in [(["remx", "run", machine.symbol], "data="), (["remx-run", module], "")]:
        files = ["--input", f"{name}{tmp_path}/x.npz", "-o", tmp_path / "y.npz"]
        subprocess.run([*command, *files], check=True)
        assert_predicts(machine, list(np.load(tmp_path / "y.npz").values()), matrix)


@pytest.mark.parametrize(
    ("form", "part", "damage", "message"),
    [
        ("csr", "indices", [0, 50, 2], "row 0 names column 50, and there are 50 columns"),
        ("csr", "indices", [0, 1, -1], "row 1 names column -1"),
        ("csr", "indices", [0, 1], "values and columns differ in number"),
        ("csr", "indices", [0.0, 1.0, 2.0], "indices are not integers"),
        ("csr", "indptr", [1, 2, 3], "first row starts at 1"),
        ("csr", "indptr", [0, 2, 1], "row 1 runs from 2 to 1"),
        ("csr", "indptr", [0, 2, 2**40], "row 1 runs from 2 to 1099511627776"),
        ("csr", "indptr", [0, 3], "row starts do not divide its values"),
        ("csc", "indices", [0, 2, 1], "row index is out of range"),
        ("csc", "indptr", [0] + [9] * COLUMNS, "column starts do not divide its values"),
        ("coo", "col", [0, 1, 50], "names column 50"),
    ],
)
def test_malformed_indices_are_an_error(machine, form, part, damage, message):
    matrix = sparse.csr_array(([1.0, 2.0, 3.0], [0, 1, 2], [0, 2, 3]), (2, COLUMNS)).asformat(form)
    setattr(matrix, part, np.array(damage))
    with pytest.raises(remx.Error, match=f"input 'data': .*{message}"):
        machine.load()(matrix)


def sparse_forms(x, rows):
    """`rows` is dense, with a row for each of those of `x`."""
    table, vector = sym.var("table"), sym.var("vector")
    scaled = sym.broadcast_mul(sym.log1p(sym.abs(x)), vector)
    return [
        sym.dot(sym.Flatten(x), table),
        sym.dot(scaled * 2, vector),
        sym.dot(x, rows, transpose_a=True),
        sym.dot(rows, x, transpose_a=True),
        sym.dot(sym.transpose(table), sym.relu(x), transpose_b=True),
        sym.FullyConnected(x, sym.transpose(table), sym.sum(table, axis=0), num_hidden=3),
        sym.sum(sym.broadcast_div(x, sym.norm(rows, axis=1, keepdims=True)), axis=1),
        sym.mean(x * x + x, axis=0, keepdims=True),
        sym.norm(sym.Cast(x, dtype="float64")),
        sym.norm(sym.slice(x, begin=(1, 5), end=(None, 40)), ord=1, axis=1),
    ]


@pytest.mark.parametrize("symbolic", [False, True])
@pytest.mark.parametrize("stays_sparse", [False, True])
def test_operators_on_a_sparse_input(oracle, tmp_path, rng, symbolic, stays_sparse):
    x, rows = sym.var("data"), sym.var("rows")
    outputs = sparse_forms(x, rows)
    if not stays_sparse:
        outputs = [x, sym.exp(x), x + 1, sym.max(x, axis=1), sym.clip(x, 0.1, 9), outputs[0]]
        outputs += [sym.broadcast_add(x, sym.var("vector")), sym.Concat(x * 2, rows)]
    weights = {"table": rng.standard_normal((COLUMNS, 3)), "vector": rng.uniform(1, 2, COLUMNS)}
    checkpoint = save(oracle, tmp_path, outputs, **weights)
    model = checkpoint.load()
    if symbolic:
        shapes = {"data": ("n", "k"), "rows": ("n", 4)}
        module = checkpoint.compile(tmp_path / "model.remx", shapes=shapes, sparse="data")
        algorithms = {step["algorithm"] for step in remx.inspect(module)["steps"]}
        assert any("csr_expand_f32" in name for name in algorithms) != stays_sparse
        model = remx.load(module)
    for count in (6, 33)[: 1 + symbolic]:
        matrix, dense = random_matrix(rng, count), rng.standard_normal((count, 4), np.float32)
        expected = checkpoint.expected({"data": matrix.toarray(), "rows": dense})
        assert_alive(expected)
        assert_matches(model(data=matrix, rows=dense), expected, 1e-5)


def test_operators_of_stored_values(any_graph, rng):
    def draw(shape):
        values = rng.standard_normal(shape) * (rng.random(shape) < 0.6)
        values[1::3] = 0
        return values

    dense = any_graph.input(7, W, draw=draw)
    divisor = any_graph.input(7, W, draw=any_graph.uniform(1, 2))
    indices = any_graph.input(N, draw=lambda shape: np.sort(rng.permutation([0, 2, 5])[: shape[0]]))
    by_rows, by_entries = (sym.cast_storage(dense, stype) for stype in ("row_sparse", "csr"))
    any_graph.check(
        internal._square_sum(by_rows, axis=0),
        internal._square_sum(by_rows, axis=1, keepdims=True),
        sym.sparse.retain(by_rows, indices),
        sym.contrib.getnnz(by_entries),
        sym.contrib.getnnz(by_entries, axis=1),
        *(internal._scatter_plus_scalar(x, scalar=2) for x in (dense, by_rows, by_entries)),
        internal._scatter_minus_scalar(sym.square(by_entries), scalar=0.5),
        internal._scatter_elemwise_div(by_rows, divisor),
        internal._scatter_elemwise_div(dense, divisor),
    )


def test_explicit_zeros_count_as_stored(oracle, tmp_path):
    x = sym.var("data", stype="csr")
    outputs = [sym.contrib.getnnz(x, axis=axis) for axis in (None, 0, 1)]
    model = save(oracle, tmp_path, [*outputs, internal._scatter_plus_scalar(x, scalar=2)]).load()
    results = model(sparse.csr_array(([0.0, 1.0, 3.0], [0, 2, 2], [0, 2, 3]), (2, 3)))
    assert [y.tolist() for y in results] == [[3], [1, 0, 2], [2, 1], [[2, 0, 3], [0, 0, 5]]]
