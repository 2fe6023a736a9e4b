"""The processor's name, and its measured limits on arithmetic and on reading memory."""

import ctypes
import functools
import os
import re
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmark.suite import STORE, Work

_TRIALS = 5


def cpu_name() -> str:
    fields = dict(re.findall(r"(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    vectors = "AVX-512" if "avx512f" in fields["flags"].split() else "no AVX-512"
    generation = f"family {fields['cpu family']}, model {fields['model']}"
    return f"{fields['model name']} ({generation}, {vectors})"


def roofline_seconds(work: Work, threads: int) -> float:
    return max(work.flops / peak_flops(threads), work.bytes / _bandwidth(work.bytes, threads))


@functools.cache
def peak_flops(threads: int) -> float:
    multiply_add = _probe().multiplyAdd
    return _best_rate(threads, lambda _: multiply_add(20_000_000, 0.5))


def _bandwidth(size: int, threads: int) -> float:
    """Bytes a second from whichever level of the hierarchy holds `size` bytes."""
    read = _probe().readMemory
    # The probe reads whole vectors, and so nothing of a tiny array.
    size = max(size, 1 << 12)
    parts = np.array_split(np.ones(size, np.uint8), threads)
    passes = max(1, (1 << 29) // size)
    return _best_rate(threads, lambda i: read(parts[i].ctypes.data, parts[i].size, passes))


def _best_rate(threads: int, task: Callable[[int], float]) -> float:
    processors = sorted(os.sched_getaffinity(0))

    def pinned(thread: int) -> float:
        # The scheduler can leave new threads on one processor for longer than a trial lasts.
        os.sched_setaffinity(0, {processors[thread % len(processors)]})
        return task(thread)

    rates = []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(_TRIALS):
            began = time.perf_counter()
            amount = sum(pool.map(pinned, range(threads)))
            rates.append(amount / (time.perf_counter() - began))
    return max(rates)


@functools.cache
def _probe() -> ctypes.CDLL:
    path = STORE / "probe.so"
    flags = ["-O3", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
    subprocess.run(["clang", *flags, Path(__file__).with_name("probe.c"), "-o", path], check=True)
    probe = ctypes.CDLL(str(path))
    probe.multiplyAdd.argtypes = [ctypes.c_size_t, ctypes.c_float]
    probe.readMemory.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t]
    probe.multiplyAdd.restype = probe.readMemory.restype = ctypes.c_double
    return probe
