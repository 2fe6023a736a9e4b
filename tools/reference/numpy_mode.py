"""Recorded calls of `np` and `npx`, as MXNet 1.9.1 or 2.0 exports and computes them.

`operator(name, *inputs, **attributes)` calls one that has no public function. The functions here
are called through `remote.start_oracle`.
"""

import ctypes
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import mxnet as mx

from reference import symbols
from reference.agreement import Array

mx.npx.set_np()


def export(outputs: list[symbols.Symbol], inputs: Mapping[str, Array], path: Path) -> None:
    """Saves the graph by the route of a hybridised block, which spells attributes its own way."""
    variables = {name: mx.sym.var(name).as_np_ndarray() for name in inputs}
    if mx.__version__.startswith("1."):
        api = SimpleNamespace(var=variables.get, np=mx.sym.np, npx=mx.sym.npx, operator=_compose)
        graph = mx.sym.Group([head.as_nd_ndarray() for head in symbols.replay(outputs, api)])
    else:
        tracing = mx._deferred_compute
        arrays = _to_mxnet(inputs)
        tracing.set_variable(list(arrays.values()), list(variables.values()))
        with tracing.context():
            graph = tracing.get_symbol(_call(outputs, arrays))
    graph.save(str(path))


def evaluate(outputs: list[symbols.Symbol], inputs: Mapping[str, Array]) -> list[Array]:
    return [output.asnumpy() for output in _call(outputs, _to_mxnet(inputs))]


def _to_mxnet(inputs: Mapping[str, Array]) -> dict[str, Any]:
    return {name: mx.np.array(array, dtype=array.dtype) for name, array in inputs.items()}


def _call(outputs: list[symbols.Symbol], arrays: Mapping[str, Any]) -> list[Any]:
    api = SimpleNamespace(var=arrays.get, np=mx.np, npx=mx.npx, operator=_invoke)
    return symbols.replay(outputs, api)


def _invoke(name: str, *inputs: Any, **attributes: object) -> Any:
    keys, values = list(attributes), list(map(str, attributes.values()))
    return mx.nd._internal._imperative_invoke(_find(name), inputs, keys, values, None, True, False)


def _compose(name: str, *inputs: Any, **attributes: object) -> Any:
    keys, values = list(attributes), list(map(str, attributes.values()))
    return mx.sym._internal._symbol_creator(
        _find(name), inputs, {}, keys, values, name, True, False
    )


def _find(name: str) -> int | None:
    handle = ctypes.c_void_p()
    mx.base.check_call(mx.base._LIB.NNGetOpHandle(name.encode(), ctypes.byref(handle)))
    return handle.value
