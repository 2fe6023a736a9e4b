"""Seeded weights that keep a network's activations alive.

The graph is run node by node, and each weighted layer is scaled so that its output has unit
root mean square (after Mishkin and Matas, "All you need is a good init"). Activations are not
centred: that makes a deep random network chaotic, and rounding errors would swamp any tolerance.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from reference import graphs
from reference.agreement import Array
from reference.catalog import Shape
from reference.nodes import ShapedGraph, to_mxnet

_LINEAR = {"Convolution", "Deconvolution", "FullyConnected"}
_NORMS = {"BatchNorm", "LayerNorm", "InstanceNorm"}


def seed_weights(symbol: Any, given: Mapping[str, Array], seed: int) -> dict[str, Array]:
    """Returns a value for each variable of `symbol` that is neither `given` nor a label."""
    if given.keys() >= set(symbol.list_inputs()):
        return {}
    rng = np.random.default_rng(seed)
    graph = ShapedGraph(symbol, given)
    nodes = graph.nodes
    variables = dict(given)
    results: dict[int, list[Any]] = {}
    readers = Counter(entry[0] for node in nodes for entry in node["inputs"])

    def value(entry: list[int]) -> Any:
        source = nodes[entry[0]]
        if source["op"] != "null":
            return results[entry[0]][entry[1]]
        return to_mxnet(variables[source["name"]])

    for index, node in enumerate(nodes):
        if node["op"] == "null":
            continue
        fresh = {}
        for slot, entry in enumerate(node["inputs"]):
            source = nodes[entry[0]]
            if source["op"] == "null" and source["name"] not in variables:
                level = _rms(value(node["inputs"][0])) if slot and node["op"] in _NORMS else 1.0
                drawn = _draw(rng, node, slot, graph.shape(entry), level)
                variables[source["name"]] = np.asarray(drawn, np.float32)
                fresh[slot] = source["name"]
        inputs = [value(entry) for entry in node["inputs"]]
        results[index] = graph.evaluate(index, inputs)
        # A recurrent layer first sees a zero state, which says nothing about its gain.
        if node["op"] in _LINEAR and 1 in fresh and inputs[0].asnumpy().any():
            level = _rms(results[index][0])
            results[index][0] /= level
            for name in fresh.values():
                variables[name] /= level
        for entry in node["inputs"]:
            readers[entry[0]] -= 1
            if not readers[entry[0]]:
                results.pop(entry[0], None)

    return {
        name: array
        for name, array in variables.items()
        if name not in given and not name.startswith(graphs.UNREAD_LABEL)
    }


def _draw(
    rng: np.random.Generator, node: graphs.Node, slot: int, shape: Shape, level: float
) -> Array:
    """Draws input `slot` of `node`, whose data has the root mean square `level`."""

    def normal(deviation: float) -> Array:
        return rng.standard_normal(shape, dtype=np.float32) * np.float32(deviation)

    match node["op"], slot:
        case op, 1 if op in _LINEAR:
            return normal(float(np.prod(shape[1:])) ** -0.5)
        case op, 1 if op in _NORMS:
            return rng.uniform(0.7, 1.3, shape)
        case op, 2 if op in _LINEAR | _NORMS:
            return normal(0.1)
        case "BatchNorm", 3:
            return normal(0.1 * level)
        case "BatchNorm", 4:
            return rng.uniform(0.7, 1.3, shape) * level**2
        case "LeakyReLU", 1:
            return rng.uniform(0.05, 0.45, shape)
        case "broadcast_div", 1:
            return rng.uniform(0.5, 1.5, shape)
        case "RNN", 1:
            return normal(int(node["attrs"]["state_size"]) ** -0.5)
        case "Reshape" | "_rnn_param_concat", _:
            return normal(float(shape[-1]) ** -0.5)
        case _:
            return normal(1.0)


def _rms(array: Any) -> float:
    return float(np.sqrt(np.mean(np.square(array.asnumpy(), dtype=np.float64)))) or 1.0
