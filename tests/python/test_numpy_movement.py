"""NumPy-mode operators that create, rearrange, join and split tensors."""

import numpy
import pytest

from numpy_graph import np, npx
from reference.symbols import sym
from small_graph import H, N, T, W, assert_matches


def test_creation(numpy_graph):
    numpy_graph.check(
        numpy_graph.input(N, 2) + np.linspace(1.5, 2, 2, endpoint=False),
        np.linspace(-1.0, 7.0, 12),
        np.linspace(0, 10, 7, dtype="int32"),
        np.linspace(3.0, 4.0, 1),
        np.logspace(-1, 2, 7),
        np.logspace(0, 3, 4, base=2.0, dtype="int64"),
        np.logspace(0, 1, 5, endpoint=False, dtype="float64"),
        np.eye(4),
        np.eye(3, 5, 1, dtype="int32"),
        np.eye(5, 3, -2),
        np.identity(3, dtype="float64"),
        np.indices((2, 3, 4), "int32"),
        np.full((2, 3), 2.5),
        np.full((2,), -7, dtype="int32"),
        flat=True,
    )


def test_windows(numpy_graph):
    windows = [np.hanning(12), np.hamming(7), np.blackman(33), np.hanning(1), np.hamming(0)]
    numpy_graph.check(numpy_graph.input(N, 12) * windows[0], *windows, flat=True)


def test_legacy_creation(graph):
    graph.check(
        graph.input(5) + sym.linspace(0, 1, 5),
        sym.linspace(2, -3, 9, endpoint=False, dtype="float64"),
        sym.eye(3),
        sym.eye(3, 6, 2, dtype="int32"),
        flat=True,
    )


def test_triangles(any_numpy2_graph):
    x, row = any_numpy2_graph.input(N, H, W), any_numpy2_graph.input(W)
    rows, columns = np.tril_indices(4, 1, 6)[0], np.tril_indices(4, 1, 6)[1]
    cuts = [cut(operand, k) for cut in (np.tril, np.triu) for operand in (x, row) for k in (0, -2)]
    any_numpy2_graph.check(*cuts, np.tri(4), np.tri(3, 5, 1, "int32"), rows, columns, flat=True)


def test_diagonals(numpy_graph):
    x, matrix, row = numpy_graph.input(N, H, W), numpy_graph.input(H, W), numpy_graph.input(T)
    numpy_graph.check(
        *(np.diag(operand, k) for operand in (matrix, row) for k in (0, 2, -3)),
        np.diagflat(numpy_graph.input(N, 3), -1),
        np.diagonal(x),
        np.diagonal(x, 1, 2, 1),
        np.diagonal(x, -2, -2, -1),
        np.trace(matrix + 1),
        np.trace(x, 1, 1, 2),
        np.tril(x, 1),
        sym.operator("_npi_diag_indices_from", numpy_graph.input(T, T, T)),
        flat=True,
    )


def test_legacy_diagonals(any_graph):
    x = any_graph.input(N, H, W)
    any_graph.check(
        sym.diag(x), sym.diag(x, k=-1, axis1=2, axis2=1), sym.diag(any_graph.input(W), k=2)
    )


@pytest.mark.parametrize("shape", [(11, 3), (3, 5), (4, 4, 4)])
def test_fill_diagonal(numpy2_graph, shape):
    # MXNet leaves the other elements of a new array unwritten, so NumPy is the reference.
    x = numpy2_graph.input(*shape)
    fills = [sym.operator("_npi_fill_diagonal", x, val=[1.5, -2], wrap=k == 1) for k in range(2)]
    saved = numpy2_graph.save(*fills)
    expected = [saved.inputs["data"].copy() for _ in fills]
    for wrap, array in enumerate(expected):
        numpy.fill_diagonal(array, [1.5, -2], wrap)
    assert_matches(saved.load().run(saved.inputs), expected, 0)


def test_rearranging(numpy_graph):
    x = numpy_graph.input(N, 3, H, W)
    numpy_graph.check(
        np.moveaxis(x, 1, -1),
        np.moveaxis(x, [0, -1], [2, 0]),
        *(np.rot90(x, k, (3, 1)) for k in (0, 1, 2, -1)),
        np.flip(x),
        np.flip(x, (1, 3)),
        np.roll(x, 5),
        np.roll(x, -3, 3),
        np.roll(x, 50, (0, 2)),
        np.roll(x, (1, -2), (1, -1)),
    )


def test_rollaxis_and_repeats(any_numpy2_graph):
    x = any_numpy2_graph.input(N, 3, W)
    any_numpy2_graph.check(
        *(np.rollaxis(x, *axes) for axes in [(2, 0), (0, 2), (0, 3), (-1, -2), (1, 1)]),
        np.repeat(x, 2, 1),
        np.repeat(x, [2, 0, 3], 1),
        np.repeat(x, 3),
    )


def test_stacking(numpy_graph):
    ranks = [numpy_graph.input(*shape) for shape in [(W,), (N, W), (N, 2, W)]]
    total = np.sum(ranks[0])
    stacks = (np.hstack, np.vstack, np.dstack)
    numpy_graph.check(
        *(stack([x, x * 2]) for stack in stacks for x in ranks),
        np.hstack([total, ranks[0]]),
        np.vstack([ranks[0], ranks[1]]),
        np.column_stack([ranks[0], np.transpose(ranks[1])]),
        *(
            lift(x)
            for lift in (np.atleast_1d, np.atleast_2d, np.atleast_3d)
            for x in (total, *ranks[:2])
        ),
        np.atleast_2d(total, ranks[0])[1],
    )


def test_splitting(numpy_graph):
    x, row = numpy_graph.input(N, 6, W), numpy_graph.input(6)
    numpy_graph.check(
        np.hsplit(x, 3)[1], np.hsplit(row, 2)[1], np.hsplit(x, [1, 4])[2], np.dsplit(x, [2, 5])[1]
    )


def test_pad(numpy_graph):
    x = numpy_graph.input(N, H, W)
    modes = ["constant", "edge", "reflect", "symmetric", "maximum", "minimum"]
    numpy_graph.check(
        *(np.pad(x, ((0, 0), (2, 1), (0, 3)), mode) for mode in modes),
        *(np.pad(x, ((0, 0), (20, 0), (1, 31)), mode) for mode in modes[2:4]),
        np.pad(numpy_graph.input(W), (2, 3), "symmetric"),
    )


def test_pad_with_a_value(any_numpy2_graph):
    x = any_numpy2_graph.input(N, W)
    any_numpy2_graph.check(np.pad(x, ((1, 0), (2, 2)), "constant", constant_values=1.5))


def test_insert(numpy_graph):
    x, row = numpy_graph.input(N, 6, W), numpy_graph.input(W)
    positions = numpy_graph.indices(4, low=-6, high=7)
    numpy_graph.check(
        np.insert(x, 2, 1.5),
        np.insert(x, -1, row, axis=1),
        np.insert(x, 1, numpy_graph.input(3, N, W), axis=1),
        np.insert(x, 5, row),
        np.insert(x, slice(1, None, 2), row, axis=1),
        np.insert(x, slice(None, None, -3), numpy_graph.input(1, 1, 1), axis=-1),
        np.insert(x, positions, numpy_graph.input(N, 4, 1), axis=1),
        np.insert(x, numpy_graph.indices(1, high=6), numpy_graph.input(3, W), axis=1),
    )


def test_delete(numpy_graph):
    x = numpy_graph.input(N, 6, W)
    numpy_graph.check(
        np.delete(x, 2, axis=1),
        np.delete(x, -1),
        np.delete(x, slice(1, None, 2), axis=2),
        np.delete(x, numpy_graph.indices(5, low=-2, high=8), axis=1),
    )


@pytest.mark.parametrize(
    "window",
    [
        {"kernel": (3, 2), "pad": (1, 1)},
        {"kernel": (3, 3), "stride": (2, 3), "dilate": (1, 2), "pad": (2, 0)},
    ],
)
def test_patches(any_graph, window):
    columns = sym.im2col(any_graph.input(N, 3, 9, 20), **window)
    any_graph.check(
        sym.im2col(any_graph.input(N, 2, H, W), **window),
        sym.col2im(columns + 1, output_size=(9, 20), **window),
    )


@pytest.mark.parametrize(("image", "kernel"), [((11,), (3,)), ((4, 5, 6), (2, 2, 3))])
def test_patches_of_other_ranks(numpy1_graph, image, kernel):
    # MXNet runs only two spatial axes.
    columns = sym.operator("im2col", numpy1_graph.input(2, 3, *image), kernel=kernel)
    back = sym.operator("col2im", columns, kernel=kernel, output_size=image)
    saved = numpy1_graph.save(columns, back)
    x = saved.inputs["data"]
    windows = [extent - taps + 1 for extent, taps in zip(image, kernel, strict=True)]
    cuts = [(..., *map(slice, tap, numpy.add(tap, windows))) for tap in numpy.ndindex(kernel)]
    sums = numpy.zeros_like(x)
    for cut in cuts:
        sums[cut] += x[cut]
    stacked = numpy.stack([x[cut] for cut in cuts], axis=2).reshape(2, 3 * len(cuts), -1)
    assert_matches(saved.load().run(saved.inputs), [stacked, sums], 1e-6)


def test_dynamic_reshape(any_numpy2_graph):
    x = any_numpy2_graph.input(N, 6, W)
    shapes = [
        any_numpy2_graph.input(3, draw=lambda _, to=to: to) for to in ([0, -1, 2], [3, 2, -1])
    ]
    any_numpy2_graph.check(
        *(sym.operator("_contrib_dynamic_reshape", x, shape) for shape in shapes)
    )


def test_empty_tensors(numpy_graph):
    x = numpy_graph.input(N, 4)
    nothing = np.diff(x, 4)
    numpy_graph.check(
        np.exp(nothing),
        np.concatenate([nothing, x, nothing], axis=1),
        np.concatenate([nothing, nothing], axis=1),
        np.sum(nothing, axis=1),
        np.dot(nothing, np.ones((0, 3))),
        np.dot(x, np.ones((4, 0))),
        np.reshape(np.zeros((0, 3)), (5, 0)),
        np.arange(3, 3),
        np.diff(x, 5),
        np.cumsum(nothing, axis=1),
        flat=True,
    )


def test_empty_batch(numpy2_graph):
    saved = numpy2_graph.save(np.tanh(np.dot(numpy2_graph.input(2, 3), np.ones((3, 4)))))
    model = saved.load()
    for rows in (2, 3, 0):
        assert model(numpy.ones((rows, 3), "float32")).shape == (rows, 4)


def test_rank_zero(numpy_graph):
    number, x = numpy_graph.input(), numpy_graph.input(N, W)
    numpy_graph.check(
        np.exp(number),
        x * number,
        np.sum(number),
        np.dot(number, x),
        np.expand_dims(number, 0),
        np.stack([number, np.max(x)]),
        np.reshape(np.ones((1, 1)) * number, ()),
        np.transpose(number),
        npx.relu(number * number),
    )


def test_everyday_shapes(numpy_graph):
    x = numpy_graph.input(N, 6, W)
    numpy_graph.check(
        np.reshape(x, (-1, 3)),
        npx.reshape(x, (-2, -6, 2, -1, -4)),
        np.ravel(x),
        np.transpose(x),
        np.transpose(x, (1, 2, 0)),
        np.swapaxes(x, 0, 2),
        np.squeeze(np.expand_dims(x, -1), -1),
        np.tile(x, (2, 1, 1, 3)),
        np.broadcast_to(numpy_graph.input(3, 1), (2, 3, 4)),
        np.concatenate([x, x]),
        np.concatenate([x, x], axis=None),
        np.append(x, x, axis=-1),
        np.stack([x, x], -1),
        np.split(x, 2, 1)[1],
        np.array_split(x, 4, 1)[3],
        np.zeros_like(x, dtype="int32")
        + np.ones_like(x, dtype="int32")
        + np.argmax(x).astype("int32"),
        np.full_like(x, 2.5) * npx.arange_like(x),
        np.arange(2, 11, 3),
        np.argmin(x, axis=1),
        np.mean(x, axis=(0, 2), dtype="float64"),
        np.sum(x > 0, axis=()),
        np.max(x, axis=-1, keepdims=True),
        flat=True,
    )


def test_basic_subscripts(any_numpy2_graph):
    x = any_numpy2_graph.input(N, 6, W)
    any_numpy2_graph.check(
        x[0], x[-1, :], x[:, 2], x[:, ::-2, 1:-1], x[:, :, 3], x[:, -2, ::-1], x[0, 1, 2]
    )


def test_splits_may_be_empty(numpy_graph):
    pieces = np.array_split(numpy_graph.input(N, 3), 5, 1)
    cuts = np.split(numpy_graph.input(N, 6), [2, 2, 6], 1)
    numpy_graph.check(pieces[2], pieces[4], cuts[1], cuts[2], cuts[3], flat=True)
