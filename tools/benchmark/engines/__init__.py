"""One module for each engine, with its `VERSION` and a `load` that applies its best settings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from reference.agreement import Array

# NumPy arrays in and out, so that each engine pays for its own conversions.
Run = Callable[[Mapping[str, Array]], Sequence[Array]]


@dataclass(frozen=True)
class Engine:
    name: str
    title: str
    is_peer: bool = False

    @property
    def module(self) -> str:
        """Names that differ only after a hyphen are settings of one engine."""
        return self.name.partition("-")[0]


REMX = Engine("remx", "remx")
# Timed only beside remx at another precision.
REMX_F32 = Engine("remx-f32", "remx f32")
MXNET = Engine("mxnet", "MXNet")
ENGINES = {
    engine.name: engine
    for engine in [
        REMX,
        Engine("onnxruntime", "ONNX Runtime", is_peer=True),
        Engine("openvino", "OpenVINO", is_peer=True),
        MXNET,
    ]
}
