"""Layouts, ranks, extra outputs and corner cases of convolution, pooling and normalisation."""

import numpy as np
import pytest

from reference.symbols import sym
from small_graph import H, N, Varying, W, assert_matches

D = Varying("d", (4, 7, 3))
LAYOUTS = {"NWC": (W,), "NHWC": (H, W), "NDHWC": (D, H, W)}


def channels_last(x, rank):
    return sym.transpose(x, axes=(0, *range(2, rank + 2), 1))


@pytest.mark.parametrize(
    ("operator", "layout"),
    [("Convolution", "NHWC"), ("Convolution", "NDHWC"), ("Deconvolution", "NHWC")],
)
def test_convolution_with_channels_last(graph, oracle, rng, layout, operator):
    # MXNet runs these only with cuDNN, so the reference is the same layer with channels first.
    rank = len(LAYOUTS[layout])
    kernel = (3, 2, 2)[:rank]
    x = graph.input(2, 6, *LAYOUTS[layout])
    weight, bias = graph.weight(rng.normal(size=(6, 3, *kernel))), graph.weight(rng.normal(size=6))
    window = {"kernel": kernel, "stride": (2,) * rank, "num_filter": 6, "num_group": 2}
    layer = getattr(sym, operator)
    saved = graph.save(channels_last(layer(x, weight, bias, no_bias=False, **window), rank))
    expected = saved.expected()
    moved = [channels_last(tensor, rank) for tensor in (x, weight)]
    oracle.write_symbol([layer(*moved, bias, no_bias=False, layout=layout, **window)], saved.symbol)
    assert_matches(saved.load().run(saved.inputs), expected, 1e-5)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_pooling_with_channels_last(any_graph, layout):
    rank = len(LAYOUTS[layout])
    x = any_graph.input(N, *LAYOUTS[layout], 5)
    window = {"kernel": (3, 2, 2)[:rank], "stride": (2,) * rank, "pad": (1,) * rank}
    any_graph.check(
        *(sym.Pooling(x, pool_type=kind, layout=layout, **window) for kind in ("max", "avg")),
        sym.Pooling(x, pool_type="sum", global_pool=True, layout=layout),
    )


def test_pooling_convention_same(any_graph):
    x, same = any_graph.input(N, 3, W), {"pooling_convention": "same", "pad": (0, 0, 0)}
    any_graph.check(
        *(
            sym.Pooling(x, kernel=(kernel,), stride=(stride,), **same)
            for kernel, stride in [(1, 1), (3, 1), (4, 2), (2, 3)]
        )
    )


def test_pooling_corner_cases(graph):
    x = graph.input(1, 2, 5, 5)
    gaps = graph.input(1, 1, 4, draw=lambda _: [[[np.nan, 1, 2, np.nan]]])
    overhanging = {"kernel": (3, 3), "stride": (3, 3), "pad": (1, 1), "pooling_convention": "full"}
    graph.check(
        # The last window starts beyond the data.
        sym.Pooling(x, kernel=(1, 1), stride=(3, 3), pooling_convention="full"),
        sym.Pooling(x, pool_type="avg", **overhanging),
        sym.Pooling(gaps, kernel=(2,)),
        sym.Pooling(x, kernel=(2, 2), pool_type="lp", p_value=1),
        sym.Pooling(x, kernel=(2, 2), pool_type="lp", p_value=3),
        sym.Pooling_v1(0 - sym.abs(x), kernel=(3, 3), pad=(1, 1)),
        sym.Pooling_v1(x, pool_type="avg", **overhanging | {"pad": (0, 0)}),
        sym.contrib.AdaptiveAvgPooling2D(x),
        sym.contrib.AdaptiveAvgPooling2D(x, output_size=3),
        flat=True,
    )


def test_convolution_of_three_axes(any_graph):
    x = any_graph.input(N, 8, D, H, W)

    def convolve(kernel, filters=8, **window):
        return sym.Convolution(x, kernel=kernel, num_filter=filters, **window)

    any_graph.check(
        convolve((3, 3, 3), pad=(1, 1, 1)),
        convolve((2, 3, 1), stride=(2, 1, 2), dilate=(2, 1, 1), pad=(2, 0, 1), num_group=2),
        convolve((1, 3, 3), stride=(1, 2, 2), no_bias=True),
        convolve((3, 1, 1), pad=(1, 0, 0), stride=(2, 1, 1)),
        convolve((1, 1, 1), filters=5),
        convolve((3, 3, 3), pad=(1, 1, 1), num_group=8),
    )


@pytest.mark.parametrize("channels", [2, 6])
def test_deconvolution_of_three_axes_follows_the_definition(graph, oracle, rng, channels):
    kernel = rng.normal(size=(channels, 3, 3, 2, 3)).astype("float32")
    x, weight = graph.input(2, channels, 3, 4, 5), graph.weight(kernel)
    saved = graph.save(x, weight)
    window = {"kernel": (3, 2, 3), "stride": (2, 2, 1), "pad": (1, 0, 1), "num_filter": 3}
    oracle.write_symbol([sym.Deconvolution(x, weight, **window)], saved.symbol)
    full = np.zeros((2, 3, 7, 8, 7), "float32")
    for d, h, w in np.ndindex(3, 2, 3):
        term = np.einsum("ncdhw,cf->nfdhw", saved.inputs["data"], kernel[:, :, d, h, w])
        full[:, :, d : d + 5 : 2, h : h + 7 : 2, w : w + 5] += term
    assert_matches(saved.load().run(saved.inputs), [full[:, :, 1:-1, :, 1:-1]], 1e-5)


def test_deconvolution_to_a_target_shape(any_graph):
    x = any_graph.input(N, 5, Varying("h", (5, 6, 7)), 4)
    window = {"kernel": (3, 3), "stride": (2, 2), "num_filter": 3}
    any_graph.check(
        sym.Deconvolution(x, target_shape=(10, 8), **window),
        sym.Deconvolution(x, target_shape=(0, 0), adj=(1, 0), **window),
    )


def test_statistics_of_normalisations(any_graph):
    x = any_graph.input(N, 6, H, W) + 1
    layers = [
        sym.BatchNorm(x, output_mean_var=True),
        sym.LayerNorm(x, axis=1, output_mean_var=True),
        sym.GroupNorm(x, num_groups=3, output_mean_var=True),
    ]
    any_graph.check(*(layer[output] for layer in layers for output in range(3)))


def test_extra_outputs_have_mxnets_names(graph, oracle):
    x = graph.input(2, 4, 3)
    norms = [sym.BatchNorm, sym.LayerNorm, sym.GroupNorm]
    saved = graph.save(
        *(norm(x, output_mean_var=True) for norm in norms), sym.LeakyReLU(x, act_type="rrelu")
    )
    assert saved.load().outputs == oracle.output_names(saved.symbol)


def test_defaults_of_normalisations(any_graph):
    # Small values, on which eps counts.
    x = any_graph.input(N, 6, H, W) * 0.01
    any_graph.check(
        sym.InstanceNorm(x),
        sym.LayerNorm(x, axis=1),
        sym.LRN(x * 9000, nsize=3),
        *(sym.L2Normalization(x * 1e-4, mode=mode) for mode in ("instance", "channel", "spatial")),
    )


def test_group_norm_of_version_2_has_a_gamma_for_each_channel(numpy2_graph):
    x, gamma, beta = numpy2_graph.input(N, 6, W), numpy2_graph.input(6), numpy2_graph.input(6)
    numpy2_graph.check(sym.npx.group_norm(x, gamma * 2, beta * 2, num_groups=2))


def test_activations_of_version_2(numpy2_graph):
    x = numpy2_graph.input(N, W) * 3
    numpy2_graph.check(*(sym.npx.activation(x, act_type=kind) for kind in ("log_sigmoid", "mish")))


def test_rrelu_uses_the_middle_slope_and_prelu_the_leading_axes(any_graph):
    x = any_graph.input(2, 3, W)
    any_graph.check(
        sym.LeakyReLU(x, act_type="rrelu")[0],
        sym.LeakyReLU(x, act_type="rrelu", lower_bound=0.4, upper_bound=0.9)[0],
        sym.LeakyReLU(x, any_graph.weight(any_graph.rng.normal(size=(2, 3))), act_type="prelu"),
        sym.Activation(x * 30, act_type="softrelu"),
    )


def test_softmax_heads(any_graph):
    x = any_graph.input(N, 3, 2, W)
    labels = any_graph.input(N, draw=any_graph.integers(0, 7))
    any_graph.check(
        sym.SoftmaxOutput(x, sym.zeros_like(labels)),
        sym.SoftmaxActivation(x),
        sym.softmax_cross_entropy(any_graph.input(N, W) * 15, labels),
    )


def test_softmax_of_no_length_is_zero(graph):
    lengths = sym.Cast(graph.input(3, draw=lambda _: [0, 2, 5]), dtype="int32")
    x = graph.input(3, 5)
    graph.check(sym.softmax(x, lengths, use_length=True))
