"""Compares graphs in which rounding can flip an operator, such as a threshold or a ranking.

remx runs the whole graph, and also reports what goes into each such operator. MXNet computes those
values too, so they are compared, but then carries on from remx's. Both sides thus decide on
identical inputs.
"""

import copy
from collections.abc import Sequence

import numpy as np

from reference.agreement import Array
from reference.graphs import Graph, Node, attributes

# The inputs that each operator decides on.
_DECIDING_INPUTS = {
    "ROIPooling": [1],
    "_contrib_box_nms": [0],
    "_contrib_MultiBoxDetection": [0],
    "_contrib_MultiBoxTarget": [0, 2],
    "_greater_scalar": [0],
    "_lesser_scalar": [0],
    "argsort": [0],
    "broadcast_equal": [0, 1],
    "topk": [0],
}


def reporting(graph: Graph) -> Graph:
    """The graph with one more output for each handover."""
    return {**graph, "heads": graph["heads"] + _entries(graph)}


def resuming(graph: Graph, values: Sequence[Array]) -> tuple[Graph, dict[str, Array]]:
    """The same outputs, with each handover read from a further input; and those inputs."""
    graph, entries = copy.deepcopy(reporting(graph)), _entries(graph)
    nodes, inputs = graph["nodes"], dict[str, Array]()
    for node in list(nodes):
        for slot, entry in enumerate(node["inputs"]):
            if entry[:2] not in entries:
                continue
            value, name = values[entries.index(entry[:2])], f"handover{len(inputs)}"
            inputs[name] = _without_ties(value, node) if node["op"] == "argsort" else value
            node["inputs"][slot] = [len(nodes), 0]
            nodes.append({"op": "null", "name": name, "inputs": []})
    return graph, inputs


def _without_ties(values: Array, argsort: Node) -> Array:
    """Ranks in the same order, with the first of equal values first. MXNet would take any."""
    settings = attributes(argsort)
    axis = int(settings.get("axis", -1))
    sign = -1 if settings.get("is_ascend") in ("False", "0") else 1
    ranks = np.argsort(np.argsort(sign * values, axis, kind="stable"), axis)
    return (sign * ranks).astype(values.dtype)


def _entries(graph: Graph) -> list[list[int]]:
    found = {
        tuple(node["inputs"][slot][:2])
        for node in graph["nodes"]
        for slot in _DECIDING_INPUTS.get(node["op"], [])
    }
    return [list(entry) for entry in sorted(found)]
