"""Operators of MXNet 2.0 that no release can export or run, against their definitions."""

import json

import numpy as np
import pytest
from scipy import stats

import remx
from goodness_of_fit import assert_follows


@pytest.fixture
def node(tmp_path, rng):
    """Makes a function that runs a graph of one node on the given arrays."""

    def load(op, *arrays, **attributes):
        inputs = {f"data{index}": array for index, array in enumerate(arrays)}
        last = {
            "op": op,
            "name": "node",
            "attrs": {key: str(value) for key, value in attributes.items()},
            "inputs": [[index, 0, 0] for index in range(len(inputs))],
        }
        graph = {
            "nodes": [*({"op": "null", "name": name, "inputs": []} for name in inputs), last],
            "arg_nodes": list(range(len(inputs))),
            "heads": [[len(inputs), 0, 0]],
            "attrs": {"mxnet_version": ["int", 20000], "is_np_shape": ["int", 1]},
        }
        path = tmp_path / "node-symbol.json"
        path.write_text(json.dumps(graph))
        model = remx.load(path, dtypes={name: array.dtype for name, array in inputs.items()})
        return lambda: model.run(inputs)[0]

    remx.seed(rng.integers(2**63))
    return load


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "int64"])
def test_shifts(node, rng, dtype):
    x = rng.integers(-100, 100, (5, 70)).astype(dtype)
    amounts = np.arange(70).astype(dtype)
    for side in ("left", "right"):
        shift = getattr(np, f"{side}_shift")
        for actual, expected in [
            (node(f"_npi_bitwise_{side}_shift", x, amounts), shift(x, amounts)),
            (node(f"_npi_bitwise_{side}_shift_scalar", x, scalar=3), shift(x, 3)),
            (node(f"_npi_rbitwise_{side}_shift_scalar", amounts, scalar=99), shift(99, amounts)),
        ]:
            np.testing.assert_array_equal(actual(), expected, strict=True)


def test_greatest_common_divisor_of_large_numbers(node, rng):
    a, b = rng.integers(-(2**40), 2**40, (2, 999)) * rng.integers(0, 2**20, 999)
    np.testing.assert_array_equal(node("_npi_gcd", a, b)(), np.gcd(a, b))


def test_tanh_form_of_gelu(node, rng):
    x = rng.uniform(-4, 4, 40)
    expected = 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
    np.testing.assert_allclose(
        node("_npx_leaky_relu", x, act_type="gelu_tanh")(), expected, atol=1e-12
    )


def test_adaptive_pooling_with_the_attributes_of_pooling(node, rng):
    x = rng.normal(size=(1, 2, 4, 6))
    pooled = node("_contrib_AdaptiveAvgPooling2D", x, output_size=(2, 2), kernel=1, pool_type="avg")
    np.testing.assert_allclose(pooled(), x.reshape(1, 2, 2, 2, 2, 3).mean(axis=(3, 5)), atol=1e-12)


def test_binomial(node):
    cases = [(1, 0.5), (30, 0.3), (40, 0.25), (40, 0.9), (1000, 0.6), (10**6, 1e-4)]
    rows = node("_sample_binomial", *np.transpose(cases), shape=(50_000,))()
    for samples, case in zip(rows, cases, strict=True):
        assert_follows(samples, stats.binom(*case))
    assert (node("_random_binomial", n=7, p=1, shape=(20,))() == 7).all()


def test_multinomial_counts(node):
    trials, table = np.array([10, 300]), np.array([[0.25, 0.75], [0.6, 0.4]])
    counts = node("_sample_multinomial", trials, table, shape=(20_000,))()
    assert (counts.dtype, counts.shape) == ("int32", (2, 20_000, 2))
    for samples, total, row in zip(counts, trials, table, strict=True):
        assert (samples.sum(axis=1) == total).all()
        assert_follows(samples[:, 0], stats.binom(total, row[0]))


def test_laplace_with_a_size_before_its_parameters(node):
    samples = node("_npi_laplace", np.array([0.0, 9.0]), scale=2, size=(-2, 50_000))()
    assert samples.shape == (50_000, 2)
    assert_follows(samples[:, 1], stats.laplace(9, 2))


def coordinates(height, width):
    """An image whose pixels are their row, their column and zero."""
    return np.moveaxis(np.indices((height, width, 1), "float32")[..., 0], 0, -1)


def test_random_crop(node):
    image = coordinates(20, 30)
    crop = node("_image_random_crop", image, height=8, width=10, xrange=(0.5, 1))
    crops = np.array([crop() for _ in range(3000)])
    assert (crops == crops[:, :1, :1] + image[:8, :10]).all()
    assert_follows(crops[:, 0, 0, 0], stats.randint(0, 12))
    assert_follows(crops[:, 0, 0, 1], stats.randint(10, 20))


def test_random_resized_crop(node):
    # Enlarged by nearest neighbours, the window keeps its first and last pixel.
    shape = {"height": 400, "width": 400, "interp": 0}
    crop = node("_image_random_resized_crop", coordinates(400, 400), area=(0.1, 0.5), **shape)
    first, last = np.transpose([crop()[[0, -1], [0, -1], :2] for _ in range(500)], (1, 2, 0))
    height, width = last - first + 1
    assert_follows(height * width / 400**2, stats.uniform(0.1, 0.4))
    assert_follows(width / height, stats.loguniform(3 / 4, 4 / 3))
    assert_follows(first[0] / (400 - height), stats.uniform())
