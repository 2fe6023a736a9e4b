"""Modules for aarch64 and Windows, run under QEMU and Wine, between guard pages."""

import re
import subprocess

import pytest

import remx
from foreign import remx_run_for
from reference.folder import read_arrays
from reference.symbols import sym
from small_graph import H, N, ReferenceRun, T, W, assert_alive, assert_matches

pytestmark = pytest.mark.usefixtures("guard_pages")

WINDOWS = "x86-64-v3-windows"
each_platform = pytest.mark.parametrize("target", ["aarch64", WINDOWS])

MODELS = """captcha-lstm-warpctc cms-deepak8-decorr cnocr-azurlane djl-deepfm
    gluoncv-cifar-resnet20-v1 lenet-mnist mnist-lstm mobileface-id-v3 mtcnn-det1 mtcnn-det3
    sagemaker-mnist-mlp ssrnet-age""".split()  # noqa: SIM905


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


@each_platform
@pytest.mark.parametrize("name", GRAPHS)
def test_algorithm_matches_mxnet(any_graph, name, target, remx_run, tmp_path):
    tool = [*remx_run_for(target), "--threads=2"]
    checkpoint = any_graph.save(GRAPHS[name](any_graph))
    shapes = any_graph.symbolic_shapes()
    if not any_graph.symbolic:
        shapes = {name: array.shape for name, array in checkpoint.inputs.items()}
    module = checkpoint.compile(tmp_path / "model.remx", shapes=shapes, target=target)
    algorithms = [step["algorithm"] for step in remx.inspect(module)["steps"]]
    assert any(name.split("-")[0] in algorithm for algorithm in algorithms), algorithms

    for trial in (0, 2) if any_graph.symbolic else (0,):
        inputs = any_graph.draw_inputs(trial)
        expected = checkpoint.expected(inputs)
        assert_alive(expected)
        assert_matches(remx_run(module, inputs, tool), expected)


@pytest.mark.parametrize("target", ["neoverse-n1", WINDOWS])
@pytest.mark.parametrize("name", MODELS)
def test_published_model_matches_mxnet(name, target, published, oracle, remx_run, tmp_path):
    tool = [*remx_run_for(target), "--threads=2"]
    run = ReferenceRun(oracle, published(name), tmp_path)
    module = run.checkpoint.compile(
        tmp_path / "model.remx", shapes=run.model.shapes, outputs=run.names, target=target
    )
    assert_matches(remx_run(module, run.checkpoint.inputs, tool), run.results)


def test_windows_takes_any_file_name_and_replaces_its_output(graph, remx_run, tmp_path):
    checkpoint = graph.save(sym.tanh(graph.input(4), name="result"))
    expected = checkpoint.expected()
    checkpoint.symbol.write_text(checkpoint.symbol.read_text().replace("result", "résultat"))
    module = checkpoint.compile(tmp_path / "模型.remx", shapes={"data": (4,)}, target=WINDOWS)
    for _ in range(2):
        assert_matches(remx_run(module, checkpoint.inputs, remx_run_for(WINDOWS)), expected)
    assert list(read_arrays(tmp_path / "results.npz")) == ["résultat_output"]


def innermost_loops(assembly):
    """The instructions of each block that ends by branching to its own start."""
    loop = r"^(\.LBB\w+):\n((?:\t.*\n)*?)\tb\.\w+\t\1$"
    return [body for _, body in re.findall(loop, assembly, re.MULTILINE)]


@pytest.mark.parametrize(("core", "units"), [("neoverse-n1", 2), ("neoverse-v2", 4)])
@pytest.mark.parametrize("size", [1, 3], ids=["direct", "winograd"])
def test_product_spills_nothing_and_keeps_the_units_busy(graph, size, core, units):
    checkpoint = graph.save(convolution(graph, 128, 128, size))
    command = ["remx", "compile", checkpoint.symbol, "--shape", "1,128,28,28", "--emit", "asm"]
    assembly = subprocess.check_output([*command, "--target", core], text=True)
    product = max(
        (loop for loop in innermost_loops(assembly) if "fadd" not in loop),
        key=lambda loop: loop.count("fmla"),
    )
    assert product.count("fmla") >= 16
    assert ".s[0]" in product, "no multiply-add takes its factor from a lane"
    assert "[sp" not in product

    turns = 100
    simulate = ["llvm-mca", "-mtriple=aarch64", f"-mcpu={core}", f"-iterations={turns}"]
    report = subprocess.check_output(simulate, input=product, text=True)
    cycles = int(re.search(r"Total Cycles: +(\d+)", report)[1])
    assert turns * product.count("fmla") / (units * cycles) >= 0.85


@pytest.mark.parametrize(("target", "platform"), [("aarch64",) * 2, (WINDOWS, "x86_64-windows")])
def test_each_runtime_refuses_the_other_platform(graph, target, platform, remx_run, tmp_path):
    checkpoint = graph.save(sym.tanh(graph.input(4)))
    other = checkpoint.compile(tmp_path / "other.remx", shapes={"data": (4,)}, target=target)
    assert remx.inspect(other)["architecture"] == platform
    with pytest.raises(remx.Error, match=f"compiled for {platform}, and this machine is x86_64"):
        remx.load(other)
    with pytest.raises(remx.Error, match=f"compiled for {platform}, and this machine is x86_64"):
        checkpoint.load(target=target).run(checkpoint.inputs)

    own = checkpoint.compile(tmp_path / "own.remx", shapes={"data": (4,)})
    with pytest.raises(AssertionError, match=f"for x86_64, and this machine is {platform}"):
        remx_run(own, checkpoint.inputs, remx_run_for(target))


def test_onednn_is_refused(graph):
    checkpoint = graph.save(sym.tanh(graph.input(4)))
    with pytest.raises(remx.Error, match="a module for aarch64 cannot call oneDNN"):
        remx.compile(checkpoint.symbol, shapes={"data": (4,)}, target="aarch64", libraries="onednn")
