"""MXNet with its MKLDNN fusions, hybridised with static shapes and memory."""

from collections.abc import Mapping

import mxnet as mx

from benchmark.engines import Run
from benchmark.suite import Workload
from reference import oracle
from reference.agreement import Array

VERSION = mx.__version__


def load(workload: Workload, threads: int) -> Run:
    """MXNet takes its thread count from the environment."""
    graph, given = oracle.load(workload.symbol), workload.inputs()
    arrays = oracle.arguments(graph, workload.params, given)
    fused = graph.get_backend_symbol("MKLDNN")
    names = fused.list_inputs()
    # The operator that Gluon's hybridize makes, without Gluon's work on every call.
    flags = {
        "static_alloc": True,
        "static_shape": True,
        "data_indices": [index for index, name in enumerate(names) if name in given],
        "param_indices": [index for index, name in enumerate(names) if name not in given],
    }
    forward = mx.nd.CachedOp(fused, list(flags.items()))
    arguments = [arrays[name] for name in names]

    def run(inputs: Mapping[str, Array]) -> list[Array]:
        for name, array in inputs.items():
            arrays[name][:] = array
        outputs = forward(*arguments)
        return [y.asnumpy() for y in (outputs if isinstance(outputs, list) else [outputs])]

    return run
