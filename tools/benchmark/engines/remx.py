"""remx through its Python package: just in time, or from a saved module."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import remx
from benchmark.engines import Run
from benchmark.suite import Workload
from reference.agreement import Array

VERSION = remx.__version__


def load(workload: Workload, threads: int, module: Path | None = None, **options: Any) -> Run:
    if module:
        return remx.load(module, threads=threads).run
    return remx.load(workload.symbol, threads=threads, **options).run


load_for_any_shape = load


def bind(workload: Workload, **options: Any) -> Callable[[], Sequence[Array]]:
    """A call on the workload's inputs, on one thread."""
    return functools.partial(load(workload, 1, **options), workload.inputs())


def save(workload: Workload, threads: int, module: Path, **options: Any) -> None:
    shapes = {name: array.shape for name, array in workload.inputs().items()}
    remx.compile(workload.symbol, shapes=shapes, threads=threads, **options).save(module)
