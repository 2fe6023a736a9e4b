"""Graphs and parameter files as people have them: for training, from old versions, or damaged."""

import json

import numpy as np
import pytest

import remx
from reference.symbols import sym
from small_graph import assert_matches


def hidden_layers(graph):
    first = sym.FullyConnected(graph.input(3, 10), num_hidden=12, name="fc1")
    return sym.FullyConnected(sym.relu(first, name="relu1"), num_hidden=7, name="fc2")


@pytest.fixture
def mlp(graph):
    return graph.save(sym.SoftmaxOutput(hidden_layers(graph), name="softmax"))


def edit_graph(checkpoint, change):
    document = json.loads(checkpoint.symbol.read_text())
    change(document)
    checkpoint.symbol.write_text(json.dumps(document))


def edit_params(checkpoint, change):
    oracle = checkpoint.oracle
    oracle.write_params(change(oracle.read_params(checkpoint.params)), checkpoint.params)


def refusal(checkpoint, inputs=None, **options):
    """The message with which loading, or else the first run, fails."""
    with pytest.raises(remx.Error) as failure:
        checkpoint.load(**options).run(inputs or checkpoint.inputs)
    # The folder is named after the test, and so holds words that the test looks for.
    return str(failure.value).replace(str(checkpoint.symbol.parent), "")


@pytest.mark.parametrize(
    "head",
    ["SoftmaxOutput", "LinearRegressionOutput", "LogisticRegressionOutput", "MAERegressionOutput"],
)
@pytest.mark.filterwarnings("error")
def test_loss_head_runs_without_a_label_or_a_warning(graph, head, capfd):
    checkpoint = graph.save(getattr(sym, head)(hidden_layers(graph)))
    expected = checkpoint.expected()
    capfd.readouterr()
    assert_matches([checkpoint.load()(checkpoint.inputs["data"])], expected)
    assert capfd.readouterr() == ("", "")


def test_hidden_layers_come_in_the_order_asked_with_or_without_suffix(mlp):
    model = mlp.load(outputs=["fc2", "softmax_output", "fc1_output"])
    expected = mlp.expected(outputs=["fc2_output", "softmax_output", "fc1_output"])
    assert_matches(model.run(mlp.inputs), expected)


def test_mistyped_output_gets_a_suggestion(mlp):
    message = refusal(mlp, outputs=["rleu1_output"])
    assert "rleu1_output" in message
    assert "relu1" in message


@pytest.fixture(params=["Custom", "NoSuchOperator"])
def foreign_branch(request, mlp):
    """Adds a second head, after relu1, that remx cannot run. Returns its operator."""

    def add_head(document):
        nodes = document["nodes"]
        source = [node["name"] for node in nodes].index("relu1")
        document["heads"].append([len(nodes), 0, 0])
        attributes = {"op_type": "never_registered"}
        nodes.append(
            {"op": request.param, "name": "rois", "attrs": attributes, "inputs": [[source, 0, 0]]}
        )

    edit_graph(mlp, add_head)
    return request.param


@pytest.mark.usefixtures("foreign_branch")
def test_unknown_operator_on_a_dead_branch_is_ignored(mlp):
    outputs = ["softmax_output"]
    assert_matches(mlp.load(outputs=outputs).run(mlp.inputs), mlp.expected(outputs=outputs))


def test_unknown_operator_on_a_live_branch_is_named_with_where_to_cut(mlp, foreign_branch):
    message = refusal(mlp)
    assert foreign_branch in message
    assert "rois" in message
    assert "relu1" in message


@pytest.mark.parametrize("key", ["param", "attr", "attrs"])
def test_attributes_load_under_each_key(mlp, key):
    def rename(document):
        for node in document["nodes"]:
            node[key] = node.pop("attrs", {})

    edit_graph(mlp, rename)
    assert_matches(mlp.load().run(mlp.inputs), mlp.expected())


def test_duplicate_node_names_load(mlp):
    def rename(document):
        for node in document["nodes"]:
            if node["op"] != "null":
                node["name"] = "layer"

    edit_graph(mlp, rename)
    assert_matches(mlp.load().run(mlp.inputs), mlp.expected())


def test_reshape_with_target_shape_loads(graph):
    x = graph.input(4, 6, 5)
    graph.check(
        sym.Reshape(x, target_shape=(12, 10)),
        sym.Reshape(x, target_shape=(0, 3, 2)),
        sym.Reshape(x, target_shape=(1, 0, 10), keep_highest=True),
    )


def test_old_operator_names_load(graph):
    a, b = graph.input(3, 5), graph.input(3, 5)
    checkpoint = graph.save(a + b, a - b, a * b, sym.add_n(a, b, a), sym.SoftmaxOutput(a))
    expected = checkpoint.expected()
    old_names = {
        "elemwise_add": "_Plus",
        "elemwise_sub": "_sub",
        "elemwise_mul": "_Mul",
        "add_n": "ElementWiseSum",
        "SoftmaxOutput": "Softmax",
    }

    def rename(document):
        for node in document["nodes"]:
            node["op"] = old_names.get(node["op"], node["op"])

    edit_graph(checkpoint, rename)
    assert_matches(checkpoint.load().run(checkpoint.inputs), expected)


def test_params_with_extra_entries_load(mlp):
    edit_params(mlp, lambda arrays: arrays | {"arg:fc9_weight": np.ones((2, 2), np.float32)})
    assert_matches(mlp.load().run(mlp.inputs), mlp.expected())


def test_params_without_prefixes_load(mlp):
    edit_params(mlp, lambda arrays: {key.removeprefix("arg:"): arrays[key] for key in arrays})
    assert_matches(mlp.load().run(mlp.inputs), mlp.expected())


def test_missing_weights_are_all_named(mlp):
    missing = ["fc1_bias", "fc2_weight"]
    edit_params(mlp, lambda arrays: {k: v for k, v in arrays.items() if k[4:] not in missing})
    message = refusal(mlp)
    assert all(name in message for name in missing), message


def test_statistics_saved_under_other_names_are_refused_with_the_cause(published):
    model = published("retinaface-mnet25")
    with pytest.raises(remx.Error, match="moving_mean") as failure:
        remx.compile(
            model.symbol.with_name("mnet.25-symbol.json"), params=model.params, shapes=model.shapes
        )
    assert "running_" in str(failure.value)


def test_gluon_save_parameters_file_is_refused_with_the_cause(mlp):
    def structural(key):
        return key.replace("arg:fc1_", "features.0.").replace("arg:fc2_", "output.")

    edit_params(mlp, lambda arrays: {structural(key): arrays[key] for key in arrays})
    message = refusal(mlp)
    assert "fc1_weight" in message
    assert "save_parameters" in message


HTML_PAGE = b"<!DOCTYPE html>\n<html><head><title>Not Found</title></head></html>\n"
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 912\n" % (b"0" * 64)


@pytest.mark.parametrize("file", ["symbol", "params"])
@pytest.mark.parametrize(
    ("content", "diagnosis"), [(HTML_PAGE, "HTML"), (LFS_POINTER, "LFS")], ids=["html", "lfs"]
)
def test_wrong_download_is_named_for_what_it_is(mlp, file, content, diagnosis):
    path = getattr(mlp, file)
    path.write_bytes(content)
    message = refusal(mlp)
    assert path.name in message
    assert diagnosis in message


@pytest.mark.parametrize("length", [12, 30, 300, -1])
def test_truncated_params_are_named_as_truncated(mlp, length):
    mlp.params.write_bytes(mlp.params.read_bytes()[:length])
    message = refusal(mlp)
    assert mlp.params.name in message
    assert "truncated" in message


@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda graph: "\ufeff" + json.dumps(graph), id="bom"),
        pytest.param(lambda graph: json.dumps(graph, indent=2).replace("\n", "\r\n"), id="crlf"),
        pytest.param(lambda graph: json.dumps(graph, sort_keys=True), id="reordered"),
        pytest.param(lambda graph: json.dumps(graph, separators=(",", ":")), id="minified"),
        pytest.param(lambda graph: json.dumps(graph).replace("e", r"\u0065"), id="escapes"),
    ],
)
def test_symbol_saved_again_by_an_editor_gives_the_same_result(mlp, save):
    expected = mlp.expected()
    mlp.symbol.write_bytes(save(json.loads(mlp.symbol.read_text())).encode())
    assert_matches(mlp.load().run(mlp.inputs), expected)


def test_nchw_input_to_nhwc_preprocessing_names_the_shape_and_the_node(graph):
    mean = graph.weight(np.reshape([0.5, 0.4, 0.3], (1, 1, 1, 3)))
    centred = sym.broadcast_sub(graph.input(1, 20, 24, 3), mean, name="subtract_mean")
    channels_first = sym.transpose(centred, axes=(0, 3, 1, 2))
    checkpoint = graph.save(sym.Convolution(channels_first, kernel=(3, 3), num_filter=4))
    message = refusal(checkpoint, {"data": np.zeros((1, 3, 20, 24), np.float32)})
    assert "subtract_mean" in message
    assert "1,3,20,24" in message.replace(" ", "").replace("x", ",")


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "convert",
    [
        pytest.param(lambda x: x.astype(np.float64) / 3, id="float64"),
        pytest.param(lambda x: x.astype(np.uint8), id="uint8"),
        pytest.param(lambda x: x.repeat(2, axis=1)[:, ::2], id="strided"),
        pytest.param(lambda x: x[::-1, ::-1], id="reversed"),
        pytest.param(lambda x: np.broadcast_to(x[0], x.shape), id="broadcast"),
        pytest.param(np.asfortranarray, id="fortran"),
        pytest.param(read_only, id="read-only"),
    ],
)
def test_any_array_is_converted_for_a_float32_input(mlp, rng, convert):
    x = convert(rng.uniform(0, 255, (3, 10)).astype(np.float32))
    expected = mlp.expected({"data": x.astype(np.float32, order="C")}, ["fc2_output"])
    assert_matches([mlp.load(outputs=["fc2_output"])(x)], expected)
