"""A recipe as a PyTorch module with random weights, eager and compiled, for timing alone."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import fx
from torch._inductor import config
from torch.nn import functional

from reference.agreement import Array

ONNX_TYPES = {1: torch.float32, 7: torch.int64, 9: torch.bool}


def _window(a: Mapping[str, Any]) -> tuple[Any, Any]:
    return a["strides"], a["pads"][:2]


def _slice(_: object, x: Any, starts: list[int], ends: list[int], axes: Any = None) -> Any:
    for start, end, axis in zip(starts, ends, axes or range(len(starts)), strict=True):
        x = x.narrow(axis, start, end - start)
    return x


def _gather(a: Mapping[str, Any], x: Any, indices: Any) -> Any:
    # A list of indices comes only from a reversal.
    return x.flip(a["axis"]) if isinstance(indices, list) else functional.embedding(indices, x)


# Each takes the attributes, then the inputs. Integer constants and scalars are Python's own.
OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": lambda a, x, y: x + y,
    "AveragePool": lambda a, x: functional.avg_pool2d(
        x, a["kernel_shape"], *_window(a), bool(a["ceil_mode"]), bool(a["count_include_pad"])
    ),
    "BatchNormalization": lambda a, x, scale, shift, mean, variance: functional.batch_norm(
        x, mean, variance, scale, shift, eps=a["epsilon"]
    ),
    "Cast": lambda a, x: x.to(ONNX_TYPES[a["to"]]),
    "Clip": lambda a, x, low, high: x.clamp(low, high),
    "Concat": lambda a, *parts: torch.cat(parts, a["axis"]),
    "Conv": lambda a, x, weight, bias=None: functional.conv2d(
        x, weight, bias, *_window(a), a["dilations"], a["group"]
    ),
    "Div": lambda a, x, y: x / y,
    "Erf": lambda a, x: x.erf(),
    "Exp": lambda a, x: x.exp(),
    "Expand": lambda a, x, shape: x.expand(shape),
    "Gather": _gather,
    "Gemm": lambda a, x, weight, bias=None: functional.linear(x, weight, bias),
    "GlobalAveragePool": lambda a, x: functional.adaptive_avg_pool2d(x, 1),
    "GlobalMaxPool": lambda a, x: functional.adaptive_max_pool2d(x, 1),
    "LayerNormalization": lambda a, x, scale, shift: functional.layer_norm(
        x, scale.shape, scale, shift, a["epsilon"]
    ),
    "LeakyRelu": lambda a, x: functional.leaky_relu(x, a["alpha"]),
    "Less": lambda a, x, y: x < y,
    "MatMul": lambda a, x, y: x @ y,
    "MaxPool": lambda a, x: functional.max_pool2d(
        x, a["kernel_shape"], *_window(a), ceil_mode=bool(a["ceil_mode"])
    ),
    "Mul": lambda a, x, y: x * y,
    "PRelu": lambda a, x, slopes: functional.prelu(x, slopes.flatten()),
    "Relu": lambda a, x: x.relu(),
    "Reshape": lambda a, x, shape: x.reshape(shape),
    "Resize": lambda a, x, _, scales: functional.interpolate(x, scale_factor=scales[2]),
    "Sigmoid": lambda a, x: x.sigmoid(),
    "Slice": _slice,
    "Softmax": lambda a, x: x.softmax(a["axis"]),
    "Sub": lambda a, x, y: x - y,
    "Tanh": lambda a, x: x.tanh(),
    "Transpose": lambda a, x: x.permute(a["perm"]),
    "Where": lambda a, condition, x, y: torch.where(condition, x, y),
}


def _constant(description: Mapping[str, Any], is_setting: bool) -> Any:
    if "shape" in description:
        noise = torch.randn(description["shape"]) * description["deviation"] + description["mean"]
        # A variance must stay positive.
        return noise.clamp(min=description["least"])
    values = description["values"]
    is_tensor = description["is_float"] and isinstance(values, list) and not is_setting
    return torch.tensor(values) if is_tensor else values


def build(recipe: Mapping[str, Any]) -> Any:
    """Traces the recipe into straight-line code, so that eager mode pays for no interpreter."""
    root, graph = torch.nn.Module(), fx.Graph()
    tracer = fx.proxy.GraphAppendingTracer(graph)
    values = {
        name: fx.Proxy(graph.placeholder(f"x{k}"), tracer)
        for k, name in enumerate(recipe["inputs"])
    }

    def operand(name: str, node: Mapping[str, Any]) -> Any:
        if not name or name in values:
            return values.get(name)
        constant = _constant(recipe["constants"][name], is_setting=node["op"] == "Resize")
        if not isinstance(constant, torch.Tensor):
            return constant
        root.register_buffer(name, constant)
        return values.setdefault(name, fx.Proxy(graph.get_attr(name), tracer))

    for node in recipe["nodes"]:
        if node["op"] == "GRU":
            _, rows, features = recipe["constants"][node["inputs"][1]]["shape"]
            root.add_module(node["output"], torch.nn.GRU(features, rows // 3, bidirectional=True))
            layer = graph.call_module(node["output"], (values[node["inputs"][0]].node,))
            result = fx.Proxy(layer, tracer)[0].unflatten(2, (2, -1)).transpose(1, 2)
        else:
            operands = (operand(name, node) for name in node["inputs"])
            result = OPERATORS[node["op"]](node["attributes"], *operands)
        values[node["output"]] = result
    graph.output([values[name].node for name in recipe["outputs"]])
    return fx.GraphModule(root, graph).eval()


def load(
    path: Path, inputs: Mapping[str, Array], precision: str
) -> dict[str, Callable[[], object]]:
    if not torch.cuda.is_available():
        return {}
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    # Choices that were measured while other processes used the card must not be kept.
    config.autotune_local_cache = False
    narrow = {"f16": torch.float16, "bf16": torch.bfloat16}.get(precision)
    torch.compiler.reset()
    torch.manual_seed(0)
    recipe = json.loads(path.read_text())
    module = build(recipe).cuda().requires_grad_(False)
    arrays = [inputs[name] for name in recipe["inputs"]]

    def run(function: Callable[..., Any]) -> list[Array]:
        with torch.inference_mode(), torch.autocast("cuda", narrow, enabled=bool(narrow)):
            results = function(*(torch.from_numpy(x).cuda() for x in arrays))
            return [result.float().cpu().numpy() for result in results]

    compiled = torch.compile(module, mode="reduce-overhead")
    return {"PyTorch eager": lambda: run(module), "torch.compile": lambda: run(compiled)}
