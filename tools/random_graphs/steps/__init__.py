"""The ways to extend a graph. A step takes the builder and a value, and returns a new value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from random_graphs.builder import Builder
from random_graphs.case import Value
from random_graphs.steps import (
    algebra,
    detection,
    elementwise,
    images,
    indexing,
    layers,
    movement,
    numpy_mode,
    ordering,
    reductions,
)


@dataclass(frozen=True)
class Family:
    steps: Sequence[Callable[[Builder, Value], Value]]
    share: float
    takes_any_type: bool = False


FAMILIES = [
    Family(elementwise.STEPS, 1.5),
    Family(elementwise.TYPED_STEPS, 0.3, takes_any_type=True),
    Family(movement.STEPS, 1.5, takes_any_type=True),
    Family(reductions.STEPS, 0.7),
    Family(indexing.STEPS, 0.6),
    Family(layers.STEPS, 1.5),
    Family(images.STEPS, 0.4),
    Family(numpy_mode.STEPS, 0.6),
    Family(ordering.STEPS, 0.4),
    Family(detection.STEPS, 0.4),
    Family(algebra.STEPS, 0.3),
]
