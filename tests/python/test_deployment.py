"""Saved modules, and the runtime that is shipped with them."""

import gc
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import remx
from host import has_avx512
from reference.symbols import sym
from small_graph import SmallGraph, assert_matches


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def runtime_files():
    tool = Path(shutil.which("remx-run"))
    return {"tool": tool, "library": tool.parents[1] / "lib/libremx_runtime.so"}


@pytest.fixture
def twins(oracle, rng, tmp_path):
    """Two modules, with their checkpoints, that differ only in their code."""
    made = []
    for name in ("tanh", "sigmoid"):
        graph = SmallGraph(oracle, tmp_path / name, rng)
        checkpoint = graph.save(getattr(sym, name)(graph.input(4, 33), name="result"))
        module = checkpoint.compile(tmp_path / name / "model.remx", shapes={"data": (4, 33)})
        made.append((module, checkpoint))
    return made


def test_two_live_modules_each_run_their_own_code(twins):
    loaded = [(remx.load(module), checkpoint) for module, checkpoint in twins]
    for model, checkpoint in loaded * 2:
        assert_matches(model.run(checkpoint.inputs), checkpoint.expected())


def test_module_loaded_where_another_was_freed_runs_its_own_code(twins, tmp_path):
    for module, checkpoint in twins * 2:
        model = remx.load(shutil.copy(module, tmp_path / "same-path.remx"))
        assert_matches(model.run(checkpoint.inputs), checkpoint.expected())
        del model
        gc.collect()


@pytest.mark.parametrize("part", ["tool", "library"])
def test_runtime_links_neither_llvm_nor_mlir(runtime_files, part):
    libraries = [line.split()[0] for line in output_of("ldd", runtime_files[part]).splitlines()]
    assert any(name.startswith("libc.so") for name in libraries)
    assert not [name for name in libraries if "LLVM" in name or "MLIR" in name]
    symbols = output_of("llvm-nm", "--demangle", runtime_files[part])
    assert "llvm::" not in symbols
    assert "mlir::" not in symbols


def test_stripped_runtime_is_under_one_megabyte(runtime_files, tmp_path):
    output_of("llvm-strip", "-o", tmp_path / "stripped.so", runtime_files["library"])
    assert (tmp_path / "stripped.so").stat().st_size < 1_000_000


@pytest.fixture
def without_avx512():
    """A command prefix under which a program finds a CPU with AVX2 but no AVX-512."""
    if not has_avx512():
        return []
    if shutil.which("valgrind"):
        return ["valgrind", "--tool=none", "--quiet"]
    if shutil.which("qemu-x86_64"):
        return ["qemu-x86_64", "-cpu", "Haswell"]
    pytest.skip("this CPU has AVX-512, and hiding it takes valgrind or qemu-x86_64")


def test_avx512_module_is_refused_on_a_cpu_without_it(graph, without_avx512, tmp_path):
    checkpoint = graph.save(sym.tanh(graph.input(4, 64)))
    np.save(tmp_path / "x.npy", checkpoint.inputs["data"])

    def run(target):
        module = checkpoint.compile(tmp_path / "m.remx", shapes={"data": (4, 64)}, target=target)
        command = [*without_avx512, shutil.which("remx-run"), module, "--input", "data=x.npy"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    refused, accepted = run("x86-64-v4"), run("x86-64-v3")
    assert refused.returncode == 1
    assert "avx512" in refused.stderr.lower().replace("-", "")
    assert accepted.returncode == 0, accepted.stderr


def test_compiling_vgg16_peaks_below_three_times_its_weights(published, oracle, tmp_path):
    symbol, params = published("vgg16").files(oracle, tmp_path)
    command = ["remx", "compile", symbol, "--params", params, "--shape", "data=1,3,224,224"]
    # A process starts with the peak of the one that spawned it, so a small one stands between.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    report = subprocess.check_output(
        [sys.executable, "-c", measure, *command, "-o", tmp_path / "vgg16.remx"], text=True
    )
    assert int(report.split()[-1]) * 1024 < 3 * params.stat().st_size
