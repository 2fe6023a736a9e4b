"""The CUDA plug-in, as its users meet it."""

import gc
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import remx
from cuda_suite import IS_EMULATED
from device_array import DeviceArray, driver, to_numpy
from reference.symbols import sym
from small_graph import assert_matches

needs_emulator = pytest.mark.skipif(not IS_EMULATED, reason="only the emulator can tell or do this")


@pytest.fixture
def network(graph):
    hidden = sym.relu(sym.FullyConnected(graph.input(3, 40), num_hidden=24))
    return graph.save(sym.softmax(sym.FullyConnected(hidden, num_hidden=20)))


@pytest.fixture
def module(network, tmp_path):
    return network.compile(tmp_path / "model.remx", shapes={"data": ("n", 40)})


def run_tool(module, *arguments, **environment):
    np.save(module.with_suffix(".npy"), np.ones((2, 40), np.float32))
    command = ["remx-run", module, "--input", module.with_suffix(".npy"), *arguments]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=False
    )


@needs_emulator
def test_each_shape_is_replayed_as_one_graph(network, module, rng):
    model = remx.load(module)
    inputs = [{"data": rng.standard_normal((n, 40), np.float32)} for n in [9, 2] * 4]
    for round_number, given in enumerate(inputs):
        kernels = driver().remx_emulator_kernel_launches()
        graphs = driver().remx_emulator_graph_launches()
        assert_matches(model.run(given), network.expected(given))
        if round_number >= 2:
            assert driver().remx_emulator_kernel_launches() == kernels
            assert driver().remx_emulator_graph_launches() == graphs + 1


@needs_emulator
def test_memory_levels_off_and_is_given_back(network, module):
    gc.collect()
    before = driver().remx_emulator_device_bytes()
    model = remx.load(module)
    model.run(network.inputs)
    held = driver().remx_emulator_device_bytes()
    for rows in [1, 2, 3] * 5:
        model(network.inputs["data"][:rows])
    assert before < held == driver().remx_emulator_device_bytes()
    del model
    assert driver().remx_emulator_device_bytes() == before


@needs_emulator
def test_card_without_tensor_cores_for_the_precision_is_refused(network, tmp_path):
    options = {"shapes": {"data": ("n", 40)}, "hints": {"n": 4096}, "precision": "bf16"}
    module = network.compile(tmp_path / "model.remx", **options)
    refused = run_tool(module, REMX_EMULATOR_CAPABILITY="75")
    assert refused.returncode == 1
    assert "tensor cores for the module's precision need 8.0 or later" in refused.stderr


def test_arrays_on_the_gpu_stay_there(network, rng):
    model = network.load()
    inputs = [{"data": rng.standard_normal((3, 40), np.float32)} for _ in range(3)]
    results = [model(DeviceArray(given["data"])) for given in inputs]
    del model
    for given, result in zip(inputs, results, strict=True):
        assert result.__dlpack_device__() == (2, 0)
        assert_matches([to_numpy(result)], network.expected(given))


def test_slice_of_an_array_on_the_gpu_need_not_be_aligned(network):
    result = network.load()(DeviceArray(network.inputs["data"], offset=4))
    assert_matches([to_numpy(result)], network.expected())


def test_result_on_the_gpu_feeds_another_model(graph):
    checkpoint = graph.save(sym.tanh(graph.input(4, 6)))
    model, x = checkpoint.load(), checkpoint.inputs["data"]
    assert_matches([to_numpy(model(model(DeviceArray(x))))], [np.tanh(np.tanh(x))])


@pytest.mark.parametrize(
    ("array", "card", "device", "message"),
    [
        (np.ones((3, 40), np.float64), 0, "cuda", "must be float32 and not float64"),
        (np.ones((40, 3), np.float32).T, 0, "cuda", "must be contiguous"),
        (np.ones((3, 40), np.float32), 1, "cuda:0", "is on cuda:1, but the model runs on cuda:0"),
        (np.ones((3, 40), np.float32), 0, "cpu", "is on cuda:0, but the model runs on cpu"),
    ],
)
def test_unfit_array_on_the_gpu_is_refused(network, array, card, device, message):
    with pytest.raises(remx.Error, match=message):
        network.load(device=device)(DeviceArray(array, card))


def test_module_runs_only_on_its_own_kind_of_device(network, module, tmp_path):
    with pytest.raises(remx.Error, match="compiled for cuda, and cannot run on cpu"):
        remx.load(module, device="cpu")
    plain = network.compile(tmp_path / "cpu.remx", shapes={"data": ("n", 40)}, device="cpu")
    with pytest.raises(remx.Error, match="compiled for the CPU, and cannot run on cuda:0"):
        remx.load(plain)


def test_rejected_call_leaves_the_model_usable(network, module):
    model = pickle.loads(pickle.dumps(remx.load(module)))
    with pytest.raises(remx.Error, match="must have shape"):
        model(np.ones((3, 41), np.float32))
    assert_matches(model.run(network.inputs), network.expected())


def test_threads_share_a_model(network, module, rng):
    model = remx.load(module)
    inputs = [{"data": rng.standard_normal((1 + k % 5, 40), np.float32)} for k in range(40)]
    with ThreadPoolExecutor(8) as pool:
        for given, results in zip(inputs, pool.map(model.run, inputs), strict=True):
            assert_matches(results, network.expected(given))


@pytest.mark.parametrize(
    ("environment", "arguments", "message"),
    [
        ({"CUDA_VISIBLE_DEVICES": ""}, [], "no CUDA-capable device"),
        ({"REMX_NVRTC": "/no/libnvrtc.so"}, [], "NVRTC cannot be loaded"),
        ({}, ["--device", "cuda:99"], "there is no cuda:99"),
        ({}, ["--device", "cpu"], "compiled for cuda"),
        pytest.param(
            {"REMX_EMULATOR_CAPABILITY": "35"}, [], "capability 3.5", marks=needs_emulator
        ),
        pytest.param({"REMX_EMULATOR_MEMORY": "999"}, [], "out of memory on", marks=needs_emulator),
    ],
)
def test_failure_names_its_cause(module, environment, arguments, message):
    finished = run_tool(module, *arguments, **environment)
    assert finished.returncode == 1
    assert message in finished.stderr


@needs_emulator
def test_other_cards(module):
    expected = run_tool(module).stdout
    assert "(2,20)" in expected
    assert run_tool(module, "--device", "cuda:1").stdout == expected
    assert run_tool(module, REMX_EMULATOR_CAPABILITY="150").stdout == expected


def test_compiled_kernels_are_cached_and_a_damaged_entry_is_replaced(module, tmp_path):
    def run():
        finished = run_tool(module, REMX_CACHE_DIR=str(tmp_path / "cache"))
        assert finished.returncode == 0, finished.stderr
        (entry,) = (tmp_path / "cache/remx-modules").iterdir()
        return entry, entry.stat().st_ino

    entry, first = run()
    assert run() == (entry, first)
    size = entry.stat().st_size
    entry.write_bytes(entry.read_bytes()[: size // 2])
    run()
    assert entry.stat().st_size == size


FORKING = """
import os, sys, numpy, remx
model = remx.load(sys.argv[1])
x = numpy.ones((2, 40), "float32")
if sys.argv[2] == "used":
    model(x)
else:
    assert "libcuda" not in open("/proc/self/maps").read()
if not os.fork():
    try:
        print(round(float(model(x).sum()), 3), flush=True)
    except remx.Error as error:
        print(error, flush=True)
    del model
    os._exit(0)
assert os.wait()[1] == 0
print(round(float(model(x).sum()), 3))
"""


@pytest.mark.parametrize(("parent", "said"), [("loaded", "2.0"), ("used", "was forked")])
def test_first_use_in_a_forked_child(module, parent, said):
    command = [sys.executable, "-c", FORKING, module, parent]
    child, afterwards = subprocess.check_output(command, text=True).splitlines()
    assert said in child
    assert afterwards == "2.0"
