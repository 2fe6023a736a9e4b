"""Runs modules for other platforms, with their own remx-run under QEMU or Wine."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import remx
from reference.folder import read_arrays
from reference.remote import ROOT

WINE_SETTINGS = [
    f"WINEPREFIX={ROOT}/.dev/wine",
    "WINEDEBUG=-all",
    "WINEDLLOVERRIDES=mscoree,mshtml=",
]


def qemu_for_arm(target="aarch64"):
    qemu = shutil.which("qemu-execve-aarch64")
    if not qemu or not (ROOT / "build/aarch64/bin/remx-run").exists():
        pytest.skip("needs QEMU and the runtime that `./dev aarch64` builds")
    sysroot = Path(qemu).parents[1] / "aarch64-conda-linux-gnu/sysroot"
    # By default the oldest kind of core, so that any later instruction traps.
    return [qemu, "-cpu", "cortex-a53" if target == "aarch64" else target, "-L", sysroot]


def qemu_for_x86(cpu):
    if not shutil.which("qemu-x86_64"):
        pytest.skip("needs qemu-x86_64, from the package qemu-user")
    return ["qemu-x86_64", "-cpu", cpu]


@functools.cache
def wine():
    program = shutil.which("wine64", path=f"{os.environ['PATH']}:/usr/lib/wine")
    program = program or shutil.which("wine")
    if not program or not (ROOT / "build/windows/remx/bin/remx-run.exe").exists():
        pytest.skip("needs Wine and the runtime that `./dev windows` builds")
    command = ["env", "LC_ALL=C.UTF-8", *WINE_SETTINGS, program]
    # Wine's services would hold open the pipes of the first program, so that gets none. They leave
    # a few seconds after the last one.
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(
        ["flock", "-o", ROOT / ".dev/wine.lock", *command, "wineboot"], **quiet, check=True
    )
    return command


def remx_run_for(target):
    if target.endswith("-windows"):
        return [*wine(), ROOT / "build/windows/remx/bin/remx-run.exe"]
    return [*qemu_for_arm(target), ROOT / "build/aarch64/bin/remx-run"]


def run_module(tool, module, inputs, folder):
    """The outputs of the command `tool`, which is some remx-run, in order."""
    results = folder / "results.npz"
    command = [*tool, module, "-o", results]
    for index, (name, array) in enumerate(inputs.items()):
        np.save(folder / f"input{index}.npy", array)
        command += ["--input", f"{name}={folder}/input{index}.npy"]
    with (folder / "errors.txt").open("w+") as errors:
        status = subprocess.call(command, stdout=errors, stderr=errors)
    assert status == 0, (folder / "errors.txt").read_text()
    return list(read_arrays(results).values())


class ForeignModel:
    """Stands in for a loaded model when the tests are given --target."""

    runs = 0

    def __init__(self, target, checkpoint, shapes, options):
        if options.get("libraries") == "onednn" or "target" in options:
            pytest.skip("it is about this machine")
        self._tool = [*remx_run_for(target), "--threads=2"]
        self._module = checkpoint.symbol.with_name("foreign.remx")
        checkpoint.compile(self._module, shapes=shapes, target=target, **options)
        steps = remx.inspect(self._module)["steps"]
        if any(step["algorithm"].startswith("custom") for step in steps):
            pytest.skip("remx-run has no way to register an operator")

    def run(self, inputs):
        ForeignModel.runs += 1
        return run_module(self._tool, self._module, inputs, self._module.parent)
