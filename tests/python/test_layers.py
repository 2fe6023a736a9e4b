"""Weighted layers, pooling and image preprocessing, in the forms that published models use."""

import numpy as np
import pytest

from reference.agreement import MODEL_TOLERANCE, OPERATOR_TOLERANCE
from reference.symbols import sym
from small_graph import H, N, T, Varying, W, assert_matches

LARGE_H = Varying("h", (23, 32, 14))
LARGE_W = Varying("w", (30, 15, 41))


def test_convolution_windows(any_graph):
    x = any_graph.input(N, 3, LARGE_H, LARGE_W)
    windows = [
        {"kernel": (1, 1)},
        {"kernel": (1, 1), "stride": (2, 2), "no_bias": True},
        {"kernel": (3, 3), "pad": (1, 1), "layout": "NCHW"},
        {"kernel": (2, 3), "pad": (0, 1), "stride": (2, 1)},
        {"kernel": (3, 1), "pad": (1, 0)},
        {"kernel": (1, 7), "pad": (0, 3)},
        {"kernel": (7, 7), "pad": (3, 3), "stride": (2, 2)},
        {"kernel": (11, 11), "stride": (4, 4)},
        {"kernel": (3, 3), "pad": (6, 6), "dilate": (6, 6)},
        {"kernel": (1, 1), "pad": (1, 1)},
    ]
    any_graph.check(*(sym.Convolution(x, num_filter=10, **window) for window in windows))


def test_convolution_groups(any_graph):
    x = any_graph.input(N, 24, H, W)
    any_graph.check(
        *(
            sym.Convolution(x, kernel=(3, 3), pad=(1, 1), num_group=groups, num_filter=filters)
            for groups, filters in [(2, 10), (6, 24), (24, 24), (24, 48)]
        )
    )


def test_convolution_as_wide_as_its_input(any_graph):
    x = any_graph.input(N, 1, H, 300)
    any_graph.check(sym.Convolution(x, kernel=(3, 300), num_filter=20))


def test_convolutions_that_share_a_weight(any_graph):
    weight = sym.var("shared")
    window = {"kernel": (3, 3), "pad": (1, 1), "num_filter": 8, "no_bias": True}
    first = sym.Convolution(any_graph.input(N, 8, H, W), weight, **window)
    second = sym.Convolution(sym.BatchNorm(first, fix_gamma=False), weight, **window)
    any_graph.check(sym.BatchNorm(second, fix_gamma=False), tolerance=MODEL_TOLERANCE)


def test_deconvolution(any_graph):
    x = any_graph.input(N, 6, H, W)
    windows = [
        {"kernel": (1, 1), "no_bias": False},
        {"kernel": (2, 2), "stride": (2, 2)},
        {"kernel": (4, 4), "stride": (2, 2), "pad": (1, 1), "no_bias": False},
        {"kernel": (4, 4), "stride": (2, 2), "pad": (1, 1), "num_group": 6},
        {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1), "adj": (1, 1)},
        {"kernel": (1, 8), "stride": (1, 2), "pad": (0, 7)},
        {"kernel": (16, 16), "stride": (8, 8), "pad": (4, 4)},
    ]
    any_graph.check(*(sym.Deconvolution(x, num_filter=6, **window) for window in windows))


@pytest.mark.parametrize("libraries", ["onednn", "none"])
def test_strided_and_dilated_deconvolution_follows_the_definition(graph, libraries):
    # MXNet's plain path misplaces the taps of such a layer, so it cannot be the reference.
    weight = graph.rng.standard_normal((4, 5, 3, 2)).astype(np.float32)
    window = {"kernel": (3, 2), "stride": (2, 3), "dilate": (2, 2), "num_filter": 5}
    checkpoint = graph.save(
        sym.Deconvolution(graph.input(2, 4, 5, 6), graph.weight(weight), **window)
    )
    x = checkpoint.inputs["data"]
    expected = np.zeros((2, 5, 13, 18), np.float32)
    for row, column in np.ndindex(3, 2):
        reached = expected[:, :, 2 * row :: 2, 2 * column :: 3][:, :, :5, :6]
        reached += np.einsum("nchw,co->nohw", x, weight[:, :, row, column])
    assert_matches([checkpoint.load(libraries=libraries)(x)], [expected], OPERATOR_TOLERANCE)


def test_deconvolution_to_a_target_shape(graph):
    x = graph.input(2, 4, 5, 6)
    graph.check(
        sym.Deconvolution(x, kernel=(4, 4), stride=(2, 2), target_shape=(9, 12), num_filter=3)
    )


def test_fully_connected(any_graph):
    image, sequence = any_graph.input(N, 3, 4, 5), any_graph.input(N, T, 37)
    maps = sym.Convolution(image, kernel=(1, 1), num_filter=7)
    any_graph.check(
        sym.FullyConnected(image, num_hidden=70),
        sym.FullyConnected(image, num_hidden=1, no_bias=True),
        sym.FullyConnected(maps, num_hidden=9),
        sym.FullyConnected(sequence, num_hidden=18, flatten=False),
    )


def test_matrix_products(any_graph):
    a, b = any_graph.input(N, T, 20), any_graph.input(N, 20, W)
    c = any_graph.input(N, H, 20)
    any_graph.check(
        sym.batch_dot(a, b),
        sym.batch_dot(a, c, transpose_b=True),
        sym.batch_dot(b, b, transpose_a=True),
        sym.linalg.gemm2(a, b),
        sym.linalg.gemm2(a, c, transpose_b=True, alpha=0.5),
    )


def test_masked_attention(any_graph):
    query, key, value = (any_graph.input(N, W, 16) for _ in range(3))
    mask = any_graph.input(N, W, W, draw=any_graph.integers(0, 3))
    scores = sym.batch_dot(sym.contrib.div_sqrt_dim(query), key, transpose_b=True)
    weights = sym.softmax(sym.where(mask, scores, sym.ones_like(scores) * -1e18)) * mask
    any_graph.check(sym.batch_dot(weights, value), tolerance=MODEL_TOLERANCE)


def test_batch_norm(any_graph):
    image = any_graph.input(N, 19, H, W)
    any_graph.check(
        sym.BatchNorm(image),
        sym.BatchNorm(image, fix_gamma=False, eps=2e-5, use_global_stats=True),
        sym.BatchNorm(image, fix_gamma=False, eps=0.5, axis=1),
        sym.BatchNorm(any_graph.input(N, 10), fix_gamma=False),
        sym.BatchNorm(any_graph.input(N, T, 6), fix_gamma=False, axis=-1),
    )


def test_batch_norm_before_padding_leaves_the_border_zero(any_graph):
    beta = any_graph.weight([3, -2, 1])
    y = sym.BatchNorm(any_graph.input(N, 3, H, W), beta=beta, fix_gamma=False)
    any_graph.check(sym.Convolution(y, kernel=(3, 3), pad=(1, 1), num_filter=8))


@pytest.mark.parametrize("convention", ["valid", "full"])
@pytest.mark.parametrize("kind", ["max", "avg", "sum"])
def test_pooling(any_graph, kind, convention):
    x = any_graph.input(N, 19, H, W)
    windows = [
        {"kernel": (2, 2)},
        {"kernel": (2, 2), "stride": (2, 2)},
        {"kernel": (2, 1), "stride": (2, 1)},
        {"kernel": (3, 3), "stride": (2, 2)},
        {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1)},
        {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1), "count_include_pad": False},
    ]
    any_graph.check(
        *(sym.Pooling(x, pool_type=kind, pooling_convention=convention, **w) for w in windows)
    )


def test_global_pooling_ignores_its_window(any_graph):
    x = any_graph.input(N, 19, H, W)
    any_graph.check(
        sym.Pooling(x, global_pool=True, pool_type="avg", kernel=(7, 7), stride=(2, 2)),
        sym.Pooling(x, global_pool=True, pool_type="max", kernel=(1, 1), pad=(1, 1)),
        sym.contrib.AdaptiveAvgPooling2D(x, output_size=1),
    )


def test_regression_heads(any_graph):
    x = any_graph.input(N, 10)
    any_graph.check(
        sym.LinearRegressionOutput(x), sym.MAERegressionOutput(x), sym.LogisticRegressionOutput(x)
    )


def test_image_to_normalised_tensor(any_graph):
    tensor = sym.image.to_tensor(any_graph.input(N, H, W, 3, draw=any_graph.uniform(0, 255)))
    any_graph.check(
        tensor, sym.image.normalize(tensor, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))
    )


def test_image_resize(any_graph):
    image = any_graph.input(N, LARGE_H, LARGE_W, 3, draw=any_graph.uniform(0, 255))
    any_graph.check(
        *(sym.image.resize(image, size=size, interp=1) for size in [(16, 16), (50, 37)])
    )
