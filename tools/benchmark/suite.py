"""The models to time, and their files, which are prepared once and kept under .dev/."""

import hashlib
import json
import math
import shutil
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from reference import catalog
from reference.agreement import Array
from reference.folder import read_arrays
from reference.remote import REFERENCE_PYTHON, ROOT, Remote, start_oracle
from reference.snapshot import Snapshot

STORE = ROOT / ".dev/benchmark"
SAMPLES = 8
_HERE = Path(__file__).parent
# Preparing is slow, so these are only the files that decide a model's graph, weights and results.
_REFERENCE_SOURCES = [
    "catalog.py",
    "folder.py",
    "graphs.py",
    "nodes.py",
    "oracle.py",
    "remote.py",
    "requirements.txt",
    "seeding.py",
    "snapshot.py",
]


@dataclass(frozen=True)
class Entry:
    """One model. suite.toml explains the fields."""

    name: str
    shapes: Mapping[str, catalog.Shape] = field(default_factory=dict)
    note: str = ""
    call_bound: bool = False

    def model(self, batch: int) -> catalog.Model:
        return catalog.find(self.name).with_shapes(self.shapes).with_batch(batch)


SUITE = {
    name: Entry(name, **fields)
    for name, fields in tomllib.loads((_HERE / "suite.toml").read_text()).items()
}


@dataclass(frozen=True)
class Work:
    """What one run has to do, by direct algorithms and with no traffic between layers."""

    flops: int
    bytes: int


class Workload(Snapshot):
    """A snapshot with its translation for the peers."""

    @property
    def onnx(self) -> Path:
        return self.folder / "model.onnx"

    @property
    def work_file(self) -> Path:
        return self.folder / "work.json"

    @property
    def samples(self) -> Path:
        return self.folder / "samples.npz"

    def work(self) -> Work:
        return Work(**json.loads(self.work_file.read_text()))

    def sample_batches(self) -> Iterator[dict[str, Array]]:
        samples = read_arrays(self.samples)
        batch, total = (len(next(iter(arrays.values()))) for arrays in (self.inputs(), samples))
        for first in range(0, total, batch):
            yield {name: array[first : first + batch] for name, array in samples.items()}

    def write_samples(self, entry: Entry, batch: int) -> None:
        """Draws whole batches, since the peers' shapes are static. Seed 0 is the timed input."""
        draws = [entry.model(batch).inputs(1 + k) for k in range(math.ceil(SAMPLES / batch))]
        samples = {name: np.concatenate([draw[name] for draw in draws]) for name in draws[0]}
        partial = self.samples.with_suffix(".partial.npz")
        np.savez(partial, **samples)  # type: ignore[arg-type]
        partial.rename(self.samples)


def prepare(entry: Entry, batch: int, threads: int, translate: bool) -> Workload:
    """Makes whichever files are missing. Only the peers need `translate`."""
    model = entry.model(batch)
    folder = STORE / f"{entry.name}-batch{batch}"
    workload, stamp, recipe = Workload(folder), folder / "recipe", _recipe(model)
    if not stamp.exists() or stamp.read_text() != recipe:
        shutil.rmtree(folder, ignore_errors=True)
        with start_oracle(threads) as oracle:
            workload.write(oracle, model)
        with Remote("benchmark.work", REFERENCE_PYTHON, {}) as counter:
            counter.write(workload)
        stamp.write_text(recipe)
    if translate and not workload.onnx.exists():
        with Remote("benchmark.onnx_export", REFERENCE_PYTHON, {}) as exporter:
            exporter.write(workload)
    return workload


def _recipe(model: catalog.Model) -> str:
    """Changes with anything that the prepared files depend on."""
    sources = [ROOT / "tools/reference" / name for name in _REFERENCE_SOURCES]
    sources += [*_HERE.glob("onnx_*.py"), _HERE / "work.py"]
    digest = hashlib.sha256(repr(model).encode())
    for source in sorted(sources):
        digest.update(source.read_bytes())
    return digest.hexdigest()
