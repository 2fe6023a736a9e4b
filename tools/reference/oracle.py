"""What real MXNet says. These functions are called through `remote.start_oracle`."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import mxnet as mx

from reference import custom, graphs, seeding, symbols
from reference.agreement import Array
from reference.nodes import to_mxnet

for _name, _definition in custom.OPERATORS.items():
    custom.register_with_mxnet(mx, _name, _definition)


def write_symbol(outputs: list[symbols.Symbol], path: Path) -> None:
    """Saves recorded expressions as one graph. Unnamed nodes are numbered from zero."""
    with mx.name.NameManager():
        heads = symbols.replay(outputs, mx.sym)
    mx.sym.Group([head.as_nd_ndarray() if _is_numpy(head) else head for head in heads]).save(
        str(path), remove_amp_cast=False
    )


def write_zoo_symbol(name: str, path: Path) -> None:
    """Saves an architecture from Gluon's model zoo."""
    with mx.name.NameManager():
        network = mx.gluon.model_zoo.vision.get_model(name, prefix="")
        network(mx.sym.var("data")).save(str(path))


def write_cut_symbol(source: Path, outputs: Sequence[str] | None, path: Path) -> None:
    """Saves the part of a graph that `outputs` need."""
    path.write_text(json.dumps(graphs.cut(graphs.read(source), outputs), indent=1))


def partition(symbol: Path, backend: str) -> None:
    """Rewrites a saved graph with the fused operators of `backend`."""
    mx.sym.load(str(symbol)).get_backend_symbol(backend).save(str(symbol))


def write_params(arrays: Mapping[str, Array], path: Path, symbol: Path | None = None) -> None:
    """The weights that `symbol` declares sparse are stored so."""
    stored = {key: to_mxnet(array) for key, array in arrays.items()}
    mx.nd.save(str(path), _as_declared(load(symbol), stored) if symbol else stored)


def read_params(path: Path) -> dict[str, Array]:
    """Returns dense arrays under their keys as stored."""
    try:
        arrays = mx.nd.load(str(path))
    except mx.MXNetError:
        # MXNet reads a file only in the shape mode that wrote it.
        with mx.np_shape():
            arrays = mx.nd.load(str(path))
    return {key: array.asnumpy() for key, array in dict(arrays).items()}


def seed_params(
    symbol: Path,
    path: Path,
    inputs: Mapping[str, Array],
    outputs: Sequence[str] | None = None,
    weights: Mapping[str, Array] | None = None,
    seed: int = 0,
) -> None:
    """Saves a checkpoint with `weights`, and seeded values for the rest that `outputs` need."""
    graph = load(symbol, outputs)
    weights = dict(weights or {})
    weights |= seeding.seed_weights(graph, {**inputs, **weights}, seed)
    auxiliary = set(graph.list_auxiliary_states())
    write_params(
        {f"{'aux' if name in auxiliary else 'arg'}:{name}": weights[name] for name in weights}, path
    )


def output_names(symbol: Path, outputs: Sequence[str] | None = None) -> list[str]:
    return list(load(symbol, outputs).list_outputs())


def run(
    symbol: Path, params: Path, inputs: Mapping[str, Array], outputs: Sequence[str] | None = None
) -> list[Array]:
    """Runs inference and returns the outputs in order."""
    with mx.np_shape("is_np_shape" in graphs.read(symbol).get("attrs", {})):
        graph = load(symbol, outputs)
        arrays = arguments(graph, params, inputs)
        executor = graph.bind(mx.cpu(), args=arrays, aux_states=arrays, grad_req="null")
        return [output.asnumpy() for output in executor.forward(is_train=False)]


def load(path: Path, outputs: Sequence[str] | None = None) -> Any:
    graph = graphs.cut(graphs.update_names(graphs.read(path)), outputs)
    return mx.sym.load_json(json.dumps(graphs.drop_tuning_hints(graph)))


def arguments(graph: Any, params: Path, inputs: Mapping[str, Array]) -> dict[str, Any]:
    """Gives the variables of a loaded graph their values. Labels get zeros."""
    values = {key.split(":", 1)[-1]: array for key, array in read_params(params).items()}
    values |= inputs
    arrays = {name: to_mxnet(values[name]) for name in graph.list_inputs() if name in values}
    labels = [name for name in graph.list_arguments() if name.startswith(graphs.UNREAD_LABEL)]
    if labels:
        inferred, _, _ = graph.infer_shape(**{name: array.shape for name, array in arrays.items()})
        shapes = dict(zip(graph.list_arguments(), inferred, strict=True))
        arrays |= {name: mx.nd.zeros(shapes[name]) for name in labels}
    return _as_declared(graph, arrays)


def _as_declared(graph: Any, arrays: dict[str, Any]) -> dict[str, Any]:
    """Gives each array the storage type of its variable."""
    for name, attributes in graph.attr_dict().items():
        if storage := {"1": "row_sparse", "2": "csr"}.get(attributes.get("__storage_type__")):
            for key in {name, f"arg:{name}"} & arrays.keys():
                arrays[key] = arrays[key].tostype(storage)
    return arrays


def _is_numpy(symbol: Any) -> bool:
    return isinstance(symbol, mx.sym.np._Symbol)
