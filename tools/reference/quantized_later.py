"""What MXNet 2.0's quantisation tool makes of a graph, and what its oneDNN path then computes."""

import functools
import json
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import mxnet as mx
from mxnet.contrib import quantization

from reference import graphs, oracle, quantized_graphs, symbols
from reference.agreement import Array
from reference.quantized import Case
from reference.snapshot import Snapshot

mx.npx.set_np()


def quantize(
    outputs: list[symbols.Symbol],
    inputs: Mapping[str, Array],
    weights: Mapping[str, Array],
    files: Snapshot,
    dedup_subgraph: bool = False,
    **options: Any,
) -> list[Array]:
    """Exports recorded calls after `quantize_net` with `options`. Returns their float results."""

    class Network(mx.gluon.HybridBlock):  # type: ignore[misc]
        def forward(self, *data: Any) -> list[Any]:
            arrays = {name: getattr(self, name).data() for name in weights}
            arrays |= zip(inputs, data, strict=True)
            api = SimpleNamespace(var=arrays.get, np=mx.np, npx=mx.npx, elemwise_add=_elemwise_add)
            return symbols.replay(outputs, api)

    network = Network()
    for name, array in weights.items():
        values = mx.init.Constant(_to_mxnet(array))
        setattr(network, name, mx.gluon.Parameter(name, shape=array.shape, init=values))
    network.initialize()
    floats = [output.asnumpy() for output in network(*map(_to_mxnet, inputs.values()))]
    samples = mx.gluon.data.ArrayDataset(*map(_to_mxnet, inputs.values()))
    loader = mx.gluon.data.DataLoader(samples, batch_size=len(samples))
    # The tool has no way to pass this option to the partitioner.
    partition = functools.partialmethod(mx.sym.Symbol.optimize_for, dedup_subgraph=True)
    with mock.patch.object(
        mx.sym.Symbol, "optimize_for", partition if dedup_subgraph else mx.sym.Symbol.optimize_for
    ):
        quantized = quantization.quantize_net(
            network, calib_data=loader, calib_mode="naive", **options
        )
    quantized.export(str(files.folder / "model"))
    return floats


def isolate(symbol: Path, params: Path, inputs: Mapping[str, Array]) -> Case:
    """Saves, beside `params`, a graph of every quantised node on the inputs that MXNet gives it."""
    graph = graphs.read(symbol)
    isolated, sources = quantized_graphs.isolate(graph)
    outputs = quantized_graphs.quantized_outputs(graph)
    entries = list(dict.fromkeys([*outputs, *sources.values()]))
    results = _run(quantized_graphs.with_heads(graph, entries), params, inputs)
    values = dict(zip(entries, results, strict=True))
    used = {node["name"] for node in isolated["nodes"]}
    given = {name: array for name, array in inputs.items() if name in used}
    path = params.with_name("isolated-symbol.json")
    path.write_text(json.dumps(isolated, indent=1))
    return Case(
        path,
        params,
        given | {name: values[entry] for name, entry in sources.items()},
        [f"{graph['nodes'][index]['name']}[{output}]" for index, output in outputs],
        [values[entry] for entry in outputs],
    )


def run(symbol: Path, params: Path | None, inputs: Mapping[str, Array]) -> list[Array]:
    return _run(graphs.read(symbol), params, inputs)


def _run(graph: graphs.Graph, params: Path | None, inputs: Mapping[str, Array]) -> list[Array]:
    symbol = mx.sym.fromjson(json.dumps(graph))
    stored = oracle.read_params(params) if params else {}
    values = {key[4:]: array for key, array in stored.items()} | dict(inputs)
    arrays = {name: _to_mxnet(values[name]) for name in symbol.list_inputs()}
    executor = symbol._bind(mx.cpu(), args=arrays, aux_states=arrays, grad_req="null")
    return [output.asnumpy() for output in executor.forward(is_train=False)]


def _elemwise_add(left: Any, right: Any) -> Any:
    """A dense layer absorbs this operator, but not `np.add`."""
    return mx.nd.elemwise_add(left.as_nd_ndarray(), right.as_nd_ndarray()).as_np_ndarray()


def _to_mxnet(array: Array) -> Any:
    return mx.np.array(array, dtype=array.dtype)
