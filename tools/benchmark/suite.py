"""The models to time, and their files, which are prepared once and kept under .dev/."""

import hashlib
import json
import shutil
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from reference import catalog
from reference.remote import REFERENCE_PYTHON, ROOT, Remote, start_oracle
from reference.snapshot import Snapshot

STORE = ROOT / ".dev/benchmark"
_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Entry:
    """One model. suite.toml explains the fields."""

    name: str
    shapes: Mapping[str, catalog.Shape] = field(default_factory=dict)
    note: str = ""
    call_bound: bool = False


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

    def work(self) -> Work:
        return Work(**json.loads(self.work_file.read_text()))


def prepare(entry: Entry, batch: int, threads: int, translate: bool) -> Workload:
    """Makes whichever files are missing. Only the peers need `translate`."""
    model = catalog.find(entry.name).with_shapes(entry.shapes).with_batch(batch)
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
    sources = [*(ROOT / "tools/reference").glob("*.*"), *_HERE.glob("onnx_*.py"), _HERE / "work.py"]
    digest = hashlib.sha256(repr(model).encode())
    for source in sorted(sources):
        digest.update(source.read_bytes())
    return digest.hexdigest()
