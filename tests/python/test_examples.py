"""The bundled example."""

import re
import subprocess
import sys

import numpy as np

from reference.agreement import MODEL_TOLERANCE
from reference.folder import read_arrays
from reference.remote import ROOT
from small_graph import assert_matches

DIGITS = ROOT / "examples/digits"


def test_demo_is_as_accurate_as_mxnet(oracle, tmp_path):
    samples = read_arrays(DIGITS / "held-out.npz")
    inputs = {"data": samples["images"].astype(np.float32)}
    [logits] = oracle.run(DIGITS / "digits-symbol.json", DIGITS / "digits-0000.params", inputs)
    assert_matches([samples["mxnet_logits"]], [logits])
    correct = np.count_nonzero(logits.argmax(axis=1) == samples["labels"])

    command = [sys.executable, DIGITS / "classify.py"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert f"({correct} of {len(logits)} held-out digits)" in printed
    assert float(re.search(r"difference +(\S+)", printed)[1]) <= MODEL_TOLERANCE
    assert float(re.search(r"latency +(\S+)", printed)[1]) > 0
