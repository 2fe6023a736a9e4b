"""The process that holds one engine with one model, and times it."""

import gc
import importlib
import re
import statistics
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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


_loaded: tuple[Run, dict[str, Array]]


def start(engine: str, workload: Workload, threads: int, **options: Any) -> Start:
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
    differences = agreement.differences(results, expected, agreement.MODEL_TOLERANCE)
    gc.disable()
    return Start(module.VERSION, finished - began, loaded - began, differences)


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
