"""MXNet with its MKLDNN fusions, hybridised with static memory."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import mxnet as mx

from benchmark.engines import Run
from benchmark.suite import Workload
from reference import graphs, oracle
from reference.agreement import Array

VERSION = mx.__version__


class _Hybridised:
    """The operator that Gluon's hybridize makes, without Gluon's work on every call."""

    def __init__(
        self, workload: Workload, static_shape: bool, quantized: Path | None = None
    ) -> None:
        given = workload.inputs()
        if quantized:
            fused = mx.sym.load(str(quantized))
            arrays = mx.nd.load(str(quantized.with_suffix(".params")))
            arrays |= {name: mx.nd.array(array) for name, array in given.items()}
        else:
            graph = oracle.load(workload.symbol)
            arrays = oracle.arguments(graph, workload.params, given)
            fused = graph.get_backend_symbol("MKLDNN")
        names = fused.list_inputs()
        flags = {
            "static_alloc": True,
            "static_shape": static_shape,
            "data_indices": [index for index, name in enumerate(names) if name in given],
            "param_indices": [index for index, name in enumerate(names) if name not in given],
        }
        try:
            self._forward = mx.nd.CachedOp(fused, list(flags.items()))
        except mx.MXNetError:
            # It insists on a gradient, and blocking that costs a copy, so only where there is none.
            blocked = mx.sym.Group([mx.sym.BlockGrad(output) for output in fused])
            self._forward = mx.nd.CachedOp(blocked, list(flags.items()))
        self.arrays = {name: arrays[name] for name in names}

    def __call__(self) -> list[Any]:
        outputs = self._forward(*self.arrays.values())
        return outputs if isinstance(outputs, list) else [outputs]


def load(workload: Workload, threads: int, quantized: Path | None = None) -> Run:
    """MXNet takes its thread count from the environment."""
    network = _Hybridised(workload, static_shape=True, quantized=quantized)

    def run(inputs: Mapping[str, Array]) -> list[Array]:
        for name, array in inputs.items():
            network.arrays[name][:] = array
        return [y.asnumpy() for y in network()]

    return run


def load_for_any_shape(workload: Workload, threads: int) -> Run:
    network = _Hybridised(workload, static_shape=False)
    labels = [name for name in network.arrays if name.startswith(graphs.UNREAD_LABEL)]

    def run(inputs: Mapping[str, Array]) -> list[Array]:
        network.arrays |= {name: mx.nd.array(array) for name, array in inputs.items()}
        network.arrays |= {name: mx.nd.empty(len(inputs["data"])) for name in labels}
        return [y.asnumpy() for y in network()]

    return run


def bind(workload: Workload) -> Callable[[], None]:
    """A call on the workload's inputs that converts nothing."""
    network = _Hybridised(workload, static_shape=True)

    def call() -> None:
        for output in network():
            output.wait_to_read()

    return call
