"""Boxes, regions and sampling. Coordinates are variables, so rounding cannot move them."""

import numpy as np

from random_graphs.builder import Builder, Draw, need
from random_graphs.case import Value
from reference.agreement import Array


def boxes(g: Builder, side: float, *before: Draw) -> Draw:
    """Rows that end in the corners of a box. `before` draws the other columns."""

    def draw(shape: tuple[int, ...]) -> Array:
        corners = np.sort(g.uniform(0, side)((*shape[:-1], 2, 2)), axis=-2)
        columns = [column((*shape[:-1], 1)) for column in before]
        return np.concatenate([*columns, corners.reshape(*shape[:-1], 4)], axis=-1)

    return draw


def pool_regions(g: Builder, x: Value) -> Value:
    need(x.rank == 4)
    draw = boxes(g, 2 * g.least(x, 3), g.integers(0, g.least(x, 0) - 1))
    regions = g.variable(g.any_extent(1, 5), 5, draw=draw)
    settings = {"pooled_size": (g.between(1, 4), g.between(1, 4)), "spatial_scale": 0.5}
    sampling = {"sample_ratio": g.pick(-1, 2), "aligned": g.flag()}
    return g.either(
        lambda: g("ROIPooling", x, regions, **settings),
        lambda: g("_contrib_ROIAlign", x, regions, **settings, **sampling),
    )


def sample(g: Builder, x: Value) -> Value:
    need(x.rank == 4)
    batch, size = x.sizes[0], (g.between(2, 7), g.between(2, 9))
    reach = g.uniform(-1.2, 1.2)
    kinds = {"transform_type": "affine", "sampler_type": "bilinear", "target_shape": size}
    return g.either(
        lambda: g("BilinearSampler", x, g.variable(batch, 2, *size, draw=reach)),
        lambda: g("SpatialTransformer", x, g.variable(batch, 6, draw=reach), **kinds),
    )


def deform(g: Builder, x: Value) -> Value:
    need(x.rank == 4)
    channels, filters = g.fixed(x, 1), g.between(1, 20)
    return g(
        "_contrib_DeformableConvolution",
        x,
        g.variable(x.sizes[0], 18, *x.sizes[2:]),
        g.weight(filters, channels, 3, 3, draw=g.normal(channels**-0.5 / 3)),
        g.weight(filters),
        kernel=(3, 3),
        pad=(1, 1),
        num_filter=filters,
    )


def correlate(g: Builder, x: Value) -> Value:
    need(x.rank == 4)
    return g("Correlation", x, g.alike(x), max_displacement=1, pad_size=1, is_multiply=g.flag())


def suppress(g: Builder, x: Value) -> Value:
    """`x` gives the scores."""
    scores = g("Reshape", g("sigmoid", x), shape=(0, -1, 1) if x.rank > 1 else (1, -1, 1))
    need(max(scores.sizes[1]) <= 200)
    rows = g(
        "Concat", scores, g.variable(*scores.sizes[:2], 4, draw=boxes(g, 1)), dim=2, num_args=2
    )
    return g(
        "_contrib_box_nms",
        rows,
        score_index=0,
        coord_start=1,
        overlap_thresh=g.number(0.1, 0.7),
        valid_thresh=g.number(0, 0.5),
        topk=g.pick(-1, 5),
    )


def overlap(g: Builder, x: Value) -> Value:
    need(x.rank == 4)
    anchors = g("_contrib_MultiBoxPrior", x, sizes=(0.3, 0.6), ratios=(1, 2), clip=g.flag())
    return g("_contrib_box_iou", anchors, g.variable(g.any_extent(1, 3), 4, draw=boxes(g, 1)))


STEPS = [pool_regions, pool_regions, sample, deform, correlate, suppress, overlap]
