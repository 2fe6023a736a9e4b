"""OpenVINO's CPU plug-in with the latency hint, held to f32."""

import openvino

from benchmark.engines import Run
from benchmark.suite import Workload

VERSION = openvino.__version__.split("-")[0]


def load(workload: Workload, threads: int) -> Run:
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        # It would choose bf16 on CPUs that have it.
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": threads,
        # Otherwise the latency hint leaves some of the given processors idle.
        "ENABLE_HYPER_THREADING": True,
        "CPU_DENORMALS_OPTIMIZATION": True,
    }
    request = openvino.Core().compile_model(workload.onnx, "CPU", settings).create_infer_request()
    return lambda inputs: request.infer(inputs, share_inputs=True).to_tuple()
