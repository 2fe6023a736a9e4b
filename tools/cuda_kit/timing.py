"""Times models beside PyTorch. Every engine is called with NumPy arrays in and out."""

import functools
import importlib.util
import statistics
import time
from collections.abc import Callable, Sequence

from cuda_kit.case import Case

Engines = dict[str, Callable[[], object]]
ROUNDS = 3


def median_seconds(engines: Engines, seconds: float) -> dict[str, float]:
    """The engines take turns, so that a drift in the card's clock favours none."""
    times: dict[str, list[float]] = {name: [] for name in engines}
    for name, call in list(engines.items()) * ROUNDS:
        for _ in range(3):
            call()
        end = time.perf_counter() + seconds / ROUNDS
        while True:
            began = time.perf_counter()
            call()
            times[name].append(time.perf_counter() - began)
            if began >= end:
                break
    return {name: statistics.median(each) for name, each in times.items()}


def peers_of(case: Case, precision: str) -> Engines:
    if not importlib.util.find_spec("torch") or not case.recipe.exists():
        return {}
    from cuda_kit import torch_peer

    return torch_peer.load(case.recipe, case.read("inputs"), precision)


def fill_caches(case: Case, precision: str) -> None:
    """PyTorch compiles slowly, so this runs for many models at once before any is timed."""
    for call in peers_of(case, precision).values():
        call()


def time_models(cases: Sequence[Case], precision: str, libraries: str, seconds: float) -> None:
    leads: dict[str, list[float]] = {}
    for case in cases:
        own = functools.partial(case.load(precision, libraries).run, case.read("inputs"))
        times = median_seconds({"remx": own} | peers_of(case, precision), seconds)
        figures = (f"{engine} {each * 1e3:.3f} ms" for engine, each in times.items())
        print(f"{case.folder.name}: {', '.join(figures)}", flush=True)
        for peer in list(times)[1:]:
            leads.setdefault(peer, []).append(times[peer] / times["remx"])
    for peer, ratios in leads.items():
        print(f"remx is {statistics.geometric_mean(ratios):.2f}x {peer}, as a geometric mean")
    if not leads:
        print("PyTorch: skipped, as it is not installed or has no GPU")
