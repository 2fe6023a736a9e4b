"""NumPy-mode operators that select by data, and errors for data and shapes that do not fit."""

import numpy
import pytest

import remx
from numpy_graph import np, npx
from reference.symbols import sym
from small_graph import H, N, W, assert_matches


def test_where_with_numbers(numpy_graph):
    x = numpy_graph.input(N, W)
    chosen = numpy_graph.input(W) > 0
    numpy_graph.check(
        np.where(chosen, x, 2.5), np.where(chosen, -1, x), np.where(chosen, 3.0, 4.0), flat=True
    )


def test_coordinates(numpy_graph):
    x = numpy_graph.input(N, H, W)
    numpy_graph.check(
        npx.nonzero(x > 1),
        npx.nonzero(npx.relu(numpy_graph.input(W))),
        npx.nonzero(x > 99),
        sym.operator("_contrib_index_array", x),
        sym.operator("_contrib_index_array", x, axes=(-1, 0)),
        flat=True,
    )


def test_subscripts(any_numpy2_graph):
    x = any_numpy2_graph.input(H, 5, W)
    rows, columns = any_numpy2_graph.indices(N, 3, high=8), any_numpy2_graph.indices(N, 3, high=5)
    any_numpy2_graph.check(
        sym.operator("_npi_advanced_indexing", x, rows),
        sym.operator("_npi_advanced_indexing", x, any_numpy2_graph.input(H) > -0.5),
        x[rows, columns],
        np.take(x, columns, axis=1),
    )


@pytest.mark.parametrize(
    ("mask", "axis", "values"),
    [
        ((3, 4, 5), 0, ()),
        ((3, 4), 0, (5,)),
        ((3, 4), 0, (None, 5)),
        ((4,), 1, (3, None, 5)),
        ((4, 5), 1, (3, 1)),
    ],
)
def test_assignment_by_mask(numpy1_graph, mask, axis, values):
    # MXNet assigns only in place, so NumPy is the reference.
    chosen = numpy.arange(numpy.prod(mask)).reshape(mask) % 3 != 1
    x, flags = numpy1_graph.input(3, 4, 5), numpy1_graph.input(*mask, draw=lambda _: chosen) > 0
    new = numpy1_graph.input(*(extent or int(chosen.sum()) for extent in values))
    saved = numpy1_graph.save(
        sym.operator("_npi_boolean_mask_assign_tensor", x, flags, new, start_axis=axis),
        sym.operator("_npi_boolean_mask_assign_scalar", x, flags, start_axis=axis, value=2.5),
    )
    expected = [saved.inputs["data"].copy(), saved.inputs["data"].copy()]
    for array, value in zip(expected, (saved.inputs["data2"], 2.5), strict=True):
        array[(slice(None),) * axis + (chosen,)] = value
    assert_matches(saved.load().run(saved.inputs), expected, 0)


CHECKED = {
    "out of range": (lambda x: np.take(np.arange(4), x), [0, 3], [0, 4]),
    "too low": (lambda x: npx.constraint_check(x > 0, "too low"), [1, 2], [1, -2]),
    "from 0 to": (lambda x: np.bincount(x.astype("int64")), [1, 2], [1, -1]),
    "from 0 to 100": (lambda x: np.percentile(np.arange(9), x), [5, 100], [5, 101]),
    "insert": (lambda x: np.insert(np.arange(3), x.astype("int64"), x), [-3, 3], [0, 4]),
}


@pytest.mark.parametrize("message", CHECKED)
def test_bad_data_fails_only_its_own_run(numpy1_graph, message):
    build, good, bad = CHECKED[message]
    saved = numpy1_graph.save(build(numpy1_graph.input(2, draw=lambda _: good)))
    model = saved.load()
    with pytest.raises(remx.Error, match=message):
        model(numpy.float32(bad))
    assert_matches(model.run(saved.inputs), saved.expected())


@pytest.mark.parametrize("shape", [(5, 2), (-2, 3), (1 << 32, 1 << 32), (-1, 5)])
def test_dynamic_reshape_must_fit(numpy2_graph, shape):
    x, wanted = numpy2_graph.input(3, 4), numpy2_graph.input(2, draw=lambda _: (2, 6))
    saved = numpy2_graph.save(sym.operator("_contrib_dynamic_reshape", x, wanted))
    with pytest.raises(remx.Error, match="must hold the input's elements"):
        saved.load().run({**saved.inputs, "data1": numpy.float32(shape)})


MISFITS = {
    "cannot multiply the shapes": lambda x: np.einsum("ij,ij", x, np.transpose(x)),
    "as 'ijk'": lambda x: np.einsum("ijk", x),
    "'subscripts' must hold": lambda x: np.einsum("ij->ii", x),
    "axis 2 is out of range": lambda x: np.tensordot(x, x, (2, 0)),
    "name an axis twice": lambda x: np.diagonal(x, 0, 1, -1),
    "needs equal extents": np.diag_indices_from,
    "cannot insert values": lambda x: np.insert(x, 1, np.ones((5,)), axis=0),
    "list of weights": lambda x: np.average(x, axis=0, weights=np.ones((4,))),
    "too large": lambda x: np.einsum(
        "ax,bx,cx,dx,ay,by,cy,dy", *[np.ones((1 << 16, 2)) * np.sum(x)] * 8
    ),
    "no such norm": lambda x: sym.operator("_npi_norm", x, ord=3, axis=(0, 1)),
    "empty axis": lambda x: np.max(np.diff(x, 4), axis=1),
    "rank 1, not": lambda x: np.pad(x, ((1, 1),), "maximum"),
}


@pytest.mark.parametrize("message", MISFITS)
def test_misfit_is_named(numpy1_graph, message):
    saved = numpy1_graph.save(MISFITS[message](numpy1_graph.input(3, 4)))
    with pytest.raises(remx.Error, match=message):
        saved.load().run(saved.inputs)
