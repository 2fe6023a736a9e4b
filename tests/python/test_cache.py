"""The disk cache: what it is keyed by, and that nothing which happens to it changes a result."""

import os
import resource
import subprocess

import numpy as np
import pytest

from reference.symbols import sym
from small_graph import assert_matches


@pytest.fixture
def cache(monkeypatch, tmp_path):
    """The folder of entries, which does not exist yet."""
    monkeypatch.setenv("REMX_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "remx-modules"


@pytest.fixture
def dense(graph):
    """Its modules take about 0.4 MiB each."""
    return graph.save(sym.tanh(sym.FullyConnected(graph.input(2, 400), num_hidden=256, name="fc")))


def modules(cache):
    return [entry for entry in cache.glob("*.remx") if entry.stat().st_size > 0]


def is_hit(checkpoint, batch=2, **options):
    """Runs a fresh model, checks its result, and says whether it avoided a compile."""
    inputs = {"data": np.resize(checkpoint.inputs["data"], (batch, 400))}
    model = checkpoint.load(**options)
    assert_matches(model.run(inputs), checkpoint.expected(inputs, options.get("outputs")))
    assert model.compilations + model.cache_hits == 1
    return model.cache_hits == 1


def start_run(checkpoint, output, **options):
    np.save(output.with_suffix(".in.npy"), checkpoint.inputs["data"])
    command = ["remx", "run", checkpoint.symbol, "--input", output.with_suffix(".in.npy")]
    return subprocess.Popen([*command, "-o", output], **options)


def test_second_load_is_a_hit_in_a_private_folder(cache, dense):
    assert [is_hit(dense), is_hit(dense)] == [False, True]
    assert cache.stat().st_mode & 0o777 == 0o700


@pytest.mark.usefixtures("cache")
@pytest.mark.parametrize(
    "change",
    [
        {"batch": 3},
        {"outputs": ["fc_output"]},
        {"precision": "strict"},
        {"libraries": "none"},
        {"target": "x86-64-v2"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_option_is_part_of_the_key(dense, change):
    assert [is_hit(dense), is_hit(dense, **change), is_hit(dense)] == [False, False, True]


@pytest.mark.usefixtures("cache")
def test_contents_are_the_key_and_file_names_are_not(dense, oracle):
    assert not is_hit(dense)
    dense.symbol = dense.symbol.rename(dense.symbol.with_name("renamed-symbol.json"))
    assert is_hit(dense)
    dense.symbol.write_text(dense.symbol.read_text().replace('"op": "tanh"', '"op": "sigmoid"'))
    assert not is_hit(dense)
    weights = oracle.read_params(dense.params)
    weights["arg:fc_bias"][-1] += 1
    oracle.write_params(weights, dense.params)
    assert not is_hit(dense)


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: data[:1000], id="truncated"),
        pytest.param(lambda data: data[:9000] + bytes([data[9000] ^ 1]) + data[9001:], id="bit"),
    ],
)
def test_damaged_entry_is_rebuilt(cache, dense, damage):
    is_hit(dense)
    [entry] = modules(cache)
    entry.write_bytes(damage(entry.read_bytes()))
    assert [is_hit(dense), is_hit(dense)] == [False, True]


def test_least_recently_used_entry_makes_room(cache, dense, monkeypatch):
    monkeypatch.setenv("REMX_CACHE_SIZE", "1")
    batches = [1, 2, 1, 3, 1, 2]
    assert [is_hit(dense, batch) for batch in batches] == [False, False, True, False, True, False]
    assert sum(entry.stat().st_size for entry in cache.iterdir()) <= 1 << 20


def test_what_a_killed_writer_left_is_evicted(cache, dense, monkeypatch):
    monkeypatch.setenv("REMX_CACHE_SIZE", "1")
    cache.mkdir(0o700, parents=True)
    leftover = cache / "partial"
    leftover.write_bytes(bytes(900_000))
    assert [is_hit(dense), is_hit(dense)] == [False, True]
    assert not leftover.exists()


def test_default_place_and_turning_it_off(dense, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    assert os.environ["REMX_CACHE_DIR"] == ""
    assert [is_hit(dense), is_hit(dense)] == [False, False]
    assert not (tmp_path / "xdg").exists()
    monkeypatch.delenv("REMX_CACHE_DIR")
    is_hit(dense)
    assert len(modules(tmp_path / "xdg" / "remx" / "remx-modules")) == 1


def test_folder_that_others_can_write_to_is_not_trusted(cache, dense):
    is_hit(dense)
    cache.chmod(0o777)
    assert not is_hit(dense)


def test_read_only_cache_still_serves(cache, dense):
    is_hit(dense)
    cache.chmod(0o500)
    results = [is_hit(dense), is_hit(dense, batch=3)]
    cache.chmod(0o700)
    assert results == [True, False]


def test_cache_that_cannot_be_made_is_harmless(cache, dense):
    cache.parent.write_text("a file is in the way")
    assert [is_hit(dense), is_hit(dense)] == [False, False]


def test_full_disk_is_harmless(cache, dense, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    # The child inherits Python's habit of ignoring SIGXFSZ, so its writes fail as on a full disk.
    run = start_run(dense, tmp_path / "y.npy", preexec_fn=limit_file_size, restore_signals=False)
    assert run.wait() == 0
    assert_matches([np.load(tmp_path / "y.npy")], dense.expected())
    assert sum(entry.stat().st_size for entry in cache.iterdir()) == 0


def test_eight_processes_fill_one_cache(cache, dense, tmp_path):
    outputs = [tmp_path / f"y{index}.npy" for index in range(8)]
    runs = [start_run(dense, output) for output in outputs]
    assert [run.wait() for run in runs] == [0] * 8
    assert_matches([np.load(output) for output in outputs], dense.expected() * 8)
    assert len(modules(cache)) == 1
    assert is_hit(dense)
