"""Published models, loaded unedited, against a live run of MXNet."""

import shutil
import subprocess
import time

import numpy as np
import pytest

import remx
from reference import agreement, catalog, custom
from reference.remote import RemoteError
from small_graph import ReferenceRun, assert_matches
from test_quantized_models import PUBLISHED as QUANTIZED

FORK = "uses an operator that stock MXNet lacks"

# Models that do not run whole: an operator that stops each, and why. The float ones are still
# tested up to the cut that tools/reference/models.toml or their about.json gives.
LEFT_OUT = {
    "deep3d": ("DepthDot", FORK),
    "int8-wide-deep": ("SliceSplitEmbeddingConcatFuse", FORK),
    "lightcnn-moon": ("MoonOutput", FORK),
    "mobilenet-v1-channelwise": ("ChannelwiseConvolution", FORK),
}
# test_detectors.py runs these whole.
DETECTORS = {
    "faster-rcnn-face-r50",
    "gluoncv-maskrcnn-r18",
    "ssd-sagemaker-r50",
    "ssd300-vgg-09",
    "yolov3-mobilefacedet",
}
# MXNet 0.7 rounded pooled sizes up and 1.9.1 rounds them down, so 1.9.1 refuses this graph at its
# first Concat of a pooled and a strided branch. It too is tested up to there.
BROKEN_IN_MXNET = {"inception-bn-2015": "ch_concat_3c_chconcat"}


def runnable_models():
    names = catalog.published_names()
    if not names:
        reason = f"no models in {catalog.PUBLISHED}; set REMX_TEST_MODELS"
        return [pytest.param(None, marks=pytest.mark.skip(reason=reason))]
    models = map(catalog.find, names)
    return [
        # A model's tests go to one worker, which seeds its weights once.
        pytest.param(model, id=model.name, marks=pytest.mark.xdist_group(model.name))
        for model in models
        if model.symbol
        and model.name not in DETECTORS
        and model.name not in QUANTIZED
        and (model.name not in LEFT_OUT or model.outputs)
    ]


@pytest.fixture(scope="module", params=runnable_models())
def reference(request, oracle, tmp_path_factory):
    custom.register_all(remx.register_custom)
    folder = tmp_path_factory.mktemp("model")
    yield ReferenceRun(oracle, request.param, folder)
    shutil.rmtree(folder)


def test_jit_matches_mxnet(reference):
    model = reference.checkpoint.load(outputs=reference.model.outputs)
    assert_matches(model.run(reference.checkpoint.inputs), reference.head_results)


def test_saved_module_matches_mxnet_down_to_the_logits(reference, remx_run, tmp_path):
    module = reference.checkpoint.compile(
        tmp_path / "model.remx", shapes=reference.model.shapes, outputs=reference.names
    )
    inputs = reference.checkpoint.inputs
    # remx-run has no way to register an operator.
    callbacks = any(
        step["algorithm"].startswith("custom") for step in remx.inspect(module)["steps"]
    )
    results = remx.load(module).run(inputs) if callbacks else remx_run(module, inputs)
    assert_matches(results, reference.results)


@pytest.mark.parametrize("name", LEFT_OUT)
def test_model_left_out_names_its_unsupported_operator(name, published, oracle, tmp_path):
    model = published(name)
    operator, _ = LEFT_OUT[name]
    params = model.params or tmp_path / "model-0000.params"
    if not model.params:
        # MXNet cannot seed these graphs, and the operator has to be reported regardless.
        oracle.write_params({"arg:unused": np.zeros(1, np.float32)}, params)
    with pytest.raises(remx.Error, match=operator) as failure:
        remx.compile(model.symbol, params=params, shapes=model.shapes)
    assert failure.match("support")


@pytest.mark.parametrize("name", BROKEN_IN_MXNET)
def test_model_that_mxnet_refuses_is_refused_at_the_same_node(name, published, oracle, tmp_path):
    model = published(name)
    params = tmp_path / "model-0000.params"
    with pytest.raises(RemoteError, match=BROKEN_IN_MXNET[name]):
        oracle.seed_params(model.symbol, params, model.inputs())
    command = ["remx", "inspect", model.symbol, "--shape", "data=1,3,224,224"]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert BROKEN_IN_MXNET[name] in finished.stdout + finished.stderr


def test_linear_regression_gives_its_published_output(published):
    model = published("sagemaker-linreg")
    result = remx.load(model.symbol, params=model.params)(np.array([[1, 2]], np.float32))
    published_output = np.array([[4.9999918937683105]], np.float32)
    assert_matches([result], [published_output], agreement.OPERATOR_TOLERANCE)


def test_unrolled_network_compiles_about_as_fast_as_a_deep_one(published, oracle, tmp_path):
    def seconds(name):
        model = published(name)
        (tmp_path / name).mkdir()
        symbol, params = model.files(oracle, tmp_path / name)
        began = time.process_time()
        remx.compile(symbol, params=params, shapes=model.shapes).save(tmp_path / "model.remx")
        elapsed = time.process_time() - began
        # Packing may enlarge a weight, but the steps that share it share one copy.
        assert (tmp_path / "model.remx").stat().st_size < 5 * params.stat().st_size
        return elapsed

    assert seconds("char-lstm-unrolled") < 10 * seconds("resnet50_v1")
