"""Times kernels that only wait for memory, as a share of the speed of a plain copy."""

import functools
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import remx
from remx import mx

ELEMENTS = 2**26
x, y = mx.sym.var("x"), mx.sym.var("y")

# Each graph with the shapes of its inputs. It is charged for reading them and writing its output.
GRAPHS: dict[str, tuple[Any, dict[str, tuple[int, ...]]]] = {
    "add, scale, tanh": (mx.sym.tanh((x + y) * 0.5), {"x": (ELEMENTS,), "y": (ELEMENTS,)}),
    "broadcast multiply": (mx.sym.broadcast_mul(x, y), {"x": (64, 256, 4096), "y": (64, 256, 1)}),
    "sum of rows": (mx.sym.sum(x, axis=1), {"x": (2**16, 1024)}),
    "sum of columns": (mx.sym.sum(x, axis=0), {"x": (1024, 2**16)}),
    "softmax": (mx.sym.softmax(x), {"x": (2**16, 1024)}),
    "LayerNorm": (mx.sym.LayerNorm(x, y, y), {"x": (2**16, 1024), "y": (1024,)}),
    "transpose": (mx.sym.transpose(x, axes=(0, 2, 1)), {"x": (16, 2048, 2048)}),
    "max pooling": (
        mx.sym.Pooling(x, kernel=(2, 2), stride=(2, 2), pool_type="max"),
        {"x": (16, 64, 256, 256)},
    ),
}


def kernel_seconds(call: Callable[[], Any], is_counted: Callable[[str], bool]) -> float:
    """By the card's own clock, which leaves out the host's share of a call."""
    times = []
    for _ in range(5):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            call()
            torch.cuda.synchronize()
        times.append(sum(each.device_time for each in profile.events() if is_counted(each.name)))
    return float(statistics.median(times)) / 1e6


def time_kernels() -> None:
    source, target = torch.randn(2, ELEMENTS, device="cuda")
    copy = kernel_seconds(lambda: target.copy_(source), lambda name: name.startswith("Memcpy"))
    print(f"copy: {2 * source.nbytes / copy / 1e9:.0f} GB/s")
    for title, (graph, shapes) in GRAPHS.items():
        inputs = {name: torch.randn(shape, device="cuda") for name, shape in shapes.items()}
        with tempfile.TemporaryDirectory() as folder:
            symbol, params = Path(folder, "model-symbol.json"), Path(folder, "model-0000.params")
            graph.save(symbol)
            mx.nd.save(params, {})
            model = remx.load(symbol, device="cuda", inputs=list(inputs))
            moved = sum(torch.from_dlpack(a).nbytes for a in [*inputs.values(), *model.run(inputs)])
        run = functools.partial(model.run, inputs)
        seconds = kernel_seconds(run, lambda name: not name.startswith("Memcpy"))
        print(f"{title}: {moved / seconds / (2 * source.nbytes / copy):.0%} of a copy", flush=True)
