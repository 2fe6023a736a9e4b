"""Operators whose data says which elements to read."""

import numpy as np

import remx
from reference.symbols import sym
from small_graph import N, T, W, assert_matches


def test_embedding(any_graph):
    tokens = any_graph.input(N, T, draw=any_graph.integers(0, 50))
    ids = any_graph.input(N, draw=any_graph.integers(0, 50))
    any_graph.check(
        sym.Embedding(tokens, input_dim=50, output_dim=37),
        sym.Embedding(tokens, input_dim=50, output_dim=1),
        sym.Embedding(ids, input_dim=50, output_dim=64, dtype="float32", sparse_grad=False),
    )


def test_embedding_truncates_and_clamps_its_indices(any_graph):
    indices = any_graph.input(N, W, draw=any_graph.uniform(-4, 14))
    any_graph.check(sym.Embedding(indices, input_dim=10, output_dim=5))


def test_embedding_of_positions(any_graph):
    positions = sym.Embedding(sym.arange(6), input_dim=16, output_dim=8)
    any_graph.check(sym.broadcast_add(any_graph.input(N, 6, 8), sym.expand_dims(positions, axis=0)))


def test_gather_nd(any_graph):
    x = any_graph.input(4, 5, W)
    coordinates = any_graph.input(2, T, draw=any_graph.integers(0, 4))
    any_graph.check(sym.gather_nd(x, coordinates))


def test_sequence_mask(any_graph):
    lengths = any_graph.input(N, draw=any_graph.integers(1, 5))
    batch_major, time_major = any_graph.input(N, 6, 7), any_graph.input(6, N, W)
    any_graph.check(
        sym.SequenceMask(batch_major, lengths, use_sequence_length=True, axis=1),
        sym.SequenceMask(time_major, lengths, use_sequence_length=True, value=-2),
        sym.SequenceMask(time_major),
    )


def test_boolean_mask_feeds_later_operators(any_graph):
    x = any_graph.input(W, 5)
    mask = any_graph.input(W, draw=lambda shape: np.arange(*shape) % 3)
    kept = sym.contrib.boolean_mask(x, mask)
    any_graph.check(kept, sym.exp(kept) * 2, sym.sum(kept, axis=0))


def test_boolean_mask_output_size_follows_the_data(graph, tmp_path):
    x, mask = graph.input(12, 5), graph.input(12, name="mask")
    checkpoint = graph.save(sym.contrib.boolean_mask(x, mask))
    module = checkpoint.compile(tmp_path / "mask.remx", shapes=graph.symbolic_shapes())
    model = remx.load(module)
    data = checkpoint.inputs["data"]
    for count in (5, 12, 0, 1):
        chosen = graph.rng.permutation(12) < count
        results = model.run({"data": data, "mask": chosen.astype(np.float32)})
        assert_matches(results, [data[chosen]], tolerance=0)
