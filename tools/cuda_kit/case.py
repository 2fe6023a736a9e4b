"""One model of the kit. Large arrays travel as their moments, and become seeded noise again."""

import json
import math
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import remx
from reference import agreement
from reference.agreement import Array
from reference.folder import ModelFolder, read_arrays
from remx import mx

MOST_KEPT_BYTES, MOST_KEPT_ELEMENTS, MOST_COMPARED_ELEMENTS = 500_000, 64, 10_000
# On tensor cores, a network may lose four of the bits that its factors keep.
TOLERANCES = {"f32": agreement.MODEL_TOLERANCE, "tf32": 2**-7, "f16": 2**-7, "bf16": 2**-4}


def _moments(array: Array) -> dict[str, Any]:
    measures = {
        "mean": array.mean(),
        "deviation": array.std(),
        "least": array.min(),
        "most": array.max(),
    }
    return {"shape": array.shape} | {key: float(value) for key, value in measures.items()}


def _noise(name: str, moments: Mapping[str, Any]) -> Array:
    count = math.prod(moments["shape"])
    # Only a generator's raw stream is the same in every version of NumPy.
    bits = np.random.PCG64(zlib.crc32(name.encode())).random_raw(-(-count // 4)).view(np.int16)
    noise = bits[:count] * np.float32(moments["deviation"] * 3**0.5 / 2**15) + moments["mean"]
    return np.asarray(noise.clip(moments["least"], moments["most"])).reshape(moments["shape"])


def _sample(output: Array) -> Array:
    """Elements from all over it. The step is prime, so that it meets every channel."""
    if output.size <= MOST_COMPARED_ELEMENTS:
        return output
    return output.ravel()[np.arange(MOST_COMPARED_ELEMENTS) * 1_000_003 % output.size]


class Case(ModelFolder):
    @property
    def recipe(self) -> Path:
        return self.folder / "recipe.json"

    def write(self, part: str, arrays: Mapping[str, Array]) -> None:
        is_small = sum(array.nbytes for array in arrays.values()) <= MOST_KEPT_BYTES
        moments = {
            name: _moments(array)
            for name, array in arrays.items()
            if not is_small and array.size > MOST_KEPT_ELEMENTS and np.any(array % 1)
        }
        (self.folder / f"{part}.json").write_text(json.dumps(moments))
        kept = {name: array for name, array in arrays.items() if name not in moments}
        np.savez(self.folder / f"{part}.npz", **kept)  # type: ignore[arg-type]

    def read(self, part: str) -> dict[str, Array]:
        moments = json.loads((self.folder / f"{part}.json").read_text())
        kept = read_arrays(self.folder / f"{part}.npz")
        return kept | {name: _noise(name, each) for name, each in moments.items()}

    def write_expected(self, outputs: Sequence[Array]) -> None:
        np.savez(self.folder / "expected.npz", *map(_sample, outputs))

    def differences(self, outputs: Sequence[Array], precision: str) -> list[str]:
        expected = list(read_arrays(self.folder / "expected.npz").values())
        return agreement.differences(list(map(_sample, outputs)), expected, TOLERANCES[precision])

    def load(self, precision: str, libraries: str) -> remx.Model:
        if not self.params.exists():
            weights = self.read("weights").items()
            mx.nd.save(self.params, {name: mx.nd.array(a, dtype=a.dtype) for name, a in weights})
        return remx.load(self.symbol, device="cuda", precision=precision, libraries=libraries)
