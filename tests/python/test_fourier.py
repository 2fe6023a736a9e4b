"""Transforms that MXNet has only on a GPU, against NumPy."""

import numpy as np
import pytest

import remx
from lone_operator import load_operator
from small_graph import assert_matches

TOLERANCES = {np.float32: 1e-5, np.float64: 1e-12}
# Each radix that the library has a butterfly for, and primes that it has none for.
SHAPES = [(3, 64), (1, 1), (40, 2), (2, 30), (2, 7 * 11), (1, 16000)]


def interleave(spectrum, dtype):
    return np.ascontiguousarray(spectrum).view(np.float64).astype(dtype)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("shapes", [None, [("n", "d")]], ids=["jit", "symbolic"])
def test_both_directions(tmp_path, rng, dtype, shapes):
    like = [np.zeros(0, dtype)]
    forward = load_operator(tmp_path, "_contrib_fft", like, shapes=shapes, compute_size=32)
    backward = load_operator(tmp_path, "_contrib_ifft", like, shapes=shapes)
    for rows, length in SHAPES:
        x = rng.standard_normal((rows, length)).astype(dtype)
        pairs = rng.standard_normal((rows, 2 * length)).astype(dtype)
        # MXNet does not divide the inverse by the length.
        inverse = np.fft.ifft(pairs.astype(np.float64).view(np.complex128)).real * length
        expected = [interleave(np.fft.fft(x.astype(np.float64)), dtype), inverse.astype(dtype)]
        assert_matches([forward(x), backward(pairs)], expected, TOLERANCES[dtype])


def test_only_the_last_axis_is_transformed(tmp_path, rng):
    x = rng.standard_normal((2, 3, 4, 12)).astype(np.float32)
    spectrum = load_operator(tmp_path, "_contrib_fft", [x])(x)
    assert_matches([spectrum], [interleave(np.fft.fft(x.astype(np.float64)), np.float32)], 1e-5)


def test_inverse_needs_pairs(tmp_path):
    x = np.ones((2, 5), np.float32)
    with pytest.raises(remx.Error, match="real and imaginary parts"):
        load_operator(tmp_path, "_contrib_ifft", [x])(x)


@pytest.mark.parametrize("shapes", [None, [("n", 2, "h", "d"), (1, "d"), (1, "d")]])
def test_count_sketch_drops_hashes_out_of_range(tmp_path, rng, shapes):
    x = rng.standard_normal((3, 2, 5, 40)).astype(np.float32)
    hashes = rng.integers(0, 7, (1, 40)).astype(np.float32)
    hashes[0, :3] = -1, 7, 1e30
    signs = rng.choice([-1, 1], (1, 40)).astype(np.float32)
    inputs = [x, hashes, signs]
    model = load_operator(tmp_path, "_contrib_count_sketch", inputs, shapes=shapes, out_dim=7)
    assert_matches([model(*inputs)], [(x * signs) @ (np.arange(7) == hashes.T)], 1e-5)
