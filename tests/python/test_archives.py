"""Finding a model's files in folders and in SageMaker's archives."""

import io
import json
import tarfile
import zipfile

import numpy as np
import pytest

import remx
from reference.symbols import sym
from small_graph import assert_matches


@pytest.fixture
def dense(graph):
    return graph.save(sym.FullyConnected(graph.input(2, 6), num_hidden=4, name="fc"))


@pytest.fixture
def contents(dense, oracle, tmp_path):
    """File contents by role. Choosing the decoy weights gives a wrong result."""
    decoy = {key: array + 1 for key, array in oracle.read_params(dense.params).items()}
    oracle.write_params(decoy, tmp_path / "decoy")
    return {
        "graph": dense.symbol.read_bytes(),
        "weights": dense.params.read_bytes(),
        "decoy": (tmp_path / "decoy").read_bytes(),
        "other": b'{"learning_rate": 0.1}',
    }


@pytest.fixture
def folder(contents, tmp_path):
    """Makes a folder from a mapping of file names to roles."""

    def make(files):
        (tmp_path / "folder").mkdir()
        for name, role in files.items():
            (tmp_path / "folder" / name).write_bytes(contents[role])
        return tmp_path / "folder"

    return make


@pytest.fixture
def archive(contents, tmp_path):
    """Makes a model.tar.gz from a mapping of member names to roles or bytes."""

    def make(files):
        (tmp_path / "download").mkdir()
        path = tmp_path / "download" / "model.tar.gz"
        with tarfile.open(path, "w:gz") as tar:
            for name, role in files.items():
                data = contents.get(role, role)
                member = tarfile.TarInfo(name)
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))
        return path

    return make


def check(dense, path, **options):
    model = remx.load(path, **options)
    assert_matches(model.run(dense.inputs), dense.expected())
    return model


RUN = {"net-symbol.json": "graph", "net-9999.params": "decoy", "net-10000.params": "weights"}


@pytest.mark.parametrize("name", ["", "net", "net-symbol.json", "net-10000.params"])
def test_latest_epoch_is_found_from_any_name_for_the_model(dense, folder, name):
    model = check(dense, folder(RUN) / name)
    assert (model.epoch, model.params.name) == (10000, "net-10000.params")


def test_relative_prefix(dense, folder, monkeypatch):
    monkeypatch.chdir(folder(RUN))
    check(dense, "net")


def test_epoch_chooses_a_checkpoint(dense, folder):
    path = folder({**RUN, "net-0007.params": "weights", "net-10000.params": "decoy"})
    check(dense, path, epoch=7)
    with pytest.raises(remx.Error, match=r"no epoch 8 among net-0007\.params"):
        remx.load(path, epoch=8)


@pytest.mark.parametrize(
    "files",
    [
        {"model.json": "graph", "model.params": "weights", "hyperparams.json": "other"},
        {"symbol_v1_deploy.json": "graph", "train_v1_iter_1000000.params": "weights"},
        {"model_sigma=0-4-symbol.json": "graph", "model_sigma=0-4-0000.params": "weights"},
        {"a-symbol.json": "graph", "a-0001.params": "weights", "a-b-0002.params": "decoy"},
        {"symbol.json": "graph", "params.best": "weights"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_unconventional_names(dense, folder, files):
    path = folder(files)
    check(dense, path)
    check(dense, path / next(iter(files)))


def test_two_graphs_are_never_guessed_between(dense, folder):
    path = folder({"a-symbol.json": "graph", "b-symbol.json": "graph", "b-0000.params": "weights"})
    with pytest.raises(remx.Error, match=r"a-symbol\.json, b-symbol\.json"):
        remx.load(path)
    with pytest.raises(remx.Error, match=r"b-0000\.params with the params option"):
        remx.load(path / "a-symbol.json")
    check(dense, path / "b")
    check(dense, path, params="b-0000.params")


def test_two_weights_files_are_never_guessed_between(dense, folder):
    path = folder({"net-symbol.json": "graph", "best.params": "weights", "last.params": "decoy"})
    with pytest.raises(remx.Error, match=r"best\.params, last\.params"):
        remx.load(path)
    check(dense, path, params=path / "best.params")


def test_missing_weights_file_fails_at_load(folder):
    with pytest.raises(remx.Error, match=r"no \.params file"):
        remx.load(folder({"net-symbol.json": "graph"}))


def test_archive_gives_default_shapes_and_is_not_extracted(dense, archive):
    shapes = [{"name": "data", "shape": [2, 3, 2]}, {"name": "softmax_label", "shape": [2]}]
    path = archive(
        {
            "./model-symbol.json": "graph",
            "./._model-symbol.json": "other",
            "./model-0000.params": "weights",
            "./model-shapes.json": json.dumps(shapes).encode(),
        }
    )
    check(dense, path)
    check(dense, path.parent)
    assert remx.inspect(path)["inputs"][0]["shape"] == [2, 3, 2]
    assert_matches([remx.compile(path)(dense.inputs["data"].reshape(2, 3, 2))], dense.expected())
    assert list(path.parent.iterdir()) == [path]


def test_archive_of_image_classification_names_its_epoch(dense, archive):
    path = archive(
        {
            "model/image-classification-symbol.json": "graph",
            "model/image-classification-0030.params": "weights",
            "model/image-classification-0029.params": "decoy",
        }
    )
    assert check(dense, path).epoch == 30


@pytest.mark.parametrize(
    "names", [("mx-mod-symbol.json", "mx-mod-0000.params"), ("symbol.json", "params")]
)
def test_archive_of_a_built_in_algorithm_holds_a_zip(dense, archive, contents, names):
    inner = io.BytesIO()
    with zipfile.ZipFile(inner, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("additional-params.json", contents["other"])
        zipped.writestr(names[0], contents["graph"])
        zipped.writestr(names[1], contents["weights"])
    check(dense, archive({"model_algo-1": inner.getvalue()}))


@pytest.mark.parametrize("name", ["model_algo-1", "prediction_net-0000.params"])
def test_archive_without_a_graph_says_so_and_gives_its_weights(dense, archive, oracle, name):
    path = archive({name: "weights", "hyperparams.json": "other"})
    with pytest.raises(remx.Error, match=r"no graph.*export.*load_params"):
        remx.load(path)
    np.testing.assert_equal(remx.load_params(path), oracle.read_params(dense.params))


def test_truncated_archive_is_named(archive):
    path = archive(RUN)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(remx.Error, match=r"model\.tar\.gz: .*incomplete"):
        remx.load(path)


def test_error_page_saved_as_an_archive_is_named(tmp_path):
    (tmp_path / "model.tar.gz").write_text("<!DOCTYPE html><html>Access denied</html>")
    with pytest.raises(remx.Error, match=r"model\.tar\.gz: .*HTML"):
        remx.load(tmp_path / "model.tar.gz")
