"""Weights for which oneDNN's 8-bit products are exact on every x86 CPU.

Without VNNI, oneDNN adds the products of two adjacent input channels in a saturating int16, and
for int8 data it halves the weights of a convolution and rounds them again. Even weights of at most
64 survive both. The peak that sets the scale becomes -128, which is even, and has zeros beside it.
"""

import numpy as np

from reference.agreement import Array

PEAK = np.float32(127.5)


def exact_steps(rng: np.random.Generator, shape: tuple[int, ...], per_filter: bool) -> Array:
    """Draws weights in quantisation steps, with a peak in each filter or only in the first."""
    filters, size = shape[0], int(np.prod(shape[1:]))
    # A filter is laid out as oneDNN reduces it, with the input channel innermost.
    steps = 2 * rng.integers(-32, 33, (filters, size), np.int8).astype(np.float32)
    rows = np.arange(filters if per_filter else 1)
    # Without a lift to offset the peak, a small filter would leave nothing after a ReLU.
    steps[rows] = np.minimum(steps[rows] + 2 * (96 // size), 64)
    peaks = rng.integers(size, size=len(rows))
    for offset, value in (-1, 0), (1, 0), (0, -PEAK):
        steps[rows, np.clip(peaks + offset, 0, size - 1)] = value
    return np.ascontiguousarray(np.moveaxis(steps.reshape(filters, *shape[2:], shape[1]), -1, 1))


def settle_peaks(weight: Array, folded_scale: Array) -> None:
    """Moves each filter's peak by a few ulps, until it rounds to -128 and not to -127.

    `folded_scale` is the factor that BatchNorm gives each filter before it is quantised.
    """
    filters = weight.reshape(len(weight), -1)
    rows, peaks = np.arange(len(weight)), filters.argmin(axis=1)
    while True:
        magnitude = np.abs(filters[rows, peaks] * folded_scale)
        short = PEAK / magnitude * magnitude < PEAK
        if not short.any():
            return
        place = rows[short], peaks[short]
        filters[place] = np.nextafter(filters[place], np.float32(-np.inf))
