"""Runs a case in remx. It has a process of its own, which a crash or a hang ends."""

import os
import signal
import tempfile
from dataclasses import dataclass
from pathlib import Path

import remx
from random_graphs.case import Case
from reference import agreement

MOST_CPU_SECONDS = 60


@dataclass(frozen=True)
class Failure:
    kind: str
    message: str


def attempt(case: Case) -> Failure | None:
    signal.setitimer(signal.ITIMER_PROF, MOST_CPU_SECONDS)
    os.environ["REMX_GUARD_PAGES"] = case.guard_pages
    try:
        with tempfile.TemporaryDirectory() as folder:
            model = remx.compile(**case.write_model(Path(folder)))
        for trial in case.trials:
            actual = model.run(case.inputs(trial))
            expected = case.expected(trial)
            if problems := agreement.differences(actual, expected, agreement.MODEL_TOLERANCE):
                return Failure("mismatch", f"trial {trial}: {'; '.join(problems)}")
    except remx.Error as error:
        return Failure("error", str(error))
    return None
