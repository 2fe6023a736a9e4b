"""ONNX for the MXNet operators of the suite, in the forms that the peers optimise best."""

from __future__ import annotations

from collections.abc import Callable
from math import prod, sqrt
from typing import TYPE_CHECKING

import numpy as np
from onnx import TensorProto

from reference.agreement import Array

if TYPE_CHECKING:
    from benchmark.onnx_export import Layer

Translation = Callable[["Layer"], str | list[str]]


def _ints(*values: int) -> Array:
    return np.array(values, np.int64)


def _float(value: float) -> Array:
    return np.array(value, np.float32)


def _direct(op: str) -> Translation:
    return lambda layer: layer.emit(op, *layer.inputs)


def _with_scalar(op: str) -> Translation:
    return lambda layer: layer.emit(op, layer.data, _float(layer.get("scalar")))


def _reshape(layer: Layer) -> str:
    return layer.emit("Reshape", layer.data, _ints(*layer.shape))


def _window(layer: Layer) -> dict[str, object]:
    return {
        "kernel_shape": layer.get("kernel"),
        "strides": layer.get("stride") or (1, 1),
        "pads": (layer.get("pad") or (0, 0)) * 2,
    }


def _convolution(layer: Layer) -> str:
    dilations, groups = layer.get("dilate") or (1, 1), layer.get("num_group", 1)
    return layer.emit("Conv", *layer.inputs, dilations=dilations, group=groups, **_window(layer))


def _deconvolution(layer: Layer) -> str:
    options = _window(layer) | {"output_padding": layer.get("adj") or (0, 0)}
    return layer.emit("ConvTranspose", *layer.inputs, group=layer.get("num_group", 1), **options)


def _slice_axis(layer: Layer) -> str:
    axis = layer.get("axis")
    start = (layer.get("begin") or 0) % layer.input_shapes[0][axis]
    end = start + layer.shape[axis]
    return layer.emit("Slice", layer.data, _ints(start), _ints(end), _ints(axis))


def _swap_axes(layer: Layer) -> str:
    order, first, second = list(range(len(layer.shape))), layer.get("dim1"), layer.get("dim2")
    order[first], order[second] = order[second], order[first]
    return layer.emit("Transpose", layer.data, perm=order)


def _fully_connected(layer: Layer) -> str:
    shape = layer.input_shapes[0]
    if len(layer.shape) > 2:
        return layer.emit("Add", layer.emit("MatMul", layer.data, layer.value(1).T), layer.value(2))
    rows = layer.emit("Reshape", layer.data, _ints(shape[0], prod(shape[1:])))
    return layer.emit("Gemm", rows if len(shape) > 2 else layer.data, *layer.inputs[1:], transB=1)


def _batch_norm(layer: Layer) -> str:
    gamma, *others = map(layer.value, range(1, 5))
    gamma = np.ones_like(gamma) if layer.get("fix_gamma", True) else gamma
    epsilon = layer.get("eps", 1e-3)
    return layer.emit("BatchNormalization", layer.data, gamma, *others, epsilon=epsilon)


def _leaky_relu(layer: Layer) -> str:
    if layer.get("act_type") == "prelu":
        slopes = layer.value(1).reshape(-1, *[1] * (len(layer.shape) - 2))
        return layer.emit("PRelu", layer.data, slopes)
    return layer.emit("LeakyRelu", layer.data, alpha=layer.get("slope", 0.25))


def _pooling(layer: Layer) -> str:
    kind = {"max": "MaxPool", "avg": "AveragePool"}[layer.get("pool_type", "max")]
    unpadded = not any(layer.get("pad") or ())
    if layer.get("global_pool") or (unpadded and layer.get("kernel") == layer.input_shapes[0][2:]):
        return layer.emit(f"Global{kind}", layer.data)
    options = _window(layer) | {"ceil_mode": int(layer.get("pooling_convention") == "full")}
    if kind == "AveragePool":
        options["count_include_pad"] = int(layer.get("count_include_pad") is not False)
    return layer.emit(kind, layer.data, **options)


def _adaptive_pooling(layer: Layer) -> str:
    if prod(layer.shape[2:]) != 1:
        raise NotImplementedError("ONNX pools adaptively only to one pixel")
    return layer.emit("GlobalAveragePool", layer.data)


def _crop(layer: Layer) -> str:
    if layer.shape == layer.input_shapes[0]:
        return layer.data
    return layer.emit("Slice", layer.data, _ints(0, 0, 0, 0), _ints(*layer.shape))


def _upsampling(layer: Layer) -> str:
    scales = np.array([1, 1, layer.get("scale"), layer.get("scale")], np.float32)
    mode = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    return layer.emit("Resize", layer.data, "", scales, mode="nearest", **mode)


def _split(layer: Layer) -> list[str]:
    axis = layer.get("axis", 1)
    size = layer.shape[axis]
    return [
        layer.emit("Slice", layer.data, _ints(start), _ints(start + size), _ints(axis))
        for start in range(0, layer.input_shapes[0][axis], size)
    ]


def _reverse(layer: Layer) -> str:
    axis = layer.get("axis")
    return layer.emit("Gather", layer.data, np.arange(layer.shape[axis])[::-1], axis=axis)


def _embedding(layer: Layer) -> str:
    indices = layer.emit("Cast", layer.data, to=TensorProto.INT64)
    return layer.emit("Gather", layer.value(1), indices)


def _batch_dot(layer: Layer) -> str:
    left, right = layer.inputs
    if layer.get("transpose_b"):
        right = layer.emit("Transpose", right, perm=(0, 2, 1))
    return layer.emit("MatMul", left, right)


def _where(layer: Layer) -> str:
    condition = layer.emit("Cast", layer.data, to=TensorProto.BOOL)
    return layer.emit("Where", condition, layer.broadcastable(1), layer.broadcastable(2))


def _sequence_mask(layer: Layer) -> str:
    steps = np.arange(layer.shape[1], dtype=np.float32).reshape(1, -1, 1)
    lengths = layer.emit("Reshape", layer.input(1), _ints(-1, 1, 1))
    return layer.emit("Where", layer.emit("Less", steps, lengths), layer.data, _float(0))


def _gru(layer: Layer) -> str:
    """One bidirectional layer. MXNet orders gates reset, update, new; ONNX swaps the first two."""
    hidden, features = layer.get("state_size"), layer.input_shapes[0][2]
    packed = layer.value(1)
    matrices, biases = packed[: -12 * hidden].reshape(2, -1), packed[-12 * hidden :]
    given, kept = np.split(matrices, [3 * hidden * features], axis=1)
    w, r = (
        m.reshape(2, 3, hidden, -1)[:, [1, 0, 2]].reshape(2, 3 * hidden, -1) for m in (given, kept)
    )
    b = biases.reshape(2, 2, 3, hidden)[:, :, [1, 0, 2]].reshape(2, -1)
    options = {"hidden_size": hidden, "direction": "bidirectional", "linear_before_reset": 1}
    states = layer.emit("GRU", layer.data, w, r, b, "", layer.input(2), **options)
    by_sample = layer.emit("Transpose", states, perm=(0, 2, 1, 3))
    return layer.emit("Reshape", by_sample, _ints(*layer.shape))


TRANSLATIONS: dict[str, Translation] = {
    "Activation": lambda x: x.emit(x.get("act_type").capitalize(), x.data),
    "BatchNorm": _batch_norm,
    "Concat": lambda x: x.emit("Concat", *x.inputs, axis=x.get("dim", 1)),
    "Convolution": _convolution,
    "Crop": _crop,
    "Deconvolution": _deconvolution,
    "Dropout": lambda x: x.data,
    "Embedding": _embedding,
    "Flatten": _reshape,
    "FullyConnected": _fully_connected,
    "LayerNorm": lambda x: x.emit("LayerNormalization", *x.inputs, epsilon=x.get("eps", 1e-5)),
    "LeakyReLU": _leaky_relu,
    "Pooling": _pooling,
    "RNN": _gru,
    "Reshape": _reshape,
    "SequenceMask": _sequence_mask,
    "SliceChannel": _split,
    "SoftmaxActivation": lambda x: x.emit("Softmax", x.data, axis=1),
    "SoftmaxOutput": lambda x: x.emit("Softmax", x.data, axis=1),
    "SwapAxis": _swap_axes,
    "UpSampling": _upsampling,
    "_contrib_AdaptiveAvgPooling2D": _adaptive_pooling,
    "_contrib_div_sqrt_dim": lambda x: x.emit("Div", x.data, _float(sqrt(x.shape[-1]))),
    "_copy": lambda x: x.data,
    "_div_scalar": _with_scalar("Div"),
    "_minus_scalar": _with_scalar("Sub"),
    "_mul_scalar": _with_scalar("Mul"),
    "_plus_scalar": _with_scalar("Add"),
    "batch_dot": _batch_dot,
    "broadcast_add": _direct("Add"),
    "broadcast_axis": lambda x: x.emit("Expand", x.data, _ints(*x.shape)),
    "broadcast_lesser": lambda x: x.emit("Cast", x.emit("Less", *x.inputs), to=TensorProto.FLOAT),
    "broadcast_mul": _direct("Mul"),
    "broadcast_sub": _direct("Sub"),
    "clip": lambda x: x.emit("Clip", x.data, _float(x.get("a_min")), _float(x.get("a_max"))),
    "elemwise_add": _direct("Add"),
    "elemwise_mul": _direct("Mul"),
    "elemwise_sub": _direct("Sub"),
    "erf": _direct("Erf"),
    "exp": _direct("Exp"),
    "expand_dims": _reshape,
    "relu": _direct("Relu"),
    "reverse": _reverse,
    "slice_axis": _slice_axis,
    "softmax": lambda x: x.emit("Softmax", x.data, axis=x.get("axis", -1)),
    "squeeze": _reshape,
    "transpose": lambda x: x.emit("Transpose", x.data, perm=x.get("axes")),
    "where": _where,
}
