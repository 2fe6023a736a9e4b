"""Fixtures shared by the Python tests. `small_graph.py` shows how a test is written."""

import subprocess
import zlib

import numpy as np
import pytest

from reference import catalog
from reference.remote import start_oracle
from reference.snapshot import read_arrays
from small_graph import SmallGraph


def pytest_addoption(parser):
    parser.addoption("--seed", type=int, default=0, help="draws other random graphs and inputs")


@pytest.fixture(autouse=True)
def remx_environment(monkeypatch):
    """Verifies IR between passes, and keeps out of the user's cache. A test may set its own."""
    monkeypatch.setenv("REMX_CACHE_DIR", "")
    monkeypatch.setenv("REMX_VERIFY_IR", "1")


@pytest.fixture
def guard_pages(monkeypatch):
    """Makes a kernel crash if it strays from any of its buffers."""
    monkeypatch.setenv("REMX_GUARD_PAGES", "end")


@pytest.fixture(scope="session")
def oracle():
    """The functions of `reference.oracle`, served by one MXNet process."""
    with start_oracle() as remote:
        yield remote


@pytest.fixture
def rng(request):
    """A generator that depends only on the test's name and on --seed."""
    name = zlib.crc32(request.node.name.encode())
    return np.random.default_rng([name, request.config.getoption("seed")])


@pytest.fixture
def graph(oracle, tmp_path, rng):
    """An empty graph, which `check` compiles just in time."""
    return SmallGraph(oracle, tmp_path, rng)


@pytest.fixture(params=["static", "symbolic"])
def any_graph(request, graph):
    """Runs the test twice: specialised to one shape, and as one module for several."""
    graph.symbolic = request.param == "symbolic"
    return graph


@pytest.fixture(scope="session")
def published():
    """Finds a published model by name, or skips the test."""

    def find(name):
        if not catalog.is_available(name):
            pytest.skip(f"{name} is not in {catalog.PUBLISHED}; set REMX_TEST_MODELS")
        return catalog.find(name)

    return find


@pytest.fixture
def remx_run(tmp_path):
    """Runs a saved module in the runtime-only tool and returns its outputs in order."""

    def run(module, inputs, tool=("remx-run",)):
        results = tmp_path / "results.npz"
        command = [*tool, module, "-o", results]
        for index, (name, array) in enumerate(inputs.items()):
            np.save(tmp_path / f"input{index}.npy", array)
            command += ["--input", f"{name}={tmp_path}/input{index}.npy"]
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
        assert finished.returncode == 0, finished.stderr
        return list(read_arrays(results).values())

    return run
