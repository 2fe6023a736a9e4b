"""Rewrites quantised symbol JSON: into its float twin, and into operators that stand alone."""

from reference import graphs
from reference.graphs import Graph, Node

# A node's index and the index of one of its outputs.
Entry = tuple[int, int]

_MEASURING = {"_contrib_quantize_v2", "_contrib_requantize"}
_CONVERSIONS = _MEASURING | {"_contrib_quantize", "_contrib_dequantize"}
_FLOAT_OPERATORS = {
    "_contrib_quantized_act": "Activation",
    "_contrib_quantized_batch_norm": "BatchNorm",
    "_contrib_quantized_concat": "Concat",
    "_contrib_quantized_conv": "Convolution",
    "_contrib_quantized_elemwise_add": "elemwise_add",
    "_contrib_quantized_elemwise_mul": "elemwise_mul",
    "_contrib_quantized_embedding": "Embedding",
    "_contrib_quantized_flatten": "Flatten",
    "_contrib_quantized_fully_connected": "FullyConnected",
    "_contrib_quantized_pooling": "Pooling",
}
_QUANTIZED_ATTRIBUTES = {"min_calib_range", "max_calib_range", "enable_float_output"}


def has_flag(node: Node, name: str) -> bool:
    return graphs.attributes(node).get(name) in ("true", "True", "1")


def is_quantized(node: Node) -> bool:
    return node["op"] in _CONVERSIONS | _FLOAT_OPERATORS.keys() or has_flag(node, "quantized")


def calibrated_range(node: Node) -> float | None:
    """The largest magnitude that the node's output was calibrated for."""
    attributes = graphs.attributes(node)
    if "max_calib_range" not in attributes:
        return None
    return max(abs(float(attributes[f"{end}_calib_range"])) for end in ("min", "max"))


def with_heads(graph: Graph, heads: list[Entry]) -> Graph:
    return graphs.cut({**graph, "heads": [[*head, 0] for head in heads]}, None)


def float_twin(graph: Graph) -> Graph:
    """The same network in float32. The name of a node starts with the index of its origin."""
    nodes: list[Node] = []

    def inline(source: Graph, arguments: list[list[int]], prefix: str | None) -> list[list[int]]:
        places: list[int] = []
        for index, node in enumerate(source["nodes"]):
            inputs = [[places[entry[0]], *entry[1:]] for entry in node["inputs"]]
            origin = prefix or f"{index}/"
            if node["op"] == "null" and prefix:
                places.append(arguments.pop(0)[0])
            elif node["op"] in _CONVERSIONS:
                places.append(inputs[0][0])
            elif node["op"].startswith("_sg_mkldnn"):
                places.append(inline(node["subgraphs"][0], inputs, origin)[0][0])
            else:
                places.append(len(nodes))
                nodes.append(_float_node(node, inputs, origin))
        return [[places[head[0]], *head[1:]] for head in source["heads"]]

    heads = inline(graph, [], None)
    return graphs.cut({**graph, "nodes": nodes, "heads": heads}, None)


def origin_of(twin_node: Node) -> int:
    return int(twin_node["name"].partition("/")[0])


def _float_node(node: Node, inputs: list[list[int]], origin: str) -> Node:
    if node["op"] == "null":
        # MXNet's tool stores the 8-bit form of a weight under this suffix.
        name = node["name"].removesuffix("_quantize")
        return node if name == node["name"] else {"op": "null", "name": name, "inputs": []}
    op: str = _FLOAT_OPERATORS.get(node["op"]) or node["op"]
    if op != node["op"]:
        inputs = inputs[: {"BatchNorm": 5, "Embedding": 2}.get(op, len(inputs) // 3)]
    attributes = graphs.attributes(node)
    kept = {key: attributes[key] for key in attributes.keys() - _QUANTIZED_ATTRIBUTES}
    return {"op": op, "name": origin + node["name"], "attrs": kept, "inputs": inputs}


def quantized_outputs(graph: Graph) -> list[Entry]:
    return [
        (index, output)
        for index, node in enumerate(graph["nodes"])
        if is_quantized(node)
        for output in range(1 if _gives_floats(node) else 3)
    ]


def _gives_floats(node: Node) -> bool:
    return node["op"] == "_contrib_dequantize" or has_flag(node, "enable_float_output")


def isolate(graph: Graph) -> tuple[Graph, dict[str, Entry]]:
    """Gives each quantised node variables in place of its computed inputs.

    Returns a graph whose heads are `quantized_outputs`, and the value behind each new variable.
    """
    nodes = list(graph["nodes"])
    sources: dict[str, Entry] = {}
    variables: dict[Entry, int] = {}

    def variable(index: int, output: int) -> list[int]:
        if (index, output) not in variables:
            name = f"value{index}_{output}"
            sources[name] = index, output
            variables[index, output] = len(nodes)
            nodes.append({"op": "null", "name": name, "inputs": []})
        return [variables[index, output], 0, 0]

    for index, node in enumerate(graph["nodes"]):
        if is_quantized(node):
            inputs = [
                entry if nodes[entry[0]]["op"] == "null" else variable(*entry[:2])
                for entry in node["inputs"]
            ]
            nodes[index] = {**node, "inputs": inputs}
    return with_heads({**graph, "nodes": nodes}, quantized_outputs(graph)), sources


def fixed_ranges(graph: Graph) -> set[Entry]:
    """The minima and maxima that do not depend on the graph's inputs."""
    fixed: set[Entry] = set()
    for index, node in enumerate(graph["nodes"]):
        inherited = node["op"] not in _MEASURING and all(
            tuple(entry[:2]) in fixed for entry in node["inputs"] if entry[1]
        )
        if is_quantized(node) and (calibrated_range(node) is not None or inherited):
            fixed |= {(index, 1), (index, 2)}
    return fixed
