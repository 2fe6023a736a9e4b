"""Runs clang-tidy on the project's C++ files, skipping those that passed with the same content.

A file's key covers its command, the checks, the toolchain and every project header that it
includes, as Ninja recorded them in the last build. Keys hold no absolute path, so checkouts share
their verdicts.
"""

import argparse
import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "remx-dev/clang-tidy"
SETTINGS = [ROOT / ".clang-tidy", ROOT / "environment.yml"]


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
    """Maps each object file to the files that it was compiled from, the toolchain's aside."""
    listing = subprocess.check_output(["ninja", "-C", BUILD, "-t", "deps"], text=True)
    includes = {}
    for record in filter(str.strip, listing.split("\n\n")):
        header, *lines = record.splitlines()
        paths = (BUILD / line.strip() for line in lines if "/.dev/" not in line)
        includes[BUILD / header.split(": #deps")[0]] = sorted(
            path for path in paths if path.suffix != ".pch"
        )
    return includes


def project_units() -> list[Unit]:
    includes = recorded_includes()
    units = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source, output = Path(entry["file"]), BUILD / entry["output"]
        if not any(source.is_relative_to(folder) for folder in (BUILD, ROOT / ".dev")):
            if output not in includes:
                sys.exit(f"{source} has not been built, so its includes are unknown")
            units[source] = Unit(source, entry["command"], includes[output])
    return list(units.values())


def check(unit: Unit) -> bool:
    # Taken first, so that an edit during the run is not recorded as checked.
    marker = unit.marker
    command = ["clang-tidy", "--quiet", "-p", str(BUILD), str(unit.source)]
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
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(check, stale))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
