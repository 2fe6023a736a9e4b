"""Seeded float weights for a quantised graph: exact in oneDNN, and alive within its ranges.

The graph's float twin is run one original node at a time, and each weighted layer is then scaled.
"""

import json
from collections.abc import Mapping
from typing import Any

import mxnet as mx
import numpy as np

from reference import graphs, quantized_graphs
from reference.agreement import Array
from reference.nodes import ShapedGraph, to_mxnet
from reference.quantized_graphs import calibrated_range, has_flag
from reference.quantized_weights import exact_steps, settle_peaks

_LINEAR = {"Convolution", "FullyConnected"}


def seed_weights(
    graph: graphs.Graph, inputs: Mapping[str, Array], seed: int, fit: bool
) -> dict[str, Array]:
    """Returns the twin's weights. With `fit`, layers fill their calibrated ranges."""
    seeder = _Seeder(graph, inputs, np.random.default_rng(seed))
    limits = _limits(graph) if fit else {}
    layers: dict[int, list[int]] = {}
    for index, node in enumerate(seeder.twin.nodes):
        if node["op"] != "null":
            layers.setdefault(quantized_graphs.origin_of(node), []).append(index)
    for origin, layer in sorted(layers.items()):
        seeder.seed_layer(graph["nodes"][origin], layer, limits.get(origin))
    return {
        name: array
        for name, array in seeder.variables.items()
        if name not in inputs and not name.startswith(graphs.UNREAD_LABEL)
    }


def _limits(graph: graphs.Graph) -> dict[int, float]:
    """The largest output for each calibrated node, such that later residual sums fit too."""
    nodes = graph["nodes"]
    limits = {index: limit for index, node in enumerate(nodes) if (limit := calibrated_range(node))}
    for index in sorted(limits, reverse=True):
        if has_flag(nodes[index], "with_sum"):
            addend = nodes[index]["inputs"][-1][0]
            room = 1.0 if has_flag(nodes[addend], "with_sum") else 0.6
            limits[addend] = min(limits.get(addend, np.inf), room * limits[index])
    return limits


class _Seeder:
    def __init__(
        self, graph: graphs.Graph, inputs: Mapping[str, Array], rng: np.random.Generator
    ) -> None:
        symbol = mx.sym.load_json(json.dumps(quantized_graphs.float_twin(graph)))
        self.twin = ShapedGraph(symbol, inputs)
        self.variables = dict(inputs)
        self._rng = rng
        self._results: dict[int, list[Any]] = {}

    def seed_layer(self, origin: graphs.Node, layer: list[int], limit: float | None) -> None:
        """Seeds and runs `layer`, the twin's nodes that stand for `origin`."""
        nodes = [self.twin.nodes[index] for index in layer]
        shifts = [name for node in nodes for name in self._draw_missing(node)]
        if nodes[0]["op"] not in _LINEAR:
            self._run(layer)
            return
        name = self._name(nodes[0]["inputs"][1])
        folded_scale = self._folded_scale(nodes, len(self.variables[name]))
        per_filter = has_flag(origin, "channel_wise_quantize") or (
            origin["op"] == "_sg_mkldnn_conv" and calibrated_range(origin) is not None
        )
        if quantized_graphs.is_quantized(origin):
            steps = exact_steps(self._rng, self.variables[name].shape, per_filter)
            # MXNet quantises every filter of group g with the scale of filter g, and undoes that
            # with the filter's own. The result is right only if the two are equal.
            grouped = 1 < int(graphs.attributes(nodes[0]).get("num_group", 1)) < len(steps)
            varied = per_filter and not grouped
            scales = self._rng.uniform(0.7, 1.3, len(steps)) if varied else 1 / folded_scale
            self.variables[name] = np.ascontiguousarray((steps.T * scales).T, np.float32)
        self.variables[name] /= _rms(self._run(layer[:1]))

        def amplify(gain: float) -> float:
            for scaled in {name, *shifts}:
                self.variables[scaled] *= np.float32(gain)
            return float(np.abs(self._run(layer)).max())

        if limit is None:
            amplify(1)
        elif has_flag(origin, "with_sum"):
            # The addend is given, so only the branch can make room.
            peak = amplify(limit / 16)
            for _ in range(3):
                if peak > limit:
                    peak = amplify(0.5)
        else:
            amplify(0.9 * limit / amplify(1))
        settle_peaks(self.variables[name], folded_scale)

    def _draw_missing(self, node: graphs.Node) -> list[str]:
        """Draws the node's weights, and names those that are added to its result."""
        shifts = []
        for slot, entry in enumerate(node["inputs"]):
            name, shape = self._name(entry), self.twin.shape(entry)
            if self.twin.nodes[entry[0]]["op"] != "null" or name in self.variables:
                continue
            values = self._rng.standard_normal(shape, np.float32)
            if node["op"] == "BatchNorm" and slot in (1, 4):
                values = self._rng.uniform(0.7, 1.3, shape).astype(np.float32)
            elif node["op"] in _LINEAR | {"BatchNorm"} and slot > 1:
                values *= 0.1
                shifts.append(name)
            elif node["op"] in _LINEAR:
                values /= np.sqrt(np.prod(shape[1:]))
            self.variables[name] = values
        return shifts

    def _folded_scale(self, nodes: list[graphs.Node], filters: int) -> Array:
        """BatchNorm's factor, rounded as MXNet rounds it: once, from double precision."""
        for node in nodes:
            if node["op"] == "BatchNorm":
                gamma, _, _, variance = (self.variables[self._name(e)] for e in node["inputs"][1:])
                attributes = graphs.attributes(node)
                fixed = "fix_gamma" not in attributes or has_flag(node, "fix_gamma")
                deviation = np.sqrt(variance.astype(float) + float(attributes.get("eps", 1e-3)))
                return np.asarray((1 if fixed else gamma) / deviation, np.float32)
        return np.ones(filters, np.float32)

    def _name(self, entry: list[int]) -> str:
        return str(self.twin.nodes[entry[0]]["name"])

    def _run(self, layer: list[int]) -> Array:
        for index in layer:
            inputs = [
                self._results[entry[0]][entry[1]]
                if entry[0] in self._results
                else to_mxnet(self.variables[self._name(entry)])
                for entry in self.twin.nodes[index]["inputs"]
            ]
            self._results[index] = self.twin.evaluate(index, inputs)
        return np.asarray(self._results[layer[-1]][0].asnumpy())


def _rms(array: Array) -> float:
    return float(np.sqrt(np.mean(np.square(array, dtype=np.float64))))
