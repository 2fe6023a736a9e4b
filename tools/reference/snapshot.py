"""A folder with everything needed to run one model and check the result, without MXNet."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from reference.agreement import Array
from reference.catalog import Model
from reference.folder import ModelFolder, read_arrays
from reference.remote import Remote


class Snapshot(ModelFolder):
    def inputs(self) -> dict[str, Array]:
        return read_arrays(self.folder / "inputs.npz")

    def expected(self) -> dict[str, Array]:
        return read_arrays(self.folder / "expected.npz")

    def write(self, oracle: Remote, model: Model) -> None:
        """Writes the graph cut at the model's outputs, with inputs and MXNet's results."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            symbol, params = model.files(oracle, Path(scratch))
            oracle.write_cut_symbol(symbol, model.outputs, self.symbol)
            shutil.copyfile(params, self.params)
        inputs = model.inputs()
        names = oracle.output_names(self.symbol)
        expected = dict(zip(names, oracle.run(self.symbol, self.params, inputs), strict=True))
        np.savez(self.folder / "inputs.npz", **inputs)  # type: ignore[arg-type]
        np.savez(self.folder / "expected.npz", **expected)
