"""`remx.load_params` on published files of every generation."""

import numpy as np
import pytest

import remx
from reference.folder import read_arrays


def assert_same_arrays(actual, expected):
    assert actual.keys() == expected.keys()
    for name, array in expected.items():
        np.testing.assert_array_equal(actual[name], array, err_msg=name, strict=True)


@pytest.mark.parametrize(
    "name",
    [
        "params-only-gluon-save-parameters",
        "params-only-sparse",
        "mtcnn-det1",
        "sagemaker-gluon-mlp",
        "sagemaker-mnist-mlp",
        "djl-deepfm",
    ],
)
def test_ndarray_list_reads_as_in_mxnet(name, published, oracle):
    params = published(name).params
    assert_same_arrays(remx.load_params(params), oracle.read_params(params))


def test_npz_reads_as_in_numpy(published):
    params = published("params-only-sockeye-npz").params
    assert_same_arrays(remx.load_params(params), read_arrays(params))


def test_unnamed_list_from_before_versioning(published):
    # MXNet's own test of this file expects six ranges.
    arrays = remx.load_params(published("mxnet-save-000800").symbol.with_name("legacy_ndarray.v0"))
    np.testing.assert_array_equal(list(arrays.values()), [np.arange(128)] * 6)


def test_every_element_type_keeps_its_values(oracle, rng, tmp_path):
    types = ["float16", "float32", "float64", "int8", "uint8", "int32", "int64"]
    arrays = {f"arg:{name}": rng.uniform(0, 100, (3, 1, 5)).astype(name) for name in types}
    oracle.write_params(arrays, tmp_path / "types.params")
    assert_same_arrays(remx.load_params(tmp_path / "types.params"), arrays)
