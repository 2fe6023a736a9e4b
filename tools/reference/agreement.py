"""What "the same numbers as MXNet" means."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Bounds on max |actual - expected| / max |expected|, for each output.
MODEL_TOLERANCE = 1e-4
OPERATOR_TOLERANCE = 1e-5


def relative_error(actual: Array, expected: Array) -> float:
    """The largest error among finite expected values, as a share of the largest such value."""
    finite = np.isfinite(expected)
    wanted = expected[finite].astype(np.float64)
    error = np.abs(actual[finite] - wanted).max(initial=0.0)
    return float(error / max(np.abs(wanted).max(initial=0.0), np.finfo(np.float32).tiny))


def differences(
    actual: Sequence[Array], expected: Sequence[Array], tolerance: float | Sequence[float]
) -> list[str]:
    """Describes each output that disagrees, given one tolerance or one for each."""
    if len(actual) != len(expected):
        return [f"{len(actual)} outputs, expected {len(expected)}"]
    found = map(_difference, actual, expected, np.broadcast_to(tolerance, len(expected)))
    return [f"output {index}: {text}" for index, text in enumerate(found) if text]


def why_dead(output: Array) -> str | None:
    """Says why a reference output would match a wrong result too, or None if it is alive."""
    if not np.isfinite(output).all():
        return "it is not finite"
    magnitude = float(np.abs(output).max(initial=0.0))
    if magnitude < 1e-20:
        return "it is empty or zero"
    if output.size == 1:
        return None
    # Compared at the model tolerance, differences under this are only just visible.
    visible = 10 * MODEL_TOLERANCE * magnitude
    low, high = float(output.min()), float(output.max())
    if high - low < visible:
        return "it is constant"
    between = np.count_nonzero((output > low + visible) & (output < high - visible))
    if output.size > 8 and between < output.size / 100:
        return "it is saturated"
    return None


def _difference(actual: Array, expected: Array, tolerance: float) -> str | None:
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        return (
            f"{actual.dtype}{list(actual.shape)}, expected {expected.dtype}{list(expected.shape)}"
        )
    if expected.dtype.kind != "f":
        wrong = np.count_nonzero(actual != expected)
        return f"{wrong} of {expected.size} elements differ" if wrong else None
    special = ~(np.isfinite(expected) & np.isfinite(actual))
    if not np.array_equal(actual[special], expected[special], equal_nan=True):
        return "NaN or infinity in different places"
    error = relative_error(actual, expected)
    if error <= tolerance:
        return None
    distance = np.abs(np.where(special, 0, actual) - np.where(special, 0, expected))
    worst = tuple(map(int, np.unravel_index(distance.argmax(), expected.shape)))
    return (
        f"relative error {error:.2e} exceeds {tolerance:.0e}: at {list(worst)} of "
        f"{list(expected.shape)} it is {actual[worst]:.8g}, expected {expected[worst]:.8g}"
    )
