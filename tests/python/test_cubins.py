"""NVIDIA's own compiler on the generated source. It needs no GPU."""

import ctypes
import os
import re
import subprocess

import numpy as np
import pytest

import cuda_suite
import remx
from reference import catalog, custom
from reference.symbols import sym
from test_models import LEFT_OUT, QUANTIZED

CAPABILITIES = os.environ.get("REMX_TEST_CAPABILITIES", "75,90,120").split(",")


def emit(symbol, params, shapes, stage="cuda", precision="f32"):
    command = ["remx", "compile", symbol, "--params", params, "--target", "cuda", "--emit", stage]
    for name, shape in shapes.items():
        command += ["--shape", f"{name}=({''.join(f'{extent},' for extent in shape)})"]
    return subprocess.check_output([*command, "--precision", precision], text=True)


def compile_to_cubin(source, capability):
    """Returns the bytes that each kernel spills from its registers."""
    nvrtc, program, size = (
        ctypes.CDLL(os.environ["REMX_NVRTC"]),
        ctypes.c_void_p(),
        ctypes.c_size_t(),
    )
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"k.cu", 0, 0, 0) == 0
    options = (
        f"-arch=sm_{capability} -std=c++17 -ftz=true -fmad=false -w --ptxas-options=-v".split()
    )
    array = (ctypes.c_char_p * len(options))(*map(str.encode, options))
    status = nvrtc.nvrtcCompileProgram(program, len(options), array)
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    assert status == 0, log.value.decode()
    assert nvrtc.nvrtcGetCUBINSize(program, ctypes.byref(size)) == 0 < size.value
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    report = r"Function properties for (kernel\d+)\n.*?(\d+) bytes spill stores"
    return {name: int(count) for name, count in re.findall(report, log.value.decode())}


def check_cubins(source, least_capability=0):
    # Kernels overlap, so one that did not wait would race, and the emulator would not show it.
    assert source.count("awaitEarlierKernels();") == source.count("__global__")
    for capability in (text for text in CAPABILITIES if int(text) >= least_capability):
        spills = compile_to_cubin(source, capability)
        assert len(spills) == source.count("__global__")
        spilled = {name: count for name, count in spills.items() if count}
        print(f"sm_{capability}: {len(spills)} kernels, bytes spilled: {spilled or 0}")


def float_models():
    models = [
        catalog.find(name) for name in catalog.published_names() if cuda_suite.is_chosen(name)
    ]
    whole = [m.name for m in models if m.symbol and (m.name not in LEFT_OUT or m.outputs)]
    return [name for name in whole if name not in QUANTIZED]


@pytest.mark.parametrize("name", float_models())
def test_model_compiles_to_cubins(name, oracle, tmp_path):
    custom.register_all(remx.register_custom)
    model = catalog.find(name)
    symbol, params = model.files(oracle, tmp_path)
    module = tmp_path / "model.remx"
    options = {"shapes": model.shapes, "outputs": model.outputs, "target": "cuda"}
    remx.compile(symbol, params=params, **options).save(module)
    # The source is text in the module.
    check_cubins(re.search(rb"// What remx's generated[^\0]*", module.read_bytes())[0].decode())


def test_rankings_conversions_and_iterations_compile_to_cubins(graph):
    x, scores, images = graph.input(2, 50, 6), graph.input(1, 2, 4, 4), graph.input(1, 3)
    wide = sym.Cast(x, dtype="float64")
    anchors = sym.contrib.MultiBoxPrior(scores)
    checkpoint = graph.save(
        sym.contrib.box_nms(x),
        sym.contrib.MultiBoxDetection(graph.input(1, 3, 16), graph.input(1, 64), anchors),
        sym.contrib.Proposal(scores, graph.input(1, 4, 4, 4), images, scales=(8,), ratios=(1,)),
        sym.sort(wide),
        sym.sort(sym.Cast(x, dtype="int32")),
        sym.Cast(sym.Cast(wide, dtype="float16"), dtype="int8"),
        sym.Cast(sym.broadcast_mod(sym.sin(x), x), dtype="float16"),
        sym.sum(wide),
        sym.argmax(sym.flatten(x), axis=1),
    )
    shapes = {name: array.shape for name, array in checkpoint.inputs.items()}
    check_cubins(emit(checkpoint.symbol, checkpoint.params, shapes))


def test_ptx_has_wide_accesses_and_no_local_memory(graph):
    y = sym.Convolution(graph.input(8, 64, 56, 56), kernel=(3, 3), pad=(1, 1), num_filter=64)
    checkpoint = graph.save(sym.relu(y))
    ptx = emit(checkpoint.symbol, checkpoint.params, {"data": ("n", 64, 56, 56)}, "ptx")
    for instruction in ("ld.global.v4", "ld.shared.v4", "st.global.v4", "fma.rn.ftz.f32"):
        assert instruction in ptx
    assert ".local" not in ptx


@pytest.mark.parametrize(("precision", "least"), [("tf32", 80), ("f16", 75), ("bf16", 80)])
def test_tensor_core_kernels_compile_to_cubins(graph, precision, least):
    y = sym.Convolution(graph.input(8, 64, 56, 56), kernel=(3, 3), pad=(1, 1), num_filter=64)
    checkpoint = graph.save(y)
    model = checkpoint.symbol, checkpoint.params, {"data": ("n", 64, 56, 56)}
    check_cubins(emit(*model, precision=precision), least)
    ptx = emit(*model, "ptx", precision)
    assert re.search(rf"mma\.sync\S+\.f32\.{precision}\.", ptx)
    assert ".local" not in ptx


def test_without_a_driver_there_is_an_error_and_no_result(graph):
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        model = graph.save(sym.relu(graph.input(4))).load(device="cuda")
        with pytest.raises(remx.Error, match="there is no CUDA driver"):
            model(np.ones(4, np.float32))
    else:
        pytest.skip("this machine has a driver")


def test_names_from_the_model_never_reach_the_source(graph):
    name = '*/ "); asm("trap'
    checkpoint = graph.save(sym.relu(graph.input(4), name=name))
    assert "trap" not in emit(checkpoint.symbol, checkpoint.params, {"data": (4,)})
