"""Each integer algorithm gives the very sums that int64 arithmetic does, on any bytes."""

import json
import subprocess

import numpy as np
import pytest

import remx
from foreign import remx_run_for, run_module
from host import has_flags
from small_graph import run_on_each_side

pytestmark = pytest.mark.usefixtures("guard_pages")

# A target, the techniques to force, and what it needs of this machine.
BACK_ENDS = {
    "sse": ("x86-64-v2", "", set()),
    "avx2": ("x86-64-v3", "", {"avx2"}),
    "avx2-paired": ("znver2", "paired", {"avx2"}),
    "vnni-layout": ("x86-64-v3", "byte-dots", {"avx2"}),
    "avx512": ("x86-64-v4", "", {"avx512bw"}),
    "avx-vnni": ("alderlake", "", {"avx_vnni"}),
    "avx512-vnni": ("cascadelake", "", {"avx512_vnni"}),
    "neon": ("aarch64", "", set()),
    "neon-dot": ("neoverse-n1", "", set()),
}


class Products:
    """A graph of quantised layers that give their int32 sums, each on an input of its own."""

    def __init__(self):
        self.nodes, self.heads, self.expected = [], [], []
        self.inputs, self.shapes, self.weights = {}, {}, {"end": np.ones(1, np.float32)}
        self._end = self._add("null", "end")

    def _add(self, op, name, inputs=(), **attributes):
        texts = {key: str(value) for key, value in attributes.items()}
        self.nodes.append({"op": op, "name": name, "attrs": texts, "inputs": list(inputs)})
        return [len(self.nodes) - 1, 0]

    def _layer(self, op, x, weights, symbolic, **attributes):
        name = f"layer{len(self.heads)}"
        self.inputs[f"{name}_data"], self.weights[f"{name}_weight"] = x, weights
        self.shapes[f"{name}_data"] = [
            f"{name}_{axis}" if symbolic and axis != 1 else extent
            for axis, extent in enumerate(x.shape)
        ]
        operands = [self._add("null", f"{name}_{role}") for role in ("data", "weight")]
        self.heads.append(
            self._add(op, name, operands + [self._end] * 4, no_bias=True, **attributes)
        )

    def dense(self, x, weights, symbolic=False):
        op = "_contrib_quantized_fully_connected"
        self._layer(op, x, weights, symbolic, num_hidden=len(weights))
        self.expected.append(x.astype(np.int64) @ weights.T)

    def convolution(self, x, weights, stride=1, dilation=1, pad=0, symbolic=False):
        groups, window = x.shape[1] // weights.shape[1], weights.shape[2:]
        geometry = {"stride": (stride,) * 2, "dilate": (dilation,) * 2, "pad": (pad,) * 2}
        geometry |= {"kernel": window, "num_filter": len(weights), "num_group": groups}
        self._layer("_contrib_quantized_conv", x, weights, symbolic, **geometry)
        padded = np.pad(x.astype(np.float64), [(0, 0), (0, 0), (pad, pad), (pad, pad)])
        spans = [(size - 1) * dilation + 1 for size in window]
        windows = np.lib.stride_tricks.sliding_window_view(padded, spans, axis=(2, 3))
        windows = windows[:, :, ::stride, ::stride, ::dilation, ::dilation]
        parts = zip(np.split(windows, groups, axis=1), np.split(weights, groups), strict=True)
        sums = [np.einsum("nchwij,fcij->nfhw", *part, optimize=True) for part in parts]
        self.expected.append(np.concatenate(sums, axis=1).astype(np.int64))

    def save(self, oracle, folder):
        symbol, params = folder / "model-symbol.json", folder / "model-0000.params"
        symbol.write_text(json.dumps({"nodes": self.nodes, "heads": self.heads}))
        oracle.write_params({f"arg:{key}": array for key, array in self.weights.items()}, params)
        return symbol


@pytest.fixture(params=BACK_ENDS)
def check(request, oracle, tmp_path, monkeypatch):
    """Compares the sums of some products, and returns the names of the algorithms."""
    target, techniques, flags = BACK_ENDS[request.param]
    if not has_flags(flags):
        pytest.skip(f"this CPU lacks {', '.join(flags)}")
    is_arm = request.param.startswith("neon")

    def compare(products, force):
        monkeypatch.setenv("REMX_FORCE", ",".join(filter(None, [techniques, force])))
        module = tmp_path / "model.remx"
        dtypes = {name: array.dtype for name, array in products.inputs.items()}
        symbol = products.save(oracle, tmp_path)
        remx.compile(symbol, shapes=products.shapes, dtypes=dtypes, target=target).save(module)
        if is_arm:
            runs = [run_module(remx_run_for(target), module, products.inputs, tmp_path)]
        else:
            runs = run_on_each_side(remx.load(module), products.inputs)
        for results in runs:
            for actual, expected in zip(results, products.expected, strict=True):
                np.testing.assert_array_equal(actual, expected.astype(np.int32), strict=True)
        return {step["algorithm"] for step in remx.inspect(module)["steps"]}

    return compare


def draw(rng, shape, dtype=None):
    dtype = dtype or rng.choice([np.int8, np.uint8])
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def test_dots_on_random_layers(check, rng):
    products = Products()
    for number in range(6):
        groups = int(rng.choice([1, 1, 3]))
        depth, filters = int(rng.integers(4, 80)), int(rng.integers(1, 70))
        # Only whole fours of channels are paired.
        depth -= depth % 4 if number < 3 else 0
        window = tuple(map(int, rng.integers(1, 4, 2)))
        stride, dilation = map(int, rng.integers(1, 3, 2))
        products.convolution(
            draw(rng, (2, groups * depth, *rng.integers(5, 14, 2))),
            draw(rng, (groups * filters, depth, *window), np.int8),
            stride,
            dilation,
            pad=int(rng.integers(3)),
            symbolic=number % 2,
        )
    for rows, depth, columns in (1, 1031, 70), (37, 300, 33), (5, 3, 2):
        weights = draw(rng, (columns, depth), np.int8)
        products.dense(draw(rng, (rows, depth)), weights, symbolic=rows == 37)
    assert "dots int8" in check(products, "no-winograd")


def test_winograd_on_random_layers(check, rng):
    products = Products()
    for number, window in enumerate([(3, 3), (3, 3), (3, 3), (1, 3), (5, 1), (2, 3)]):
        depth, filters = int(rng.integers(8, 80)), int(rng.integers(1, 70))
        products.convolution(
            draw(rng, (2, depth, *rng.integers(9, 24, 2))),
            draw(rng, (filters, depth, *window), np.int8),
            dilation=2 if number == 2 else 1,
            pad=int(rng.integers(3)),
            symbolic=number % 2,
        )
    algorithms = check(products, "winograd")
    assert "dots int8" not in algorithms
    assert any(name.startswith("winograd") for name in algorithms)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_extreme_bytes_overflow_nothing(check, rng, dtype):
    """Every value is at an end of its type, and the first sums are the largest that can be."""
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    products = Products()
    for depth, images in (16, 256), (1800, 3):
        x = rng.choice([low, high], (images, 1, 12, 12)).repeat(depth, axis=1).astype(dtype)
        weights = rng.choice([-128, 127], (32, 1, 3, 3)).repeat(depth, axis=1).astype(np.int8)
        x[0], weights[0], weights[1] = low or high, -128, 127
        products.convolution(x, weights, pad=1)
        products.convolution(x[:2], weights, stride=2)
    assert "winograd 4x4 int8" in check(products, "winograd")


def test_thin_layers_are_exact_in_floats(check, rng):
    products = Products()
    for number, (channels, stride) in enumerate([(27, 1), (16, 2), (5, 1)]):
        weights = draw(rng, (channels, 1, 3, 3), np.int8)
        x = draw(rng, (2, channels, 11, 14))
        products.convolution(x, weights, stride, pad=1, symbolic=number == 2)
    products.convolution(draw(rng, (1, 3, 40, 37)), draw(rng, (64, 3, 7, 7), np.int8), 2, pad=3)
    products.convolution(draw(rng, (1, 2, 9, 50)), draw(rng, (3, 2, 3, 3), np.int8), pad=1)
    assert "depthwise" in check(products, "")


@pytest.mark.parametrize(
    ("target", "feature", "instructions"),
    [
        ("x86-64-v4", None, ["vpmaddwd\t%zmm"]),
        ("alderlake", "avxvnni", ["vpdpbusd\t%ymm", "vpdpwssd"]),
        ("znver5", "avx512vnni", ["vpdpbusd\t%zmm", "vpdpwssd"]),
        ("aarch64", None, ["smlal"]),
        ("neoverse-n1", "dotprod", ["sdot"]),
    ],
)
def test_module_uses_and_demands_the_instructions_of_its_target(
    oracle, tmp_path, rng, monkeypatch, target, feature, instructions
):
    monkeypatch.setenv("REMX_FORCE", "winograd")
    products = Products()
    x = draw(rng, (1, 64, 16, 16), np.uint8)
    for size in 1, 3:
        products.convolution(x, draw(rng, (64, 64, size, size), np.int8))
    command = ["remx", "compile", products.save(oracle, tmp_path), "--target", target]
    for name in products.inputs:
        command += ["--shape", f"{name}=1,64,16,16", "--dtype", f"{name}=uint8"]
    assembly = subprocess.check_output([*command, "--emit", "asm"], text=True)
    assert all(instruction in assembly for instruction in instructions)
    subprocess.check_call([*command, "-o", tmp_path / "model.remx"])
    features = set(remx.inspect(tmp_path / "model.remx")["features"])
    assert features & {"avxvnni", "avx512vnni", "dotprod"} == ({feature} if feature else set())
