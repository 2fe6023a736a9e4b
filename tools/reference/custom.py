"""User-defined operators in NumPy, which MXNet and remx both run. The functions have the form that
`remx.register_custom` takes."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reference.agreement import Array

Attributes = dict[str, str]
Shape = tuple[int, ...]

_MASKED = -99999999.0
# Each region goes through a third of ResNet-50.
_REGIONS = 12


@dataclass(frozen=True)
class Operator:
    inputs: Sequence[str]
    forward: Callable[[list[Array], Attributes], Sequence[Array]]
    infer_shape: Callable[[list[Shape], Attributes], Sequence[Shape]]
    outputs: Sequence[str] = ("output",)


def _positional_encodings(_: list[Array], attributes: Attributes) -> list[Array]:
    length, depth = int(attributes["length"]), int(attributes["depth"])
    angles = np.outer(np.arange(length), 10000.0 ** (-2 * np.arange(depth // 2) / depth))
    return [np.concatenate([np.sin(angles), np.cos(angles)], axis=1)[None]]


def _auto_regressive_bias(_: list[Array], attributes: Attributes) -> list[Array]:
    length = int(attributes["length"])
    return [np.triu(np.full((length, length), _MASKED), 1)[None]]


def _variable_length_bias(inputs: list[Array], attributes: Attributes) -> list[Array]:
    return [_MASKED * (np.arange(int(attributes["max_length"])) >= inputs[0][:, None])]


def _proposal(inputs: list[Array], attributes: Attributes) -> list[Array]:
    """Faster R-CNN's best anchors, moved and clipped. They are in the order of the map and are not
    suppressed, since rounding could change either."""
    scores, deltas, info = inputs
    stride = int(attributes["feat_stride"])
    scales, ratios = (ast.literal_eval(attributes[key]) for key in ("scales", "ratios"))
    sizes = stride * np.array([(s / r**0.5, s * r**0.5) for r in ratios for s in scales])
    objects = scores[0, len(sizes) :]
    best = np.sort(np.argsort(objects, axis=None)[-_REGIONS:])
    anchor, y, x = np.unravel_index(best, objects.shape)
    moves = 0.1 * deltas[0].reshape(len(sizes), 4, *objects.shape[1:])[anchor, :, y, x]
    centres = stride * (np.stack([x, y], axis=1) + 0.5) + moves[:, :2] * sizes[anchor]
    halves = sizes[anchor] * np.exp(moves[:, 2:]) / 2
    corners = [np.clip(centres + sign * halves, 0, info[0, 1::-1] - 1) for sign in (-1, 1)]
    return [np.concatenate([np.zeros((_REGIONS, 1)), *corners], axis=1)]


def _running_sums(inputs: list[Array], attributes: Attributes) -> list[Array]:
    data, weight = inputs
    sums = np.cumsum(data * weight, axis=1) * float(attributes["gain"])
    return [np.concatenate([sums, sums[:1] + 1]), data.ravel()[::-1]]


OPERATORS = {
    "positional_encodings": Operator(
        [], _positional_encodings, lambda _, given: [(1, int(given["length"]), int(given["depth"]))]
    ),
    "auto_regressive_bias": Operator(
        [], _auto_regressive_bias, lambda _, given: [(1, *[int(given["length"])] * 2)]
    ),
    "variable_length_bias": Operator(
        ["lengths"],
        _variable_length_bias,
        lambda shapes, given: [(shapes[0][0], int(given["max_length"]))],
    ),
    "proposal": Operator(
        ["cls_prob", "bbox_pred", "im_info"], _proposal, lambda *_: [(_REGIONS, 5)]
    ),
    "running_sums": Operator(
        ["data", "weight"],
        _running_sums,
        lambda shapes, _: [(shapes[0][0] + 1, *shapes[0][1:]), (int(np.prod(shapes[0])),)],
        outputs=["sums", "reversed"],
    ),
}


def register_all(register: Callable[..., None]) -> None:
    """`register` is `remx.register_custom`."""
    for name, operator in OPERATORS.items():
        register(name, operator.forward, infer_shape=operator.infer_shape, outputs=operator.outputs)


def register_with_mxnet(mx: Any, name: str, definition: Operator) -> None:
    class Call(mx.operator.CustomOp):  # type: ignore[misc]
        def __init__(self, attributes: Attributes) -> None:
            self.attributes = attributes

        def forward(self, in_data: list[Any], out_data: list[Any], **_: object) -> None:
            results = definition.forward([array.asnumpy() for array in in_data], self.attributes)
            for output, result in zip(out_data, results, strict=True):
                output[:] = result

    class Properties(mx.operator.CustomOpProp):  # type: ignore[misc]
        def __init__(self, **attributes: str) -> None:
            super().__init__()
            self.attributes = attributes

        def list_arguments(self) -> Sequence[str]:
            return definition.inputs

        def list_outputs(self) -> Sequence[str]:
            return definition.outputs

        def infer_shape(self, shapes: list[Shape]) -> tuple[Any, ...]:
            return shapes, definition.infer_shape(shapes, self.attributes), []

        def infer_type(self, types: list[Any]) -> tuple[Any, ...]:
            return [np.float32] * len(types), [np.float32] * len(definition.outputs), []

        def create_operator(self, *_: object) -> Call:
            return Call(self.attributes)

    mx.operator.register(name)(Properties)
