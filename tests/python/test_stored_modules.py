"""Modules that earlier builds stored, beside MXNet's results. A stored file is never replaced."""

import struct
from pathlib import Path

import numpy as np
import pytest

import remx
from reference import custom
from reference.symbols import sym, traced
from small_graph import H, N, W, assert_matches

STORED = Path(__file__).parents[1] / "stored"


def layers(graph):
    x = sym.Convolution(graph.input(N, 8, H, W), kernel=(3, 3), num_filter=8)
    x = sym.Pooling(sym.relu(x), kernel=(1, 1), pool_type="avg", global_pool=True)
    return [sym.FullyConnected(x, num_hidden=5)]


def loop_and_custom(graph):
    def step(x, states):
        sums = sym.Custom(x, states[0], op_type="running_sums", gain=2)[0]
        return sums * 1, [sym.tanh(x)]

    return [sym.contrib.foreach(traced(step), graph.input(4, 2, 5), [graph.input(2, 5)])[0]]


def size_from_data(graph):
    x = graph.input(H, 6)
    return [sym.contrib.boolean_mask(sym.sort(x), sym.sum(x, axis=1) > 0)]


# Between them these reach every call that a module makes to the runtime on a CPU, but random keys.
KINDS = {
    "bundle": (layers, {"target": "x86-64-v2,x86-64-v3", "libraries": "none"}),
    "onednn": (layers, {"libraries": "onednn"}),
    "loop-and-custom": (loop_and_custom, {}),
    "size-from-data": (size_from_data, {}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_current_format_is_stored(graph, kind, tmp_path):
    custom.register_all(remx.register_custom)
    build, options = KINDS[kind]
    checkpoint = graph.save(*build(graph))
    options = {"shapes": graph.symbolic_shapes(), "target": "x86-64-v2"} | options
    contents = checkpoint.compile(tmp_path / "new.remx", **options).read_bytes()
    [version] = struct.unpack_from("<Q", contents, offset=8)
    module = STORED / f"{kind}-{version}.remx"
    if not module.exists():
        module.write_bytes(contents)
        [expected] = checkpoint.expected()
        np.savez(module.with_suffix(".npz"), **checkpoint.inputs, expected=expected)
        pytest.fail(f"{module} was missing and is now written: commit it")


@pytest.mark.parametrize("module", sorted(STORED.glob("*.remx")), ids=lambda path: path.stem)
def test_stored_module_gives_mxnets_results(module):
    custom.register_all(remx.register_custom)
    with np.load(module.with_suffix(".npz")) as file:
        inputs = dict(file)
    expected = inputs.pop("expected")
    assert_matches(remx.load(module).run(inputs), [expected])
