"""The Python package: calling conventions, the JIT's choices, threads, pickling and fork."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import remx
from host import resident_bytes
from reference.symbols import sym
from small_graph import assert_matches


@pytest.fixture
def dense(graph):
    """Its weights are large enough to be mapped rather than read."""
    hidden = sym.FullyConnected(graph.input(2, 96), num_hidden=80, name="fc1")
    return graph.save(sym.FullyConnected(sym.tanh(hidden), num_hidden=5, name="fc2"))


@pytest.fixture
def two_by_two(graph):
    left, right = graph.input(2, 3, name="left"), graph.input(2, 3, name="right")
    return graph.save(
        sym.elemwise_sub(left, right, name="difference"),
        sym.elemwise_mul(left, right, name="product"),
    )


def check(model, checkpoint, x):
    assert_matches([model(x)], checkpoint.expected({"data": x}))


def test_inputs_go_by_position_or_by_name(two_by_two):
    model = two_by_two.load()
    left, right = two_by_two.inputs.values()
    assert model.inputs == ["left", "right"]
    assert model.outputs == ["difference_output", "product_output"]
    calls = [model(left, right), model(left, right=right), model(right=right, left=left)]
    assert all(isinstance(results, tuple) for results in calls)
    listed = model.run({"right": right, "left": left})
    assert isinstance(listed, list)
    for results in [*calls, listed]:
        assert_matches(results, [left - right, left * right])


@pytest.mark.parametrize(
    "call",
    [
        pytest.param(lambda model, x: model(x), id="too-few"),
        pytest.param(lambda model, x: model(x, x, x), id="too-many"),
        pytest.param(lambda model, x: model(x, left=x), id="twice"),
        pytest.param(lambda model, x: model.run({"left": x, "rihgt": x}), id="misspelt"),
    ],
)
def test_wrong_inputs_are_told_the_right_ones(two_by_two, call):
    with pytest.raises(remx.Error, match="left, right"):
        call(two_by_two.load(), two_by_two.inputs["left"])


@pytest.mark.parametrize("value", ["text", None, [[1, 2], [3]], np.ones((2, 96), complex)])
def test_what_is_not_an_array_of_numbers_is_refused(dense, value):
    with pytest.raises(remx.Error, match="'data' is not an array"):
        dense.load()(value)


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def misaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


@pytest.mark.parametrize(
    "wrap",
    [
        pytest.param(np.ndarray.tolist, id="list"),
        pytest.param(OnlyDLPack, id="dlpack"),
        pytest.param(lambda x: OnlyDLPack(np.broadcast_to(x, x.shape)), id="dlpack-read-only"),
        pytest.param(lambda x: OnlyDLPack(np.asfortranarray(x, np.float64)), id="dlpack-strided"),
        pytest.param(lambda x: x.astype(">f4"), id="big-endian"),
        pytest.param(misaligned, id="misaligned"),
    ],
)
def test_other_kinds_of_array_give_the_same_result(dense, wrap):
    assert_matches([dense.load()(wrap(dense.inputs["data"]))], dense.expected())


def test_dtypes_choose_the_type_that_the_graph_computes_in(graph):
    x = graph.input(4)
    model = graph.save(x + x).load(dtypes={"data": np.uint8})
    assert_matches([model([1, 2, 100, 200])], [np.array([2, 4, 200, 400 - 256], np.uint8)])


def test_results_are_fresh_and_outlive_the_model(dense):
    model, x = dense.load(), dense.inputs["data"]
    first = model(x)
    model(x + 1)[:] = 0
    del model
    assert_matches([first], dense.expected())


def test_shapes_compile_at_load_and_do_not_rule_out_others(dense, rng):
    model = dense.load(shapes={"data": (2, 96)})
    assert model.compilations == 1
    check(model, dense, dense.inputs["data"])
    assert model.compilations == 1
    for batch in [5, 1, 9, 2]:
        check(model, dense, rng.standard_normal((batch, 96), np.float32))
    assert model.compilations == 2


def test_each_rank_gets_modules_of_its_own(dense, rng):
    model = dense.load()
    for shape in [(2, 96), (2, 8, 12), (3, 96), (3, 8, 12), (4, 8, 12), (4, 96)]:
        check(model, dense, rng.standard_normal(shape, np.float32))
    assert model.compilations == 4


def test_shape_that_fails_leaves_no_trace(dense, rng):
    model = dense.load()
    for _ in range(2):
        with pytest.raises(remx.Error, match=r"(?s)node 'fc1' \(FullyConnected\).*\(2, 95\)"):
            model(np.zeros((2, 95)))
        check(model, dense, dense.inputs["data"])
    assert model.compilations == 1
    check(model, dense, rng.standard_normal((7, 96), np.float32))
    assert model.compilations == 2


def test_only_recent_exact_modules_are_kept(graph):
    # A symbolic module takes the two extents to be equal, so each broadcast needs its own module.
    checkpoint = graph.save(sym.broadcast_add(graph.input(4), graph.input(4)))
    model = checkpoint.load(shapes={"data": ["n"], "data1": ["m"]})

    def compiles_for(size):
        before = model.compilations
        assert_matches([model(np.arange(size), [1])], [np.arange(1, size + 1, dtype=np.float32)])
        return model.compilations - before

    assert [compiles_for(size) for size in range(2, 20)] == [1] * 18
    assert [compiles_for(19), compiles_for(4), compiles_for(2)] == [0, 0, 1]


def test_compiled_model_runs_without_being_saved(dense, rng):
    model = remx.compile(dense.symbol, shapes=("n", 96), hints={"n": 8})
    check(model, dense, rng.standard_normal((3, 96), np.float32))
    with pytest.raises(remx.Error, match="95"):
        model(np.zeros((3, 95)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device": "cuda:x"}, "not a device"),
        ({"precision": "tf32"}, "not supported for this target"),
        ({"libraries": "mkl"}, "auto, onednn, nvidia or none"),
        ({"dtypes": {"data": "complex64"}}, "not a type"),
        ({"shapes": {"data": (-1, 96)}}, "'-1'"),
        ({"shapes": {"image": (1, 96)}}, "'image'"),
        ({"shapes": (1, 96), "target": "z80"}, "'z80'"),
        ({"hints": {"batch": 4}}, "'batch'"),
        ({"epoch": "last"}, "epoch"),
        ({"threads": -1}, "threads"),
    ],
)
def test_bad_option_is_named(dense, options, message):
    with pytest.raises(remx.Error, match=message):
        remx.load(dense.symbol, **options)


def test_unknown_option_is_a_type_error(dense):
    with pytest.raises(TypeError, match="'shape'"):
        remx.load(dense.symbol, shape=(1, 96))


def test_module_refuses_options_that_it_cannot_honour(dense, tmp_path):
    module = dense.compile(tmp_path / "dense.remx")
    with pytest.raises(remx.Error, match="outputs cannot be chosen"):
        remx.load(module, outputs=["fc1"])


@pytest.mark.parametrize("kind", ["graph", "module"])
def test_pickle_needs_none_of_the_files(dense, kind, tmp_path):
    expected = dense.expected(outputs=["fc1_output"])
    module = dense.compile(tmp_path / "fc1.remx", outputs="fc1")
    stored = pickle.dumps(remx.load(module) if kind == "module" else dense.load(outputs="fc1"))
    for file in (module, dense.symbol, dense.params):
        file.unlink()
    assert_matches(pickle.loads(stored).run(dense.inputs), expected)


def test_deleted_files_do_not_matter(dense):
    expected, model = dense.expected(), dense.load()
    dense.symbol.unlink()
    dense.params.unlink()
    assert_matches(model.run(dense.inputs), expected)


def test_weights_rewritten_in_place_are_noticed(dense):
    model = dense.load()
    dense.params.write_bytes(b"")
    with pytest.raises(remx.Error, match="changed since it was loaded"):
        model.run(dense.inputs)


def test_ten_threads_share_twenty_models(dense, rng, monkeypatch, tmp_path):
    monkeypatch.setenv("REMX_CACHE_DIR", str(tmp_path / "cache"))
    models = [dense.load() for _ in range(20)]
    x = rng.standard_normal((3, 96), np.float32)
    [expected] = dense.expected({"data": x})

    def work(order):
        for model in order:
            for batch in (1, 2, 3):
                assert_matches([model(x[:batch])], [expected[:batch]])

    orders = [[models[index] for index in rng.permutation(20)] for _ in range(10)]
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(work, orders))
        assert [model.compilations + model.cache_hits for model in models] == [2] * 20
        models.clear()
        list(pool.map(list.clear, orders))


def test_a_thread_for_each_request_keeps_memory_flat(dense):
    model = dense.load()

    def serve(requests):
        for _ in range(requests):
            thread = threading.Thread(target=model.run, args=[dense.inputs])
            thread.start()
            thread.join()
        return resident_bytes()

    settled = serve(200)
    assert serve(2000) - settled < 4 << 20


def test_python_keeps_running_during_a_compile(dense):
    model = dense.load()
    worker = threading.Thread(target=model.run, args=[dense.inputs])
    worker.start()
    turns = 0
    while worker.is_alive() and model.compilations == 0:
        time.sleep(1e-4)
        turns += 1
    worker.join()
    assert model.compilations == 1
    assert turns > 5


def test_a_compile_leaves_signal_handlers_alone(dense):
    script = f"""
import remx, signal
signal.signal(signal.SIGUSR1, lambda *_: print("handled"))
remx.compile({str(dense.symbol)!r})
signal.raise_signal(signal.SIGUSR1)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "handled\n"


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_both_sides_of_a_fork_run_and_compile(dense, rng):
    x = rng.standard_normal((4, 96), np.float32)
    [expected] = dense.expected({"data": x})
    model = dense.load()
    model(x)
    done = threading.Event()

    def keep_busy():
        while not done.is_set():
            dense.load()(x)
            subprocess.run(["true"], check=True)

    def run_in_child():
        if child := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        status = 1
        try:
            signal.alarm(60)
            assert_matches([model(x), model(x[:3])], [expected, expected[:3]])
            status = 0
        finally:
            os._exit(status)

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_busy)
        statuses = [run_in_child() for _ in range(5)]
        done.set()
        busy.result()
    assert statuses == [0] * 5
    assert_matches([model(x[:2])], [expected[:2]])
