"""remx through its Python package: just in time, or from a saved module."""

from pathlib import Path
from typing import Any

import remx
from benchmark.engines import Run
from benchmark.suite import Workload

VERSION = remx.__version__


def load(workload: Workload, threads: int, module: Path | None = None, **options: Any) -> Run:
    if module:
        return remx.load(module, threads=threads).run
    return remx.load(workload.symbol, threads=threads, **options).run


def save(workload: Workload, threads: int, module: Path, **options: Any) -> None:
    shapes = {name: array.shape for name, array in workload.inputs().items()}
    remx.compile(workload.symbol, shapes=shapes, threads=threads, **options).save(module)
