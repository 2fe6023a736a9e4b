"""Times the engines on one case, each in its own process, in alternating rounds."""

import contextlib
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmark.engines import REMX, Engine
from benchmark.results import Case, Timing
from benchmark.suite import STORE, Workload
from reference.remote import REFERENCE_PYTHON, Remote, RemoteError

ROUND_SECONDS = 0.08
# Without a fixed count, rounds go on to the most unless a case has used up its time.
MOST_ROUNDS = 9
CASE_SECONDS = 2.5
# A call this long averages out noise by itself, so one round may do. Shorter ones get three.
LONG_CALL_SECONDS = 1.0


def measure(
    case: Case,
    workload: Workload,
    engines: Sequence[Engine],
    remx_options: Mapping[str, str],
    rounds: int | None,
) -> None:
    """Fills in `case`, with the times of remx's JIT too."""

    def options_for(engine: Engine, scratch: Path) -> dict[str, Any]:
        return {"module": _compile(case, workload, scratch, remx_options)} if engine is REMX else {}

    time_engines(case, workload, engines, options_for, rounds)


def time_engines(
    case: Case,
    workload: Workload,
    engines: Sequence[Engine],
    options_for: Callable[[Engine, Path], Mapping[str, Any]],
    rounds: int | None,
) -> None:
    """An engine that cannot load the model is recorded in `case`, and the rest go on.

    `options_for` is given a scratch folder, and returns the options of `worker.start`.
    """
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=STORE)))
        workers = {}
        for engine in engines:
            try:
                options = options_for(engine, scratch)
                worker = stack.enter_context(spawn(engine, case.threads, scratch))
                start = worker.start(engine.module, workload, case.threads, **options)
            except RemoteError as error:
                case.failures[engine.name] = str(error)
                continue
            os.kill(worker.pid, signal.SIGSTOP)
            workers[engine.name] = worker
            case.timings[engine.name] = Timing(start)

        for number in range(rounds) if rounds else _affordable_rounds(case):
            # Reversing the order cancels a steady drift in the machine's speed.
            for name in reversed(workers) if number % 2 else workers:
                with resumed(workers[name]) as worker:
                    case.timings[name].rounds.append(worker.time_round(ROUND_SECONDS))
        for name, timing in case.timings.items():
            with resumed(workers[name]) as worker:
                timing.resident_bytes, timing.peak_bytes = worker.memory()


def _affordable_rounds(case: Case) -> Iterator[int]:
    deadline = time.perf_counter() + CASE_SECONDS
    for number in range(MOST_ROUNDS):
        yield number
        longest = max((timing.seconds for timing in case.timings.values()), default=0)
        if time.perf_counter() > deadline and (number >= 2 or longest > LONG_CALL_SECONDS):
            return


def _compile(case: Case, workload: Workload, scratch: Path, options: Mapping[str, str]) -> Path:
    """Times the JIT on an empty cache and then on a filled one, and saves a module."""
    module = scratch / "model.remx"
    with spawn(REMX, case.threads, scratch) as worker:
        case.jit["cold"] = worker.start(REMX.name, workload, case.threads, **options)
    with spawn(REMX, case.threads, scratch) as worker:
        case.jit["warm"] = worker.start(REMX.name, workload, case.threads, **options)
        worker.save(REMX.name, workload, case.threads, module, **options)
    return module


def spawn(engine: Engine, threads: int, scratch: Path, module: str = "benchmark.worker") -> Remote:
    environment = {
        "OMP_NUM_THREADS": str(threads),
        "OPENBLAS_NUM_THREADS": str(threads),
        "MXNET_ENGINE_TYPE": "NaiveEngine",
        "ORT_DISABLE_TELEMETRY": "1",
        "REMX_CACHE_DIR": str(scratch / "cache"),
    }
    python = Path(sys.executable) if engine.module == REMX.module else REFERENCE_PYTHON
    # A child inherits the affinity, which gives every engine the same processors.
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:threads])
    try:
        return Remote(module, python, environment)
    finally:
        os.sched_setaffinity(0, allowed)


@contextlib.contextmanager
def resumed(worker: Remote) -> Iterator[Remote]:
    """Workers are stopped between their turns, so that no idle thread pool spins."""
    os.kill(worker.pid, signal.SIGCONT)
    yield worker
    os.kill(worker.pid, signal.SIGSTOP)
