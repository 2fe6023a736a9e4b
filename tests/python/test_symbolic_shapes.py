"""One module, or few compiles, for inputs whose size keeps changing."""

import numpy as np
import pytest

import remx
from host import resident_bytes
from reference import graphs
from reference.symbols import sym
from small_graph import Checkpoint, H, W, assert_matches

ANY_IMAGE = {"data": ("n", 3, "h", "w")}


@pytest.mark.parametrize(("name", "smallest"), [("mtcnn-det1", 12), ("retinaface-mnet25", 32)])
def test_one_module_matches_on_fifty_shapes(name, smallest, published, oracle, rng, tmp_path):
    source = published(name)
    checkpoint = Checkpoint(oracle, source.symbol, source.params, source.inputs())
    outputs = oracle.output_names(source.symbol) + graphs.logits(graphs.read(source.symbol))
    module = checkpoint.compile(tmp_path / "any.remx", shapes=ANY_IMAGE, outputs=outputs)
    model = remx.load(module)
    shapes = [(1, 3, smallest, smallest)]
    shapes += [(rng.integers(1, 4), 3, *rng.integers(smallest, 200, 2)) for _ in range(49)]
    for seed, shape in enumerate(shapes):
        inputs = source.with_shapes({"data": shape}).inputs(seed)
        expected = checkpoint.expected(inputs, outputs)
        assert_matches(model.run(inputs), expected, context=f"on {inputs['data'].shape}")


@pytest.fixture
def fully_convolutional(graph):
    y = sym.Convolution(graph.input(1, 3, H, W), kernel=(3, 3), num_filter=10, name="conv1")
    y = sym.LeakyReLU(y, act_type="prelu")
    y = sym.Pooling(y, kernel=(2, 2), stride=(2, 2), pooling_convention="full")
    y = sym.Convolution(y, kernel=(3, 3), num_filter=16, name="conv2")
    return graph.save(sym.Convolution(sym.relu(y), kernel=(1, 1), num_filter=4))


@pytest.mark.parametrize(
    "shape",
    [(1, 3, 2, 40), (1, 3, 40, 6), (1, 4, 40, 40), (3, 40, 40)],
    ids=["too-small-at-once", "too-small-later", "channels", "rank"],
)
def test_shape_that_the_graph_cannot_take_is_an_error(fully_convolutional, shape, tmp_path):
    model = remx.load(fully_convolutional.compile(tmp_path / "any.remx", shapes=ANY_IMAGE))
    with pytest.raises(remx.Error, match=r"data|conv[12]"):
        model(np.zeros(shape, np.float32))
    assert_matches(model.run(fully_convolutional.inputs), fully_convolutional.expected())


def test_extents_with_one_name_must_be_equal(graph, tmp_path):
    checkpoint = graph.save(graph.input(W, name="left") + graph.input(W, name="right"))
    model = remx.load(checkpoint.compile(tmp_path / "sum.remx", shapes=graph.symbolic_shapes()))
    with pytest.raises(remx.Error, match="right"):
        model.run({"left": np.zeros(8, np.float32), "right": np.zeros(1, np.float32)})


def test_jit_compiles_again_when_an_extent_starts_to_broadcast(graph, rng):
    checkpoint = graph.save(sym.broadcast_add(graph.input(4, 5), graph.input(4, 5)))
    model = checkpoint.load()
    for rows in [(4, 4), (6, 6), (7, 1), (1, 3), (9, 9)]:
        arrays = [rng.standard_normal((count, 5), np.float32) for count in rows]
        inputs = dict(zip(checkpoint.inputs, arrays, strict=True))
        assert_matches(model.run(inputs), checkpoint.expected(inputs))


def test_thousand_image_sizes_need_three_compiles_and_level_memory(fully_convolutional, rng):
    model = fully_convolutional.load()
    resident = {}
    for count in range(1, 1001):
        inputs = {"data": rng.standard_normal((1, 3, *rng.integers(12, 160, 2)), np.float32)}
        results = model.run(inputs)
        if count % 250 == 0:
            assert_matches(results, fully_convolutional.expected(inputs))
            resident[count] = resident_bytes()
    assert model.compilations <= 3
    assert resident[1000] - resident[500] < 16 << 20
    assert_matches(results, fully_convolutional.load().run(inputs))
