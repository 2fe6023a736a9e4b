"""A graph's nodes one at a time: the shapes that MXNet infers, and what MXNet computes."""

import ctypes
import json
from collections.abc import Mapping, Sequence
from typing import Any

import mxnet as mx
import numpy as np

from reference import graphs
from reference.agreement import Array
from reference.catalog import Shape

_ANNOTATION_SUFFIXES = ("__", "_mult", "ctx_group", "mirror_stage", "force_mirroring")


def to_mxnet(array: Array) -> Any:
    return mx.nd.array(np.ascontiguousarray(array), dtype=array.dtype)


def invoke(op: str, attributes: Mapping[str, str], inputs: list[Any]) -> list[Any]:
    """Only MXNet's lowest layer takes a name and attributes as a file has them."""
    handle = ctypes.c_void_p()
    mx.base.check_call(mx.base._LIB.NNGetOpHandle(op.encode(), ctypes.byref(handle)))
    outputs = mx.nd._internal._imperative_invoke(
        handle.value, inputs, list(attributes), list(attributes.values()), None, False, True
    )
    return list(outputs)


class ShapedGraph:
    """The nodes of `symbol` in topological order, shaped for the arrays in `given`."""

    def __init__(self, symbol: Any, given: Mapping[str, Any]) -> None:
        saved = json.loads(symbol.tojson())
        self.nodes: list[graphs.Node] = saved["nodes"]
        self.heads: list[list[int]] = saved["heads"]
        internals = symbol.get_internals()
        known = {name: given[name].shape for name in symbol.list_inputs() if name in given}
        _, shapes, _ = internals.infer_shape_partial(**known)
        # Both graphs are numbered by the same walk.
        entries = (tuple(head[:2]) for head in json.loads(internals.tojson())["heads"])
        self._shapes: dict[tuple[int, ...], Shape] = dict(zip(entries, shapes, strict=True))

    def shape(self, entry: Sequence[int]) -> Shape:
        """The shape of an output, given as a node's index and the output's."""
        return self._shapes[entry[0], entry[1]]

    def evaluate(self, index: int, inputs: list[Any]) -> list[Any]:
        node = self.nodes[index]
        attributes = {
            key: text
            for key, text in graphs.attributes(node).items()
            if not key.endswith(_ANNOTATION_SUFFIXES)
        }
        if node["op"] == "_zeros":
            # Its own attribute may leave the batch to be inferred.
            attributes["shape"] = str(self.shape((index, 0)))
        return invoke(node["op"], attributes, inputs)
