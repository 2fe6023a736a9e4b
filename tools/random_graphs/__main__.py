"""Compares remx with MXNet on seeded random graphs, and shrinks each failure to a small case."""

import argparse
import itertools
import os
import sys
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from random_graphs.comparer import Comparer
from reference.remote import RemoteError


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    add = parser.add_argument
    add("--count", type=int, default=200, help="how many graphs (default: 200)")
    add("--seed", type=int, default=0, help="that of the first graph; the others count up from it")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("--save", type=Path, metavar="FOLDER", help="write each shrunk failure to FOLDER/SEED")
    return parser.parse_args()


@dataclass
class Tally:
    compared: int = 0
    failed: int = 0
    uses: Counter[str] = field(default_factory=Counter)


def run(seeds: Iterable[int], folder: Path | None) -> Tally:
    tally = Tally()
    with Comparer() as comparer:
        for seed in seeds:
            try:
                case = comparer.generate(seed)
            except RemoteError as error:
                print(f"seed {seed} gave no graph: {error}\n", flush=True)
                continue
            tally.compared += 1
            tally.uses.update(value.op for value in case.operators())
            if finding := comparer.check(seed, case):
                tally.failed += 1
                print(f"{finding}\n", flush=True)
                if folder:
                    finding.case.save(folder / str(seed))
    return tally


def main() -> int:
    options = parse_options()
    seeds = range(options.seed, options.seed + options.count)
    jobs = max(1, min(options.jobs, len(seeds)))
    # Odd and even seeds differ in cost, so each job takes a run of them.
    bounds = [len(seeds) * job // jobs for job in range(jobs + 1)]
    shares = [seeds[begin:end] for begin, end in itertools.pairwise(bounds)]
    with ThreadPoolExecutor(jobs) as pool:
        tallies = list(pool.map(run, shares, itertools.repeat(options.save)))
    compared, failed = sum(t.compared for t in tallies), sum(t.failed for t in tallies)
    uses = sum((tally.uses for tally in tallies), Counter[str]())
    print(f"{compared} graphs, {uses.total()} nodes, {len(uses)} operators: {failed} failed")
    return int(failed > 0 or compared < len(seeds))


if __name__ == "__main__":
    sys.exit(main())
