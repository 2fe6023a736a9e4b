"""Which tests `--device=cuda` runs, and how they get there."""

import functools
import os
from pathlib import Path

import pytest

import remx

EMULATOR = Path(__file__).resolve().parents[2] / "build/emulator/libcuda.so.1"
IS_EMULATED = os.environ.get("REMX_NVRTC") == str(EMULATOR)

OPERATOR_FILES = """attention control custom detection distributions element_types elementwise
    fourier images indexing layer_variants layers linear_algebra movement numeric_traps
    numpy_arithmetic numpy_indexing numpy_movement ordering rare_operators recurrent reduction
    quantized_operators regions sparse symbolic_shapes unreleased_operators""".split()  # noqa: SIM905


# Each takes minutes in emulation, and the first measures the host's memory.
LEFT_OUT = ("test_thousand_image_sizes", "test_one_module_matches_on_fifty_shapes[retinaface")

SMALL_MODELS = """captcha-lstm-warpctc cms-deepak8-decorr d2l-hybrid-mlp djl-deepfm
    gluoncv-cifar-resnet20-v1 lenet-mnist mnist-lstm mobileface-id-v3 mtcnn-det1 mtcnn-det2
    mtcnn-det3 sagemaker-mnist-mlp ssrnet-age""".split()  # noqa: SIM905


def is_chosen(model):
    """REMX_TEST_GPU_MODELS names others, between commas, or is `all`."""
    chosen = os.environ.get("REMX_TEST_GPU_MODELS", ",".join(SMALL_MODELS))
    return chosen == "all" or model in chosen.split(",")


def selects(item, on_gpu):
    name = item.path.stem.removeprefix("test_")
    if not on_gpu or name.startswith("gpu_"):
        return on_gpu == name.startswith("gpu_")
    choices = getattr(getattr(item, "callspec", None), "params", {})
    if item.originalname == "test_jit_matches_mxnet":
        return not choices["reference"] or is_chosen(choices["reference"].name)
    return is_about_operators(item)


def is_about_operators(item):
    name = item.path.stem.removeprefix("test_")
    choices = getattr(getattr(item, "callspec", None), "params", {})
    for_cpu = "target" in choices or choices.get("libraries") == "onednn"
    return name in OPERATOR_FILES and not for_cpu and not item.name.startswith(LEFT_OUT)


def make_default(device, patch):
    def on_device(function):
        @functools.wraps(function)
        def call(path, **options):
            if options.get("target", "cuda") != "cuda" or options.get("libraries") == "onednn":
                pytest.skip("it is about the CPU's back end")
            return function(path, **{"device": device, **options})

        return call

    patch.setattr(remx, "load", on_device(remx.load))
    patch.setattr(remx, "compile", on_device(remx.compile))
    # The sanitizer's runtime is for this process, and not for MXNet's.
    patch.delenv("LD_PRELOAD", raising=False)
