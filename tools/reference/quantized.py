"""What "the same numbers as MXNet" means for a quantised graph, and how to ask MXNet for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reference import agreement
from reference.agreement import OPERATOR_TOLERANCE, Array
from reference.remote import REFERENCE_PYTHON, Remote, plain_path_environment

RANGE_TOLERANCE = 1e-6


def start_quantized_oracle() -> Remote:
    """Most quantised operators exist only on the MKLDNN path. Graphs run as saved, unfused."""
    environment = plain_path_environment() | {"MXNET_MKLDNN_ENABLED": "1"}
    return Remote("reference.quantized_oracle", REFERENCE_PYTHON, environment)


@dataclass(frozen=True)
class Case:
    """A saved graph, inputs for it, and MXNet's results with a name for each."""

    symbol: Path
    params: Path
    inputs: dict[str, Array]
    names: list[str]
    expected: list[Array]

    def differences(self, actual: Sequence[Array]) -> list[str]:
        """Describes each output that is more than one quantisation step from MXNet's."""
        found = map(_difference, actual, self.expected)
        return [f"{name}: {text}" for name, text in zip(self.names, found, strict=True) if text]

    def dead_outputs(self) -> list[str]:
        """Describes each output that a wrong result would match too."""
        found = map(_why_dead, self.expected)
        return [f"{name}: {text}" for name, text in zip(self.names, found, strict=True) if text]


def _is_range(output: Array) -> bool:
    return output.shape == (1,) and output.dtype.kind == "f"


def _why_dead(output: Array) -> str | None:
    if _is_range(output):
        return None if np.isfinite(output).all() else "it is not finite"
    if output.dtype.kind != "f" and np.ptp(output.astype(np.int64)) < 8:
        return "it spans too few steps"
    return agreement.why_dead(output)


def _difference(actual: Array, expected: Array) -> str | None:
    alike = actual.shape == expected.shape and actual.dtype == expected.dtype
    if not alike or expected.dtype.kind == "f":
        tolerance = RANGE_TOLERANCE if _is_range(expected) else OPERATOR_TOLERANCE
        found = agreement.differences([actual], [expected], tolerance)
        return found[0].removeprefix("output 0: ") if found else None
    steps = np.abs(actual.astype(np.int64) - expected)
    if steps.max() <= 1:
        return None
    worst = tuple(map(int, np.unravel_index(steps.argmax(), steps.shape)))
    return (
        f"{np.count_nonzero(steps > 1)} of {steps.size} elements are over one step away: at "
        f"{list(worst)} of {list(steps.shape)} it is {actual[worst]}, expected {expected[worst]}"
    )
