"""Writes the ONNX file that the peers run: static shapes, constants folded, no training nodes.

MXNet's own exporter lacks or mistranslates operators of several suite models, and computes shapes
at run time, which would handicap the peers. Every run checks their results against MXNet.
"""

import ast
import functools
from collections.abc import Sequence
from typing import Any

import mxnet as mx
import numpy as np
import onnx
from onnx import helper, numpy_helper

from benchmark.onnx_operators import TRANSLATIONS
from benchmark.suite import Workload
from reference import graphs, oracle
from reference.agreement import Array
from reference.catalog import Shape
from reference.nodes import ShapedGraph

_OPSET = 17
# How many of an operator's first inputs it reads values from. The others only lend their shape.
_VALUE_INPUTS = {"ones_like": 0, "zeros_like": 0, "slice_like": 1}


def write(workload: Workload) -> None:
    partial = workload.onnx.with_suffix(".partial")
    partial.write_bytes(Exporter(workload).model().SerializeToString())
    partial.rename(workload.onnx)


class Exporter:
    def __init__(self, workload: Workload) -> None:
        symbol = oracle.load(workload.symbol)
        self._inputs = workload.inputs()
        self._variables = oracle.arguments(symbol, workload.params, self._inputs)
        self.graph = ShapedGraph(symbol, self._variables)
        self._nodes: list[Any] = []
        self._initializers: list[Any] = []
        self._names: dict[int, list[str]] = {}
        self._constant: set[int] = set()

    def model(self) -> Any:
        for index, node in enumerate(self.graph.nodes):
            read = node["inputs"][: _VALUE_INPUTS.get(node["op"])]
            if node["op"] == "null" and node["name"] in self._inputs:
                self._names[index] = [node["name"]]
            elif all(map(self.is_constant, read)):
                self._constant.add(index)
            elif node["op"] not in TRANSLATIONS:
                raise NotImplementedError(f"onnx_operators.py has no row for {node['op']}")
            else:
                names = TRANSLATIONS[node["op"]](Layer(self, index))
                self._names[index] = [names] if isinstance(names, str) else names
        inputs = [_declare(name, array.shape) for name, array in self._inputs.items()]
        outputs = [_declare(self.name(head), self.graph.shape(head)) for head in self.graph.heads]
        graph = helper.make_graph(self._live_nodes(outputs), "model", inputs, outputs)
        read_names = {name for node in graph.node for name in node.input}
        graph.initializer.extend(t for t in self._initializers if t.name in read_names)
        return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", _OPSET)])

    def is_constant(self, entry: Sequence[int]) -> bool:
        return entry[0] in self._constant

    def value(self, entry: Sequence[int]) -> Array:
        """The value of a constant, as MXNet computes it."""
        return np.asarray(self._evaluate(entry).asnumpy())

    def name(self, entry: Sequence[int]) -> str:
        if self.is_constant(entry):
            return self.constant(self.value(entry))
        return self._names[entry[0]][entry[1]]

    def constant(self, array: Array) -> str:
        name = f"constant{len(self._initializers)}"
        self._initializers.append(numpy_helper.from_array(array, name))
        return name

    def emit(self, op: str, operands: Sequence[str | Array], attributes: dict[str, Any]) -> str:
        name = f"{op}{len(self._nodes)}"
        names = [x if isinstance(x, str) else self.constant(x) for x in operands]
        self._nodes.append(helper.make_node(op, names, [name], name=name, **attributes))
        return name

    def _evaluate(self, entry: Sequence[int]) -> Any:
        node = self.graph.nodes[entry[0]]
        if not self.is_constant(entry):
            return mx.nd.zeros(self.graph.shape(entry))
        if node["op"] == "null":
            return self._variables[node["name"]]
        return self.graph.evaluate(entry[0], list(map(self._evaluate, node["inputs"])))[entry[1]]

    def _live_nodes(self, outputs: list[Any]) -> list[Any]:
        wanted, live = {output.name for output in outputs}, []
        for node in reversed(self._nodes):
            if node.name in wanted:
                wanted.update(node.input)
                live.append(node)
        return live[::-1]


class Layer:
    """One MXNet node, as a translation sees it."""

    def __init__(self, exporter: Exporter, index: int) -> None:
        node = exporter.graph.nodes[index]
        self._exporter = exporter
        self._entries = node["inputs"]
        self._attributes = graphs.attributes(node)
        self.input_shapes: list[Shape] = list(map(exporter.graph.shape, self._entries))
        self.shape: Shape = exporter.graph.shape((index, 0))

    @functools.cached_property
    def inputs(self) -> list[str]:
        return list(map(self._exporter.name, self._entries))

    @property
    def data(self) -> str:
        return self.input(0)

    def input(self, slot: int) -> str:
        return self._exporter.name(self._entries[slot])

    def value(self, slot: int) -> Array:
        return self._exporter.value(self._entries[slot])

    def broadcastable(self, slot: int) -> str | Array:
        """An input, as a scalar if it is a constant with one value throughout."""
        if self._exporter.is_constant(self._entries[slot]):
            value = self.value(slot)
            return np.asarray(value.flat[0]) if value.min() == value.max() else value
        return self.input(slot)

    def get(self, key: str, default: object = None) -> Any:
        try:
            return ast.literal_eval(self._attributes[key])
        except KeyError:
            return default
        except ValueError:
            return self._attributes[key]

    def emit(self, op: str, *operands: str | Array, **attributes: object) -> str:
        return self._exporter.emit(op, operands, attributes)


def _declare(name: str, shape: Shape) -> Any:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
