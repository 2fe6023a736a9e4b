"""What MXNet's MKLDNN path says. Called through `quantized.start_quantized_oracle`."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import mxnet as mx
from mxnet.contrib import quantization

from reference import graphs, oracle, quantized_graphs, quantized_seeding, seeding
from reference.agreement import Array
from reference.nodes import to_mxnet
from reference.quantized import Case
from reference.snapshot import Snapshot

read_params = oracle.read_params
run = oracle.run
write_params = oracle.write_params
write_symbol = oracle.write_symbol
write_zoo_symbol = oracle.write_zoo_symbol


def quantize(
    source: Path, files: Snapshot, inputs: Mapping[str, Array], seed: int, **options: Any
) -> None:
    """Seeds a float graph and quantises it with MXNet's tool, which is given `options`."""
    symbol = oracle.load(source)
    auxiliary = set(symbol.list_auxiliary_states())
    options = {"calib_mode": "naive", "quantized_dtype": "auto", **options}

    def with_tool(weights: Mapping[str, Array]) -> tuple[Any, dict[str, Any]]:
        quantized, arguments, states = quantization.quantize_model_mkldnn(
            symbol,
            {name: to_mxnet(weights[name]) for name in weights.keys() - auxiliary},
            {name: to_mxnet(weights[name]) for name in auxiliary},
            data_names=list(inputs),
            label_names=None,
            calib_data=mx.io.NDArrayIter(dict(inputs), batch_size=len(next(iter(inputs.values())))),
            **options,
        )
        return quantized, arguments | states

    # Which weights are exact depends on what the tool fuses, so a first pass finds that out.
    draft, _ = with_tool(seeding.seed_weights(symbol, inputs, seed))
    weights = quantized_seeding.seed_weights(json.loads(draft.tojson()), inputs, seed, fit=False)
    quantized, arrays = with_tool(weights)
    quantized.save(str(files.symbol))
    _save_params(quantized, arrays, files.params)
    _save_twin_params(weights, files.params)


def seed_params(symbol: Path, params: Path, inputs: Mapping[str, Array], seed: int) -> None:
    """Saves weights that suit the calibrated ranges of a graph that is already quantised."""
    weights = quantized_seeding.seed_weights(graphs.read(symbol), inputs, seed, fit=True)
    graph = oracle.load(symbol)
    arrays = {name: to_mxnet(array) for name, array in weights.items()}
    _save_params(graph, arrays | quantization._quantize_params(graph, arrays, {}), params)
    _save_twin_params(weights, params)


def run_float_twin(
    symbol: Path, params: Path, inputs: Mapping[str, Array], outputs: Sequence[str] | None = None
) -> list[Array]:
    """Runs the network in float32, for a `params` that `quantize` or `seed_params` wrote."""
    twin = quantized_graphs.float_twin(graphs.cut(graphs.read(symbol), outputs))
    return run(_write(twin, params.with_name("twin-symbol.json")), _twin_params(params), inputs)


def isolate(symbol: Path, params: Path, inputs: Mapping[str, Array]) -> Case:
    """Saves, beside `params`, a graph of every quantised node on the inputs that MXNet gives it.

    A range that the original graph fixes is a weight here, so that it is still a constant.
    """
    graph = graphs.read(symbol)
    isolated, sources = quantized_graphs.isolate(graph)
    outputs = quantized_graphs.quantized_outputs(graph)
    entries = list(dict.fromkeys([*outputs, *sources.values()]))
    opened = _write(quantized_graphs.with_heads(graph, entries), params.with_name("open.json"))
    values = dict(zip(entries, run(opened, params, inputs), strict=True))

    fixed = quantized_graphs.fixed_ranges(graph)
    used = {node["name"] for node in isolated["nodes"]}
    given = {name: array for name, array in inputs.items() if name in used}
    weights = {key: array for key, array in read_params(params).items() if key[4:] in used}
    for name, entry in sources.items():
        if entry in fixed:
            weights[f"arg:{name}"] = values[entry]
        else:
            given[name] = values[entry]
    write_params(weights, params.with_name("isolated-0000.params"))
    return Case(
        _write(isolated, params.with_name("isolated-symbol.json")),
        params.with_name("isolated-0000.params"),
        given,
        [f"{graph['nodes'][index]['name']}[{output}]" for index, output in outputs],
        [values[entry] for entry in outputs],
    )


def _write(graph: graphs.Graph, path: Path) -> Path:
    path.write_text(json.dumps(graph, indent=1))
    return path


def _save_params(symbol: Any, arrays: Mapping[str, Any], path: Path) -> None:
    auxiliary = set(symbol.list_auxiliary_states())
    names = [name for name in symbol.list_inputs() if name in arrays]
    keyed = {f"{'aux' if name in auxiliary else 'arg'}:{name}": arrays[name] for name in names}
    mx.nd.save(str(path), keyed)


def _twin_params(params: Path) -> Path:
    return params.with_name("twin-0000.params")


def _save_twin_params(weights: Mapping[str, Array], params: Path) -> None:
    write_params(weights, _twin_params(params))
