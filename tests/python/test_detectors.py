"""Whole detectors, published or exported from GluonCV. `reference/handovers.py` has the method."""

import json

import numpy as np
import pytest

import remx
from reference import custom, graphs, handovers
from reference.agreement import MODEL_TOLERANCE
from reference.remote import start_oracle
from small_graph import Checkpoint, assert_alive, assert_matches


def check_whole(checkpoint, folder, outputs=None):
    """Returns MXNet's outputs."""
    graph = graphs.update_names(graphs.read(checkpoint.symbol))
    if outputs:
        graph = graphs.cut(graph, outputs)
    heads = len(graph["heads"])

    def variant(name, rewritten):
        symbol = folder / f"{name}-symbol.json"
        symbol.write_text(json.dumps(rewritten))
        return Checkpoint(checkpoint.oracle, symbol, checkpoint.params, checkpoint.inputs)

    actual = variant("reporting", handovers.reporting(graph)).load().run(checkpoint.inputs)
    resuming, handed = handovers.resuming(graph, actual[heads:])
    expected = variant("resuming", resuming).expected(checkpoint.inputs | handed)
    assert_matches(actual, expected)
    return expected[:heads]


def detections_of(outputs):
    """Rows of a class, a score and a box, from one tensor or from GluonCV's three."""
    parts = [part.reshape(outputs[0].shape[1], -1) for part in outputs[:3]]
    rows = np.concatenate(parts, axis=1)
    return rows[rows[:, 0] >= 0]


def check_detector(checkpoint, folder, outputs=None):
    expected = detections_of(check_whole(checkpoint, folder, outputs))
    assert len(expected) >= 20
    assert_alive([expected[:, 2:]])
    # The file as it is may be fused differently, so near ties may swap or push each other out.
    actual = detections_of(checkpoint.load(outputs=outputs).run(checkpoint.inputs))
    scale = np.abs(expected).max(axis=0).clip(min=1)
    distances = (np.abs(expected[:, None] - actual[None]) / scale).max(axis=2)
    assert np.mean(distances.min(axis=1) <= MODEL_TOLERANCE) >= 0.95


def seeded(model, oracle, folder, inputs, outputs):
    """Anchors that were lost with the weights get positive sizes."""
    rng = np.random.default_rng(0)
    anchors = {}
    for node in graphs.read(model.symbol)["nodes"]:
        if node["op"] == "null" and "anchor" in node["name"]:
            shape = json.loads(node["attrs"]["__shape__"].translate(str.maketrans("()", "[]", "L")))
            boxes = rng.uniform(40, 200, shape).astype(np.float32)
            if "rpn" in node["name"]:
                corners = boxes.reshape(-1, 4)
                corners[:, 2:] += corners[:, :2]
            anchors[node["name"]] = boxes
    params = folder / "model-0000.params"
    oracle.seed_params(model.symbol, params, inputs, outputs, anchors)
    return Checkpoint(oracle, model.symbol, params, inputs)


@pytest.mark.parametrize(
    ("name", "outputs"),
    [
        ("gluoncv-maskrcnn-r18", None),
        ("gluoncv-ssd512-r50", None),
        # A training graph, whose other outputs would need a label.
        ("ssd-sagemaker-r50", ["det_out_output"]),
        ("yolov3-mobilefacedet", None),
    ],
)
def test_published_detector(name, outputs, published, oracle, tmp_path):
    model = published(name)
    check_detector(seeded(model, oracle, tmp_path, model.inputs(), outputs), tmp_path, outputs)


def test_training_graph_needs_a_label_only_for_its_losses(published, oracle, tmp_path):
    model = published("ssd300-vgg-09")
    label = [[3, 0.1, 0.2, 0.5, 0.7], [0, 0.45, 0.3, 0.95, 0.6], [-1] * 5]
    inputs = model.inputs() | {"label": np.array([label], np.float32)}
    checkpoint = seeded(model, oracle, tmp_path, inputs, None)
    probabilities, losses, classes = check_whole(checkpoint, tmp_path)
    assert losses.any()
    assert set(classes.flat) == {-1, 0, 1, 4}
    pruned = checkpoint.load(outputs=["cls_prob"])
    assert_matches(pruned.run(model.inputs()), [probabilities])


def test_faster_rcnn_with_a_custom_proposal(published, oracle, tmp_path):
    custom.register_all(remx.register_custom)
    model = published("faster-rcnn-face-r50")
    assert_alive(check_whole(seeded(model, oracle, tmp_path, model.inputs(), None), tmp_path))


@pytest.fixture(scope="module")
def gluoncv():
    with start_oracle(module="reference.gluoncv_exports") as remote:
        yield remote


@pytest.fixture
def exported(gluoncv, oracle, tmp_path, rng):
    def export(name, *shape):
        files = tmp_path / "net-symbol.json", tmp_path / "net-0000.params"
        inputs = {"data": rng.standard_normal(shape, np.float32)}
        gluoncv.export(name, *files, inputs)
        return Checkpoint(oracle, *files, inputs)

    return export


@pytest.mark.parametrize("name", ["yolov3", "faster-rcnn", "centernet", "centernet-deformable"])
def test_gluoncv_detector(name, exported, tmp_path):
    check_detector(exported(name, 1, 3, 96, 128), tmp_path)


@pytest.mark.parametrize(
    ("name", "shape"), [("deeplab", (1, 3, 64, 64)), ("r2plus1d", (1, 3, 8, 32, 32))]
)
def test_gluoncv_segmentation_and_action_networks(name, shape, exported):
    checkpoint = exported(name, *shape)
    expected = checkpoint.expected()
    assert_alive(expected)
    assert_matches(checkpoint.load().run(checkpoint.inputs), expected)
