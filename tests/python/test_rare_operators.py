"""Operators, attributes and element types that the published test models do not use."""

import numpy as np
import pytest

from reference.agreement import MODEL_TOLERANCE
from reference.symbols import sym
from small_graph import H, N, T, Varying, W, assert_matches

internal = sym._internal
EVEN_H = Varying("h", (6, 2, 10))
EVEN_W = Varying("w", (8, 18, 4))


def apply_each(names, *inputs, **attributes):
    return [getattr(sym, name)(*inputs, **attributes) for name in names.split()]


def test_functions_of_any_value(any_graph):
    x = any_graph.input(N, W) * 3
    names = "arcsinh arctan cbrt cosh sinh degrees radians expm1 softsign"
    any_graph.check(
        *apply_each(names, x), sym.hard_sigmoid(x), sym.LeakyReLU(x, act_type="rrelu")[0]
    )


def test_functions_of_a_limited_domain(any_graph):
    unit = any_graph.input(N, W, draw=any_graph.uniform(-0.99, 0.99))
    large = any_graph.input(N, W, draw=any_graph.uniform(1, 50))
    any_graph.check(
        *apply_each("arccos arcsin arctanh log1p", unit),
        *apply_each("arccosh log2 log10 rcbrt", large),
    )


def test_rounding_of_halves(graph):
    values = [-2.5, -1.5, -0.7, -0.5, 0, 0.2, 0.5, 1.5, 2.5, 1e9]
    x = graph.input(len(values), draw=lambda _: values)
    graph.check(
        *apply_each("round rint ceil floor fix trunc sign logical_not", x), tolerance=0, flat=True
    )


def test_power(any_graph):
    base = any_graph.input(N, W, draw=any_graph.uniform(0.1, 4))
    exponent = any_graph.input(W)
    any_graph.check(
        sym.broadcast_power(base, exponent),
        internal._rpower_scalar(exponent, scalar=3),
        *(internal._power_scalar(base, scalar=e) for e in (-2, -0.5, 0.5, 0.75, 1, 1.3, 7, 20)),
    )


def test_special_cases_of_power(graph):
    values = [-np.inf, -2, -1, -0.5, -0.0, 0, 0.5, 1, 2, 3, np.inf, np.nan]
    base = graph.input(len(values), 1, draw=lambda shape: np.reshape(values, shape))
    graph.check(sym.broadcast_power(base, sym.transpose(base)), flat=True)


def test_remainder_hypot_and_logic(any_graph):
    a = any_graph.input(N, W) * 9
    b = any_graph.input(W, draw=any_graph.integers(-3, 4))
    any_graph.check(
        *apply_each("broadcast_mod broadcast_hypot", a, b),
        *apply_each(
            "broadcast_logical_and broadcast_logical_or broadcast_logical_xor", sym.relu(a), b
        ),
        internal._mod_scalar(a, scalar=-2.5),
        internal._rmod_scalar(b, scalar=7),
        flat=True,
    )


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int32", "int64"])
def test_integer_arithmetic(graph, dtype):
    a = sym.Cast(graph.input(3, 20, draw=graph.integers(-100, 100)), dtype=dtype)
    b = sym.Cast(graph.input(3, 20, draw=graph.integers(1, 12)), dtype=dtype)
    graph.check(
        a + b,
        a * b,
        a / b,
        a * 2.5,
        internal._mul_scalar(a, scalar=2.5, is_int=False),
        internal._mod(a, b),
        internal._maximum(a, b),
        internal._greater(a, b),
        sym.max(a, axis=1),
        sym.sum(b, axis=0),
        sym.Cast(a, dtype="float32"),
        flat=True,
    )


def test_integer_division_by_zero_gives_zero(graph):
    a, b = (sym.Cast(graph.input(3), dtype="int32") for _ in range(2))
    # MXNet itself would trap, so it is shown a sum.
    checkpoint = graph.save(a + b)
    checkpoint.symbol.write_text(
        checkpoint.symbol.read_text().replace("elemwise_add", "elemwise_div")
    )
    model = checkpoint.load()
    results = model.run({"data": np.float32([7, -(2**31), -7]), "data1": np.float32([0, -1, 2])})
    assert results[0].tolist() == [0, -(2**31), -3]


def test_float64_layers(graph):
    def wide(*shape):
        return sym.Cast(graph.input(*shape), dtype="float64")

    x = wide(2, 4, 6, 7)
    window = {"kernel": (3, 3), "num_filter": 4, "num_group": 2, "pad": (1, 2), "stride": (2, 1)}
    graph.check(
        sym.Convolution(x, wide(4, 2, 3, 3), wide(4), dilate=(1, 2), **window),
        sym.Deconvolution(x, wide(4, 2, 3, 3), **window),
        sym.FullyConnected(x, wide(5, 168), wide(5), num_hidden=5),
        sym.Pooling(x, kernel=(2, 2), pool_type="avg"),
        sym.sqrt(sym.mean(x * x, axis=1)),
        tolerance=1e-12,
    )


def test_mixed_precision_casts(any_graph):
    x = any_graph.input(N, W)
    half = sym.amp_cast(x, dtype="float16")
    both = sym.amp_multicast(half, x, num_outputs=2)
    any_graph.check(
        half, both[0], both[1], sym.amp_cast(sym.Cast(x * 9, dtype="int32"), dtype="float16")
    )


def test_convolution_of_one_and_three_axes(any_graph):
    line, volume = any_graph.input(N, 6, W), any_graph.input(N, 4, 5, H, W)
    any_graph.check(
        sym.Convolution(line, kernel=(3,), stride=(2,), pad=(2,), dilate=(2,), num_filter=8),
        sym.Deconvolution(line, kernel=(5,), stride=(2,), pad=(1,), adj=(1,), num_filter=8),
        sym.Convolution(
            volume, kernel=(3, 2, 3), stride=(1, 2, 2), pad=(1, 0, 1), num_filter=6, num_group=2
        ),
    )


def test_deconvolution_with_groups_dilation_and_gaps(any_graph):
    x = any_graph.input(N, 8, H, W)
    windows = [
        {"kernel": (3, 3), "stride": (2, 2), "num_group": 2, "no_bias": False},
        {"kernel": (3, 3), "dilate": (2, 2), "pad": (1, 2)},
        {"kernel": (3, 3), "dilate": (3, 2), "num_group": 8},
        {"kernel": (1, 2), "stride": (3, 3), "adj": (2, 1), "no_bias": False},
        {"kernel": (2, 2), "stride": (2, 2), "pad": (3, 4)},
    ]
    any_graph.check(*(sym.Deconvolution(x, num_filter=8, **window) for window in windows))


@pytest.mark.parametrize("channels", [1, 8])
def test_deconvolution_with_both_stride_and_dilation(graph, channels):
    # MXNet's plain kernel gets this wrong, so the reference is the kernel with its gaps filled in.
    kernel = graph.rng.standard_normal((channels, 2, 3, 3))
    spread = np.zeros((channels, 2, 7, 5))
    spread[..., ::3, ::2] = kernel
    x, layer = graph.input(2, channels, 5, 6), {"stride": (2, 4), "pad": (1, 2), "num_filter": 2}
    checkpoint = graph.save(
        sym.Deconvolution(x, graph.weight(kernel), kernel=(3, 3), dilate=(3, 2), **layer),
        sym.Deconvolution(x, graph.weight(spread), kernel=(7, 5), **layer),
    )
    dilated = checkpoint.load().run(checkpoint.inputs)[0]
    assert_matches([dilated], checkpoint.expected()[1:])


def test_pooling_variants(any_graph):
    line, volume = any_graph.input(N, 3, W), any_graph.input(N, 2, 4, H, W)
    image = any_graph.input(N, 5, H, W)
    window = {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1)}
    beyond = {"kernel": (1, 1), "stride": (4, 4), "pooling_convention": "full"}
    any_graph.check(
        sym.Pooling(line, kernel=(3,), stride=(2,), pooling_convention="full"),
        sym.Pooling(volume, kernel=(2, 3, 3), stride=(2, 2, 2), pad=(0, 1, 1), pool_type="avg"),
        *(sym.Pooling(image, pool_type="lp", p_value=p, **window) for p in (1, 2, 3)),
        sym.Pooling(image, pool_type="avg", **beyond),
        sym.Pooling(image, layout="NHWC", **window),
        *(sym.Pooling_v1(image - 1, pool_type=kind, **window) for kind in ("max", "avg")),
        sym.contrib.AdaptiveAvgPooling2D(image, output_size=(3, 5)),
    )


def test_upsampling(any_graph):
    x = any_graph.input(N, 3, H, W)
    doubled = sym.UpSampling(sym.exp(x), scale=2, sample_type="nearest")
    any_graph.check(
        sym.UpSampling(doubled, x, scale=2, sample_type="nearest"),
        sym.UpSampling(doubled, x, scale=1, sample_type="nearest", multi_input_mode="sum"),
        *(
            sym.UpSampling(x, sym.var(f"w{s}"), scale=s, sample_type="bilinear", num_filter=3)
            for s in (2, 3)
        ),
    )


@pytest.mark.parametrize("align", [True, False])
def test_bilinear_resize(any_graph, align):
    x = any_graph.input(N, 3, H, W)
    sizes = [
        {"height": 20, "width": 5},
        {"height": 1, "width": 3},
        {"scale_height": 2.0, "scale_width": 0.5},
        {"scale_height": 2.0, "scale_width": 1.5, "mode": "odd_scale"},
        *({"mode": f"to_{to}_{way}"} for to in ("even", "odd") for way in ("up", "down")),
    ]
    resize = sym.contrib.BilinearResize2D
    any_graph.check(
        *(resize(x, align_corners=align, **size) for size in sizes),
        resize(x, any_graph.input(1, 1, T, 9), mode="like", align_corners=align),
    )


def test_image_operators_on_bytes(any_graph):
    # On an odd extent, MXNet's flips leave the middle line unwritten.
    image = sym.Cast(
        any_graph.input(EVEN_H, EVEN_W, 3, draw=any_graph.integers(0, 256)), dtype="uint8"
    )
    any_graph.check(
        sym.image.resize(image, size=(21, 5)),
        sym.image.resize(image, size=10, keep_ratio=True),
        sym.image.resize(image, size=(5, 21), interp=0),
        sym.image.crop(image, x=1, y=1, width=3, height=1),
        sym.image.flip_left_right(image),
        sym.image.flip_top_bottom(image),
        sym.image.to_tensor(image),
    )


def test_normalisations(any_graph):
    x = any_graph.input(N, 6, H, W) + 3
    any_graph.check(
        sym.InstanceNorm(x),
        sym.GroupNorm(x, num_groups=2),
        sym.LRN(x, nsize=5, alpha=0.1),
        sym.LRN(x, nsize=3, alpha=0.2, beta=0.6, knorm=1),
    )


def test_softmax_variants(any_graph):
    x = any_graph.input(N, 4, W)
    lengths = sym.Cast(any_graph.input(N, 4, draw=any_graph.integers(0, 7)), dtype="int32")
    any_graph.check(
        sym.softmin(x, axis=1),
        sym.softmax(x, temperature=0.5),
        sym.log_softmax(x, temperature=3.0),
        sym.softmax(x, lengths, use_length=True),
    )


def test_take_pick_and_one_hot(any_graph):
    x = any_graph.input(N, 5, W)
    wild = any_graph.uniform(-9, 9)
    indices, each = any_graph.input(T, 2, draw=wild), any_graph.input(N, W, draw=wild)
    any_graph.check(
        *(sym.take(x, indices, axis=a, mode=m) for a in (0, 1, -1) for m in ("clip", "wrap")),
        sym.pick(x, each, axis=1),
        sym.pick(x, each, axis=1, keepdims=True, mode="wrap"),
        sym.one_hot(indices, depth=6, on_value=3, off_value=-1, dtype="int32"),
        flat=True,
    )


def test_indices_far_out_of_range_stay_inside_the_input(graph):
    x, indices = graph.input(4, 3), graph.input(1, 3, draw=graph.integers(1, 3))
    row = sym.Reshape(indices, shape=(-1,))
    checkpoint = graph.save(
        sym.take(x, indices),
        sym.take(x, indices, mode="wrap"),
        sym.gather_nd(x, indices),
        sym.SequenceLast(x, row, use_sequence_length=True),
        sym.SequenceReverse(sym.expand_dims(x, axis=2), row, use_sequence_length=True),
    )
    model, data = checkpoint.load(), checkpoint.inputs["data"]
    for values in ([np.nan, np.inf, -np.inf], [1e30, -1e30, 2**40]):
        for result in model.run({"data": data, "data1": np.float32([values])}):
            assert np.isin(result, data).all()


def test_sequences_of_given_lengths(any_graph):
    x, batch_major = any_graph.input(6, N, W), any_graph.input(N, 6, 3)
    given = {"use_sequence_length": True}
    lengths = any_graph.input(N, draw=any_graph.integers(1, 7))
    any_graph.check(
        sym.SequenceLast(x),
        sym.SequenceLast(x, lengths, **given),
        sym.SequenceLast(batch_major, lengths, axis=1, **given),
        sym.SequenceReverse(x),
        sym.SequenceReverse(x, lengths, **given),
    )


def test_more_reductions(any_graph):
    x = any_graph.input(N, 4, W)
    holes = sym.sqrt(x + 1)
    moments = sym.moments(x, axes=(0, 2))
    any_graph.check(
        *(y for axis in (None, 1, -1) for y in apply_each("argmax argmin", x, axis=axis)),
        *apply_each("argmax argmin", holes, axis=1, keepdims=True),
        *apply_each("nansum nanprod", holes, axis=1),
        sym.argmax_channel(sym.Flatten(x)),
        sym.norm(x),
        sym.norm(x, ord=1, axis=2),
        moments[0],
        moments[1],
        flat=True,
    )


def test_dot(any_graph):
    a, b, vector = any_graph.input(N, T, 6), any_graph.input(6, 3, W), any_graph.input(6)
    matrix = any_graph.input(6, 6)
    any_graph.check(
        sym.dot(a, b),
        sym.dot(b, a, transpose_a=True, transpose_b=True),
        sym.dot(vector, vector),
        sym.dot(a, vector),
        sym.linalg.gemm(matrix, matrix, matrix, transpose_a=True, alpha=2, beta=-0.5),
    )


def test_interleaved_attention(any_graph):
    packed, queries = any_graph.input(W, N, 2 * 3 * 8), any_graph.input(H, N, 2 * 8)
    memory = any_graph.input(W, N, 2 * 2 * 8)
    own = sym.contrib.interleaved_matmul_selfatt_qk(packed, heads=2)
    cross = sym.contrib.interleaved_matmul_encdec_qk(queries, memory, heads=2)
    any_graph.check(
        own,
        cross,
        sym.contrib.interleaved_matmul_selfatt_valatt(packed, sym.softmax(own), heads=2),
        sym.contrib.interleaved_matmul_encdec_valatt(memory, sym.softmax(cross), heads=2),
        tolerance=MODEL_TOLERANCE,
    )


def test_more_movement(any_graph):
    x, column = any_graph.input(N, 3, EVEN_H, EVEN_W), any_graph.input(N, 1, EVEN_H, 1)
    any_graph.check(
        sym.space_to_depth(x, block_size=2),
        sym.broadcast_like(column, x),
        sym.broadcast_like(column, x, lhs_axes=(1,), rhs_axes=(-1,)),
        sym.reshape_like(x, sym.Reshape(x, shape=(0, 0, -1)), lhs_begin=-2, rhs_begin=2),
        *(sym.split_v2(x, (1, 2), axis=1)[piece] for piece in (0, 2)),
        sym.split_v2(x, 2, axis=3)[1],
    )


def test_tensors_made_from_shapes(any_graph):
    x = any_graph.input(N, 3, W)
    any_graph.check(
        sym.shape_array(x),
        sym.size_array(x),
        sym.contrib.arange_like(x, start=2, step=0.5),
        sym.contrib.arange_like(x, axis=-1, repeat=2),
        sym.full((2, 3), 7, dtype="int32"),
        flat=True,
    )


def test_numpy_operators(any_graph):
    a, b = any_graph.input(N, 4, W).as_numpy(), any_graph.input(W, 5).as_numpy()
    whole = sym.np._internal.cast(a * 5, dtype="int32")
    any_graph.check(
        sym.np.matmul(a, b),
        sym.np.dot(a, b),
        sym.np.mean(a, axis=(0, 2)),
        sym.np.argmax(a, axis=1),
        sym.np._internal.concatenate(a, a, axis=1),
        sym.np.where(sym.np.greater(a, 0), a, sym.np.exp(a)),
        sym.np.less(a, sym.np.max(a, axis=1, keepdims=True)),
        sym.np.true_divide(whole, 4),
        sym.npx.reshape(a, newshape=(-2, -6, 2, -1, -4)),
        flat=True,
    )
