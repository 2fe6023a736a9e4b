"""OpenVINO's CPU plug-in with the latency hint, held to f32 where a model is not quantised."""

from pathlib import Path
from typing import Any

import openvino

from benchmark.engines import Run
from benchmark.suite import Workload

VERSION = openvino.__version__.split("-")[0]
_WITH_WEIGHTS = "Convolution", "Deconvolution", "FullyConnected"


def load(workload: Workload, threads: int, quantized: Path | None = None) -> Run:
    request = _compile(quantized or workload.onnx, threads).create_infer_request()
    return lambda inputs: request.infer(inputs, share_inputs=True).to_tuple()


def float_layers(model: Path) -> int:
    """Counts the layers with weights that run in f32, to which it falls back without a warning."""
    layers = [op.get_rt_info() for op in _compile(model, 1).get_runtime_model().get_ops()]
    return sum(
        layer["layerType"].astype(str) in _WITH_WEIGHTS
        and layer["runtimePrecision"].astype(str) not in ("u8", "i8")
        for layer in layers
    )


def _compile(model: Path, threads: int) -> Any:
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        # It would choose bf16 on CPUs that have it.
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": threads,
        # Otherwise the latency hint leaves some of the given processors idle.
        "ENABLE_HYPER_THREADING": True,
        "CPU_DENORMALS_OPTIMIZATION": True,
    }
    return openvino.Core().compile_model(model, "CPU", settings)
