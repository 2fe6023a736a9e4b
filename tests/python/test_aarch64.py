"""Modules for aarch64, run by the cross-compiled remx-run under QEMU, between guard pages."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

import remx
from reference.agreement import MODEL_TOLERANCE
from reference.remote import ROOT
from reference.symbols import sym
from small_graph import H, N, T, W, assert_alive, assert_matches

pytestmark = pytest.mark.usefixtures("guard_pages")

REMX_RUN = ROOT / "build/aarch64/bin/remx-run"


@pytest.fixture(scope="session")
def emulated():
    """The command line of remx-run for aarch64."""
    qemu = shutil.which("qemu-execve-aarch64")
    if not qemu or not REMX_RUN.exists():
        pytest.skip("needs QEMU and the runtime that `./dev aarch64` builds")
    sysroot = Path(qemu).parents[1] / "aarch64-conda-linux-gnu/sysroot"
    # The oldest kind of core, so that any later instruction traps.
    return [qemu, "-cpu", "cortex-a53", "-L", sysroot, REMX_RUN]


def convolution(graph, channels, filters, size, **more):
    x = graph.input(N, channels, H, W)
    window = {"kernel": (size, size), "pad": (size // 2, size // 2)}
    return sym.relu(sym.Convolution(x, num_filter=filters, **window, **more))


def recurrent(graph):
    states = {name: sym.zeros((2, 0, 19)) for name in ("state", "state_cell")}
    x = graph.input(T, N, 10)
    return sym.RNN(x, mode="lstm", state_size=19, num_layers=1, bidirectional=True, **states)


def loops(graph):
    x = sym.Pooling(graph.input(N, 7, H, W), kernel=(3, 3), stride=(2, 2), pad=(1, 1))
    x = sym.softmax(sym.erf(sym.transpose(x, axes=(0, 2, 3, 1))), axis=2)
    x = sym.cast(sym.cast(sym.round(x * 64), dtype="float16"), dtype="float32") / 64 + sym.log(x)
    return sym.LayerNorm(sym.cast(sym.argmax(x, axis=1, keepdims=True), dtype="float32"))


def masked_rows(graph):
    x = graph.input(W, 6)
    return sym.contrib.boolean_mask(x, sym.relu(sym.sign(sym.sum(x, axis=1))))


def factors(graph):
    x = graph.input(N, 50, 64)
    gram = sym.broadcast_add(sym.linalg.syrk(x) / 64, sym.linalg.makediag(sym.ones((1, 50))))
    return sym.linalg.inverse(sym.linalg.potrf(gram)) + sym.linalg.gelqf(x)[1]


# The algorithm that each graph is sized for.
GRAPHS = {
    "direct-matmul": lambda graph: sym.FullyConnected(graph.input(W, 301), num_hidden=70),
    "direct-batched": lambda graph: sym.batch_dot(graph.input(N, 9, H), graph.input(N, H, W)),
    "direct-grouped": lambda graph: convolution(graph, 24, 18, 3, stride=(2, 2), num_group=3),
    "direct-transposed": lambda graph: sym.Deconvolution(
        graph.input(N, 6, H, W), kernel=(4, 4), stride=(2, 2), num_filter=5
    ),
    "winograd": lambda graph: convolution(graph, 42, 54, 3),
    "depthwise": lambda graph: convolution(graph, 27, 27, 3, num_group=27),
    "planar": lambda graph: convolution(graph, 2, 1, 3),
    "recurrence": recurrent,
    "loops": loops,
    "nonzero": masked_rows,
    "cholesky": factors,
}


@pytest.mark.parametrize("name", GRAPHS)
def test_algorithm_matches_mxnet(any_graph, name, emulated, remx_run, tmp_path):
    checkpoint = any_graph.save(GRAPHS[name](any_graph))
    shapes = any_graph.symbolic_shapes()
    if not any_graph.symbolic:
        shapes = {name: array.shape for name, array in checkpoint.inputs.items()}
    module = checkpoint.compile(tmp_path / "arm.remx", shapes=shapes, target="aarch64")
    algorithms = [step["algorithm"] for step in remx.inspect(module)["steps"]]
    assert any(name.split("-")[0] in algorithm for algorithm in algorithms), algorithms

    for trial in (0, 2) if any_graph.symbolic else (0,):
        inputs = any_graph.draw_inputs(trial)
        expected = checkpoint.expected(inputs)
        assert_alive(expected)
        assert_matches(remx_run(module, inputs, [*emulated, "--threads=2"]), expected)


def test_whole_network_matches_mxnet(published, oracle, rng, emulated, remx_run, tmp_path):
    symbol, params = published("mtcnn-det3").files(oracle, tmp_path)
    inputs = {"data": rng.uniform(-1, 1, (3, 3, 48, 48)).astype("float32")}
    module = tmp_path / "arm.remx"
    remx.compile(symbol, shapes={"data": ("n", 3, 48, 48)}, target="neoverse-n1").save(module)
    expected = oracle.run(symbol, params, inputs)
    assert_matches(remx_run(module, inputs, emulated), expected, MODEL_TOLERANCE)


def innermost_loops(assembly):
    """The instructions of each block that ends by branching to its own start."""
    loop = r"^(\.LBB\w+):\n((?:\t.*\n)*?)\tb\.\w+\t\1$"
    return [body for _, body in re.findall(loop, assembly, re.MULTILINE)]


@pytest.mark.parametrize("size", [1, 3], ids=["direct", "winograd"])
def test_product_keeps_its_sums_in_registers(graph, size):
    checkpoint = graph.save(convolution(graph, 128, 128, size))
    command = ["remx", "compile", checkpoint.symbol, "--shape", "1,128,28,28", "--emit", "asm"]
    assembly = subprocess.check_output([*command, "--target", "aarch64"], text=True)
    product = max(
        (loop for loop in innermost_loops(assembly) if "fadd" not in loop),
        key=lambda loop: loop.count("fmla"),
    )
    assert product.count("fmla") >= 16
    assert ".s[0]" in product, "no multiply-add takes its factor from a lane"
    assert "[sp" not in product


def test_each_runtime_refuses_the_other_architecture(graph, emulated, tmp_path):
    checkpoint = graph.save(sym.tanh(graph.input(4)))
    arm = checkpoint.compile(tmp_path / "arm.remx", shapes={"data": (4,)}, target="aarch64")
    assert remx.inspect(arm)["architecture"] == "aarch64"
    with pytest.raises(remx.Error, match="compiled for aarch64, and this machine is x86_64"):
        remx.load(arm)
    with pytest.raises(remx.Error, match="compiled for aarch64, and this machine is x86_64"):
        checkpoint.load(target="aarch64").run(checkpoint.inputs)

    own = checkpoint.compile(tmp_path / "own.remx", shapes={"data": (4,)})
    refused = subprocess.run([*emulated, own], capture_output=True, text=True, check=False)
    assert refused.returncode == 1
    assert "compiled for x86_64, and this machine is aarch64" in refused.stderr


def test_onednn_is_refused(graph):
    checkpoint = graph.save(sym.tanh(graph.input(4)))
    with pytest.raises(remx.Error, match="a module for aarch64 cannot call oneDNN"):
        remx.compile(checkpoint.symbol, shapes={"data": (4,)}, target="aarch64", libraries="onednn")
