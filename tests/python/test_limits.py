"""Hostile and outsize input: refused quickly past a limit, and handled below it."""

import gzip
import json
import resource
import shutil
import signal
import struct
import subprocess
import tarfile
import time
import zipfile

import numpy as np
import pytest

import remx
from reference.remote import ROOT

DIGITS = ROOT / "examples/digits/digits-symbol.json"
GIB = 1 << 30
DATA = {"op": "null", "name": "data", "inputs": []}


def capped(*arguments, limit=(resource.RLIMIT_AS, 2 * GIB), seconds=10):
    """Runs the command with a cap on its time and, by default, on its memory."""
    return subprocess.run(
        ["remx", *map(str, arguments)],
        preexec_fn=lambda: resource.setrlimit(limit[0], (limit[1], limit[1])),
        capture_output=True,
        text=True,
        timeout=seconds,
        check=False,
    )


def assert_refused(finished, message):
    __tracebackhide__ = True
    assert finished.returncode == 1, finished.stderr[-500:]
    assert message in finished.stderr


def node(op, source=0, **attributes):
    texts = {key: str(value) for key, value in attributes.items()}
    return {"op": op, "name": f"node{source}", "attrs": texts, "inputs": [[source, 0]]}


def graph_of(*nodes):
    return {"nodes": [DATA, *nodes], "heads": [[len(nodes), 0]]}


def chain(length, ops=("negative", "abs")):
    return graph_of(*(node(ops[source % len(ops)], source) for source in range(length)))


def nested(depth):
    graph = chain(1)
    for _ in range(depth):
        graph = graph_of(node("_CachedOp") | {"subgraphs": [graph]})
    return graph


def save(folder, graph):
    symbol = folder / "model-symbol.json"
    symbol.write_text(graph if isinstance(graph, str) else json.dumps(graph))
    return symbol


HOSTILE_GRAPHS = {
    "nodes": (lambda: {"nodes": [DATA] * 1_000_001, "heads": [[0, 0]]}, "more than 1000000 nodes"),
    "subgraphs": (lambda: nested(33), "nested more than 32 deep"),
    "brackets": (lambda: '{"nodes": ' + "[" * 100_000 + "]" * 100_000 + "}", "damaged"),
    "cycle": (lambda: graph_of(node("relu", 2), node("relu", 1)), "depends on its own output"),
    "reference": (lambda: graph_of(node("relu", 7)), "a node that the file does not have"),
    "rank": (lambda: graph_of(node("Reshape", shape=(4,) + (1,) * 32)), "too large"),
    "bytes": (lambda: graph_of(node("tile", reps=(1 << 30, 1 << 30))), "too large"),
    "overflow": (lambda: graph_of(node("tile", reps=((1 << 31) - 1,) * 5)), "too large"),
    "outputs": (lambda: graph_of(node("split", axis=0, num_outputs=1 << 30)), "65536 outputs"),
}


@pytest.mark.parametrize("case", HOSTILE_GRAPHS)
def test_graph_past_a_limit_is_refused(tmp_path, case):
    make, message = HOSTILE_GRAPHS[case]
    symbol = save(tmp_path, make())
    assert_refused(capped("compile", symbol, "--shape", "(4,)", "-o", tmp_path / "x.remx"), message)


def test_huge_file_is_not_parsed_as_a_graph(tmp_path):
    with save(tmp_path, "{").open("r+b") as file:
        file.truncate(GIB)
    assert_refused(capped("inspect", tmp_path / "model-symbol.json"), "over 512 MiB")


def test_tar_that_would_fill_memory_is_refused(tmp_path):
    member = tarfile.TarInfo("model-0000.params")
    member.size = 17 * GIB
    # Each of these unpacks to 64 MiB.
    zeros = gzip.compress(bytes(1 << 26))
    (tmp_path / "model.tar.gz").write_bytes(gzip.compress(member.tobuf()) + zeros * 17 * 16)
    assert_refused(capped("inspect", tmp_path / "model.tar.gz"), "more than 16 GiB")


def test_npz_that_claims_to_fill_memory_is_refused(tmp_path):
    path, claimed = tmp_path / "inputs.npz", 17 * GIB
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open("data.npy", "w", force_zip64=True) as member:
            member.write(bytes(12345))
        archive.getinfo("data.npy").file_size = claimed
    path.write_bytes(
        path.read_bytes().replace(struct.pack("<Q", 12345), struct.pack("<Q", claimed))
    )
    assert_refused(capped("run", DIGITS, "--input", path), "more than 16 GiB")


def test_chain_of_a_hundred_thousand_nodes_runs_on_a_small_stack(tmp_path, monkeypatch):
    monkeypatch.delenv("REMX_VERIFY_IR")
    np.save(tmp_path / "x.npy", np.float32([-2, 3]))
    command = ["run", save(tmp_path, chain(100_000)), "--input", tmp_path / "x.npy"]
    stack = resource.RLIMIT_STACK, 1 << 20
    finished = capped(*command, "-o", tmp_path / "y.npy", limit=stack, seconds=300)
    assert finished.returncode == 0, finished.stderr
    assert np.load(tmp_path / "y.npy").tolist() == [2, 3]


def test_weights_and_tensors_over_4_gib(tmp_path):
    rows, width = (1 << 20) + 2, 1 << 10
    # A dense array in a list, as MXNet saves it. All but its last row is a hole in the file.
    with (tmp_path / "model-0000.params").open("wb") as file:
        file.write(struct.pack("<QQQIiiqqiii", 0x112, 0, 1, 0xF993FAC9, 0, 2, rows, width, 1, 0, 0))
        file.seek(4 * (rows - 1) * width, 1)
        file.write(np.arange(width, dtype=np.float32).tobytes())
        file.write(struct.pack("<QQ", 1, len(b"arg:table")) + b"arg:table")
    table = {"op": "null", "name": "table", "inputs": []}
    total = {"op": "broadcast_add", "name": "total", "inputs": [[1, 0], [0, 0]]}
    result = remx.load(save(tmp_path, graph_of(table, total)))(np.ones((1, 1), np.float32))
    assert result.nbytes > 4 * GIB
    assert np.array_equal(result[[0, -2, -1]], [np.ones(width)] * 2 + [np.arange(width) + 1])


@pytest.fixture
def earlier(tmp_path):
    """A module's place, in a folder of its own. It must stay as it is."""
    module = tmp_path / "modules/model.remx"
    module.parent.mkdir()
    module.write_bytes(b"the earlier module")
    yield module
    assert module.read_bytes() == b"the earlier module"
    assert list(module.parent.iterdir()) == [module]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopped_compile_leaves_the_earlier_module(tmp_path, earlier, stop):
    symbol = save(tmp_path, chain(50_000, ("exp", "tanh", "sin")))
    with subprocess.Popen(["remx", "compile", symbol, "--shape", "(4,)", "-o", earlier]) as process:
        time.sleep(0.5)
        process.send_signal(stop)
        assert process.wait(5) == -stop


def test_full_disk_leaves_the_earlier_module(earlier):
    # The shell makes a write past the limit fail, where the signal would end the process.
    command = 'trap "" XFSZ; ulimit -f 4; exec remx compile "$0" --shape 1,1,8,8 -o "$1"'
    finished = subprocess.run(
        [shutil.which("bash"), "-c", command, DIGITS, earlier],
        capture_output=True,
        text=True,
        check=False,
    )
    assert_refused(finished, "too large")


def test_running_out_of_memory_leaves_the_earlier_module(tmp_path, earlier):
    weights = {"op": "_ones", "name": "ones", "attrs": {"shape": "(40000, 40000)"}, "inputs": []}
    product = {"op": "dot", "name": "product", "inputs": [[0, 0], [1, 0]]}
    symbol = save(tmp_path, graph_of(weights, product))
    assert_refused(capped("compile", symbol, "--shape", "1,40000", "-o", earlier), "memory")
