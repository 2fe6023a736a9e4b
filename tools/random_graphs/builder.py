"""Grows a graph in MXNet's process, computing each node as it is added.

Steps therefore need no shape rules: they look at real arrays, and a node that MXNet rejects is
dropped. So is a node whose result rounding could decide. To find those, the graph also runs twice
with opposite noise, somewhat larger than rounding error, added to every inexact result.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import mxnet as mx
import numpy as np

from random_graphs.case import INPUT, WEIGHT, Value
from reference import agreement
from reference.agreement import Array
from reference.nodes import invoke, to_mxnet

T = TypeVar("T")
Draw = Callable[[tuple[int, ...]], Array]

NOISE = 2e-6
MOST_ELEMENTS = 40_000


class UnfitError(Exception):
    """This step does not suit these values."""


def need(condition: object) -> None:
    if not condition:
        raise UnfitError


class Builder:
    def __init__(self, rng: np.random.Generator, trials: int) -> None:
        self.rng = rng
        self.trials = trials
        # The results of the steps so far, which later steps may read.
        self.values: list[Value] = []
        self._numbers = itertools.count()
        self._noisy: dict[Value, list[Array]] = {}

    def between(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high, endpoint=True))

    def pick(self, *choices: T) -> T:
        return choices[self.between(0, len(choices) - 1)]

    def either(self, *choices: Callable[[], Value]) -> Value:
        return self.pick(*choices)()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def flag(self) -> bool:
        return self.chance(0.5)

    def number(self, low: float, high: float) -> float:
        return round(float(self.rng.uniform(low, high)), 2)

    def axis(self, value: Value) -> int:
        return self.between(0, value.rank - 1)

    def signed_axis(self, value: Value) -> int:
        return self.between(-value.rank, value.rank - 1)

    def axes(self, value: Value) -> tuple[int, ...]:
        chosen = self.rng.permutation(value.rank)[: self.between(1, value.rank)]
        return tuple(sorted(chosen.tolist()))

    def fixed(self, value: Value, axis: int) -> int:
        """The extent of an axis that must not vary."""
        extent = value.shape[axis]
        need(isinstance(extent, int))
        return int(extent)

    def least(self, value: Value, axis: int) -> int:
        return min(value.sizes[axis])

    def extent(self, low: int, high: int) -> tuple[int, ...]:
        """A size for each trial."""
        return tuple(self.between(low, high) for _ in range(self.trials))

    def any_extent(self, low: int, high: int) -> tuple[int, ...]:
        """The same, or now and then one size for all trials."""
        return self.extent(low, high) if self.chance(0.7) else self.always(self.between(low, high))

    def always(self, size: int) -> tuple[int, ...]:
        return (size,) * self.trials

    def normal(self, deviation: float = 1) -> Draw:
        return lambda shape: (self.rng.standard_normal(shape) * deviation).astype(np.float32)

    def uniform(self, low: float, high: float) -> Draw:
        return lambda shape: self.rng.uniform(low, high, shape).astype(np.float32)

    def integers(self, low: int, high: int) -> Draw:
        return lambda shape: self.rng.integers(low, high, shape, endpoint=True).astype(np.float32)

    def distinct(self, count: int) -> Draw:
        """Different whole numbers below `count`."""
        return lambda shape: self.rng.choice(count, shape, replace=False).astype(np.float32)

    def input(self, *sizes: int | tuple[int, ...], draw: Draw | None = None) -> Value:
        per_trial = [size if isinstance(size, tuple) else self.always(size) for size in sizes]
        arrays = map(draw or self.normal(), zip(*per_trial, strict=True))
        return self._variable(INPUT, tuple(arrays))

    def weight(self, *shape: int, draw: Draw | None = None) -> Value:
        return self._variable(WEIGHT, ((draw or self.normal())(shape),) * self.trials)

    def variable(self, *sizes: int | tuple[int, ...], draw: Draw | None = None) -> Value:
        """An input, or often a weight if no extent varies."""
        extents = [set(size) if isinstance(size, tuple) else {size} for size in sizes]
        if all(len(extent) == 1 for extent in extents) and self.chance(0.7):
            return self.weight(*map(min, extents), draw=draw)
        return self.input(*sizes, draw=draw)

    def alike(self, value: Value) -> Value:
        """Another float32 value of the same shape, and if possible one that is in the graph."""
        kind = value.shape, "float32"
        others = [x for x in self.values if (x.shape, x.dtype) == kind and x is not value]
        if others and self.chance(0.75):
            return self.pick(*others)
        return self.variable(*value.sizes)

    def __call__(self, op: str, /, *operands: Value, **attributes: Any) -> Value:
        return self.outputs(op, *operands, **attributes)[0]

    def outputs(self, op: str, /, *operands: Value, **attributes: Any) -> list[Value]:
        """Adds a node. Attributes that are None are left out."""
        texts = {key: str(setting) for key, setting in attributes.items() if setting is not None}

        def run(arrays: Sequence[Array]) -> list[Array]:
            try:
                return [y.asnumpy() for y in invoke(op, texts, [to_mxnet(x) for x in arrays])]
            except mx.MXNetError:
                raise UnfitError from None

        exact = [run([x.arrays[trial] for x in operands]) for trial in range(self.trials)]
        for array in itertools.chain(*exact):
            need(array.ndim > 0 and 0 < array.size <= MOST_ELEMENTS)
            # remx flushes denormals to zero.
            largest = np.abs(array.astype(np.float64)).max()
            need(largest == 0 or 1e-20 < largest < 1e4)
        noisy = [run([self._noisy[x][k] for x in operands]) for k in range(2 * self.trials)]
        for k, results in enumerate(noisy):
            need(not agreement.differences(results, exact[k // 2], agreement.MODEL_TOLERANCE / 3))
        for trial, results in enumerate(exact):
            need(not any(_is_residue(x, operands[0].arrays[trial]) for x in results if operands))

        name = f"v{next(self._numbers)}"
        values = []
        for output, arrays in enumerate(zip(*exact, strict=True)):
            values.append(Value(name, op, arrays, operands, texts, output))
            self._add_noise(values[-1], [results[output] for results in noisy])
        return values

    def _add_noise(self, value: Value, noisy: list[Array]) -> None:
        for trial, array in enumerate(value.arrays):
            if not _is_exact(array, [operand.arrays[trial] for operand in value.operands]):
                signs = self.rng.choice([-NOISE, NOISE], array.shape)
                noise = signs * self.rng.uniform(0.5, 1, array.shape) * np.abs(array).max()
                noisy[2 * trial] += noise
                noisy[2 * trial + 1] -= noise
        self._noisy[value] = noisy

    def _variable(self, kind: str, arrays: tuple[Array, ...]) -> Value:
        need(max(array.size for array in arrays) <= MOST_ELEMENTS)
        value = Value(f"{kind}{next(self._numbers)}", kind, arrays)
        self._noisy[value] = [array for array in arrays for _ in "+-"]
        return value


def _is_residue(result: Array, operand: Array) -> bool:
    """Whether only rounding error keeps it from zero, as it does the deviation of equal values."""
    size = np.abs(result.astype(float)).max(initial=0)
    return bool(0 < size < NOISE * np.abs(operand.astype(float)).max(initial=0))


def _is_exact(result: Array, operands: Sequence[Array]) -> bool:
    """Whole numbers and copies have no rounding error, so the ties among them are safe to test."""
    if result.dtype.kind != "f" or np.array_equal(result, np.round(result)):
        return True
    copied = np.concatenate([operand.ravel() for operand in operands])
    nonzero = result[result != 0]
    return bool(np.isin(nonzero[:: nonzero.size // 8 + 1], copied).all())
