"""Quantises a model as MXNet's own example does: fuse, calibrate, and fuse again."""

from pathlib import Path

import mxnet as mx
from mxnet.contrib import quantization

from benchmark.suite import Workload
from reference import oracle


def write(workload: Workload, folder: Path) -> None:
    graph, inputs = oracle.load(workload.symbol), workload.inputs()
    arrays = oracle.arguments(graph, workload.params, inputs)
    fused = graph.get_backend_symbol("MKLDNN_QUANTIZE")
    weights = {name: arrays[name] for name in fused.list_arguments() if name not in inputs}
    states = {name: arrays[name] for name in fused.list_auxiliary_states()}
    settings = {"calib_mode": "naive", "quantized_dtype": "auto", "logger": None}
    # It picks every RNN, and then refuses all but an LSTM.
    excluded = ["RNN"]
    # `quantize_model` takes the same steps, but through a Module, which needs names for labels.
    quantized, _, _, collector = quantization.quantize_graph(
        fused, weights, states, excluded_op_names=excluded, quantize_mode="smart", **settings
    )
    executor = fused.bind(mx.cpu(), args=arrays, aux_states=arrays, grad_req="null")
    executor.set_monitor_callback(collector.collect, monitor_all=True)
    for batch in workload.sample_batches():
        for output in executor.forward(is_train=False, **batch):
            output.wait_to_read()
    quantized, weights, states = quantization.calib_graph(
        quantized, weights, states, collector, **settings
    )
    quantized.get_backend_symbol("MKLDNN_QUANTIZE").save(str(folder / "mxnet.json"))
    mx.nd.save(str(folder / "mxnet.params"), weights | states)
