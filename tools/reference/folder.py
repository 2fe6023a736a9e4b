"""Where a folder keeps its model. This needs only NumPy, so that the CUDA kit can take it along."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reference.agreement import Array


@dataclass(frozen=True)
class ModelFolder:
    folder: Path

    @property
    def symbol(self) -> Path:
        return self.folder / "model-symbol.json"

    @property
    def params(self) -> Path:
        return self.folder / "model-0000.params"


def read_arrays(path: Path) -> dict[str, Array]:
    with np.load(path) as archive:
        return dict(archive)
