"""Runs the RUN lines of every *.mlir and *.test file under tests/."""

import os
from pathlib import Path

import lit.formats

root = Path(__file__).resolve().parents[1]

config.name = "remx"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "python"]
config.test_source_root = str(root / "tests")
config.test_exec_root = str(root / "build/lit")

# conda keeps FileCheck, not and split-file in libexec.
tool_folders = [root / "build/bin", root / ".dev/toolchain/libexec/llvm"]
config.environment["PATH"] = os.pathsep.join([*map(str, tool_folders), os.environ["PATH"]])
config.environment["REMX_CACHE_DIR"] = ""
config.environment["REMX_VERIFY_IR"] = "1"
