"""Operators on feature maps of four axes."""

from random_graphs.builder import Builder, need
from random_graphs.case import Value


def resize(g: Builder, x: Value) -> Value:
    need(x.rank == 4)
    size = {"height": g.between(1, 14), "width": g.between(1, 20)}
    return g.either(
        lambda: g("UpSampling", x, scale=g.between(2, 3), sample_type="nearest", num_args=1),
        lambda: g("_contrib_BilinearResize2D", x, **size, align_corners=g.flag()),
        lambda: g("_contrib_AdaptiveAvgPooling2D", x, output_size=(g.between(1, 5),) * 2),
    )


def crop(g: Builder, x: Value) -> Value:
    need(x.rank == 4)
    size = tuple(g.between(1, min(sizes)) for sizes in x.sizes[2:])
    return g("Crop", x, h_w=size, center_crop=g.flag(), num_args=1)


def local_response(g: Builder, x: Value) -> Value:
    need(x.rank == 4)
    return g("LRN", x, nsize=g.pick(3, 5), alpha=g.number(0.1, 1), beta=g.pick(0.75, 0.6))


STEPS = [resize, resize, crop, local_response]
