"""Boxes, anchors and suppression."""

import numpy as np
import pytest

from reference.symbols import sym
from small_graph import H, N, Varying, W, assert_matches

BOXES = Varying("boxes", (300, 1, 37))
contrib = sym.contrib


def boxes(graph):
    """Draws corners around the unit square, close enough together to overlap often."""

    def draw(shape):
        low = graph.rng.uniform(-0.05, 0.6, (*shape[:-1], 2))
        return np.concatenate([low, low + graph.rng.uniform(0.1, 0.5, low.shape)], axis=-1)

    return draw


def detections(graph):
    """Draws rows of a class, a score with many ties, and a box."""

    def draw(shape):
        classes = graph.rng.integers(-1, 3, (*shape[:-1], 1))
        scores = graph.rng.integers(-5, 60, classes.shape) / 60
        return np.concatenate([classes, scores, boxes(graph)(shape)], axis=-1)

    return draw


NMS = [
    {},
    {"id_index": 0},
    {"id_index": 0, "background_id": 1, "valid_thresh": 0.3, "overlap_thresh": 0.2},
    {"id_index": 0, "force_suppress": True, "topk": 20},
    {"topk": 0},
    {"out_format": "center", "overlap_thresh": 0.9},
    {"in_format": "center", "out_format": "center", "overlap_thresh": 0.7},
    {"in_format": "center", "id_index": 0},
    {"coord_start": 1, "score_index": 5},
]


def test_box_nms(any_graph):
    rows = any_graph.input(N, BOXES, 6, draw=detections(any_graph))
    any_graph.check(
        *(contrib.box_nms(rows, **attributes) for attributes in NMS),
        contrib.box_nms(any_graph.input(BOXES, 6, draw=detections(any_graph))),
        contrib.box_nms(any_graph.input(2, N, H, 6, draw=detections(any_graph))),
        contrib.box_nms(sym.Cast(rows, dtype="float64"), id_index=0),
        tolerance=0,
    )


def test_box_nms_suppresses_within_a_class_and_pads(graph):
    rows = [
        [0, 0.6, 0, 0, 10, 10],
        [1, 0.7, 0, 0, 10, 10],
        [0, 0.9, 1, 0, 11, 10],
        [0, 0.0, 50, 50, 60, 60],
        # It overlaps the best by exactly the threshold.
        [0, 0.5, 1, 0, 6, 10],
    ]
    saved = graph.save(contrib.box_nms(graph.input(5, 6, draw=lambda _: rows), id_index=0))
    expected = [np.array([rows[2], rows[1], rows[4], [-1] * 6, [-1] * 6], np.float32)]
    assert_matches(saved.expected(), expected, 0)
    assert_matches(saved.load().run(saved.inputs), expected, 0)


def test_box_iou(any_graph):
    a = any_graph.input(N, H, 4, draw=boxes(any_graph))
    b = any_graph.input(W, 4, draw=boxes(any_graph))
    any_graph.check(
        contrib.box_iou(a, b),
        contrib.box_iou(b, a, format="center"),
        contrib.box_iou(b - 1, b * -1),
        flat=True,
    )


def test_box_decode_and_encode(any_graph):
    offsets = any_graph.input(N, W, 4)
    anchors = any_graph.input(1, W, 4, draw=boxes(any_graph))
    encoded = contrib.box_encode(
        any_graph.input(N, W, draw=any_graph.integers(-1, 2)),
        any_graph.input(N, W, draw=any_graph.integers(0, 7)),
        any_graph.input(N, W, 4, draw=boxes(any_graph)),
        any_graph.input(N, H, 4, draw=boxes(any_graph)),
        any_graph.weight([0.1, 0, -0.1, 0.2]),
        any_graph.weight([0.1, 0.2, 0.3, 0.4]),
    )
    any_graph.check(
        contrib.box_decode(offsets, anchors),
        contrib.box_decode(
            offsets, anchors, std0=0.1, std1=0.2, std2=0.3, std3=0.4, clip=0.2, format="corner"
        ),
        encoded[0],
        encoded[0] + encoded[1],
    )


def test_bipartite_matching(any_graph):
    scores = any_graph.input(N, H, W, draw=any_graph.integers(0, 50))
    any_graph.check(
        contrib.bipartite_matching(scores, threshold=42),
        contrib.bipartite_matching(scores, threshold=30, is_ascend=True),
        contrib.bipartite_matching(scores, threshold=0, topk=3),
        contrib.bipartite_matching(any_graph.input(W, H), threshold=-9),
        tolerance=0,
    )


def test_multibox_prior(any_graph):
    x = any_graph.input(N, 2, H, W)
    any_graph.check(
        contrib.MultiBoxPrior(x),
        contrib.MultiBoxPrior(x, sizes=(0.2, 0.4, 0.9), ratios=(2, 1, 0.3), clip=True),
        contrib.MultiBoxPrior(
            x, sizes=(0.3,), ratios=(1, 3), steps=(0.1, 0.07), offsets=(0.2, 0.9)
        ),
    )


def test_multibox_prior_into_detection(any_graph):
    anchors = contrib.MultiBoxPrior(any_graph.input(1, 1, H, W), sizes=(0.3, 0.5), ratios=(1, 2))
    # Scores come from the input as they are, so that rounding cannot reorder them.
    scores = any_graph.input(N, 4, H, W, 3, draw=lambda shape: any_graph.rng.random(shape) ** 4)
    scores = sym.Reshape(scores, shape=(0, 0, -1))
    offsets = sym.Flatten(any_graph.input(N, H, W, 12))
    cases = [
        {},
        {"threshold": 0.4, "nms_threshold": 0.3, "force_suppress": True, "background_id": 2},
        {"nms_topk": 25, "clip": False, "variances": (0.1, 0.2, 0.3, 0.4)},
        {"nms_threshold": 0, "threshold": 0.5},
    ]
    any_graph.check(
        *(contrib.MultiBoxDetection(scores, offsets, anchors, **case) for case in cases)
    )


def test_multibox_target(any_graph):
    def draw_labels(shape):
        labels = np.concatenate(
            [any_graph.rng.integers(0, 3, (*shape[:-1], 1)), boxes(any_graph)(shape)], axis=-1
        )
        labels[0, 3:] = -1
        labels[2:] = -1
        return labels

    anchors = any_graph.input(1, W, 30, 4, draw=boxes(any_graph))
    anchors = sym.Reshape(anchors, shape=(1, -1, 4))
    labels = any_graph.input(N, 5, 5, draw=draw_labels)
    logits = sym.Reshape(any_graph.input(N, 4, W, 30), shape=(0, 0, -1))
    cases = [
        {},
        {"overlap_threshold": 0.6, "negative_mining_ratio": 3, "ignore_label": -7},
        {
            "overlap_threshold": 0,
            "negative_mining_ratio": 2.5,
            "negative_mining_thresh": 0.2,
            "variances": (0.1, 0.2, 0.3, 0.4),
        },
    ]
    any_graph.check(
        *(contrib.MultiBoxTarget(anchors, labels, logits, **case) for case in cases), flat=True
    )


@pytest.mark.parametrize(("operator", "batch"), [("Proposal", 1), ("MultiProposal", N)])
def test_proposal(any_graph, operator, batch):
    scores = any_graph.input(batch, 12, H, W, draw=any_graph.uniform(0, 1))
    offsets = any_graph.input(batch, 24, H, W) * 0.3
    images = any_graph.input(batch, 3, draw=any_graph.uniform([40, 40, 0.5], [63, 55, 1.5]))
    anchors = {"feature_stride": 8, "scales": (1, 2.5), "ratios": (0.5, 1, 3), "output_score": True}
    cases = [
        {"rpn_min_size": 4, "rpn_post_nms_top_n": 30},
        # Too few survive, so they repeat.
        {"rpn_min_size": 12, "rpn_pre_nms_top_n": 40, "threshold": 0.3},
        {"rpn_min_size": 9, "rpn_pre_nms_top_n": -1, "iou_loss": True},
    ]
    propose = getattr(contrib, operator)
    any_graph.check(*(propose(scores, offsets, images, **anchors, **case) for case in cases))


def test_outputs_are_named_as_in_mxnet(graph, oracle):
    rows = graph.input(1, 12, 6, draw=detections(graph))
    anchors = contrib.MultiBoxPrior(graph.input(1, 1, 2, 3))
    maps = [graph.input(1, channels, 2, 2) for channels in (24, 48)]
    saved = graph.save(
        contrib.box_nms(rows),
        contrib.bipartite_matching(rows, threshold=0),
        contrib.MultiBoxTarget(anchors, sym.abs(rows), rows),
        *(contrib.Proposal(*maps, graph.weight([[30, 30, 1]]), output_score=x) for x in (0, 1)),
        sym.sort(rows),
        sym.argsort(rows),
        *(sym.topk(rows, ret_typ=kind) for kind in ("value", "indices", "mask", "both")),
    )
    assert list(saved.load().outputs) == oracle.output_names(saved.symbol)
