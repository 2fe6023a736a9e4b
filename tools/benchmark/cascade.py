"""MTCNN's three networks over photos whose size changes every time, in remx and in MXNet.

Only the networks' calls are timed. Resizing, cropping and suppression are the caller's own code,
and the same for every engine, so seeded numbers stand in for the pixels and the candidates' counts.
"""

import contextlib
import importlib
import math
import statistics
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmark import machine, suite, tables
from benchmark.engines import MXNET, REMX, Run
from benchmark.measure import resumed, spawn
from benchmark.suite import STORE, Entry, Workload
from reference import agreement, catalog
from reference.agreement import Array
from reference.remote import start_oracle

STAGES = {"mtcnn-det1": "P-Net pyramid", "mtcnn-det2": "R-Net", "mtcnn-det3": "O-Net"}
PHOTOS_PER_ROUND = 4
ROUNDS = 9
# The usual settings: P-Net sees 12 pixels, faces have at least 20, and each level halves the area.
WINDOW, SMALLEST_FACE, SHRINK = 12, 20, 0.709


@dataclass(frozen=True)
class Measurement:
    """`rounds` holds, for each round and stage, the mean seconds that a photo takes."""

    version: str
    first_seconds: float
    rounds: list[list[float]]
    differences: list[str]

    def seconds(self, stages: slice) -> float:
        return statistics.fmean(sum(times[stages]) for times in self.rounds)


def pyramid(height: int, width: int) -> Iterator[tuple[int, int]]:
    scale = WINDOW / SMALLEST_FACE
    while min(height, width) * scale > WINDOW:
        yield math.ceil(height * scale), math.ceil(width * scale)
        scale *= SHRINK


def draw_photo(number: int) -> list[tuple[int, Array]]:
    """The calls that one photo needs: a stage, and its input."""
    rng = np.random.default_rng(number)
    height, width = rng.integers((360, 480), (1080, 1440), endpoint=True).tolist()
    shapes = [(0, (1, 3, *size)) for size in pyramid(height, width)]
    proposed, refined = rng.integers((50, 4), (400, 40)).tolist()
    shapes += [(1, (proposed, 3, 24, 24)), (2, (refined, 3, 48, 48))]
    return [(stage, rng.random(shape, np.float32) * 2 - 1) for stage, shape in shapes]


def measure(
    threads: int, rounds: int | None, remx_options: Mapping[str, str]
) -> dict[str, Measurement]:
    workloads = [suite.prepare(Entry(name), 1, threads, translate=False) for name in STAGES]
    with start_oracle(threads) as oracle:
        expected = [
            oracle.run(workloads[stage].symbol, workloads[stage].params, {"data": x})
            for stage, x in draw_photo(0)
        ]
    results, workers = {}, {}
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=STORE)))
        for engine, options in [(REMX, remx_options), (MXNET, {})]:
            workers[engine.name] = stack.enter_context(spawn(engine, threads, scratch, __name__))
            with resumed(workers[engine.name]) as worker:
                results[engine.name] = worker.start(
                    engine.name, workloads, threads, expected, **options
                )
        for number in range(rounds or ROUNDS):
            for name in reversed(workers) if number % 2 else workers:
                with resumed(workers[name]) as worker:
                    results[name].rounds.append(worker.time_round(number))
    return results


def report(results: Mapping[int, Mapping[str, Measurement]]) -> str:
    parts = {title: slice(stage, stage + 1) for stage, title in enumerate(STAGES.values())}
    rows = [["Threads", "Part", REMX.title, MXNET.title, "vs MXNet"]]
    notes: dict[str, None] = {}
    for threads, measured in results.items():
        own, other = measured[REMX.name], measured[MXNET.name]
        times = {
            title: (own.seconds(stages), other.seconds(stages))
            for title, stages in (parts | {"**Whole cascade**": slice(None)}).items()
        }
        times["Loading and the first two photos"] = own.first_seconds, other.first_seconds
        rows += [
            [str(threads), title, *map(tables.milliseconds, pair), tables.ratio(pair[1] / pair[0])]
            for title, pair in times.items()
        ]
        notes[f"- {machine.cpu_name()}; remx {own.version}, MXNet {other.version}."] = None
        for name, measurement in measured.items():
            for difference in measurement.differences[:1]:
                notes[f"- {name} differs from the reference: {difference}."] = None
    caption = (
        f"Times are ms a photo, as the mean over {len(own.rounds) * PHOTOS_PER_ROUND} photos from "
        "360×480 to 1080×1440, each of a new size. remx starts with an empty cache."
    )
    return "\n\n".join([tables.table(rows, labels=2), caption, "\n".join(notes)]) + "\n"


def is_available() -> bool:
    return all(map(catalog.is_available, STAGES))


# The rest runs in an engine's process.
_networks: list[Run] = []


def start(
    engine: str,
    workloads: Sequence[Workload],
    threads: int,
    expected: Sequence[Sequence[Array]],
    **options: Any,
) -> Measurement:
    """Two photos show the JIT that the batch sizes vary too."""
    module = importlib.import_module(f"benchmark.engines.{engine}")
    calls = [*draw_photo(1), *draw_photo(0)]
    began = time.perf_counter()
    _networks.extend(module.load_for_any_shape(each, threads, **options) for each in workloads)
    results = [_networks[stage]({"data": x}) for stage, x in calls]
    seconds = time.perf_counter() - began
    differences = [
        difference
        for actual, wanted in zip(results[-len(expected) :], expected, strict=True)
        for difference in agreement.differences(actual, wanted, agreement.MODEL_TOLERANCE)
    ]
    return Measurement(module.VERSION, seconds, [], differences)


def time_round(number: int) -> list[float]:
    seconds = [0.0] * len(_networks)
    for photo in range(PHOTOS_PER_ROUND):
        for stage, x in draw_photo(2 + number * PHOTOS_PER_ROUND + photo):
            began = time.perf_counter()
            _networks[stage]({"data": x})
            seconds[stage] += (time.perf_counter() - began) / PHOTOS_PER_ROUND
    return seconds
