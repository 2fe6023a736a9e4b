"""Operators that compute each element from the same position of their inputs."""

import numpy as np
import pytest

from reference.symbols import sym
from small_graph import H, N, T, W

internal = sym._internal


def test_unary(any_graph):
    x = any_graph.input(N, 3, H, W) * 3
    names = ["relu", "sigmoid", "tanh", "exp", "erf", "negative", "abs", "square"]
    any_graph.check(*(getattr(sym, name)(x) for name in names))


def test_unary_on_positive_values(any_graph):
    x = any_graph.input(N, W, draw=any_graph.uniform(0.01, 50))
    any_graph.check(sym.log(x), sym.sqrt(x), sym.rsqrt(x), sym.reciprocal(x))


def test_activation(any_graph):
    x = any_graph.input(N, 5, W) * 4
    kinds = ["relu", "sigmoid", "tanh", "softrelu", "softsign"]
    any_graph.check(*(sym.Activation(x, act_type=kind) for kind in kinds))


def test_leaky_relu(any_graph):
    x = any_graph.input(N, 5, H, W)
    any_graph.check(
        sym.LeakyReLU(x),
        sym.LeakyReLU(x, act_type="leaky", slope=0.1, lower_bound=0.125, upper_bound=0.334),
        sym.LeakyReLU(x, act_type="elu", slope=0.7),
        sym.LeakyReLU(x, act_type="selu"),
        sym.LeakyReLU(x, act_type="gelu"),
    )


def test_prelu(any_graph):
    image, row = any_graph.input(N, 5, H, W), any_graph.input(N, 19)
    any_graph.check(
        sym.LeakyReLU(image, act_type="prelu"),
        sym.LeakyReLU(row, act_type="prelu"),
        sym.LeakyReLU(image, any_graph.weight([0.3]), act_type="prelu"),
    )


def test_saturating_functions_far_from_zero(graph):
    extremes = [-1e30, -200, -89, -20, -1, -1e-3, 0, 1e-3, 1, 20, 89, 200, 1e30]
    x = graph.input(len(extremes), draw=lambda _: extremes)
    graph.check(sym.sigmoid(x), sym.tanh(x), sym.erf(x), sym.exp(0 - sym.abs(x)))


def test_nan_and_infinity_propagate_as_in_mxnet(graph):
    special = [np.nan, np.inf, -np.inf, -2, 0.5, 7]
    x = graph.input(len(special), draw=lambda _: special)
    graph.check(
        sym.relu(x),
        sym.clip(x, a_min=0, a_max=6),
        sym.sigmoid(x),
        sym.tanh(x),
        sym.exp(x),
        internal._maximum_scalar(x, scalar=1),
        x * 0,
        flat=True,
    )


def test_binary_on_equal_shapes(any_graph):
    a = any_graph.input(N, 3, W)
    b = any_graph.input(N, 3, W, draw=any_graph.uniform(0.5, 2))
    any_graph.check(
        a + b,
        a - b,
        a * b,
        a / b,
        internal._maximum(a, b),
        internal._minimum(a, b),
        sym.add_n(a, b, a, a * b, b),
    )


def test_binary_with_a_scalar(any_graph):
    x = any_graph.input(N, W, draw=any_graph.uniform(0.5, 4))
    any_graph.check(
        x + 1.5,
        x - 127.5,
        1.0 - x,
        x * -1e18,
        x * 0.0078125,
        x / 1.4142135623730951,
        2 / x,
        internal._power_scalar(x, scalar=2),
        internal._maximum_scalar(x, scalar=1.0),
        internal._minimum_scalar(x, scalar=3.42),
        sym.clip(x, a_min=1, a_max=3),
        sym.smooth_l1(x - 2, scalar=1.0),
    )


@pytest.mark.parametrize(
    "other",
    [(N, 4, H, W), (1, 4, 1, 1), (N, 4, 1, 1), (N, 1, H, W), (1, 1, H, 1), (W,), (1,)],
    ids=["equal", "channel", "sample", "pixel", "row", "lower-rank", "one"],
)
def test_broadcast(any_graph, other):
    a = any_graph.input(N, 4, H, W)
    b = any_graph.input(*other, draw=any_graph.uniform(0.5, 2))
    names = ["add", "sub", "mul", "div", "minimum", "maximum"]
    any_graph.check(
        *(getattr(sym, f"broadcast_{name}")(a, b) for name in names), sym.broadcast_sub(b, a)
    )


def test_broadcast_of_both_operands(any_graph):
    any_graph.check(sym.broadcast_mul(any_graph.input(N, 1, W), any_graph.input(1, T, 1)))


def test_comparisons_give_zero_or_one_in_the_input_type(any_graph):
    a = any_graph.input(N, W, draw=any_graph.integers(-2, 3))
    b = any_graph.input(1, W, draw=any_graph.integers(-2, 3))
    names = ["lesser", "lesser_equal", "greater", "greater_equal", "equal", "not_equal"]
    any_graph.check(
        *(getattr(sym, f"broadcast_{name}")(a, b) for name in names),
        *(getattr(internal, f"_{name}_scalar")(a, scalar=1) for name in names),
        flat=True,
    )


def test_where(any_graph):
    a, b = any_graph.input(N, H, W), any_graph.input(N, H, W)
    each = any_graph.input(N, H, W, draw=any_graph.integers(-1, 2))
    rows = any_graph.input(N, draw=lambda shape: np.arange(*shape) % 2)
    any_graph.check(sym.where(each, a, b), sym.where(rows, a, b))


def test_cast_truncates_towards_zero(any_graph):
    x = any_graph.input(N, W, draw=any_graph.uniform(-100, 100))
    whole = sym.Cast(x, dtype="int32")
    any_graph.check(whole, sym.Cast(whole, dtype="float32"), sym.Cast(x, dtype="float32"))


def test_cast_between_each_pair_of_types(graph):
    x = graph.input(3, 21, draw=graph.uniform(0, 100))
    types = ["float16", "float32", "float64", "uint8", "int8", "int32", "int64"]
    graph.check(*(sym.Cast(sym.Cast(x, dtype=a), dtype=b) for a in types for b in types))


def test_operators_that_pass_their_input_through(any_graph):
    x = any_graph.input(N, W)
    any_graph.check(
        sym.identity(x),
        sym.BlockGrad(x),
        sym.MakeLoss(x, grad_scale=0),
        sym.Dropout(x, p=0.5),
        sym.Dropout(x, p=0.1, axes=()),
    )


def test_filled_tensors(any_graph):
    x = any_graph.input(N, 3, W)
    any_graph.check(
        sym.zeros_like(x),
        sym.ones_like(x),
        sym.zeros((2, 5)),
        sym.ones((3,)),
        sym.arange(7),
        sym.arange(2, 11, step=1.5, repeat=2),
        flat=True,
    )


def test_division_by_the_root_of_the_last_extent(any_graph):
    any_graph.check(
        sym.contrib.div_sqrt_dim(any_graph.input(N, T, 64)),
        sym.contrib.div_sqrt_dim(any_graph.input(N, W)),
    )


def test_numpy_arithmetic(any_graph):
    a, b = any_graph.input(N, 4, W).as_numpy(), any_graph.input(N, 1, W).as_numpy()
    npi = sym.np._internal
    any_graph.check(
        npi.add(a, b),
        npi.subtract(a, b),
        npi.multiply_scalar(a, scalar=0.5),
        npi.power_scalar(a, scalar=2.0),
        sym.npx.sigmoid(a),
    )
