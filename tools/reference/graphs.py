"""Reads and cuts symbol JSON without MXNet, which refuses a file with any operator it lacks."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

Graph = dict[str, Any]
Node = dict[str, Any]

# Their second input is a label, which inference does not read.
_LOSS_HEADS = {
    "Softmax",
    "SoftmaxOutput",
    "LinearRegressionOutput",
    "LogisticRegressionOutput",
    "MAERegressionOutput",
}
_SATURATING = {
    "Softmax",
    "SoftmaxOutput",
    "SoftmaxActivation",
    "softmax",
    "LogisticRegressionOutput",
    "sigmoid",
    "_npx_sigmoid",
}
_RESHAPING = {"Reshape", "Flatten", "slice_axis", "transpose", "BlockGrad"}
UNREAD_LABEL = "unread_label"


def read(path: Path) -> Graph:
    graph: Graph = json.loads(path.read_text(encoding="utf-8-sig"), strict=False)
    return graph


def attributes(node: Node) -> dict[str, str]:
    return {**node.get("param", {}), **node.get("attr", {}), **node.get("attrs", {})}


def drop_tuning_hints(graph: Graph) -> Graph:
    """Removes an attribute that NVIDIA's builds write and stock MXNet refuses."""
    for node in graph["nodes"]:
        node.get("attrs", {}).pop("cublas_algo_fwd_prec", None)
    return graph


def cut(graph: Graph, outputs: Sequence[str] | None) -> Graph:
    """Keeps what `outputs` need (the heads, by default), and gives each loss head a bare label."""
    nodes = [dict(node) for node in graph["nodes"]]
    for index, node in enumerate(graph["nodes"]):
        if node["op"] == "WarpCTC":
            # Stock MXNet lacks this plug-in, whose forward pass is a softmax.
            nodes[index] = {"op": "softmax", "name": node["name"], "inputs": node["inputs"][:1]}
        if node["op"] in _LOSS_HEADS:
            nodes[index]["inputs"] = [node["inputs"][0], [len(nodes), 0]]
            nodes.append({"op": "null", "name": f"{UNREAD_LABEL}{index}", "inputs": []})
    heads = graph["heads"] if outputs is None else [_entry(graph, name) for name in outputs]
    order = _post_order(nodes, (head[0] for head in heads))
    position = {old: new for new, old in enumerate(order)}

    def renumber(entries: list[list[int]]) -> list[list[int]]:
        return [[position[entry[0]], *entry[1:]] for entry in entries]

    kept = [{**nodes[index], "inputs": renumber(nodes[index]["inputs"])} for index in order]
    return {
        "nodes": kept,
        "arg_nodes": [index for index, node in enumerate(kept) if node["op"] == "null"],
        "heads": renumber(heads),
        "attrs": graph.get("attrs", {}),
    }


def update_names(graph: Graph) -> Graph:
    """Renames the operators that have since moved into `contrib`."""
    for node in graph["nodes"]:
        if node["op"].startswith("MultiBox"):
            node["op"] = "_contrib_" + node["op"]
    return graph


def logits(graph: Graph) -> list[str]:
    """Names the values that enter a final softmax or sigmoid, where an error could hide."""
    nodes = graph["nodes"]
    names = []
    for head in graph["heads"]:
        node = nodes[head[0]]
        while node["op"] in _RESHAPING:
            node = nodes[node["inputs"][0][0]]
        if node["op"] in _SATURATING or attributes(node).get("act_type") == "sigmoid":
            source, index = node["inputs"][0][:2]
            suffix = index if nodes[source]["op"] == "SliceChannel" else ""
            name = nodes[source]["name"]
            # A name that two nodes share cannot be asked for.
            if sum(other["name"] == name for other in nodes) == 1:
                names.append(f"{name}_output{suffix}")
    return names


def _entry(graph: Graph, output: str) -> list[int]:
    match = re.fullmatch(r"(.*)_output(\d*)", output)
    for index, node in enumerate(graph["nodes"]):
        if match and node["name"] == match[1] and node["op"] != "null":
            return [index, int(match[2] or 0)]
    raise KeyError(f"the graph has no output '{output}'")


def _post_order(nodes: list[Node], roots: Iterable[int]) -> list[int]:
    # Unrolled recurrent networks are deeper than Python's stack.
    order, seen = [], set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        index, expanded = stack.pop()
        if expanded:
            order.append(index)
        elif index not in seen:
            seen.add(index)
            stack.append((index, True))
            stack.extend((entry[0], False) for entry in reversed(nodes[index]["inputs"]))
    return order
