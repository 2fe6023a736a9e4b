"""Runs a case in remx. It has a process of its own, which a crash or a hang ends."""

import os
import signal
import tempfile
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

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
    try:
        with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, case.environment):
            model = remx.compile(**case.write_model(Path(folder)))
            results = [model.run(case.inputs(trial)) for trial in case.trials]
    except remx.Error as error:
        return Failure("error", str(error))
    for trial, actual in enumerate(results):
        expected = case.expected(trial)
        if problems := agreement.differences(actual, expected, agreement.MODEL_TOLERANCE):
            return Failure("mismatch", f"trial {trial}: {'; '.join(problems)}")
    return None
