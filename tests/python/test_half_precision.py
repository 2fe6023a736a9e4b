"""Weights in f16 and bf16, asked for or saved so."""

import numpy as np
import pytest

import remx
from foreign import remx_run_for, run_module
from host import has_flags
from reference.agreement import OPERATOR_TOLERANCE
from reference.symbols import sym
from small_graph import N, Varying, assert_matches, run_on_each_side

SIDE = Varying("side", (18, 7, 25))
# Half a unit in the last place.
ROUNDING = {"f16": 2.0**-11, "bf16": 2.0**-8}


def rounded(values, precision):
    if precision == "f16":
        return values.astype(np.float16).astype(np.float32)
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)


def layers(graph, precision, draw=None):
    """One of each kind, with weights that `precision` holds."""

    def weight(*shape):
        return graph.weight(rounded(graph.rng.standard_normal(shape) / 8, precision))

    image, rows = graph.input(N, 38, SIDE, SIDE, draw=draw), graph.input(SIDE, 300, draw=draw)
    row = sym.relu(graph.input(1, 700, draw=draw))
    return [
        sym.Convolution(image, weight(45, 38, 1, 1), kernel=(1, 1), num_filter=45),
        sym.Convolution(image, weight(20, 19, 3, 3), kernel=(3, 3), num_filter=20, num_group=2),
        sym.Convolution(image, weight(24, 38, 3, 2), kernel=(3, 2), num_filter=24, pad=(1, 1)),
        sym.FullyConnected(rows, weight(70, 300), num_hidden=70),
        sym.FullyConnected(row, weight(333, 700), num_hidden=333),
    ]


@pytest.mark.usefixtures("guard_pages")
@pytest.mark.parametrize("force", ["no-skip-zeros", "skip-zeros"])
@pytest.mark.parametrize("precision", ROUNDING)
def test_narrow_weights_are_summed_in_f32(any_graph, monkeypatch, precision, force):
    monkeypatch.setenv("REMX_FORCE", f"{force},no-winograd,no-bf16-dots")
    any_graph.check(*layers(any_graph, precision), precision=precision)


@pytest.mark.parametrize("precision", ROUNDING)
def test_narrow_weights_on_arm(graph, tmp_path, monkeypatch, precision):
    monkeypatch.setenv("REMX_FORCE", "no-winograd")
    checkpoint, [(inputs, expected)] = graph.ask_mxnet(*layers(graph, precision))
    shapes = {name: array.shape for name, array in inputs.items()}
    options = {"shapes": shapes, "precision": precision, "target": "aarch64"}
    module = checkpoint.compile(tmp_path / "model.remx", **options)
    actual = run_module(remx_run_for("aarch64"), module, inputs, tmp_path)
    assert_matches(actual, expected, OPERATOR_TOLERANCE)


@pytest.mark.usefixtures("guard_pages")
@pytest.mark.parametrize("target", ["x86-64-v3", "cooperlake"])
def test_products_of_bf16_pairs(any_graph, monkeypatch, target):
    """The first target spells out the instruction, and the second has it."""
    if target == "cooperlake" and not has_flags({"avx512_bf16"}):
        pytest.skip("this CPU lacks avx512_bf16")
    monkeypatch.setenv("REMX_FORCE", "bf16-dots,no-winograd")
    draw = lambda shape: rounded(any_graph.rng.standard_normal(shape), "bf16")  # noqa: E731
    any_graph.check(*layers(any_graph, "bf16", draw), precision="bf16", target=target)


@pytest.mark.parametrize("precision", ROUNDING)
def test_network_stays_near_mxnet_in_half_the_bytes(graph, tmp_path, monkeypatch, precision):
    monkeypatch.setenv("REMX_FORCE", "winograd,no-late-weights")
    x = graph.input(1, 64, 24, 24)
    for size in 3, 1, 3:
        window = {"kernel": (size, size), "pad": (size // 2, size // 2)}
        x = sym.relu(sym.BatchNorm(sym.Convolution(x, num_filter=64, **window)))
    checkpoint, [(inputs, [exact])] = graph.ask_mxnet(sym.FullyConnected(x, num_hidden=128))
    modules = [
        checkpoint.compile(tmp_path / f"{name}.remx", shapes=(1, 64, 24, 24), precision=name)
        for name in (precision, "f32")
    ]
    narrow, wide = (remx.inspect(module)["weight_bytes"] for module in modules)
    assert narrow < 0.55 * wide
    for [actual] in run_on_each_side(remx.load(modules[0]), inputs):
        # Winograd's transform multiplies a weight's rounding by up to 9 in f16, and 3 in bf16.
        growth = {"f16": 9, "bf16": 3}[precision]
        assert np.std(actual - exact) < 2 * growth * ROUNDING[precision] * exact.std()


def test_graph_saved_in_f16_keeps_its_weights_so(graph, oracle, tmp_path):
    weights = (graph.rng.standard_normal((256, 512)) / 16).astype(np.float16)
    symbol, params = tmp_path / "half-symbol.json", tmp_path / "half-0000.params"
    y = sym.FullyConnected(sym.var("data"), sym.var("weight"), num_hidden=256, no_bias=True)
    oracle.write_symbol([y], symbol)
    oracle.write_params({"arg:weight": weights}, params)
    remx.compile(symbol, shapes=(9, 512)).save(tmp_path / "half.remx")
    assert remx.inspect(tmp_path / "half.remx")["weight_bytes"] < 1.15 * weights.nbytes
    x = graph.rng.standard_normal((9, 512)).astype(np.float16)
    exact = x.astype(np.float64) @ weights.T.astype(np.float64)
    actual = remx.load(tmp_path / "half.remx")(x)
    assert actual.dtype == np.float16
    # The sum in f32, and then one rounding.
    bound = OPERATOR_TOLERANCE * np.abs(exact).max() + ROUNDING["f16"] * np.abs(exact)
    assert np.all(np.abs(actual - exact) <= bound)
