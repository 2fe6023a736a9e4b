"""Single operators on a small and a large input, in remx and in MXNet, by CPU time on one thread.

remx is called with NumPy arrays. MXNet keeps its inputs and results in its own arrays, so that the
copies which a user would also pay for do not hide a slow kernel.
"""

import contextlib
import importlib
import itertools
import statistics
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from benchmark import machine, tables
from benchmark.engines import MXNET, REMX
from benchmark.measure import spawn
from benchmark.suite import STORE, Workload
from reference import agreement
from reference.agreement import Array
from reference.remote import Remote, start_oracle
from reference.symbols import Symbol, sym

SIZES = ("small", "large")
ROUNDS = 5
ROUND_SECONDS = 0.004


@dataclass(frozen=True)
class Operator:
    """One case. operators.toml explains the fields."""

    family: str
    title: str
    op: str
    small: Sequence[Sequence[int]]
    large: Sequence[Sequence[int]]
    attributes: Mapping[str, Any] = field(default_factory=dict)
    values: Sequence[Sequence[float]] = ()
    dtype: str = "float32"
    output: int | None = None
    symmetric: bool = False
    random: bool = False

    def write(self, size: str, oracle: Remote, workload: Workload) -> None:
        rng = np.random.default_rng(0)
        inputs: dict[str, Array] = {}
        ranges = itertools.chain(self.values, itertools.repeat((-1.0, 1.0)))
        for shape, (low, high) in zip(getattr(self, size), ranges, strict=False):
            draw = rng.integers if isinstance(high, int) else rng.uniform
            inputs[f"data{len(inputs)}"] = np.asarray(draw(low, high, shape), self.dtype)  # type: ignore[call-overload]
        if self.symmetric:
            inputs = {name: x + x.swapaxes(-1, -2) for name, x in inputs.items()}
        operands = [sym.var(name, dtype=self.dtype) for name in inputs]
        if self.op.startswith(("np.", "npx.")):
            operands = [operand.as_numpy() for operand in operands]
        attributes = {k: tuple(v) if isinstance(v, list) else v for k, v in self.attributes.items()}
        head = Symbol(self.op, tuple(operands), attributes)
        oracle.write_symbol([head if self.output is None else head[self.output]], workload.symbol)
        oracle.seed_params(workload.symbol, workload.params, inputs)
        np.savez(workload.folder / "inputs.npz", **inputs)  # type: ignore[arg-type]


OPERATORS = [
    Operator(family, title, **fields)
    for family, cases in tomllib.loads(Path(__file__).with_suffix(".toml").read_text()).items()
    for title, fields in cases.items()
]


@dataclass(frozen=True)
class Measurement:
    operator: Operator
    size: str
    remx_seconds: float
    mxnet_seconds: float
    differences: list[str]

    @property
    def lead(self) -> float:
        return self.mxnet_seconds / self.remx_seconds


def measure(
    operators: Sequence[Operator], rounds: int | None, remx_options: Mapping[str, str]
) -> Iterator[Measurement]:
    STORE.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=STORE)))
        oracle = stack.enter_context(start_oracle())
        own, other = (stack.enter_context(spawn(e, 1, scratch, __name__)) for e in (REMX, MXNET))
        workload = Workload(scratch)
        for operator, size in itertools.product(operators, SIZES):
            operator.write(size, oracle, workload)
            actual = own.start(REMX.name, workload, **remx_options)
            other.start(MXNET.name, workload)
            expected = oracle.run(workload.symbol, workload.params, workload.inputs())
            differences = agreement.differences(actual, expected, agreement.MODEL_TOLERANCE)
            times = [(own.time_round(), other.time_round()) for _ in range(rounds or ROUNDS)]
            own_seconds, other_seconds = map(statistics.median, zip(*times, strict=True))
            yield Measurement(
                operator, size, own_seconds, other_seconds, [] if operator.random else differences
            )


def report(measurements: Sequence[Measurement]) -> str:
    rows = [["Family", "Operator"]]
    for size in SIZES:
        rows[0] += [f"{size.capitalize()}: {REMX.title}", MXNET.title, "vs MXNet"]
    family = None
    for operator, group in itertools.groupby(measurements, key=lambda m: m.operator):
        rows.append([operator.family if operator.family != family else "", operator.title])
        family = operator.family
        for m in group:
            times = (tables.milliseconds(1e3 * t) for t in (m.remx_seconds, m.mxnet_seconds))
            rows[-1] += [*times, tables.ratio(m.lead)]
    slower = [f"{m.operator.title} ({m.size})" for m in measurements if m.lead < 1]
    notes = [
        f"{machine.cpu_name()}.",
        f"Slower than MXNet: {'; '.join(slower) or 'none'}.",
        *(
            f"{m.operator.title} ({m.size}): remx differs from the reference: {m.differences[0]}."
            for m in measurements
            if m.differences
        ),
    ]
    caption = "Times are µs of CPU time for a call on one thread."
    listed = "\n".join(f"- {note}" for note in notes)
    return "\n\n".join([tables.table(rows, labels=2), caption, listed]) + "\n"


# The rest runs in an engine's process.
_call: Callable[[], object]


def start(engine: str, workload: Workload, **options: Any) -> Sequence[Array]:
    global _call
    module = importlib.import_module(f"benchmark.engines.{engine}")
    _call = module.bind(workload, **options)
    results: Any = _call()
    return list(results or ())


def time_round() -> float:
    calls, began = 0, time.process_time()
    while (elapsed := time.process_time() - began) < ROUND_SECONDS:
        # Reading the clock is a system call, and takes as long as a small operator.
        batch = calls // 2 + 1
        for _ in range(batch):
            _call()
        calls += batch
    return elapsed / calls
