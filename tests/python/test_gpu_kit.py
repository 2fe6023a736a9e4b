"""The kit for a machine with a GPU, packed and then run outside the checkout's Python path."""

import os
import subprocess
import sys

import numpy as np
import pytest

from cuda_suite import IS_EMULATED
from reference.remote import ROOT

WHOLE, REFILLED = "sagemaker-mnist-mlp", "squeezenet1.1"


@pytest.mark.skipif(not IS_EMULATED, reason="on a real card, run the kit itself")
def test_kit_checks_and_times_its_models(published, tmp_path):
    published(WHOLE)
    kit = tmp_path / "kit"
    command = [sys.executable, "-m", "cuda_kit", kit, "--models", f"{WHOLE},{REFILLED}"]
    paths = os.pathsep.join([str(ROOT / "tools"), os.environ["PYTHONPATH"]])
    subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, check=True)

    def run(*arguments):
        environment = os.environ | {"REMX_EMULATOR_OPTIMIZE": "1"}
        command = [kit / "run", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    finished = run("--steps=check,time", "--seconds=0")
    assert finished.returncode == 0, finished.stderr
    for name in (WHOLE, REFILLED):
        assert f"{name}: matches" in finished.stdout
        assert f"{name}: remx " in finished.stdout

    folder = kit / "models" / WHOLE
    with np.load(folder / "expected.npz") as archive:
        wrong = [array + 1 for array in archive.values()]
    np.savez(folder / "expected.npz", *wrong)
    assert run(WHOLE, "--steps=check").returncode == 1
