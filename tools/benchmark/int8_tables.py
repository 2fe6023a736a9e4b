"""The int8 results as Markdown: the times, and what each engine pays for them in accuracy."""

import itertools
from collections.abc import Callable, Sequence

from benchmark import tables
from benchmark.engines import REMX, Engine
from benchmark.results import Case, Timing, by_threads, mean_lead
from benchmark.suite import SAMPLES

_LEADS = {
    "vs f32": Case.lead_over_f32,
    "vs best peer": Case.lead_over_peers,
    "vs MXNet": Case.lead_over_mxnet,
}


def report(cases: Sequence[Case], engines: Sequence[Engine]) -> str:
    sections = []
    for batch, members in itertools.groupby(cases, key=lambda case: case.batch):
        groups = by_threads(list(members))
        for threads, group in groups.items():
            heading = f"**Batch {batch}, {tables.thread_count(threads)}**"
            sections += [heading, _latency(group, engines)]
        heading = f"**Error against MXNet in f32, batch {batch}**"
        sections += [heading, _errors(groups[min(groups)], engines)]
    sections += [
        "Times are medians in ms, with half the interquartile range of the rounds. An error is "
        "rms(actual - expected) / std(expected) of the worst output. Every engine is calibrated on "
        f"the same {SAMPLES} seeded samples, rounded up to whole batches, and none is the timed "
        "input.",
        "\n".join(f"- {note}" for note in tables.notes(cases)),
    ]
    return "\n\n".join(sections) + "\n"


def _latency(cases: Sequence[Case], engines: Sequence[Engine]) -> str:
    rows = [[*_header(engines), *_LEADS]]
    for case in cases:
        ratios = [tables.ratio(lead(case)) for lead in _LEADS.values()]
        rows.append([*_row(case, engines, tables.latency), *ratios])
    means = [tables.ratio(mean_lead(cases, lead)) for lead in _LEADS.values()]
    return tables.table([*rows, ["**Geometric mean**", *[""] * len(engines), *means]])


def _errors(cases: Sequence[Case], engines: Sequence[Engine]) -> str:
    rows = [_row(case, engines, lambda timing: f"{timing.start.error:#.2g}") for case in cases]
    return tables.table([_header(engines), *rows])


def _header(engines: Sequence[Engine]) -> list[str]:
    return ["Model", *("remx int8" if engine is REMX else engine.title for engine in engines)]


def _row(case: Case, engines: Sequence[Engine], cell: Callable[[Timing], str]) -> list[str]:
    timings = [case.timings.get(engine.name) for engine in engines]
    return [case.model.name, *(cell(timing) if timing else "failed" for timing in timings)]
