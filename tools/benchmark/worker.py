"""The process that holds one engine with one model, and times it."""

import gc
import importlib
import math
import re
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmark.engines import Run
from benchmark.suite import Workload
from reference import agreement
from reference.agreement import Array


@dataclass(frozen=True)
class Start:
    """How loading went. `seconds` runs up to the first result, and leaves out the import."""

    version: str
    seconds: float
    load_seconds: float
    differences: list[str]
    error: float = 0.0


_loaded: tuple[Run, dict[str, Array]]


def start(
    engine: str,
    workload: Workload,
    threads: int,
    tolerance: float = agreement.MODEL_TOLERANCE,
    **options: Any,
) -> Start:
    global _loaded
    module = importlib.import_module(f"benchmark.engines.{engine}")
    inputs = workload.inputs()
    began = time.perf_counter()
    run = module.load(workload, threads, **options)
    loaded = time.perf_counter()
    results = run(inputs)
    finished = time.perf_counter()
    _loaded = run, inputs
    expected = list(workload.expected().values())
    differences = agreement.differences(results, expected, tolerance)
    error = rms_error(results, expected)
    gc.disable()
    return Start(module.VERSION, finished - began, loaded - began, differences, error)


def rms_error(actual: Sequence[Array], expected: Sequence[Array]) -> float:
    """The worst output's rms error, as a share of its expected values' standard deviation."""
    if [array.shape for array in actual] != [array.shape for array in expected]:
        return math.nan
    errors = [
        np.sqrt(np.mean(np.square(got - wanted.astype(np.float64)))) / (wanted.std() or 1)
        for got, wanted in zip(actual, expected, strict=True)
    ]
    return float(np.max(errors))


def save(engine: str, *args: Any, **options: Any) -> None:
    importlib.import_module(f"benchmark.engines.{engine}").save(*args, **options)


def time_round(seconds: float) -> float:
    """Calls the model for about `seconds`, at least once, and returns the median call's time."""
    run, inputs = _loaded
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while not times or time.perf_counter() < deadline:
        began = time.perf_counter()
        run(inputs)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def memory() -> tuple[int, int]:
    """Resident bytes now, and at their peak since the process began."""
    kilobytes = dict(re.findall(r"(\w+):\s+(\d+) kB", Path("/proc/self/status").read_text()))
    return 1024 * int(kilobytes["VmRSS"]), 1024 * int(kilobytes["VmHWM"])
