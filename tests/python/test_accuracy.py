"""Each transcendental function against mathematics, element by element, on each instruction set."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import special

from host import has_avx512
from reference.symbols import sym

COUNT = 4001
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1, -1, 2, -2, 0.5, -0.5]


def between(low, high):
    return lambda rng, _: rng.uniform(low, high, COUNT)


def of_any_size(rng, dtype):
    limit = np.log(np.finfo(dtype).max) - 5
    return np.exp(rng.uniform(-limit, limit, COUNT)) * rng.choice([-1, 1], COUNT)


def near_one(rng, dtype):
    return 1 - np.exp(rng.uniform(np.log(np.finfo(dtype).eps), 0, COUNT))


def near_quarter_turns(rng, _):
    return np.round(np.exp(rng.uniform(0, 20, COUNT))) * (np.pi / 2)


def exponents(rng, dtype):
    return rng.uniform(-0.97, 0.995, COUNT) * np.log(np.finfo(dtype).max)


ORDINARY = between(-10, 10)
# The exact function and its arguments. The error is relative to the value, or if there is a floor,
# to that where it is larger: no more can be asked near a root that is not at zero.
FUNCTIONS = {
    "sin": (np.sin, [ORDINARY, of_any_size, near_quarter_turns]),
    "cos": (np.cos, [ORDINARY, of_any_size, near_quarter_turns]),
    "tan": (np.tan, [ORDINARY, of_any_size, near_quarter_turns]),
    "arcsin": (np.arcsin, [between(-1, 1), near_one, of_any_size]),
    "arccos": (np.arccos, [between(-1, 1), near_one]),
    "arctan": (np.arctan, [ORDINARY, of_any_size]),
    "exp": (np.exp, [ORDINARY, exponents]),
    "expm1": (np.expm1, [ORDINARY, exponents, of_any_size]),
    "log": (np.log, [ORDINARY, near_one, of_any_size]),
    "log2": (np.log2, [ORDINARY, near_one, of_any_size]),
    "log10": (np.log10, [ORDINARY, of_any_size]),
    "log1p": (np.log1p, [ORDINARY, of_any_size]),
    "sinh": (np.sinh, [ORDINARY, exponents, of_any_size]),
    "cosh": (np.cosh, [ORDINARY, exponents]),
    "tanh": (np.tanh, [ORDINARY, of_any_size]),
    "arcsinh": (np.arcsinh, [ORDINARY, of_any_size]),
    "arccosh": (np.arccosh, [ORDINARY, of_any_size]),
    "arctanh": (np.arctanh, [between(-1, 1), near_one, of_any_size]),
    "cbrt": (np.cbrt, [ORDINARY, of_any_size]),
    "erf": (special.erf, [ORDINARY, of_any_size]),
    "erfinv": (special.erfinv, [between(-1, 1), near_one, of_any_size]),
    "gamma": (special.gamma, [ORDINARY, between(-25, 34), near_one]),
    "gammaln": (special.gammaln, [ORDINARY, between(-170, 170), of_any_size]),
}
FLOORS = {"gammaln": 0.1}
TOLERANCES = {"float32": 1e-6, "float64": 1e-13}


@pytest.fixture(params=["x86-64-v2", "x86-64-v3", "x86-64-v4"])
def target(request):
    if request.param == "x86-64-v4" and not has_avx512():
        pytest.skip("this processor lacks AVX-512")
    return request.param


def evaluate(graph, outputs, inputs, **options):
    dtypes = {name: array.dtype for name, array in inputs.items()}
    return graph.save(*outputs).load(dtypes=dtypes, **options).run(inputs)


def worst_error(actual, exact, floor=0):
    """Infinite if a value that is not finite differs."""
    with np.errstate(all="ignore"):
        rounded = exact.astype(actual.dtype)
        finite = np.isfinite(rounded)
        if not np.array_equal(actual[~finite], rounded[~finite], equal_nan=True):
            return np.inf
        scale = np.maximum(np.abs(exact), max(floor, np.finfo(actual.dtype).tiny))
        return np.nan_to_num(np.abs(actual - exact) / scale, nan=np.inf)[finite].max()


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_functions_of_one_value(graph, rng, dtype, target):
    inputs = {
        name: np.concatenate([SPECIAL, *(draw(rng, dtype) for draw in draws)]).astype(dtype)
        for name, (_, draws) in FUNCTIONS.items()
    }
    outputs = [getattr(sym, name)(graph.input(1, name=name)) for name in FUNCTIONS]
    errors = {}
    results = evaluate(graph, outputs, inputs, target=target)
    for (name, x), actual in zip(inputs.items(), results, strict=True):
        with np.errstate(all="ignore"):
            exact = FUNCTIONS[name][0](x.astype(np.float64))
        if name == "gammaln":
            # SciPy departs from C there.
            exact[x == -np.inf] = np.inf
        errors[name] = worst_error(actual, exact, FLOORS.get(name, 0))
    assert {name: error for name, error in errors.items() if error > TOLERANCES[dtype]} == {}


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_functions_of_two_values(graph, rng, dtype, target):
    a, b = (
        np.concatenate([grid.ravel(), ORDINARY(rng, dtype), of_any_size(rng, dtype)]).astype(dtype)
        for grid in np.meshgrid(SPECIAL, SPECIAL)
    )
    x, y = graph.input(1, name="a"), graph.input(1, name="b")
    angle = sym.np.arctan2(x.as_numpy(), y.as_numpy())
    outputs = [angle, sym.broadcast_hypot(x, y), sym.broadcast_power(x, y)]
    results = evaluate(graph, outputs, {"a": a, "b": b}, target=target)
    for function, actual in zip([np.arctan2, np.hypot, np.power], results, strict=True):
        with np.errstate(all="ignore"):
            exact = function(a.astype(np.float64), b.astype(np.float64))
        # Kernels flush what is too small to be a normal number.
        floor = np.finfo(dtype).tiny / TOLERANCES[dtype]
        assert worst_error(actual, exact, floor) <= TOLERANCES[dtype], function


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_remainders_are_exact(graph, rng, dtype, target):
    a = of_any_size(rng, dtype).astype(dtype)
    b = np.sqrt(np.abs(of_any_size(rng, dtype))).astype(dtype)
    remainder = sym.broadcast_mod(graph.input(1, name="a"), graph.input(1, name="b"))
    (actual,) = evaluate(graph, [remainder], {"a": a, "b": b}, target=target)
    np.testing.assert_array_equal(actual, np.mod(a, b))


def test_tanh_levels_off_at_exactly_one(graph, target):
    x = np.array([9.1, -12, 1e30, -np.inf], np.float32)
    (actual,) = evaluate(graph, [sym.tanh(graph.input(1))], {"data": x}, target=target)
    np.testing.assert_array_equal(actual, np.sign(x))


def test_the_double_that_is_nearest_to_a_quarter_turn(graph):
    x = np.array([float(Fraction(6381956970095103) * 2**797)])
    (actual,) = evaluate(graph, [sym.cos(graph.input(1))], {"data": x})
    assert actual[0] == pytest.approx(math.cos(x[0]), rel=1e-12, abs=0)


def test_whole_results_are_exact_in_float64(graph):
    x = graph.input(1)
    counts = np.arange(1.0, 15)
    outputs = [sym.gamma(x), sym._internal._rpower_scalar(x, scalar=3)]
    factorials, powers = evaluate(graph, outputs, {"data": counts})
    assert list(factorials) == [math.factorial(n) for n in range(14)]
    assert list(powers) == [3**n for n in range(1, 15)]
