"""A small graph in NumPy mode, which MXNet 1.9.1 or 2.0 exports and computes.

    def test_roll(numpy_graph):
        numpy_graph.check(np.roll(numpy_graph.input(N, W), 2, axis=1))

It has no weights.
"""

from dataclasses import dataclass

from reference.symbols import sym
from small_graph import Checkpoint, SmallGraph

np, npx = sym.np, sym.npx


@dataclass
class NumpyCheckpoint(Checkpoint):
    outputs: list

    def expected(self, inputs=None):
        return self.oracle.evaluate(self.outputs, inputs or self.inputs)


class NumpyGraph(SmallGraph):
    def indices(self, *shape, low=0, high):
        return self.input(*shape, draw=self.integers(low, high)).astype("int64")

    def save(self, *outputs):
        inputs = self.draw_inputs()
        self._oracle.export(list(outputs), inputs, self._files.symbol)
        return NumpyCheckpoint(self._oracle, self._files.symbol, None, inputs, list(outputs))
