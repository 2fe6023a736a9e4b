"""Pooling over regions of interest, and sampling at displaced positions."""

import numpy as np
import pytest

from reference.symbols import sym
from small_graph import OPERATOR_TOLERANCE, H, N, T, W, assert_matches

contrib = sym.contrib


def regions(graph, images=2):
    """Draws an image's number and a box, which at half scale may stick out of a 10 by 10 map."""

    def draw(shape):
        low = graph.rng.uniform(-6, 16, (shape[0], 2))
        size = graph.rng.uniform(0.3, 22, low.shape)
        return np.column_stack([graph.rng.integers(0, images, shape[0]), low, low + size])

    return draw


# 85 channels take vectors of every length.
@pytest.mark.parametrize(("channels", "dtype"), [(85, "float32"), (3, "float64")])
def test_roi_pooling_and_align(any_graph, channels, dtype):
    x = sym.Cast(any_graph.input(2, channels, H, W), dtype=dtype)
    rois = sym.Cast(any_graph.input(T, 5, draw=regions(any_graph)), dtype=dtype)
    size = {"pooled_size": (3, 2), "spatial_scale": 0.5}
    any_graph.check(
        sym.ROIPooling(x, rois, **size),
        sym.ROIPooling(x, rois, pooled_size=(7, 7), spatial_scale=0.3),
        contrib.ROIAlign(x, rois, **size),
        contrib.ROIAlign(x, rois, **size, sample_ratio=2, aligned=True),
        # More pixels to a bin than are collected at once.
        contrib.ROIAlign(x, rois, pooled_size=(1, 1), spatial_scale=1),
    )


def test_rotated_roi_align(any_graph):
    x = any_graph.input(2, 5, H, W)
    draw = any_graph.uniform([0, 0, 0, 0.5, 0.5, -400], [2, 20, 20, 20, 20, 400])
    rois = any_graph.input(T, 6, draw=draw)
    size = {"pooled_size": (2, 3), "spatial_scale": 0.5}
    any_graph.check(*(contrib.RROIAlign(x, rois, **size, sampling_ratio=n) for n in (-1, 2)))


def test_position_sensitive_pooling(any_graph):
    x = any_graph.input(2, 54, H, W)
    rois = any_graph.input(T, 5, draw=regions(any_graph))
    shared = {"spatial_scale": 0.5, "output_dim": 6}
    deformable = contrib.DeformablePSROIPooling
    moved = {"sample_per_part": 3, "trans_std": 0.1}
    any_graph.check(
        contrib.ROIAlign(x, rois, pooled_size=(3, 2), spatial_scale=0.5, position_sensitive=True),
        contrib.PSROIPooling(x, rois, **shared, pooled_size=3),
        contrib.PSROIPooling(x, rois, **shared, pooled_size=5, group_size=2),
        deformable(x, rois, **shared, pooled_size=3, group_size=3, no_trans=True),
        deformable(
            x, rois, any_graph.input(T, 2, 3, 3), **shared, **moved, pooled_size=3, group_size=3
        ),
        deformable(
            x,
            rois,
            any_graph.input(T, 6, 2, 2),
            **shared,
            **moved,
            pooled_size=5,
            group_size=1,
            part_size=2,
        ),
    )


def test_regions_far_larger_than_the_image(graph):
    x = graph.input(1, 2, 5, 6, draw=graph.uniform(1, 2))
    straight = graph.weight([[0, -300, -90, 200, 400], [0, 1, 2, 500, 3]])
    rotated = graph.weight([[0, -90, 70, 400, 300, 33], [0, 2, 100, 3, 400, 1]])
    size = {"pooled_size": (2, 2), "spatial_scale": 1}
    graph.check(
        contrib.ROIAlign(x, straight, **size), contrib.RROIAlign(x, rotated, **size), flat=True
    )


def test_stray_regions_give_zeros(graph):
    x = graph.input(2, 4, 5, 6)
    rois = graph.input(8, 5, name="rois", draw=regions(graph))
    size = {"pooled_size": (2, 2), "spatial_scale": 1}
    groups = {"pooled_size": 2, "spatial_scale": 1, "output_dim": 1, "group_size": 2}
    saved = graph.save(
        sym.ROIPooling(x, rois, **size),
        contrib.ROIAlign(x, rois, **size),
        contrib.PSROIPooling(x, rois, **groups),
        contrib.DeformablePSROIPooling(x, rois, **groups, no_trans=True),
    )
    stray = [[image, 0, 0, 4, 4] for image in (-1, 2, 1e30, np.nan)]
    stray += [[0, far, far, 2 * far, 2 * far] for far in (1e30, np.inf, -np.inf, np.nan)]
    for result in saved.load().run(saved.inputs | {"rois": np.array(stray, np.float32)}):
        assert not result.any()


def test_no_regions_at_all(graph):
    keep = graph.input(4, name="keep", draw=np.ones)
    rois = contrib.boolean_mask(graph.input(4, 5, draw=regions(graph)), keep)
    saved = graph.save(
        contrib.ROIAlign(graph.input(2, 3, 5, 6), rois, pooled_size=(2, 2), spatial_scale=1),
        contrib.box_nms(rois, coord_start=1, score_index=0),
        sym.sort(rois, axis=0),
    )
    results = saved.load().run(saved.inputs | {"keep": np.zeros(4, np.float32)})
    assert [result.shape for result in results] == [(0, 3, 2, 2), (0, 5), (0, 5)]


def test_mask_target_is_roi_align_of_the_matched_mask(graph):
    # MXNet has this operator only for GPUs.
    rois = graph.input(8, 5, name="rois", draw=regions(graph, images=3))
    images = graph.input(6, 1, 20, 24, name="images")
    saved = graph.save(
        contrib.ROIAlign(images, rois, pooled_size=(3, 4), spatial_scale=1, sample_ratio=2)
    )
    rows = saved.inputs["rois"]
    inputs = {
        "boxes": rows[:, 1:].reshape(2, 4, 4).copy(),
        "masks": saved.inputs["images"].reshape(2, 3, 20, 24),
        "matches": rows[:, 0].reshape(2, 4).copy(),
        "classes": graph.rng.integers(0, 5, (2, 4)).astype(np.float32),
    }
    rows[4:, 0] += 3
    shape = (2, 4, 5, 3, 4)
    targets = np.broadcast_to(saved.expected()[0].reshape(2, 4, 1, 3, 4), shape)
    weights = np.broadcast_to(
        np.eye(5, dtype=np.float32)[inputs["classes"].astype(int), :, None, None], shape
    )
    attributes = {"num_rois": 4, "num_classes": 5, "mask_size": (3, 4)}
    model = graph.load_node("_contrib_mrcnn_mask_target", inputs, attributes, outputs=2)
    assert_matches(model.run(inputs), [targets, weights], OPERATOR_TOLERANCE)


def test_grids_and_sampling(any_graph):
    x = any_graph.input(N, 3, H, W)
    maps = any_graph.input(N, 6)
    flow = sym.GridGenerator(any_graph.input(N, 2, H, W), transform_type="warp")
    affine = {"transform_type": "affine", "target_shape": (5, 21)}
    deep = sym.Convolution(x, kernel=(1, 1), num_filter=20)
    any_graph.check(
        flow,
        sym.GridGenerator(maps, **affine),
        sym.BilinearSampler(x, any_graph.input(N, 2, T, 19)),
        sym.BilinearSampler(deep, flow),
        sym.SpatialTransformer(x, maps, **affine, sampler_type="bilinear"),
    )


WINDOWS = [
    ({"kernel": (3, 3), "pad": (1, 1)}, {"num_filter": 20}),
    (
        {"kernel": (2, 3), "stride": (2, 1), "dilate": (1, 2), "pad": (0, 2)},
        {"num_filter": 6, "num_group": 2, "num_deformable_group": 3, "no_bias": True},
    ),
]


@pytest.mark.parametrize("modulated", [False, True])
def test_deformable_convolution(any_graph, modulated):
    x = any_graph.input(N, 18, H, W)
    outputs = []
    for window, channels in WINDOWS:
        taps = np.prod(window["kernel"]) * channels.get("num_deformable_group", 1)
        inputs = [x, sym.Convolution(x, **window, num_filter=2 * taps)]
        if modulated:
            inputs.append(sym.sigmoid(sym.Convolution(x, **window, num_filter=taps)))
        convolve = (
            contrib.ModulatedDeformableConvolution if modulated else contrib.DeformableConvolution
        )
        outputs.append(convolve(*inputs, **window, **channels))
    any_graph.check(*outputs)


def test_correlation(any_graph):
    a, b = (any_graph.input(N, 10, H, W) for _ in range(2))
    any_graph.check(
        sym.Correlation(a, b),
        sym.Correlation(a, b, max_displacement=4, stride2=2, pad_size=4),
        sym.Correlation(
            a,
            b,
            kernel_size=3,
            max_displacement=3,
            stride1=2,
            stride2=2,
            pad_size=1,
            is_multiply=False,
        ),
    )
