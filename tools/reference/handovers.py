"""Compares graphs in which rounding can flip an operator, such as a threshold or a ranking.

remx runs the whole graph, and also reports what goes into each such operator. MXNet computes those
values too, so they are compared, but then carries on from remx's. Both sides thus decide on
identical inputs.
"""

import copy

from reference.graphs import Graph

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


def name(number: int) -> str:
    return f"handover{number}"


def reporting(graph: Graph) -> Graph:
    """The graph with one more output for each handover."""
    return {**graph, "heads": graph["heads"] + _entries(graph)}


def resuming(graph: Graph) -> Graph:
    """The same outputs, while each reader of a handover takes it from an input with its `name`."""
    graph, entries = copy.deepcopy(reporting(graph)), _entries(graph)
    first = len(graph["nodes"])
    for node in graph["nodes"]:
        node["inputs"] = [
            [first + entries.index(entry[:2]), 0] if entry[:2] in entries else entry
            for entry in node["inputs"]
        ]
    graph["nodes"] += [{"op": "null", "name": name(k), "inputs": []} for k in range(len(entries))]
    return graph


def _entries(graph: Graph) -> list[list[int]]:
    found = {
        tuple(node["inputs"][slot][:2])
        for node in graph["nodes"]
        for slot in _DECIDING_INPUTS.get(node["op"], [])
    }
    return [list(entry) for entry in sorted(found)]
