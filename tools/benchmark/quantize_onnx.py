"""Quantises the ONNX file in several ways, and keeps for each peer the one that it runs fastest."""

import importlib
import json
import math
import os
import sys
import tempfile
import time
import types
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from benchmark.suite import Workload
from reference.remote import REFERENCE_PYTHON, Remote, RemoteError

_PRODUCTS = ["Conv", "ConvTranspose", "Gemm", "MatMul"]
_BETWEEN = ["Add", "AveragePool", "Concat", "GlobalAveragePool", "MaxPool"]
# Activations are uint8 unless symmetric. In ONNX Runtime, int8 is slower and QOperator no faster.
_STATIC: dict[str, dict[str, Any]] = {
    "every operator": {},
    # ONNX Runtime has an integer convolution only if its output is quantised too.
    "products": {"op_types_to_quantize": [*_PRODUCTS, "Clip", "Relu"]},
    # With no quantiser straight after a product, OpenVINO can fuse what follows into it.
    "inputs of products": {
        "op_types_to_quantize": _PRODUCTS,
        "extra_options": {"OpTypesToExcludeOutputQuantization": _PRODUCTS, "QuantizeBias": False},
    },
    "inputs of products, sums and pools": {
        "op_types_to_quantize": _PRODUCTS + _BETWEEN,
        "extra_options": {
            "OpTypesToExcludeOutputQuantization": [*_PRODUCTS, "Add", "GlobalAveragePool"],
            "QuantizeBias": False,
            "ForceQuantizeNoInputCheck": True,
        },
    },
    # OpenVINO's matrix product is quicker with no zero point, and its attention quicker in f32.
    "symmetric": {
        "op_types_to_quantize": _PRODUCTS,
        "extra_options": {
            "OpTypesToExcludeOutputQuantization": _PRODUCTS,
            "QuantizeBias": False,
            "ActivationSymmetric": True,
        },
    },
}
_FOR_CONVOLUTIONS = {
    "onnxruntime": ["every operator", "products"],
    "openvino": ["every operator", "inputs of products", "inputs of products, sums and pools"],
}
# Quantising every operator of a transformer would take in its attention mask, whose range is huge.
_FOR_OTHERS = {
    "onnxruntime": ["products", "dynamic"],
    "openvino": ["inputs of products", "symmetric"],
}
_TRIAL_SECONDS = 0.5
_TRIAL_CALLS = 3


def write(workload: Workload, folder: Path) -> None:
    """Writes a file for each peer, and trials.json to say how it was chosen."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        source = Path(scratch) / "folded.onnx"
        convolves = any(node.op_type == "Conv" for node in onnx.load(workload.onnx).graph.node)
        _quantization().quant_pre_process(
            workload.onnx,
            source,
            # It folds BatchNorm, but leaves a transformer's MatMuls wrapped in Reshapes.
            skip_optimization=not convolves,
            # Shapes are static, so this step, which needs SymPy, would add nothing.
            skip_symbolic_shape=True,
        )
        choices = _FOR_CONVOLUTIONS if convolves else _FOR_OTHERS
        ways = dict.fromkeys(way for ways in choices.values() for way in ways)
        files = {way: _quantize(workload, source, way) for way in ways}
        record = {}
        for peer, candidates in choices.items():
            trials = {way: _try(peer, workload, files[way]) for way in candidates}
            best = min(trials, key=trials.__getitem__)
            record[peer] = {"chosen": best, "layers in f32, and seconds": trials}
            # If none ran, loading this one will report why.
            os.link(files[best], folder / f"{peer}.onnx")
    (folder / "trials.json").write_text(json.dumps(record, indent=1) + "\n")


def trial(peer: str, workload: Workload, file: Path) -> tuple[int, float]:
    """How many layers OpenVINO leaves in f32, and the least time of a call on one thread."""
    engine = importlib.import_module(f"benchmark.engines.{peer}")
    in_f32 = engine.float_layers(file) if peer == "openvino" else 0
    run, inputs = engine.load(workload, 1, file), workload.inputs()
    times: list[float] = []
    while len(times) < _TRIAL_CALLS or sum(times) < _TRIAL_SECONDS:
        # Processor time, since the choice is kept and the machine may be busy.
        began = time.process_time()
        run(inputs)
        times.append(time.process_time() - began)
    return in_f32, min(times)


def _try(peer: str, workload: Workload, file: Path) -> tuple[float, float]:
    """OpenVINO crashes on some files, so each trial has its own process."""
    try:
        with Remote("benchmark.quantize_onnx", REFERENCE_PYTHON, {}) as process:
            in_f32, seconds = process.trial(peer, workload, file)
    except RemoteError:
        return math.inf, math.inf
    return in_f32, seconds


def _quantize(workload: Workload, source: Path, way: str) -> Path:
    quantization, file = _quantization(), source.with_stem(way)
    weights = {"per_channel": True, "weight_type": quantization.QuantType.QInt8}
    if way == "dynamic":
        quantization.quantize_dynamic(source, file, ["MatMul"], **weights)
        return file
    batches, settings = workload.sample_batches(), dict(_STATIC[way])
    if way == "symmetric":
        settings["activation_type"] = quantization.QuantType.QInt8
        settings["nodes_to_exclude"] = _products_without_weights(source)
    else:
        settings["activation_type"] = quantization.QuantType.QUInt8
    quantization.quantize_static(
        source,
        file,
        types.SimpleNamespace(get_next=lambda: next(batches, None)),
        # The first way measures every range that the later ones need.
        calibration_cache_path=source.with_name("ranges.json"),
        **weights,
        **settings,
    )
    return file


def _products_without_weights(source: Path) -> list[str]:
    graph = onnx.load(source).graph
    weights = {tensor.name for tensor in graph.initializer}
    return [n.name for n in graph.node if n.op_type == "MatMul" and weights.isdisjoint(n.input)]


def _quantization() -> Any:
    """It imports ml_dtypes only for fp8 and int4, so a stand-in saves the dependency."""
    stand_in = types.ModuleType("ml_dtypes")
    vars(stand_in).update(float8_e4m3fn=np.void, int4=np.int8, uint4=np.uint8)
    sys.modules.setdefault("ml_dtypes", stand_in)
    return importlib.import_module("onnxruntime.quantization")
