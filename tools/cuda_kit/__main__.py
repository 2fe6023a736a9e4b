"""Packs the kit: remx itself, and models with the results that MXNet gives for them here."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import remx
from benchmark import suite
from cuda_kit.case import Case
from reference import agreement, catalog
from reference.remote import REFERENCE_PYTHON, ROOT, Remote, start_oracle

MOST_BYTES = 50_000_000
LIBRARIES = [ROOT / f"build/lib/libremx_{part}.so" for part in ("compiler", "runtime", "cuda")]
SCRIPTS = ["__init__.py", "bandwidth.py", "case.py", "run.py", "timing.py", "torch_peer.py"]
LAUNCHER = """#!/bin/sh
set -e
kit=$(dirname "$(readlink -f "$0")")
[ -d "$kit/lib" ] || python3 -m tarfile --extract "$kit/remx.tar.xz" "$kit"
[ -d "$kit/models" ] || python3 -m tarfile --extract "$kit/models.tar.xz" "$kit"
# Where CUDA came from pip, its libraries are not on the loader's path.
from_pip=$(python3 -c 'import glob, sys
print(*(":" + lib for path in sys.path for lib in glob.glob(path + "/nvidia/*/lib")), sep="")')
LD_LIBRARY_PATH=$kit/lib$from_pip${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} PYTHONPATH=$kit \\
  exec python3 -m cuda_kit.run "$@"
"""


def add_code(stage: Path) -> None:
    for folder in ("lib", "cuda_kit", "reference"):
        (stage / folder).mkdir(parents=True)
    needed = subprocess.check_output(["ldd", LIBRARIES[0]], text=True)
    for library in [*LIBRARIES, *map(Path, re.findall(r"=> (\S+/\.dev/\S+)", needed))]:
        subprocess.run(["llvm-strip", library, "-o", stage / "lib" / library.name], check=True)
    shutil.copytree(
        ROOT / "build/python/remx", stage / "remx", ignore=shutil.ignore_patterns("__pycache__")
    )
    for script in SCRIPTS:
        shutil.copy(Path(__file__).with_name(script), stage / "cuda_kit")
    for script in ("agreement.py", "folder.py"):
        shutil.copy(ROOT / "tools/reference" / script, stage / "reference")


def add_model(stage: Path, name: str, oracle: Remote) -> None:
    entry = suite.SUITE.get(name, suite.Entry(name))
    workload = suite.prepare(entry, batch=1, threads=2, translate=name in suite.SUITE)
    case = Case(stage / "models" / name)
    case.folder.mkdir(parents=True)
    case.symbol.write_text(json.dumps(json.loads(workload.symbol.read_text())))
    case.write("inputs", workload.inputs())
    case.write("weights", remx.load_params(workload.params))
    weights = {key.split(":", 1)[-1]: array for key, array in case.read("weights").items()}
    expected = oracle.run(case.symbol, workload.params, weights | case.read("inputs"))
    if all(map(agreement.why_dead, expected)):
        print(f"{name}: left out, since its outputs would match a wrong result too")
        shutil.rmtree(case.folder)
        return
    case.write_expected(expected)
    if name in suite.SUITE:
        with Remote("cuda_kit.recipe", REFERENCE_PYTHON, {}) as translator:
            translator.write(workload.onnx, list(workload.inputs()), case.recipe)


def archive(stage: Path, path: Path) -> None:
    with tarfile.open(path, "w:xz", preset=1) as contents:
        for part in stage.iterdir():
            contents.add(part, part.name)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev cuda-kit", description=__doc__)
    parser.add_argument("folder", type=Path, help="which must not exist yet")
    parser.add_argument("--models", default=",".join(suite.SUITE), help="(default: the suite)")
    options = parser.parse_args()
    kit = options.folder
    if kit.exists():
        parser.error(f"{kit} exists")
    names = options.models.split(",")
    if missing := [name for name in names if not catalog.is_available(name)]:
        parser.error(f"{', '.join(missing)}: not in {catalog.PUBLISHED} (REMX_TEST_MODELS)")
    with tempfile.TemporaryDirectory() as scratch, start_oracle(2) as oracle:
        code, models = Path(scratch, "code"), Path(scratch, "models")
        add_code(code)
        for name in names:
            add_model(models, name, oracle)
        kit.mkdir(parents=True)
        archive(code, kit / "remx.tar.xz")
        archive(models, kit / "models.tar.xz")
    (kit / "run").write_text(LAUNCHER)
    (kit / "run").chmod(0o755)
    size = sum(path.stat().st_size for path in kit.iterdir())
    print(f"{size / 1e6:.1f} MB")
    if size > MOST_BYTES:
        sys.exit(f"the kit is over {MOST_BYTES // 1_000_000} MB")


if __name__ == "__main__":
    main()
