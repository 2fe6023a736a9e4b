"""ONNX Runtime's CPU provider with every graph optimisation."""

from pathlib import Path

import onnxruntime

from benchmark.engines import Run
from benchmark.suite import Workload

VERSION = onnxruntime.__version__
onnxruntime.disable_telemetry_events()


def load(workload: Workload, threads: int, quantized: Path | None = None) -> Run:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    model = quantized or workload.onnx
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    return lambda inputs: session.run(None, inputs)
