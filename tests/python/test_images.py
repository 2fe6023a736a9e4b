"""Resizing, borders, colour adjustments and random augmentation of images."""

import numpy as np
import pytest
from scipy import stats

import remx
from reference.symbols import sym
from small_graph import H, N, W

internal = sym._internal
INTERPOLATIONS = {"nearest": 0, "linear": 1, "cubic": 2, "area": 3, "lanczos": 4}
ADJUSTMENTS = ["brightness", "contrast", "saturation", "hue"]


def picture(graph, *shape):
    return graph.input(*shape, draw=graph.integers(0, 256))


def adjust(kind, image, least, most):
    return getattr(sym.image, f"random_{kind}")(image, min_factor=least, max_factor=most)


def assert_bytes_match(saved):
    """Only a value that is all but on the edge between two bytes may fall on the other side."""
    for actual, expected in zip(saved.load().run(saved.inputs), saved.expected(), strict=True):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        assert np.abs(actual.astype(int) - expected).max() <= 1
        assert np.mean(actual != expected) < 0.01


def draw_many(saved, count):
    model = saved.load()
    remx.seed(1)
    return [model.run(saved.inputs) for _ in range(count)]


@pytest.mark.parametrize("interp", INTERPOLATIONS.values(), ids=INTERPOLATIONS)
def test_resize_floats(any_graph, interp):
    images, grey = picture(any_graph, N, H, W, 3), picture(any_graph, H, W, 1)
    any_graph.check(
        *(
            sym.image.resize(images, size=size, interp=interp)
            for size in [(4, 3), (40, 19), (5, 20)]
        ),
        internal._cvimresize(data=grey, w=6, h=8, interp=interp),
    )


@pytest.mark.parametrize("interp", INTERPOLATIONS.values(), ids=INTERPOLATIONS)
def test_resize_bytes(graph, interp):
    image = sym.Cast(picture(graph, 36, 48, 3), dtype="uint8")
    sizes = [(24, 18), (16, 18), (31, 17), (70, 55), (20, 50)]
    assert_bytes_match(graph.save(*(sym.image.resize(image, size=s, interp=interp) for s in sizes)))


def test_borders(any_graph):
    image = picture(any_graph, H, W, 3)
    # Wider than some of the images, so that reflections repeat.
    sides = {"top": 2, "bot": 0, "left": 17, "right": 3}
    any_graph.check(
        *(internal._cvcopyMakeBorder(data=image, type=kind, value=7, **sides) for kind in range(5)),
        internal._cvcopyMakeBorder(
            data=sym.Cast(image, dtype="uint8"), values=(1.6, 300, 3), **sides
        ),
    )


def fixed_adjustments(image):
    return [
        *(adjust(kind, image, by, by) for kind in ADJUSTMENTS for by in (0.3137, 1.4271)),
        sym.image.adjust_lighting(image, alpha=(0.3, -2, 4)),
    ]


def test_adjustments_of_floats(any_graph):
    grey = picture(any_graph, H, W, 1)
    any_graph.check(
        *fixed_adjustments(picture(any_graph, H, W, 3)),
        *(adjust(kind, grey, 0.7, 0.7) for kind in ADJUSTMENTS[:3]),
    )


def test_adjustments_of_bytes(graph):
    outputs = fixed_adjustments(sym.Cast(picture(graph, 20, 30, 3), dtype="uint8"))
    assert_bytes_match(graph.save(*outputs[:6], outputs[-1]))


def test_one_factor_is_drawn_for_the_whole_image(graph):
    saved = graph.save(adjust("brightness", graph.input(4, 5, 3, draw=np.ones), 0.5, 2))
    images = np.array(draw_many(saved, 500))[:, 0].reshape(500, -1)
    assert (images == images[:, :1]).all()
    assert np.quantile(images[:, 0], [0, 0.5, 1]) == pytest.approx([0.5, 1.25, 2], abs=0.1)


def test_random_lighting_varies_as_in_mxnet(graph):
    saved = graph.save(
        sym.image.random_lighting(graph.input(1, 1, 3, draw=np.zeros), alpha_std=0.2)
    )
    shifts = np.array(draw_many(saved, 4000)).reshape(-1, 3)
    pixel = graph.input(1, 1, 3, name="data", draw=np.zeros)
    axes = graph.save(
        *(sym.image.adjust_lighting(pixel, alpha=tuple(a)) for a in np.eye(3).tolist())
    )
    amounts = shifts @ np.linalg.inv(np.reshape(axes.expected(), (3, 3)))
    np.testing.assert_allclose(np.cov(amounts.T), 0.04 * np.eye(3), atol=0.004)


def test_random_flips(graph):
    image = picture(graph, 4, 6, 3)
    saved = graph.save(
        sym.image.random_flip_left_right(image), sym.image.random_flip_top_bottom(image)
    )
    x = saved.inputs["data"]
    for axis, images in zip((1, 0), zip(*draw_many(saved, 400), strict=True), strict=True):
        flipped = sum(np.array_equal(y, np.flip(x, axis)) for y in images)
        assert flipped + sum(np.array_equal(y, x) for y in images) == 400
        assert 160 < flipped < 240


def test_colour_jitter_varies_as_in_mxnet(graph):
    reaches = dict(zip(ADJUSTMENTS, (0.4, 0.5, 0.6, 0.2), strict=True))
    image = graph.input(1, 2, 3, draw=lambda _: [[[200, 90, 30], [20, 60, 110]]])
    saved = graph.save(sym.image.random_color_jitter(image, **reaches))
    ours = np.reshape(draw_many(saved, 2000), (-1, 6))
    many = graph.save(*(sym.image.random_color_jitter(image, **reaches) for _ in range(600)))
    assert stats.ks_2samp(ours, np.reshape(many.expected(), (-1, 6))).pvalue.min() > 1e-6
