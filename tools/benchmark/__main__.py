"""Times remx beside ONNX Runtime, OpenVINO and MXNet, and checks every result against MXNet."""

import argparse
import dataclasses
import itertools
import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from benchmark import (
    cascade,
    chart,
    docs,
    int8,
    int8_tables,
    interfaces,
    machine,
    operators,
    suite,
    symbolic,
    tables,
)
from benchmark.engines import ENGINES, REMX, REMX_F32
from benchmark.measure import measure
from benchmark.results import Case
from reference import catalog
from reference.remote import ROOT

T = TypeVar("T")
PAGE = ROOT / "docs/performance.md"
INT8_PAGE = ROOT / "docs/precision.md"
PROCESSORS = len(os.sched_getaffinity(0))


def list_of(convert: Callable[[str], T]) -> Callable[[str], list[T]]:
    def comma_separated(text: str) -> list[T]:
        return [convert(item) for item in text.split(",")]

    return comma_separated


def one_of(choices: Mapping[str, T]) -> Callable[[str], T]:
    def choose(name: str) -> T:
        if name not in choices:
            raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(choices)}")
        return choices[name]

    return choose


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def parse_options() -> argparse.Namespace:
    threads = {str(count): count for count in range(1, PROCESSORS + 1)} | {"all": PROCESSORS}
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    models = {name: suite.Entry(name) for name in catalog.published_names()} | suite.SUITE
    add("--models", type=list_of(one_of(models)), help="(default: the suite)")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--cascade", action="store_true", help="time MTCNN on photos instead of the models")
    instead("--interfaces", action="store_true", help="time the scripts and bindings instead")
    instead("--symbolic", action="store_true", help="time symbolic beside static shapes instead")
    instead(
        "--operators",
        nargs="?",
        const="",
        metavar="PATTERN",
        help="time single operators instead: all, or those whose family or name matches",
    )
    add("--batch", type=list_of(positive), default="1", help="such as 1,16 (default: 1)")
    add("--threads", type=list_of(one_of(threads)), default="1,all", help="(default: 1,all)")
    add("--engines", type=list_of(one_of(ENGINES)), default=",".join(ENGINES))
    add("--rounds", type=positive, help="(default: up to 9, and fewer for slow models)")
    add("--json", type=Path, metavar="FILE", help="also save every measurement")
    add(
        "--write-docs",
        action="store_true",
        help="update docs/performance.md and its charts, or for int8 docs/precision.md",
    )
    add("--precision", help="passed to remx; with int8, the other engines are quantised too")
    for option in ("libraries", "target"):
        add(f"--{option}", help="passed to remx")
    options = parser.parse_args()
    others = options.cascade, options.interfaces, options.symbolic, options.operators is not None
    if options.json and any(others):
        parser.error("--json is only for the models")
    if options.write_docs and options.operators:
        parser.error("--write-docs needs all of the operators")
    options.int8 = options.precision == "int8"
    if options.int8 and any(others):
        parser.error("--precision int8 is only for the models")
    options.models = options.models or (int8.MODELS if options.int8 else [*suite.SUITE.values()])
    chosen = {key: getattr(options, key) for key in ("libraries", "precision", "target")}
    options.remx = {key: value for key, value in chosen.items() if value}
    return options


def workloads(options: argparse.Namespace) -> Iterator[tuple[suite.Entry, int, suite.Workload]]:
    translate = any(engine.is_peer for engine in options.engines)
    for batch, entry in itertools.product(options.batch, options.models):
        if not catalog.is_available(entry.name):
            log(f"{entry.name}: skipped, as it is not in {catalog.PUBLISHED} (REMX_TEST_MODELS)")
            continue
        yield entry, batch, suite.prepare(entry, batch, PROCESSORS, translate)


def run_cases(options: argparse.Namespace) -> list[Case]:
    cases = []
    for entry, batch, workload in workloads(options):
        work = workload.work()
        for threads in sorted(set(options.threads)):
            case = Case(entry, batch, threads, work.flops, machine.roofline_seconds(work, threads))
            measure(case, workload, options.engines, options.remx, options.rounds)
            log_case(case)
            cases.append(case)
    return cases


def log_case(case: Case) -> None:
    times = ", ".join(f"{name} {tables.latency(t)}" for name, t in case.timings.items())
    log(f"{case.model.name}, batch {case.batch}, {tables.thread_count(case.threads)}: {times}")
    for failure in case.failures.values():
        log(failure)


def save_json(path: Path, cases: list[Case], **facts: object) -> None:
    record = {"cpu": machine.cpu_name(), **facts, "cases": list(map(dataclasses.asdict, cases))}
    path.write_text(json.dumps(record, indent=1) + "\n")


def remx_is_wrong(case: Case) -> bool:
    timing = case.timings.get(REMX.name)
    starts = [*case.jit.values(), *([timing.start] if timing else [])]
    return any(start.differences for start in starts)


def log(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def publish(options: argparse.Namespace, section: str, report: str, page: Path = PAGE) -> None:
    print(f"\n{report}", end="")
    if options.write_docs:
        docs.write_section(page, section, report)


def time_cascade(options: argparse.Namespace) -> int:
    if not cascade.is_available():
        log(f"the MTCNN models are not in {catalog.PUBLISHED} (REMX_TEST_MODELS)")
        return 1
    results = {
        threads: cascade.measure(threads, options.rounds, options.remx)
        for threads in sorted(set(options.threads))
    }
    publish(options, "cascade", cascade.report(results))
    return int(any(result[REMX.name].differences for result in results.values()))


def time_operators(options: argparse.Namespace) -> int:
    chosen = [
        case
        for case in operators.OPERATORS
        if re.search(options.operators, f"{case.family} {case.title}", re.IGNORECASE)
    ]
    if not chosen:
        log(f"no case in operators.toml matches '{options.operators}'")
        return 1
    results = []
    for result in operators.measure(chosen, options.rounds, options.remx):
        log(f"{result.operator.title}, {result.size}: {tables.ratio(result.lead)}")
        results.append(result)
    publish(options, "operators", operators.report(results))
    return int(any(result.differences for result in results))


def time_models(options: argparse.Namespace) -> int:
    cases = run_cases(options)
    for batch, members in itertools.groupby(cases, key=lambda case: case.batch):
        group = list(members)
        report = tables.report(group, options.engines)
        print(f"\n{report}", end="")
        if options.write_docs:
            docs.write(PAGE, batch, report, chart.draw(group))
    if options.json:
        peaks = {case.threads: machine.peak_flops(case.threads) for case in cases}
        save_json(options.json, cases, peak_flops=peaks)
    return int(not cases or any(case.failures or remx_is_wrong(case) for case in cases))


def time_int8(options: argparse.Namespace) -> int:
    engines, cases = int8.columns(options.engines), []
    for entry, batch, workload in workloads(options):
        group = [
            Case(entry, batch, threads, workload.work().flops, roofline_seconds=0)
            for threads in sorted(set(options.threads))
        ]
        int8.measure(group, workload, engines, options.remx, options.rounds)
        for case in group:
            log_case(case)
        cases += group
    if not cases:
        return 1
    publish(options, "int8", int8_tables.report(cases, engines), INT8_PAGE)
    if options.json:
        save_json(options.json, cases)
    # A model that another engine cannot quantise is a result, and not a fault of the run.
    own = {REMX.name, REMX_F32.name}
    return int(any(own & case.failures.keys() or remx_is_wrong(case) for case in cases))


def main() -> int:
    options = parse_options()
    if options.int8:
        return time_int8(options)
    if options.cascade:
        return time_cascade(options)
    if options.interfaces:
        threads = sorted(set(options.threads))
        publish(options, "interfaces", interfaces.report(threads, options.rounds))
        return 0
    if options.symbolic:
        entries = [entry for entry in options.models if catalog.is_available(entry.name)]
        publish(options, "symbolic", symbolic.report(entries, options.remx))
        return 0
    return time_models(options) if options.operators is None else time_operators(options)


if __name__ == "__main__":
    sys.exit(main())
