"""Writes the peers' ONNX graph as JSON without its weights, in the reference environment."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
from onnx import helper, numpy_helper

MOST_KEPT_FLOATS = 8


def write(source: Path, inputs: Sequence[str], target: Path) -> None:
    graph = onnx.load(source).graph
    nodes = [
        {
            "op": node.op_type,
            "inputs": list(node.input),
            "output": node.output[0],
            "attributes": {a.name: helper.get_attribute_value(a) for a in node.attribute},
        }
        for node in graph.node
    ]
    recipe = {
        "inputs": list(inputs),
        "outputs": [output.name for output in graph.output],
        "constants": {tensor.name: _describe(tensor) for tensor in graph.initializer},
        "nodes": nodes,
    }
    target.write_text(json.dumps(recipe, default=bytes.decode))


def _describe(tensor: Any) -> dict[str, Any]:
    array = numpy_helper.to_array(tensor)
    if array.dtype.kind == "f" and array.size > MOST_KEPT_FLOATS:
        moments = {"mean": float(array.mean()), "deviation": float(array.std())}
        return {"shape": array.shape, "least": float(array.min()), **moments}
    return {"values": array.tolist(), "is_float": array.dtype.kind == "f"}
