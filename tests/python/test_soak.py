"""A process that serves for a long time."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from host import resident_bytes
from reference.symbols import sym
from small_graph import assert_matches

THREADS = 8


def convolution(graph):
    x = sym.relu(sym.Convolution(graph.input(1, 3, 9, 9), kernel=(3, 3), num_filter=8))
    return graph.save(sym.Convolution(x, kernel=(1, 1), num_filter=2))


def test_million_calls_keep_memory_flat_and_results_the_same(graph, rng):
    checkpoint = convolution(graph)
    model = checkpoint.load()
    shapes = [(n, 3, h, w) for n in range(1, 3) for h in range(4, 9) for w in range(4, 9)]
    inputs = [rng.standard_normal(shape, np.float32) for shape in shapes]
    for x in inputs:
        assert_matches([model(x)], checkpoint.expected({"data": x}))
    first, compilations = [model(x).tobytes() for x in inputs], model.compilations

    def serve(picks):
        return all(model(inputs[pick]).tobytes() == first[pick] for pick in picks)

    with ThreadPoolExecutor(THREADS) as pool:

        def serve_tenth():
            assert all(pool.map(serve, rng.integers(len(inputs), size=(THREADS, 12_500))))
            return resident_bytes()

        resident = [serve_tenth() for _ in range(10)]
    assert resident[-1] - resident[0] < 4 << 20
    assert model.compilations == compilations


def test_idle_threads_sleep(graph, rng):
    model = convolution(graph).load(threads=THREADS)
    model(rng.standard_normal((4, 3, 256, 256), np.float32))
    time.sleep(0.2)
    before = time.process_time()
    time.sleep(1)
    assert time.process_time() - before < 0.05
