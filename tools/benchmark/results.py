"""What a run measured, and the ratios that follow from it."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from benchmark.engines import ENGINES, MXNET, REMX, REMX_F32
from benchmark.suite import Entry
from benchmark.worker import Start

_PEERS = [name for name, engine in ENGINES.items() if engine.is_peer]


@dataclass
class Timing:
    """One engine on one case. `rounds` holds each round's median call, in seconds."""

    start: Start
    rounds: list[float] = field(default_factory=list)
    resident_bytes: int = 0
    peak_bytes: int = 0

    @property
    def seconds(self) -> float:
        return statistics.median(self.rounds)

    @property
    def spread(self) -> float | None:
        """Half the rounds' interquartile range, as a share of their median."""
        if len(self.rounds) < 2:
            return None
        low, _, high = statistics.quantiles(self.rounds, method="inclusive")
        return (high - low) / 2 / self.seconds


@dataclass
class Case:
    """One model at one batch size and thread count."""

    model: Entry
    batch: int
    threads: int
    flops: int
    roofline_seconds: float
    timings: dict[str, Timing] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    jit: dict[str, Start] = field(default_factory=dict)

    @property
    def best_peer(self) -> Timing | None:
        peers = [self.timings[name] for name in _PEERS if name in self.timings]
        return min(peers, key=lambda timing: timing.seconds, default=None)

    def lead_over_peers(self) -> float | None:
        return self._lead_over(self.best_peer)

    def lead_over_mxnet(self) -> float | None:
        return self._lead_over(self.timings.get(MXNET.name))

    def lead_over_f32(self) -> float | None:
        return self._lead_over(self.timings.get(REMX_F32.name))

    def _lead_over(self, other: Timing | None) -> float | None:
        own = self.timings.get(REMX.name)
        return other.seconds / own.seconds if own and other else None


def mean_lead(cases: Sequence[Case], lead: Callable[[Case], float | None]) -> float | None:
    leads = [value for value in map(lead, cases) if value]
    return statistics.geometric_mean(leads) if leads else None


def by_threads(cases: Sequence[Case]) -> dict[int, list[Case]]:
    counts = sorted({case.threads for case in cases})
    return {count: [case for case in cases if case.threads == count] for count in counts}
