"""Checks that each folder includes only what the table in docs/architecture.md allows it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SUFFIXES = {".c", ".cpp", ".cuh", ".h", ".hpp", ".td"}

_ABOVE_COMPILER = ("frontends/", "tools/", "tests/", "remx/compiler.")
_LLVM = ("llvm/", "llvm-c/", "mlir/", "lld/")
# The starts of the paths that each folder may not include.
FORBIDDEN = {
    "runtime": ("dialects/", "compiler/", *_ABOVE_COMPILER, *_LLVM),
    "dialects": (
        "compiler/",
        "runtime/core/",
        "runtime/cuda/",
        "runtime/onednn/",
        *_ABOVE_COMPILER,
    ),
    "compiler": _ABOVE_COMPILER,
    "frontends": ("tools/", "tests/"),
    # These go into the runtime's wheel.
    "frontends/arrays": ("dialects/", "compiler/", "frontends/mxnet/", *_LLVM),
    "tools": ("tests/",),
    "tools/remx-run": ("dialects/", "compiler/", "frontends/mxnet/", "remx/compiler.", *_LLVM),
}


def main() -> int:
    problems = [
        f"{file.relative_to(ROOT)}: {folder}/ may not include {included}"
        for folder, forbidden in FORBIDDEN.items()
        for file in sorted((ROOT / folder).rglob("*"))
        if file.suffix in SUFFIXES
        for included in re.findall(r'^#?\s*include [<"]([^>"]+)', file.read_text(), re.MULTILINE)
        if included.startswith(forbidden)
    ]
    print(*problems, sep="\n", end="\n" if problems else "")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
