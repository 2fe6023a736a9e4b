"""Exports that GluonNLP and GluonTS write at test time, with seeded weights."""

import numpy as np
import pytest

import remx
from reference.remote import start_oracle
from small_graph import Checkpoint, assert_alive, assert_matches

VOCABULARY = 60
HISTORY, HORIZON = 13, 4


@pytest.fixture(scope="module")
def toolkits():
    with start_oracle(module="reference.toolkits") as remote:
        yield remote


def exported(oracle, folder, inputs):
    return Checkpoint(oracle, folder / "net-symbol.json", folder / "net-0000.params", inputs)


def as_floats(**arrays):
    return {name: np.asarray(array, np.float32) for name, array in arrays.items()}


def test_bert_with_interleaved_attention(toolkits, oracle, tmp_path, rng):
    def sentences(batch, length):
        return as_floats(
            data0=rng.integers(0, VOCABULARY, (batch, length)),
            data1=rng.integers(0, 2, (batch, length)),
            data2=rng.integers(length // 2, length + 1, batch),
        )

    checkpoint = exported(oracle, tmp_path, sentences(2, 11))
    toolkits.export_bert(tmp_path / "net", checkpoint.inputs, VOCABULARY)
    assert "interleaved_matmul_selfatt_qk" in checkpoint.symbol.read_text()
    assert_alive(checkpoint.expected())
    assert_matches(checkpoint.load().run(checkpoint.inputs), checkpoint.expected())

    shapes = {"data0": ("n", "t"), "data1": ("n", "t"), "data2": ("n",)}
    saved = remx.load(checkpoint.compile(tmp_path / "net.remx", shapes=shapes, hints={"t": 16}))
    for inputs in (sentences(1, 32), sentences(3, 5)):
        assert_matches(saved.run(inputs), checkpoint.expected(inputs))


def series(rng, batch):
    return as_floats(
        feat_static_cat=rng.integers(0, 5, (batch, 1)),
        feat_static_real=rng.standard_normal((batch, 1)),
        past_time_feat=rng.standard_normal((batch, HISTORY, 3)),
        past_target=rng.uniform(1, 9, (batch, HISTORY)),
        past_observed_values=rng.random((batch, HISTORY)) < 0.8,
        future_time_feat=rng.standard_normal((batch, HORIZON, 3)),
        past_is_pad=np.arange(HISTORY) < rng.integers(0, 9, (batch, 1)),
    )


def test_deepar_given_its_random_draws(toolkits, oracle, tmp_path, rng):
    paths = 6
    toolkits.export_deepar(tmp_path / "net", series(rng, 2), HORIZON, paths, given_draws=True)
    checkpoint = exported(oracle, tmp_path, {})
    model = checkpoint.load()
    # The second batch size makes the JIT generalise.
    for batch in (2, 3):
        inputs = series(rng, batch)
        for step in range(HORIZON):
            draws = {
                f"gamma{step}": rng.gamma(2, 0.5, (batch * paths, 1)),
                f"normal{step}": rng.standard_normal((batch * paths, 1)),
            }
            inputs |= as_floats(**draws)
        expected = checkpoint.expected(inputs)
        assert_alive(expected)
        assert_matches(model.run({name: inputs[name] for name in model.inputs}), expected)
