"""Runs clang-tidy on the project's C++ files, skipping those that passed with the same content.

A file's key covers its command, the checks, the toolchain and every project header that it
includes, as Ninja recorded them in the last build. Keys hold no absolute path, so checkouts share
their verdicts.
"""

import argparse
import collections
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "remx-dev/clang-tidy"
SETTINGS = [
    ROOT / name for name in (".clang-tidy", "environment.yml", "tools/lint/environment.yml")
]
PRECOMPILED = BUILD / "CMakeFiles/remx_precompiled.dir/cmake_pch.hxx"
# The commands are GCC's, and its warnings are the ones that count.
CLANG_FLAGS = [
    "-w",
    f"--sysroot={ROOT}/.dev/toolchain/x86_64-conda-linux-gnu/sysroot",
    f"--gcc-toolchain={ROOT}/.dev/toolchain",
]


@dataclass(frozen=True)
class Unit:
    source: Path
    command: str
    includes: list[Path]

    @functools.cached_property
    def marker(self) -> Path:
        """The file whose existence says that this content passed."""
        key = hashlib.sha256(self.command.replace(str(ROOT), "").encode())
        for path in [*SETTINGS, self.source, *self.includes]:
            key.update(digest(path))
        return PASSED / key.hexdigest()


@functools.cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).digest()


def recorded_includes() -> dict[Path, list[Path]]:
    """Maps each compiled source to the files that it includes, the toolchain's aside."""
    listing = subprocess.check_output(["ninja", "-C", BUILD, "-t", "deps"], text=True)
    includes = collections.defaultdict(set)
    for record in filter(str.strip, listing.split("\n\n")):
        paths = [(BUILD / line.strip()).resolve() for line in record.splitlines()[1:]]
        own = [path for path in paths if ".dev" not in path.parts and path.suffix != ".gch"]
        for source in (path for path in own if path.suffix in (".c", ".cpp")):
            includes[source].update(own)
    return {source: sorted(paths) for source, paths in includes.items()}


def compile_commands() -> dict[Path, str]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    return {Path(entry["file"]): entry["command"] for entry in entries}


def project_units() -> list[Unit]:
    includes = recorded_includes()
    units = []
    for source, command in compile_commands().items():
        if not any(source.is_relative_to(folder) for folder in (BUILD, ROOT / ".dev")):
            if source not in includes:
                sys.exit(f"{source} has not been built, so its includes are unknown")
            units.append(Unit(source, command, includes[source]))
    return units


def precompile() -> None:
    """Clang cannot read GCC's precompiled header, and takes its own if that lies beside it."""
    command = shlex.split(compile_commands()[PRECOMPILED.with_suffix(".hxx.cxx")])
    flags = [*command[1 : command.index("-include")], *CLANG_FLAGS, "-fpch-instantiate-templates"]
    target = "--target=x86_64-conda-linux-gnu"
    subprocess.run(
        ["clang-22", target, *flags, PRECOMPILED, "-o", f"{PRECOMPILED}.pch"], check=True
    )


def check(unit: Unit) -> bool:
    # Taken first, so that an edit during the run is not recorded as checked.
    marker = unit.marker
    extra = [f"--extra-arg={flag}" for flag in CLANG_FLAGS]
    command = ["clang-tidy", "--quiet", *extra, "-p", str(BUILD), str(unit.source)]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode:
        print(finished.stdout or finished.stderr, end="", flush=True)
        return False
    marker.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], help="files or folders")
    paths = [path.resolve() for path in parser.parse_args().paths]
    units = [unit for unit in project_units() if any(map(unit.source.is_relative_to, paths))]
    stale = [unit for unit in units if not unit.marker.exists()]
    print(f"clang-tidy: checking {len(stale)} of {len(units)} files", flush=True)
    if stale:
        precompile()
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(check, stale))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
