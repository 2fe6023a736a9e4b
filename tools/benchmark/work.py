"""Counts the arithmetic and the bytes of a model, for its roofline. Runs beside MXNet."""

import dataclasses
import json
from math import prod

from benchmark.suite import Work, Workload
from reference import graphs, oracle
from reference.nodes import ShapedGraph


def write(workload: Workload) -> None:
    graph = ShapedGraph(oracle.load(workload.symbol), workload.inputs())
    products = sum(_products(graph, index) for index in range(len(graph.nodes)))
    weights = {
        (node["inputs"][1][0], 0)
        for node in graph.nodes
        if node["op"] in ("Convolution", "Deconvolution", "FullyConnected", "RNN")
    }
    arrays = [*workload.inputs().values(), *workload.expected().values()]
    size = 4 * sum(prod(graph.shape(entry)) for entry in weights) + sum(a.nbytes for a in arrays)
    workload.work_file.write_text(json.dumps(dataclasses.asdict(Work(2 * products, size))))


def _products(graph: ShapedGraph, index: int) -> int:
    node = graph.nodes[index]
    if len(node["inputs"]) < 2:
        return 0
    data, weight = map(graph.shape, node["inputs"][:2])
    outputs = prod(graph.shape((index, 0)))
    match node["op"]:
        case "Convolution" | "FullyConnected":
            return outputs * prod(weight[1:])
        case "Deconvolution":
            return prod(data) * prod(weight[1:])
        case "batch_dot" | "_linalg_gemm2":
            transposed = graphs.attributes(node).get("transpose_a") in ("True", "1")
            return outputs * data[-2 if transposed else -1]
        case "RNN":
            return prod(data[:2]) * prod(weight)
        case _:
            return 0
