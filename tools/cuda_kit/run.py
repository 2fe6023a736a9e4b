"""Checks each model of the kit, runs compute-sanitizer, and times the models beside PyTorch."""

import argparse
import functools
import importlib.util
import multiprocessing
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar

from cuda_kit import timing
from cuda_kit.case import TOLERANCES, Case

MODELS = Path(__file__).resolve().parents[1] / "models"
STEPS = ("check", "sanitize", "time", "bandwidth")
Result = TypeVar("Result")


def for_each(work: Callable[[Case], Result], cases: Sequence[Case]) -> list[Result]:
    processes = min(len(cases), len(os.sched_getaffinity(0)))
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(work, cases))


def check(case: Case, precision: str, libraries: str) -> bool:
    model, inputs = case.load(precision, libraries), case.read("inputs")
    # Launches run one by one the first time, and then as a graph.
    wrong = {each for _ in range(3) for each in case.differences(model.run(inputs), precision)}
    print(f"{case.folder.name}: {'; '.join(sorted(wrong)) or 'matches'}", flush=True)
    return not wrong


def sanitize(arguments: list[str]) -> bool:
    if not shutil.which("compute-sanitizer"):
        print("compute-sanitizer: skipped, as it is not installed")
        return True
    command = [sys.executable, "-m", "cuda_kit.run", *arguments, "--steps=check"]
    statuses = [
        subprocess.call(["compute-sanitizer", f"--tool={tool}", "--error-exitcode=1", *command])
        for tool in ("memcheck", "synccheck", "racecheck")
    ]
    return not any(statuses)


def time_kernels() -> None:
    if not importlib.util.find_spec("torch"):
        print("bandwidth: skipped, as PyTorch is not installed")
        return
    from cuda_kit import bandwidth

    bandwidth.time_kernels()


def main() -> int:
    known = sorted(path.name for path in MODELS.iterdir())
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("models", nargs="*", default=known, help="(default: all)")
    parser.add_argument("--steps", default=",".join(STEPS), help="(default: %(default)s)")
    parser.add_argument("--precision", default="f32", choices=TOLERANCES)
    parser.add_argument("--libraries", default="none", choices=["none", "nvidia"])
    parser.add_argument("--seconds", type=float, default=0.3, help="for each engine and model")
    options = parser.parse_args()
    steps = options.steps.split(",")
    if unknown := {*options.models, *steps} - {*known, *STEPS}:
        parser.error(f"there is no model or step {', '.join(sorted(unknown))}")
    cases = [Case(MODELS / name) for name in options.models]
    settings = {"precision": options.precision, "libraries": options.libraries}

    verdicts = for_each(functools.partial(check, **settings), cases) if "check" in steps else []
    if "sanitize" in steps:
        verdicts.append(sanitize(sys.argv[1:]))
    if "time" in steps:
        for_each(functools.partial(timing.fill_caches, precision=options.precision), cases)
        timing.time_models(cases, seconds=options.seconds, **settings)
    if "bandwidth" in steps:
        time_kernels()
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
