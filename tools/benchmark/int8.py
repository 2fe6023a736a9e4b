"""Times the engines in int8, all calibrated on the same samples, and remx in f32 beside them."""

import hashlib
import math
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmark.engines import MXNET, REMX, REMX_F32, Engine
from benchmark.measure import spawn, time_engines
from benchmark.results import Case
from benchmark.suite import STORE, SUITE, Workload
from reference.remote import RemoteError

MODELS = [entry for entry in SUITE.values() if not entry.call_bound]


def columns(engines: Sequence[Engine]) -> list[Engine]:
    return [column for e in engines for column in ([e, REMX_F32] if e is REMX else [e])]


def measure(
    cases: Sequence[Case],
    workload: Workload,
    engines: Sequence[Engine],
    remx_options: Mapping[str, str],
    rounds: int | None,
) -> None:
    """Fills in cases that differ only in their threads, so each engine quantises once for all."""
    if not workload.samples.exists():
        workload.write_samples(cases[0].model, cases[0].batch)
    threads = max(case.threads for case in cases)
    with tempfile.TemporaryDirectory(dir=STORE) as scratch:
        files: dict[Engine, dict[str, Path]] = {}
        for engine in engines:
            try:
                if engine.module == REMX.module:
                    module = _compile(engine, workload, threads, Path(scratch), remx_options)
                    files[engine] = {"module": module}
                else:
                    files[engine] = {"quantized": quantize(engine, workload, threads)}
            except RemoteError as error:
                for case in cases:
                    case.failures[engine.name] = str(error)
        # With no bound on the error, only a wrong shape or a NaN counts as a difference.
        options = {engine: {"tolerance": math.inf, **file} for engine, file in files.items()}
        for case in cases:
            time_engines(case, workload, list(options), lambda engine, _: options[engine], rounds)


def quantize(engine: Engine, workload: Workload, threads: int) -> Path:
    """Returns the file that another engine loads, and makes it if it is missing or stale."""
    kind, suffix = ("mxnet", "json") if engine is MXNET else ("onnx", "onnx")
    script = Path(__file__).with_name(f"quantize_{kind}.py")
    folder = workload.folder / f"int8-{kind}"
    # Its own stamp, so that a change to one quantiser leaves the other files alone.
    stamp = folder / "recipe"
    recipe = hashlib.sha256(script.read_bytes() + workload.samples.read_bytes()).hexdigest()
    if not stamp.exists() or stamp.read_text() != recipe:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        with spawn(engine, threads, folder, f"benchmark.{script.stem}") as quantizer:
            quantizer.write(workload, folder)
        stamp.write_text(recipe)
    return folder / f"{engine.name}.{suffix}"


def _compile(
    engine: Engine, workload: Workload, threads: int, scratch: Path, options: Mapping[str, str]
) -> Path:
    module = scratch / f"{engine.name}.remx"
    options = {key: value for key, value in options.items() if key != "precision"}
    if engine is REMX:
        options |= {"precision": "int8", "calibrate": str(workload.samples)}
    with spawn(engine, threads, scratch) as worker:
        worker.save(engine.module, workload, threads, module, **options)
    return module
