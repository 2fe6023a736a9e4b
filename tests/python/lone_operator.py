"""Runs an operator that MXNet 1.9.1 cannot, because it is from 2.0 or needs a GPU."""

import json

import remx


def load_operator(folder, name, inputs, outputs=1, shapes=None, **attributes):
    """A model of one node, with NumPy's shapes. With `shapes` it is one symbolic module."""
    names = [f"data{index}" for index in range(len(inputs))]
    node = {
        "op": name,
        "name": "node",
        "attrs": {key: str(value) for key, value in attributes.items()},
        "inputs": [[index, 0] for index in range(len(inputs))],
    }
    document = {
        "nodes": [*({"op": "null", "name": name, "inputs": []} for name in names), node],
        "heads": [[len(inputs), index] for index in range(outputs)],
        "attrs": {"is_np_shape": ["int", 1]},
    }
    path = folder / "lone-symbol.json"
    path.write_text(json.dumps(document))
    dtypes = {name: array.dtype for name, array in zip(names, inputs, strict=True)}
    if shapes:
        return remx.compile(path, dtypes=dtypes, shapes=dict(zip(names, shapes, strict=True)))
    return remx.load(path, dtypes=dtypes)
