"""The `remx` command."""

import json
import subprocess

import numpy as np
import pytest

from reference.folder import read_arrays
from reference.symbols import sym
from small_graph import assert_matches

LAYERS = ["conv_output", "relu_output", "pool_output", "fc_output"]


def remx(*arguments, status=0):
    __tracebackhide__ = True
    command = ["remx", *map(str, arguments)]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == status, finished.stdout + finished.stderr
    return finished


def remx_json(*arguments, status=0):
    return json.loads(remx(*arguments, "--json", status=status).stdout)


@pytest.fixture
def net(graph, monkeypatch):
    """A small network in the current folder, as the prefix `model`, with its input in x.npy."""
    y = sym.Convolution(graph.input(2, 3, 8, 8), kernel=(3, 3), num_filter=4, name="conv")
    y = sym.Pooling(sym.relu(y, name="relu"), kernel=(1, 1), global_pool=True, name="pool")
    checkpoint = graph.save(sym.FullyConnected(y, num_hidden=5, name="fc"))
    monkeypatch.chdir(checkpoint.symbol.parent)
    np.save("x.npy", checkpoint.inputs["data"])
    return checkpoint


def edit_node(checkpoint, name, /, **changes):
    document = json.loads(checkpoint.symbol.read_text())
    next(node for node in document["nodes"] if node["name"] == name).update(changes)
    checkpoint.symbol.write_text(json.dumps(document))


def test_version():
    first, *lines = remx("--version").stdout.splitlines()
    assert first.startswith("remx 0.")
    features = dict(line.split(": ") for line in lines)
    assert features["CPU"].startswith("x86-64-v")
    assert features["oneDNN"] == features["CUDA"] == "installed"
    assert features["module formats"] == "1, 2"


@pytest.mark.usefixtures("net")
@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("", 2, "subcommand"),
        ("run", 2, "model"),
        ("run model --frobnicate", 2, "--frobnicate"),
        ("compile model", 2, "-o"),
        ("compile model --emit nothing", 2, "asm"),
        ("inspect model --shape data=1,,3", 2, "1,,3"),
        ("inspect model --dtype data=float", 2, "float32"),
        ("inspect model --epoch 0 --params model-0000.params", 2, "only one"),
        ("inspect nothing", 1, "nothing: there is no such file"),
        ("run model", 1, "'data' is missing"),
        ("run model --input image=x.npy", 1, "'image'"),
        ("run model --input x.npy --device gpu", 2, "use cpu, cuda or cuda:N"),
        ("run model --input x.npy --device cpu --target cuda", 2, "not for the device cpu"),
        ("compile model --shape 1,3,8,8 --emit cuda", 1, "needs the target cuda"),
        ("run model --input x.npy --precision tf32", 1, "not supported for this target"),
        ("compile model --shape 1,4,8,8 -o bad.remx", 1, "node 'conv' (Convolution)"),
        ("bench model", 1, "--shape"),
    ],
)
def test_failure_has_its_status_and_its_cause(arguments, status, message):
    finished = remx(*arguments.split(), status=status)
    assert message in finished.stderr
    assert finished.stdout == ""


@pytest.mark.parametrize("with_weights", [True, False])
def test_inspect_counts_parameters_and_flops(net, with_weights):
    if not with_weights:
        net.params.unlink()
    report = remx_json("inspect", "model", "--shape", "data=2x3x8x8")
    assert report["inputs"] == [{"name": "data", "dtype": "float32", "shape": [2, 3, 8, 8]}]
    assert report["outputs"] == [{"name": "fc_output", "dtype": "float32", "shape": [2, 5]}]
    shapes = [layer["outputs"][0]["shape"] for layer in report["layers"]]
    assert shapes == [[2, 4, 6, 6], [2, 4, 6, 6], [2, 4, 1, 1], [2, 5]]
    assert report["parameters"] == (4 * 3 * 3 * 3 + 4) + (5 * 4 + 5)
    assert report["flops"] == 2 * (2 * 4 * 6 * 6) * (3 * 3 * 3) + 2 * (2 * 5) * 4
    assert bool(report["problems"]) != with_weights


def test_inspect_counts_the_flops_of_products(graph):
    a, b = graph.input(5, 2, 3), graph.input(5, 7, 3)
    checkpoint = graph.save(sym.batch_dot(a, b, transpose_b=True))
    shapes = ["--shape", "data=5,2,3", "--shape", "data1=5,7,3"]
    assert remx_json("inspect", checkpoint.symbol, *shapes)["flops"] == 2 * 5 * 2 * 3 * 7


def test_inspect_needs_neither_shapes_nor_weights(net):
    assert remx_json("inspect", "model")["inputs"][0]["shape"] == ["n", 3, "h", "w"]
    net.params.unlink()
    lines = [line.split() for line in remx("inspect", "model").stdout.splitlines()]
    assert ["conv", "Convolution", "?"] in lines


def test_inspect_lists_everything_unsupported_and_the_shapes_before_it(net):
    edit_node(net, "relu", op="FirstUnknown")
    edit_node(net, "pool", op="SecondUnknown")
    report = remx_json("inspect", "model", "--shape", "2,3,8,8")
    assert all(op in str(report["unsupported"]) for op in ["FirstUnknown", "SecondUnknown"])
    assert [layer["outputs"][0]["shape"] for layer in report["layers"]][:2] == [[2, 4, 6, 6], None]


def test_names_from_the_model_stay_text(net):
    name = 'a"b\\c\x1b[2J\r\x9bé'
    edit_node(net, "fc", name=name)
    assert remx_json("inspect", "model")["layers"][-1]["name"] == name
    shown = [
        remx("inspect", "model").stdout,
        remx("run", "model", "--input", "x.npy").stdout,
        remx("bench", "model", "--input", "x.npy", "--profile", "--seconds", 0.01).stdout,
    ]
    edit_node(net, name, op="Unknown")
    shown.append(remx("run", "model", "--input", "x.npy", status=1).stderr)
    for text in shown:
        assert "[2J" in text
        assert all(line.isprintable() for line in text.split("\n"))


def test_run_writes_the_outputs_asked_for_and_names_the_epoch(net):
    finished = remx("run", "--outputs", "fc,conv", "--input", "data=x.npy", "model", "-o", "y.npz")
    results = read_arrays(net.symbol.with_name("y.npz"))
    assert list(results) == ["fc_output", "conv_output"]
    assert_matches(list(results.values()), net.expected(outputs=list(results)))
    assert finished.stderr == "remx: using epoch 0, model-0000.params\n"


def test_compiled_module_inspects_and_runs(net):
    report = remx_json("compile", "model", "--shape", "data=n,3,8,8", "-o", "net.remx")
    assert report["bytes"] == net.symbol.with_name("net.remx").stat().st_size
    assert remx_json("inspect", "net.remx")["outputs"][0]["shape"] == ["n", 5]
    assert "(n, 3, 8, 8)" in remx("inspect", "net.remx").stdout
    remx("run", "net.remx", "--input", "x.npy", "-o", "y.npy")
    assert_matches([np.load("y.npy")], net.expected())
    assert "already compiled" in remx("compile", "net.remx", "-o", "again.remx", status=1).stderr


@pytest.mark.usefixtures("net")
def test_emit_prints_assembly_for_the_target():
    arguments = ["compile", "model", "--shape", "1,3,32,32", "--emit", "asm", "--target"]
    assert "ymm" in remx(*arguments, "x86-64-v3").stdout
    assert "ymm" not in remx(*arguments, "x86-64-v2").stdout


@pytest.mark.usefixtures("net")
def test_bench_reports_latency_and_a_profile():
    shape = ["--shape", "n,3,h,h", "--hint", "n=4,h=20"]
    report = remx_json("bench", "model", *shape, "--profile", "--seconds", 0.05, "--threads", 1)
    assert 0 < report["min_ms"] <= report["p10_ms"] <= report["median_ms"] <= report["p90_ms"]
    assert report["samples_per_second"] == pytest.approx(4 / report["median_ms"] * 1000)
    convolution = max(report["steps"], key=lambda step: step["flops"])
    assert "conv" in convolution["layers"]
    assert convolution["flops"] == 2 * (4 * 4 * 18 * 18) * (3 * 3 * 3)
    assert convolution["median_ms"] > 0


VERIFY = ["verify", "model", "--input", "x.npy", "--expect", "expected.npz"]


@pytest.fixture
def expected(net):
    """MXNet's value of every layer, last first."""
    return dict(zip(LAYERS[::-1], net.expected(outputs=LAYERS[::-1]), strict=True))


def test_verify_accepts_mxnet(expected):
    np.savez("expected.npz", **expected)
    report = remx_json(*VERIFY)
    assert [layer["name"] for layer in report["layers"]] == LAYERS
    assert report["matches"]
    np.savez("expected.npz", expected["fc_output"])
    assert "everything matches" in remx(*VERIFY).stdout


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda x: x * np.float32(1.0003), id="value"),
        pytest.param(lambda x: np.where(x == x.max(), np.float32("nan"), x), id="nan"),
        pytest.param(lambda x: x.astype(np.float64), id="type"),
        pytest.param(np.ravel, id="shape"),
    ],
)
def test_verify_names_the_first_layer_that_differs(expected, spoil):
    spoilt = {name: spoil(expected[name]) for name in ["relu_output", "fc_output"]}
    np.savez("expected.npz", **expected | spoilt)
    assert remx(*VERIFY, status=1).stdout.endswith("first layer that differs is relu_output\n")
    matches = [layer["matches"] for layer in remx_json(*VERIFY, status=1)["layers"]]
    assert matches == [True, False, True, False]


def test_verify_passes_over_no_array(expected):
    np.savez("expected.npz", fc=expected["fc_output"], rleu_output=expected["relu_output"])
    assert "rleu_output" in remx(*VERIFY, status=1).stderr
    np.savez("expected.npz")
    remx(*VERIFY, status=1)


def test_verify_of_a_module_sees_only_its_outputs(expected):
    remx("compile", "model", "-o", "net.remx")
    arguments = ["verify", "net.remx", *VERIFY[2:]]
    np.savez("expected.npz", fc=expected["fc_output"])
    remx(*arguments)
    np.savez("expected.npz", **expected)
    assert "computes only fc_output" in remx(*arguments, status=1).stderr
