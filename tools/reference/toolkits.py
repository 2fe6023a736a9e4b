"""Small networks of GluonNLP and GluonTS, exported with seeded weights. Like `oracle`, this is
served in MXNet's process."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

import mxnet as mx
import numpy as np

from reference.agreement import Array
from reference.nodes import to_mxnet


def export_bert(prefix: Path, inputs: Mapping[str, Array], vocabulary: int) -> None:
    """Its outputs are the encoded sequence, the pooled one and the next-sentence logits."""
    from gluonnlp.model import BERTEncoder, BERTModel

    encoder = BERTEncoder(num_layers=2, units=48, hidden_size=80, max_length=32, num_heads=4)
    network = BERTModel(encoder, vocabulary, 2, units=48, embed_size=48, use_decoder=False)
    _seed(network, inputs)
    network.export(str(prefix))


def export_deepar(
    prefix: Path, inputs: Mapping[str, Array], horizon: int, paths: int, given_draws: bool
) -> None:
    """Saves the network that samples forecasts. With `given_draws`, each sampler reads standard
    draws from a further input: `gamma0`, `normal0`, `gamma1`, ..."""
    from gluonts.mx.distribution import StudentTOutput
    from gluonts.mx.model.deepar._network import DeepARPredictionNetwork

    history = inputs["past_target"].shape[1]
    lags = [1, 2, 7]
    network = DeepARPredictionNetwork(
        num_parallel_samples=paths,
        num_layers=2,
        num_cells=20,
        cell_type="lstm",
        history_length=history,
        context_length=history - max(lags),
        prediction_length=horizon,
        distr_output=StudentTOutput(),
        dropout_rate=0.1,
        cardinality=[5],
        embedding_dimension=[3],
        lags_seq=lags,
    )
    with _draws_as_inputs() if given_draws else contextlib.nullcontext():
        network(*map(mx.sym.var, inputs)).save(f"{prefix}-symbol.json")
    _seed(network, inputs)
    weights = {f"arg:{name}": weight.data() for name, weight in network.collect_params().items()}
    mx.nd.save(f"{prefix}-0000.params", weights)


def _seed(network: Any, inputs: Mapping[str, Array]) -> None:
    network.initialize()
    network.hybridize()
    network(*map(to_mxnet, inputs.values()))
    rng = np.random.default_rng(0)
    for name, weight in network.collect_params().items():
        deviation = weight.shape[-1] ** -0.5 if len(weight.shape) > 1 else 0.1
        weight.set_data(to_mxnet(rng.normal(name.endswith("gamma"), deviation, weight.shape)))


@contextlib.contextmanager
def _draws_as_inputs() -> Iterator[None]:
    gammas, normals = itertools.count(), itertools.count()

    def gamma(alpha: Any, beta: Any, **_: object) -> Any:
        # A standard draw has the mean alpha; this keeps the result dependent on both.
        return alpha * beta * mx.sym.var(f"gamma{next(gammas)}")

    def normal(mu: Any, sigma: Any, **_: object) -> Any:
        return mu + sigma * mx.sym.var(f"normal{next(normals)}")

    with mock.patch.multiple(mx.sym, sample_gamma=gamma, sample_normal=normal):
        yield
