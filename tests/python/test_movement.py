"""Operators that rearrange elements without computing."""

import pytest

from reference.symbols import sym
from small_graph import H, N, T, Varying, W

EVEN_H = Varying("h", (6, 2, 10))
EVEN_W = Varying("w", (8, 18, 4))


def test_reshape_codes(any_graph):
    x = any_graph.input(N, 12, H, W)
    shapes = [
        (-1,),
        (0, -1),
        (0, 0, -1),
        (-1, 4),
        (0, 2, -1, 0),
        (-3, -2),
        (0, -3, 0),
        (0, 0, -3),
        (0, -4, 2, -1, -2),
        (0, -4, -1, 4, 0, 0),
        (-4, 1, -1, 0, 0, 0),
        (0, 0, 0, 0, 1),
        (0, -1, 3, 2),
    ]
    any_graph.check(*(sym.Reshape(x, shape=shape) for shape in shapes))


def test_reshape_in_reverse(any_graph):
    merged = sym.Reshape(any_graph.input(N, 12, T, 8), shape=(-1, 0, 0), reverse=True)
    any_graph.check(merged, sym.Reshape(merged, shape=(-1, 12, 0, 0), reverse=True))


def test_reshape_of_a_convolution_keeps_mxnet_order(any_graph):
    y = sym.Convolution(any_graph.input(N, 3, H, W), kernel=(1, 1), num_filter=12)
    any_graph.check(
        sym.Flatten(y),
        sym.Reshape(y, shape=(0, 2, -1, 0)),
        sym.Flatten(sym.transpose(y, axes=(0, 2, 3, 1))),
    )


def test_unit_axes(any_graph):
    x = any_graph.input(N, 3, 1, W)
    any_graph.check(
        *(sym.expand_dims(x, axis=axis) for axis in (0, 1, 2, -1)),
        sym.squeeze(x, axis=2),
        sym.squeeze(sym.expand_dims(x, axis=-1), axis=-1),
        sym.Flatten(x),
        sym.Flatten(any_graph.input(W)),
    )


def test_reshape_like(any_graph):
    any_graph.check(sym.reshape_like(any_graph.input(N, W, 6), any_graph.input(N, 2, 3, W)))


def test_numpy_reshape(any_graph):
    any_graph.check(sym.np.reshape(any_graph.input(N, 34, 10).as_numpy(), newshape=(-1, 340)))


def test_transpose(any_graph):
    x = any_graph.input(N, 19, H, W)
    orders = [(0, 2, 3, 1), (0, 3, 1, 2), (0, 2, 1, 3), (3, 0, 1, 2)]
    any_graph.check(
        *(sym.transpose(x, axes=axes) for axes in orders),
        sym.transpose(x),
        sym.SwapAxis(x, dim1=1, dim2=2),
    )


def test_channel_and_pixel_shuffles(any_graph):
    x = any_graph.input(N, 12, H, W)
    groups = sym.SwapAxis(sym.Reshape(x, shape=(0, -4, 2, -1, -2)), dim1=1, dim2=2)
    blocks = sym.Reshape(sym.Reshape(x, shape=(0, -4, -1, 4, 0, 0)), shape=(0, 0, -4, 2, 2, 0, 0))
    any_graph.check(
        sym.Reshape(groups, shape=(0, -3, -2)),
        sym.Reshape(sym.transpose(blocks, axes=(0, 1, 4, 2, 5, 3)), shape=(0, 0, -3, -3)),
        sym.depth_to_space(x, block_size=2),
    )


def test_concat_and_stack(any_graph):
    a, b = any_graph.input(N, 3, H, W), any_graph.input(N, 3, H, W)
    any_graph.check(
        *(sym.Concat(a, b, a, dim=dim) for dim in (0, 1, 2, -1)),
        sym.Concat(a, any_graph.input(N, 17, H, W)),
        sym.Concat(a, any_graph.input(N, 3, T, W), dim=2),
        sym.Concat(a),
        sym.stack(a, b),
        sym.stack(a, b, a, axis=-1),
    )


def test_split(any_graph):
    x = any_graph.input(N, 6, EVEN_H, 4)
    thirds = sym.SliceChannel(x, num_outputs=3)
    halves = sym.SliceChannel(x, num_outputs=2, axis=2)
    columns = sym.SliceChannel(x, num_outputs=4, axis=-1, squeeze_axis=True)
    whole = sym.SliceChannel(x, num_outputs=1, axis=0)
    any_graph.check(thirds[0], thirds[2], halves[0], halves[1], columns[3], whole)


def test_slice(any_graph):
    x = any_graph.input(N, 8, H, W)
    any_graph.check(
        sym.slice(x, begin=(None, 4, None, None), end=(None, None, None, None)),
        sym.slice(x, begin=(None, None), end=(None, 3)),
        sym.slice(x, begin=(0, 0, 1, 1), end=(1, 5, -2, -2)),
        sym.slice(x, begin=(0, 1, 1), end=(None, 100, None), step=(None, 3, 2)),
        sym.slice(x, begin=(None, None, -2), end=(None, None, 0), step=(1, -1, -2)),
    )


def test_slice_axis(any_graph):
    x = any_graph.input(N, 8, W)
    any_graph.check(
        sym.slice_axis(x, axis=1, begin=2, end=5),
        sym.slice_axis(x, axis=-1, begin=0, end=1),
        sym.slice_axis(x, axis=2, begin=-3, end=-1),
        sym.slice_axis(x, axis=0, begin=0, end=1),
    )


def test_slice_like_cuts_a_table_to_the_input(any_graph):
    table = any_graph.weight(any_graph.rng.standard_normal((1, 1, 40, 40, 4)))
    any_graph.check(sym.slice_like(table, any_graph.input(N, 3, H, W), axes=(2, 3)))


def test_crop(any_graph):
    x = any_graph.input(N, 3, H, W)
    larger = sym.UpSampling(x, scale=2, sample_type="nearest")
    any_graph.check(
        sym.Crop(larger, x),
        sym.Crop(larger, x, center_crop=True),
        sym.Crop(larger, x, offset=(1, 2)),
        sym.Crop(x, h_w=(5, 4), offset=(2, 1)),
    )


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect"])
def test_pad(any_graph, mode):
    x = any_graph.input(N, 3, H, W)
    widths = [(0, 0, 0, 0), (1, 1, 1, 1), (0, 0, 2, 2), (4, 1, 0, 3)]
    any_graph.check(*(sym.Pad(x, mode=mode, pad_width=(0, 0, 0, 0, *width)) for width in widths))


def test_pad_before_a_convolution(any_graph):
    x = any_graph.input(N, 3, H, W)
    width = (0, 0, 0, 0, 1, 2, 2, 0)
    padded = [
        sym.Pad(x, mode="constant", pad_width=width),
        sym.Pad(x, mode="constant", pad_width=width, constant_value=1.5),
        sym.Pad(x, mode="edge", pad_width=width),
    ]
    any_graph.check(*(sym.Convolution(y, kernel=(3, 3), pad=(1, 0), num_filter=8) for y in padded))


def test_reverse_repeat_and_tile(any_graph):
    x = any_graph.input(N, 3, W)
    any_graph.check(
        sym.reverse(x, axis=1),
        sym.reverse(x, axis=(0, 2)),
        sym.repeat(x, repeats=2, axis=-1),
        sym.repeat(x, repeats=4, axis=-2),
        sym.repeat(x, repeats=2),
        sym.tile(x, reps=(2,)),
        sym.tile(x, reps=(2, 1, 3, 1)),
    )


def test_explicit_broadcast(any_graph):
    x = any_graph.input(N, 1, W)
    any_graph.check(sym.broadcast_axis(x, axis=1, size=12), sym.broadcast_to(x, shape=(0, 8, 0)))


def test_shape_array(any_graph):
    shape = sym.shape_array(any_graph.input(N, 3, H, W))
    size = sym.reverse(sym.slice_axis(shape, axis=0, begin=2, end=None), axis=0)
    any_graph.check(shape, sym.Cast(size, dtype="float32"))


def test_nearest_upsampling(any_graph):
    x = any_graph.input(N, 5, EVEN_H, EVEN_W)
    any_graph.check(*(sym.UpSampling(x, scale=scale, sample_type="nearest") for scale in (2, 3)))
