"""Sorting, and writing at positions given by data."""

import numpy as np
import pytest

import remx
from reference.symbols import sym
from small_graph import H, N, Varying, W, assert_matches

# On both sides of the switch from counting to radix sort.
LONG = Varying("l", (1000, 129, 17))


def test_sort_and_argsort(any_graph):
    x = any_graph.input(N, H, W)
    line = any_graph.input(N, LONG)
    any_graph.check(
        *(sym.sort(x, axis=axis) for axis in (0, 1, -1, "None")),
        sym.argsort(x, axis=1, is_ascend=False),
        sym.argsort(x, axis="None", dtype="int32"),
        sym.sort(line, is_ascend=False),
        sym.argsort(line),
        flat=True,
        tolerance=0,
    )


def test_topk(any_graph):
    x = any_graph.input(N, H, W)
    line = any_graph.input(N, LONG)
    any_graph.check(
        sym.topk(x),
        sym.topk(x, k=3, axis=1, ret_typ="both", dtype="int64"),
        sym.topk(x, k=0, axis=0, ret_typ="value", is_ascend=True),
        sym.topk(x, k=5, axis="None"),
        *(sym.topk(x, k=2, axis=axis, ret_typ="mask") for axis in (1, 2, "None")),
        *(sym.topk(line, k=k, ret_typ="both", is_ascend=k == 5) for k in (1, 5, 17)),
        flat=True,
        tolerance=0,
    )


@pytest.mark.parametrize("dtype", ["float64", "float16", "int32", "int64", "int8", "uint8"])
def test_topk_of_other_types(graph, dtype):
    low = 0 if dtype == "uint8" else -100
    x = graph.input(2, 200, draw=lambda _: [low + graph.rng.permutation(200) for _ in range(2)])
    x = sym.Cast(x, dtype=dtype)
    graph.check(*(sym.topk(x, k=k, ret_typ="both", is_ascend=k == 0) for k in (0, 7)), tolerance=0)


@pytest.mark.parametrize("length", [40, 700])
def test_ties_keep_their_order_and_nan_is_greatest(graph, length):
    special = [0.0, -0.0, 1, -1, np.inf, -np.inf, np.nan, -np.nan]
    x = graph.input(3, length, draw=lambda shape: graph.rng.choice(special, shape))
    saved = graph.save(sym.argsort(x), sym.topk(x, k=9, is_ascend=True), sym.topk(x, k=9))
    data = saved.inputs["data"]
    ascending = np.argsort(data, kind="stable")
    descending = np.argsort(-np.where(np.isnan(data), 3, np.clip(data, -2, 2)), kind="stable")
    expected = [
        order.astype(np.float32) for order in (ascending, ascending[:, :9], descending[:, :9])
    ]
    assert_matches(saved.load().run(saved.inputs), expected, 0)


def test_topk_refuses_more_than_there_is(graph):
    saved = graph.save(sym.topk(graph.input(2, 5), k=4))
    with pytest.raises(remx.Error, match="cannot take 4 elements"):
        saved.load()(np.zeros((2, 3), np.float32))


def test_scatter_nd(any_graph):
    # Points repeat, and the last one wins.
    pairs = any_graph.input(2, H, draw=any_graph.integers(0, 4))
    rows = any_graph.input(1, N, H, draw=any_graph.integers(0, 30))
    any_graph.check(
        sym.scatter_nd(any_graph.input(H), pairs, shape=(4, 5)),
        sym.scatter_nd(any_graph.input(H, 19), sym.Cast(pairs, dtype="int32"), shape=(4, 5, 19)),
        sym.scatter_nd(sym.Cast(any_graph.input(N, H, 3) * 9, dtype="int8"), rows, shape=(30, 3)),
    )


def test_index_copy(any_graph):
    rows = any_graph.input(N, draw=any_graph.integers(0, 8))
    any_graph.check(sym.contrib.index_copy(any_graph.input(H, W), rows, any_graph.input(N, W)))


@pytest.mark.parametrize(
    ("operator", "shape"),
    [
        ("_scatter_set_nd", (7, 3)),
        *(
            (name, shape)
            for name in ("_npx_index_add", "_npx_index_update")
            for shape in [(7, 1), (3,)]
        ),
    ],
)
def test_updates_that_mxnet_1_cannot_run_in_a_graph(graph, operator, shape):
    # One works only in place, and the others came with MXNet 2.0.
    inputs = {
        "base": graph.rng.standard_normal((4, 2, 3), np.float32),
        "indices": graph.rng.integers(0, 2, (2, 7)).astype(np.int32),
        "values": graph.rng.standard_normal(shape, np.float32),
    }
    order = ["base", "values", "indices"] if operator == "_scatter_set_nd" else list(inputs)
    model = graph.load_node(operator, order, dtypes={"indices": "int32"})
    expected = inputs["base"].copy()
    for point, values in zip(
        inputs["indices"].T, np.broadcast_to(inputs["values"], (7, 3)), strict=True
    ):
        expected[*point] = values + (expected[*point] if operator == "_npx_index_add" else 0)
    assert_matches(model.run(inputs), [expected], 0)


@pytest.mark.parametrize("stray", [-1, 6, 1e30, np.nan])
def test_index_out_of_range_fails_the_run(graph, stray):
    indices = graph.input(4, name="indices", draw=graph.integers(0, 6))
    saved = graph.save(sym.contrib.index_copy(graph.input(6, 3), indices, graph.input(4, 3)))
    model = saved.load()
    assert_matches(model.run(saved.inputs), saved.expected())
    saved.inputs["indices"][2] = stray
    with pytest.raises(remx.Error, match=r"'index_copy0'.*an index is out of range"):
        model.run(saved.inputs)


def test_slice_assign(any_graph):
    x = any_graph.input(N, H, W)
    slices = [
        {"begin": (None, 1, 2), "end": (None, 4, -1)},
        {"begin": (0, -2, None), "end": (1, None, None), "step": (1, -2, 3)},
        {"begin": (None,), "end": (None,)},
    ]
    other = any_graph.input(N, H, W)
    any_graph.check(
        *(sym._internal._slice_assign(x, sym.slice(other, **part), **part) for part in slices),
        *(sym._internal._slice_assign_scalar(x, scalar=2.5, **part) for part in slices[:2]),
    )


def test_ravel_and_unravel(any_graph):
    coordinates = any_graph.input(3, W, draw=any_graph.integers(0, 4))
    positions = any_graph.input(W, draw=any_graph.integers(0, 200))
    any_graph.check(
        sym.ravel_multi_index(coordinates, shape=(4, 5, 6)),
        sym.ravel_multi_index(sym.Cast(coordinates, dtype="int64"), shape=(-1, 4, 7)),
        sym.unravel_index(positions, shape=(7, 5, 6)),
        sym.unravel_index(sym.Cast(positions, dtype="int32"), shape=(-1, 9)),
        tolerance=0,
    )
