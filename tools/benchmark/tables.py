"""Results as Markdown, padded so that it also reads well in a terminal."""

from collections.abc import Sequence

from benchmark import machine
from benchmark.engines import ENGINES, REMX, REMX_F32, Engine
from benchmark.results import Case, Timing, by_threads, mean_lead

ABSENT = "-"


def report(cases: Sequence[Case], engines: Sequence[Engine]) -> str:
    """The sections for cases that share a batch size."""
    sections = []
    for threads, group in by_threads(cases).items():
        peak = machine.peak_flops(threads) / 1e9
        heading = f"**Batch {group[0].batch}, {thread_count(threads)}**"
        sections += [f"{heading} (FMA peak {peak:.0f} GFLOP/s)", _latency(group, engines)]
    sections += [
        "Times are medians in ms, with half the interquartile range of the rounds. The roofline is "
        "the time of direct algorithms at the measured FMA peak, or of reading the weights once if "
        "that is longer, so an algorithm that multiplies less can pass 100%.",
        f"**Load and first result in ms, and resident memory in MB, {thread_count(threads)}**",
        _startup(group, engines),
        "\n".join(f"- {note}" for note in notes(cases)),
    ]
    return "\n\n".join(sections) + "\n"


def thread_count(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def latency(timing: Timing | None) -> str:
    if timing is None:
        return ABSENT
    spread = "" if timing.spread is None else f" ±{timing.spread:.0%}"
    return milliseconds(timing.seconds) + spread + (" †" if timing.start.differences else "")


def _latency(cases: Sequence[Case], engines: Sequence[Engine]) -> str:
    titles = [engine.title for engine in engines]
    rows = [["Model", *titles, "vs best peer", "vs MXNet", "Roofline: remx", "best peer"]]
    leads = Case.lead_over_peers, Case.lead_over_mxnet
    for case in cases:
        times = [latency(case.timings.get(engine.name)) for engine in engines]
        shares = [
            f"{case.roofline_seconds / timing.seconds:.0%}" if timing else ABSENT
            for timing in (case.timings.get(REMX.name), case.best_peer)
        ]
        rows.append([case.model.name, *times, *(ratio(lead(case)) for lead in leads), *shares])
    means = {"**Geometric mean**": cases}
    if any(case.model.call_bound for case in cases):
        means["**Without the MLP**"] = [case for case in cases if not case.model.call_bound]
    for title, group in means.items():
        ratios = [ratio(mean_lead(group, lead)) for lead in leads]
        rows.append([title, *[""] * len(engines), *ratios, "", ""])
    return table(rows)


def _startup(cases: Sequence[Case], engines: Sequence[Engine]) -> str:
    titles = [engine.title for engine in engines]
    rows = [["Model", "JIT, cold", "JIT, warm", *titles, *(f"{title} MB" for title in titles)]]
    for case in cases:
        timings = [case.timings.get(engine.name) for engine in engines]
        starts = [case.jit.get("cold"), case.jit.get("warm"), *(t and t.start for t in timings)]
        times = [milliseconds(start.seconds) if start else ABSENT for start in starts]
        memory = [
            f"{t.resident_bytes / 1e6:.0f} (peak {t.peak_bytes / 1e6:.0f})" if t else ABSENT
            for t in timings
        ]
        rows.append([case.model.name, *times, *memory])
    return table(rows)


def notes(cases: Sequence[Case]) -> list[str]:
    titles = {engine.name: engine.title for engine in [*ENGINES.values(), REMX_F32]}
    versions = {
        f"{titles[name]} {timing.start.version}": None
        for case in cases
        for name, timing in case.timings.items()
        if name in ENGINES
    }
    lines = [f"{machine.cpu_name()}; {', '.join(versions)}."]
    for case in cases:
        name = case.model.name
        if case.model.note:
            lines.append(f"{name}: {case.model.note}.")
        lines += [f"{name}: {titles[engine]} could not run it." for engine in case.failures]
        lines += [
            f"† {name}: {titles[engine]} differs from the reference: {difference}."
            for engine, timing in case.timings.items()
            for difference in timing.start.differences[:1]
        ]
    return list(dict.fromkeys(lines))


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.0f}" if seconds >= 0.09995 else f"{seconds * 1e3:#.3g}"


def ratio(value: float | None) -> str:
    return f"{value:.2f}×" if value else ABSENT


def table(rows: list[list[str]], labels: int = 1) -> str:
    """The first `labels` columns are aligned to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = [("-" if k < labels else ":").rjust(width, "-") for k, width in enumerate(widths)]

    def line(row: list[str]) -> str:
        left, right = row[:labels], row[labels:]
        cells = [*map(str.ljust, left, widths), *map(str.rjust, right, widths[labels:])]
        return f"| {' | '.join(cells)} |"

    return "\n".join(map(line, [rows[0], rule, *rows[1:]]))
