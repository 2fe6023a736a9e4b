"""Tests of whether random draws follow a distribution."""

import numpy as np
from scipy import stats

# With 100,000 draws, a distribution function that is off by 1% anywhere falls below this.
LEAST_CHANCE = 1e-6


def assert_follows(samples, distribution):
    """Kolmogorov's test. A count is spread evenly over its step of the distribution function."""
    __tracebackhide__ = True
    samples = samples.ravel().astype(np.float64)
    levels = distribution.cdf(samples)
    if hasattr(distribution, "pmf"):
        levels -= np.random.default_rng(0).random(samples.size) * distribution.pmf(samples)
    chance = stats.kstest(levels, "uniform").pvalue
    assert chance > LEAST_CHANCE, (distribution.dist.name, distribution.args)


def assert_counts_follow(counts, probabilities):
    __tracebackhide__ = True
    counts, possible = np.asarray(counts), np.asarray(probabilities) > 0
    assert not counts[~possible].any()
    expected = counts.sum() * np.asarray(probabilities)[possible]
    assert stats.chisquare(counts[possible], expected).pvalue > LEAST_CHANCE
