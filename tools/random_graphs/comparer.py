"""Takes seeds through MXNet and remx."""

import contextlib
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from random_graphs.attempt import Failure
from random_graphs.case import Case
from random_graphs.shrink import shrink
from reference.remote import Remote, RemoteError, start_oracle

# On a host with AVX-512, these give every vector width, and products that are paired and plain.
TARGETS = ["host", "host", "x86-64-v2", "x86-64-v3", "znver3"]


@dataclass(frozen=True)
class Finding:
    seed: int
    case: Case
    failure: Failure

    def __str__(self) -> str:
        return f"seed {self.seed}, {self.failure.kind}: {self.failure.message}\n{self.case}"


class Comparer:
    """Owns one process for MXNet and one for remx, each of which it replaces after a crash."""

    def __init__(self) -> None:
        self._processes = contextlib.ExitStack()
        self._mxnet = self._start_mxnet()
        self.remx = self._start_remx()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._processes.close()

    def generate(self, seed: int) -> Case:
        try:
            case: Case = self._mxnet.generate(seed, TARGETS)
        except RemoteError:
            self._mxnet = self._start_mxnet()
            raise
        return case

    def attempt(self, case: Case) -> Failure | None:
        try:
            failure: Failure | None = self.remx.attempt(case)
        except RemoteError as error:
            self.remx = self._start_remx()
            return Failure("crash", str(error))
        return failure

    def check(self, seed: int, case: Case) -> Finding | None:
        """Returns the smallest part of `case` that fails in the way that the whole does."""
        first = self.attempt(case)
        if not first:
            return None
        failures = [first]

        def still_fails(smaller: Case) -> bool:
            failure = self.attempt(smaller)
            if failure and failure.kind == first.kind:
                failures.append(failure)
            return failures[-1] is failure

        return Finding(seed, shrink(case, still_fails), failures[-1])

    def _start_mxnet(self) -> Remote:
        return self._processes.enter_context(start_oracle(module="random_graphs.generate"))

    def _start_remx(self) -> Remote:
        remote = Remote("random_graphs.attempt", Path(sys.executable), {"REMX_VERIFY_IR": "1"})
        return self._processes.enter_context(remote)
