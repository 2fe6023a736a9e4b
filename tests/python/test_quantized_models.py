"""Quantised models against a live run of MXNet's MKLDNN path.

One step of difference grows from layer to layer. So each operator is compared on MXNet's own
inputs, and the whole network by its distance from the same network in float32.
"""

import dataclasses
import shutil

import numpy as np
import pytest

import remx
from reference import catalog, graphs
from reference.quantized import start_quantized_oracle
from reference.snapshot import Snapshot
from small_graph import Checkpoint, assert_alive

# Changes to each catalogued model. A large batch steadies the distance from float32.
PUBLISHED = {
    "int8-fcn-r101": {"shapes": {"data": (2, 3, 64, 64)}},
    "int8-ncf": {
        "values": {"user": {"integers": [0, 138493]}, "item": {"integers": [0, 26744]}},
    },
    "int8-resnet50-v1": {"shapes": {"data": (4, 3, 64, 64)}},
    "int8-shufflenas": {"shapes": {"data": (24, 3, 64, 64)}},
    "int8-ssd512-mobilenet": {
        "shapes": {"data": (2, 3, 160, 160)},
        "outputs": ["ssd0_concat0_output", "ssd0_concat1_output"],
    },
}
# Architectures from Gluon's zoo, with options for MXNet's tool.
ZOO = {
    "resnet18_v1": ((4, 3, 64, 64), {"quantize_granularity": "channel-wise"}),
    "mobilenetv2_0.25": ((32, 3, 64, 64), {}),
    "squeezenet1.1": ((6, 3, 224, 224), {"quantize_mode": "full"}),
}


@pytest.fixture(scope="module")
def mkldnn():
    with start_quantized_oracle() as remote:
        yield remote


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in PUBLISHED | ZOO],
)
def quantized(request, mkldnn, published, tmp_path_factory):
    """A checkpoint, and the outputs at which to compare it."""
    name, seed = request.param, request.config.getoption("seed")
    files = Snapshot(tmp_path_factory.mktemp("model"))
    if name in ZOO:
        shape, options = ZOO[name]
        model = catalog.Model(name, files.symbol, None, {"data": shape})
        source = files.folder / "zoo-symbol.json"
        mkldnn.write_zoo_symbol(name, source)
        mkldnn.quantize(source, files, model.inputs(seed), seed, **options)
    else:
        model = dataclasses.replace(published(name), **PUBLISHED[name])
        mkldnn.seed_params(model.symbol, files.params, model.inputs(seed), seed)
    outputs = model.outputs or graphs.logits(graphs.read(model.symbol)) or None
    yield Checkpoint(mkldnn, model.symbol, files.params, model.inputs(seed)), outputs
    shutil.rmtree(files.folder)


def rms(array):
    return np.sqrt(np.mean(np.square(array, dtype=np.float64)))


def test_each_operator_is_within_one_step_on_the_inputs_mxnet_gives_it(quantized, mkldnn):
    checkpoint, _ = quantized
    case = mkldnn.isolate(checkpoint.symbol, checkpoint.params, checkpoint.inputs)
    assert not case.dead_outputs()
    dtypes = {name: array.dtype for name, array in case.inputs.items()}
    model = remx.load(case.symbol, params=case.params, inputs=list(case.inputs), dtypes=dtypes)
    problems = case.differences(model.run(case.inputs))
    assert not problems, "\n".join(problems)


def test_model_is_as_close_to_float32_as_in_mxnet(quantized, mkldnn):
    checkpoint, outputs = quantized
    exact = mkldnn.run_float_twin(checkpoint.symbol, checkpoint.params, checkpoint.inputs, outputs)
    expected = checkpoint.expected(outputs=outputs)
    assert_alive(expected)
    actual = checkpoint.load(outputs=outputs).run(checkpoint.inputs)
    for ours, theirs, twin in zip(actual, expected, exact, strict=True):
        assert rms(theirs - twin) < 0.5 * rms(twin), "MXNet is too far off to set a standard"
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        assert rms(ours - twin) <= 1.1 * rms(theirs - twin)
