"""Supplies the code behind a model's `Custom` nodes."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from remx import _native

Attributes: TypeAlias = dict[str, str]
Shape: TypeAlias = tuple[int, ...]
_Description: TypeAlias = tuple[list[int], str]
_Item = TypeVar("_Item")


def register_custom(
    op_type: str,
    forward: Callable[[list[NDArray[Any]], Attributes], Sequence[ArrayLike]],
    *,
    infer_shape: Callable[[list[Shape], Attributes], Sequence[Sequence[int]]],
    infer_type: Callable[[list[str], Attributes], Sequence[DTypeLike]] | None = None,
    outputs: Sequence[str] = ("output",),
) -> None:
    """Registers an operator for the whole process, in place of any of the same `op_type`.

    Each function takes a list with an item for each input, and the node's attributes as text. It
    returns a list with an item for each of `outputs`. Without `infer_type`, they all have the type
    of the first input, or float32 if there is none.
    """
    if isinstance(outputs, str) or not outputs:
        raise _native.Error("outputs must be a list of one or more names")
    names = list(outputs)

    def one_for_each(items: Sequence[_Item], source: str) -> Sequence[_Item]:
        if not isinstance(items, list | tuple) or len(items) != len(names):
            raise TypeError(f"{source} must return a list with an item for each of {names}")
        return items

    def describe(inputs: list[_Description], attributes: Attributes) -> list[_Description]:
        shapes = infer_shape([tuple(shape) for shape, _ in inputs], attributes)
        given = [dtype for _, dtype in inputs]
        if infer_type:
            types = list(map(_type_name, one_for_each(infer_type(given, attributes), "infer_type")))
        else:
            types = (given[:1] or ["float32"]) * len(names)
        return [
            (list(map(operator.index, shape)), dtype)
            for shape, dtype in zip(one_for_each(shapes, "infer_shape"), types, strict=True)
        ]

    def run(inputs: list[NDArray[Any]], attributes: Attributes) -> Sequence[ArrayLike]:
        return one_for_each(forward(inputs, attributes), "forward")

    _native.register_custom(op_type, describe, run, names)


def _type_name(dtype: DTypeLike) -> str:
    # NumPy has no bfloat16.
    return "bfloat16" if str(dtype) == "bfloat16" else np.dtype(dtype).name
