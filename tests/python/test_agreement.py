"""The comparison behind every other test has to be able to fail."""

import numpy as np
import pytest

from reference.agreement import differences, why_dead

EXPECTED = np.array([-10, 0, 3, np.nan, np.inf], np.float32)


def changed(index, value):
    actual = EXPECTED.copy()
    actual[index] = value
    return [actual]


def test_error_is_measured_against_the_largest_finite_value():
    assert not differences(changed(1, 0.0009), [EXPECTED], 1e-4)
    assert differences(changed(1, 0.0011), [EXPECTED], 1e-4)


@pytest.mark.parametrize(
    "actual",
    [
        pytest.param(changed(1, np.nan), id="extra-nan"),
        pytest.param(changed(3, 0), id="missing-nan"),
        pytest.param(changed(4, -np.inf), id="sign-of-infinity"),
        pytest.param([EXPECTED.astype(np.float64)], id="type"),
        pytest.param([EXPECTED[None]], id="shape"),
        pytest.param([EXPECTED, EXPECTED], id="count"),
    ],
)
def test_disagreement_is_found_at_any_tolerance(actual):
    assert differences(actual, [EXPECTED], 1.0)


def test_integers_must_be_equal():
    assert differences([np.array([10**6 + 1])], [np.array([10**6])], 1e-4)


@pytest.mark.parametrize("output", [np.zeros(20), np.full(20, 0.05), np.eye(10), np.empty(0)])
def test_uninformative_reference_is_dead(output):
    assert why_dead(output)
