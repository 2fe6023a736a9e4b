"""A short run of `./dev fuzz`, and checks that it would notice a fault and isolate it."""

import dataclasses
import os
import signal
import subprocess

import numpy as np
import pytest

from random_graphs.case import INPUT, WEIGHT, Case, Value
from random_graphs.comparer import Comparer

GRAPHS_PER_TEST = 25


@pytest.fixture(scope="module")
def comparer():
    with Comparer() as processes:
        yield processes


@pytest.mark.parametrize("number", range(8))
def test_graphs_match_mxnet(comparer, number, request):
    first = (8 * request.config.getoption("seed") + number) * GRAPHS_PER_TEST
    seeds = range(first, first + GRAPHS_PER_TEST)
    findings = [comparer.check(seed, comparer.generate(seed)) for seed in seeds]
    assert not any(findings), "\n\n".join(map(str, filter(None, findings)))


def test_a_seed_gives_the_same_graph_again(comparer):
    assert str(comparer.generate(4)) == str(comparer.generate(4)) != str(comparer.generate(6))


@pytest.fixture
def faulty(rng):
    """A symbolic graph in which the reference has cosh where the node says sinh."""

    def node(op, function, *operands):
        arrays = tuple(map(function, *(operand.arrays for operand in operands)))
        return Value(op, op, arrays, operands)

    x = Value("x", INPUT, tuple(rng.standard_normal((n, 5), np.float32) for n in (2, 1, 3)))
    bias = Value("bias", WEIGHT, (rng.standard_normal(5, np.float32),) * 3)
    bounded = node("tanh", np.tanh, node("broadcast_add", np.add, x, bias))
    result = node("elemwise_mul", np.multiply, node("sinh", np.cosh, bounded), x)
    return Case(
        (node("exp", np.exp, bounded), result), {"precision": "strict"}, {"REMX_GUARD_PAGES": "end"}
    )


def test_mismatch_shrinks_to_the_faulty_node(comparer, faulty, tmp_path):
    finding = comparer.check(0, faulty)
    assert finding.failure.kind == "mismatch"
    assert str(finding.case).splitlines() == [
        "tanh_0 = input: float32[2,5]",
        "sinh = sinh(tanh_0): float32[2,5]",
        "return sinh",
    ]
    finding.case.save(tmp_path)
    command = ["remx", "verify", ".", "--input", "inputs0.npz", "--expect", "expected0.npz"]
    verified = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert verified.returncode == 1
    assert "sinh" in verified.stdout


def test_crash_is_reported_and_the_run_goes_on(comparer, faulty):
    sound = dataclasses.replace(faulty, outputs=faulty.outputs[:1])
    os.kill(comparer.remx.pid, signal.SIGSEGV)
    assert comparer.attempt(sound).kind == "crash"
    assert comparer.attempt(sound) is None
