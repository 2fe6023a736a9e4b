"""Float models compiled for int8 from samples."""

import pickle
import subprocess

import numpy as np
import pytest

import remx
from foreign import remx_run_for, run_module
from reference.remote import ROOT, start_oracle
from reference.symbols import sym
from small_graph import N, Varying, run_on_each_side

DIGITS = ROOT / "examples/digits/digits-symbol.json"
# Attention gives larger values over fewer steps, so no size is far below the calibrated one.
SIDE = Varying("side", (20, 19, 33))


def error(actual, exact):
    return np.sqrt(np.mean((actual - exact).astype(np.float64) ** 2)) / exact.std()


def algorithms(module):
    return " ".join(step["algorithm"] for step in remx.inspect(module)["steps"])


def report(path, samples, **options):
    return remx.inspect(path, precision="int8", calibrate=samples, **options)["calibration"]


@pytest.fixture(autouse=True)
def every_layer(monkeypatch):
    """Which layers gain from integers depends on the CPU, so these tests quantise them all."""
    monkeypatch.setenv("REMX_FORCE", "quantize")


@pytest.fixture(scope="module")
def digits():
    with np.load(DIGITS.with_name("held-out.npz")) as file:
        return dict(file)


def test_bundled_example_loses_under_a_point_of_accuracy(digits, tmp_path):
    images, labels, logits = digits["images"], digits["labels"], digits["mxnet_logits"]
    module = tmp_path / "digits.remx"
    shapes = {"data": ("n", 1, 8, 8)}
    remx.compile(DIGITS, shapes=shapes, precision="int8", calibrate=images[:60]).save(module)
    assert "int8" in algorithms(module)
    actual = remx.load(module)(images[60:])
    right, right_in_mxnet = (
        np.mean(y.argmax(axis=1) == labels[60:]) for y in (actual, logits[60:])
    )
    assert right > right_in_mxnet - 0.01


def test_face_embeddings_keep_their_direction(published, oracle):
    model = published("mobileface-id-v3")
    with start_oracle(module="reference.photos") as photos:
        samples, unseen = photos.crops(32, 112, 1), photos.crops(24, 112, 2)
    [exact] = oracle.run(model.symbol, model.params, {"data": unseen})
    options = {"params": model.params, "precision": "int8", "calibrate": samples}
    assert len(remx.inspect(model.symbol, **options)["calibration"]["quantized"]) == 5
    actual = remx.load(model.symbol, **options)(unseen).reshape(len(unseen), -1)
    exact = exact.reshape(actual.shape)
    lengths = np.linalg.norm(actual, axis=1) * np.linalg.norm(exact, axis=1)
    assert np.min(np.sum(actual * exact, axis=1) / lengths) >= 0.99


def test_reported_error_is_that_of_the_module_on_the_held_out_samples(digits):
    samples = digits["images"][:40]
    found = report(DIGITS, samples)
    assert (found["samples"], found["held_out"]) == (40, 10)
    actual = remx.load(DIGITS, precision="int8", calibrate=samples)(samples[1::4])
    [output] = found["outputs"]
    assert output["error"] == pytest.approx(error(actual, digits["mxnet_logits"][1:40:4]), rel=0.05)


def conv(x, filters, size=1, **more):
    window = {"kernel": (size, size), "pad": (size // 2, size // 2)}
    return sym.Convolution(x, num_filter=filters, **window, **more)


def residual(graph):
    x = sym.relu(sym.BatchNorm(conv(graph.input(N, 3, SIDE, SIDE), 40, 3)))
    for _ in range(2):
        x = sym.relu(x + conv(sym.relu(conv(sym.relu(conv(x, 24)), 24, 3)), 40))
    return conv(sym.Pooling(x, kernel=(2, 2), stride=(2, 2)), 21, 3)


def inverted_residual(graph):
    x = conv(graph.input(N, 3, SIDE, SIDE), 24, 3)
    wide = sym.clip(conv(sym.clip(conv(x, 100), 0, 6), 100, 3, num_group=100), 0, 6)
    return conv(x + conv(wide, 24), 64, 3, num_group=2)


def joined(graph):
    x = sym.relu(conv(graph.input(N, 16, SIDE, SIDE), 32))
    x = sym.concat(sym.relu(conv(x, 19)), sym.relu(conv(x, 32, 3)))
    pooled = sym.Pooling(x, kernel=(3, 3), pad=(1, 1))
    x = sym.concat(conv(x, 32), conv(pooled, 16))
    return sym.Deconvolution(sym.relu(sym.BatchNorm(x)), kernel=(2, 2), stride=(2, 2), num_filter=8)


def transformer(graph):
    def dense(x, units):
        return sym.FullyConnected(x, num_hidden=units, flatten=False)

    x = sym.LayerNorm(graph.input(N, SIDE, 72))
    scores = sym.softmax(sym.batch_dot(dense(x, 72), dense(x, 72), transpose_b=True) / 8)
    x = sym.LayerNorm(x + dense(sym.batch_dot(scores, dense(x, 72)), 72))
    return x + dense(sym.LeakyReLU(dense(x, 130), act_type="gelu"), 72)


@pytest.mark.usefixtures("guard_pages")
@pytest.mark.parametrize("force", ["paired", "chain,byte-dots", "chain,winograd"])
@pytest.mark.parametrize("network", [residual, inverted_residual, joined, transformer])
def test_network_stays_near_mxnet_at_any_size(graph, tmp_path, monkeypatch, network, force):
    monkeypatch.setenv("REMX_FORCE", f"quantize,{force}")
    graph.symbolic = True
    checkpoint, trials = graph.ask_mxnet(network(graph))
    samples = np.concatenate([graph.draw_inputs()["data"] for _ in range(8)])
    options = {"shapes": graph.symbolic_shapes(), "precision": "int8", "calibrate": samples}
    module = checkpoint.compile(tmp_path / "model.remx", hints={"side": 20}, **options)
    assert "int8" in algorithms(module)
    model = remx.load(module)
    for inputs, [exact] in trials:
        for [actual] in run_on_each_side(model, inputs):
            assert 1e-3 < error(actual, exact) < 0.05


@pytest.mark.parametrize("target", ["aarch64", "neoverse-n1"])
def test_calibrates_here_for_another_platform(graph, tmp_path, target):
    checkpoint, [(inputs, [exact])] = graph.ask_mxnet(residual(graph))
    samples = np.concatenate([graph.draw_inputs()["data"] for _ in range(8)])
    options = {"shapes": inputs["data"].shape, "precision": "int8", "calibrate": samples}
    module = checkpoint.compile(tmp_path / "model.remx", target=target, **options)
    assert "int8" in algorithms(module)
    [actual] = run_module(remx_run_for(target), module, inputs, tmp_path)
    assert error(actual, exact) < 0.05


def test_layer_that_rounding_would_spoil_stays_in_floats(graph):
    # The second layer takes small differences between large inputs.
    weights = graph.rng.standard_normal((64, 64))
    x = sym.FullyConnected(graph.input(1, 64), num_hidden=64, name="first") + 300
    weights -= weights.mean(axis=1, keepdims=True)
    x = sym.FullyConnected(x, graph.weight(weights / 8), num_hidden=64, name="second")
    checkpoint = graph.save(sym.FullyConnected(sym.relu(x), num_hidden=64, name="third"))
    samples, unseen = graph.rng.standard_normal((2, 200, 64), np.float32)
    found = report(checkpoint.symbol, samples)
    assert (found["quantized"], found["sensitive"]) == (["first", "third"], ["second"])
    [exact] = checkpoint.expected({"data": unseen})
    assert error(checkpoint.load(precision="int8", calibrate=samples)(unseen), exact) < 0.05


def test_layer_that_would_be_no_faster_stays_in_floats(graph, monkeypatch):
    monkeypatch.delenv("REMX_FORCE")
    # Floats have a Winograd transform for this window, and integers have none.
    wide = conv(graph.input(1, 128, 32, 32), 128, 5, name="wide")
    checkpoint = graph.save(conv(wide, 128, 3, name="usual"))
    samples = graph.rng.standard_normal((4, 128, 32, 32), np.float32)
    found = report(checkpoint.symbol, samples, target="x86-64-v3")
    assert (found["quantized"], found["sensitive"]) == (["usual"], [])


def test_samples_may_be_whole_inputs_and_have_other_arrays_beside_them(graph):
    rows = sym.reshape(graph.input(5, 2, 40), shape=(10, 40))
    x = sym.broadcast_add(rows, graph.input(40, name="shift"))
    checkpoint, [(inputs, [exact])] = graph.ask_mxnet(sym.FullyConnected(x, num_hidden=32))
    draws = [graph.draw_inputs() for _ in range(30)]
    samples = {name: np.stack([draw[name] for draw in draws]) for name in inputs}
    shapes = {name: array.shape for name, array in inputs.items()}
    model = checkpoint.load(shapes=shapes, precision="int8", calibrate=samples | {"labels": [1]})
    assert 1e-3 < error(model.run(inputs)[0], exact) < 0.05


def test_cache_tells_samples_apart_and_saves_calibrating(digits, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("REMX_CACHE_DIR", str(tmp_path))
    images = digits["images"]

    def run(samples):
        result = remx.load(DIGITS, precision="int8", calibrate=samples)(images)
        return result, "held-out" in capfd.readouterr().err

    (first, told), (again, told_again), (other, _) = map(
        run, [images[:9], images[:9], images[9:18]]
    )
    assert (told, told_again) == (True, False)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_model_pickles_after_its_samples_are_gone(digits, tmp_path):
    file, images = tmp_path / "samples.npy", digits["images"]
    np.save(file, images[:20])
    model = remx.load(DIGITS, precision="int8", calibrate=file)
    file.unlink()
    assert np.array_equal(pickle.loads(pickle.dumps(model))(images), model(images))


def test_command_line_reports_the_error(digits, tmp_path):
    np.savez_compressed(tmp_path / "samples.npz", data=digits["images"][:20])
    command = ["remx", "compile", DIGITS, "--shape", "n,1,8,8", "-o", tmp_path / "digits.remx"]
    command += ["--precision", "int8", "--calibrate", tmp_path / "samples.npz"]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "on 5 held-out of 20 samples" in finished.stderr
    assert "int8" in algorithms(tmp_path / "digits.remx")


IMAGES = np.ones((4, 1, 8, 8), np.float32)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs samples"),
        ({"precision": "f32", "calibrate": IMAGES}, "only the precision int8"),
        ({"calibrate": IMAGES, "target": "cuda"}, "not supported for this target"),
        ({"calibrate": "missing.npz"}, "missing.npz"),
        ({"calibrate": DIGITS}, "the samples"),
        ({"calibrate": IMAGES[:1]}, "at least two samples"),
        ({"calibrate": {"images": IMAGES}}, "no input 'images'"),
        ({"calibrate": np.ones((4, 3, 8, 8))}, "needs 1 channels"),
        ({"calibrate": IMAGES * np.nan}, "sample 0 .* NaN"),
    ],
)
def test_bad_samples_are_explained(options, message):
    with pytest.raises(remx.Error, match=message):
        remx.compile(DIGITS, shapes=(1, 1, 8, 8), **{"precision": "int8", **options})
