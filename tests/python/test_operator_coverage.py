"""Every operator that MXNet can put in an inference graph is supported, or has a reason not to be.

The list of MXNet's operators is not in this repository. It is a table with the columns `name`,
`aliases` and `inference`, in mxnet/operators.tsv beside the folder of published models.
"""

import csv
import re
import subprocess

import pytest

from reference.catalog import PUBLISHED
from reference.remote import ROOT

TABLE = PUBLISHED.parent / "mxnet/operators.tsv"


def names_left_out():
    """A lit test keeps this page equal to the importer's tables."""
    page = (ROOT / "docs/operators.md").read_text()
    section = page[page.index("## Left out") : page.index("## Supported")]
    return set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|(.*?)\|", section, re.MULTILINE))))


def test_each_inference_operator_is_supported_or_has_a_reason():
    if not TABLE.exists():
        pytest.skip(f"{TABLE} does not exist; set REMX_TEST_MODELS")
    with TABLE.open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["inference"] == "y"]
    assert len(rows) > 500
    supported = subprocess.check_output(["remx-translate", "--list-operators"], text=True).split()
    known = {*supported, *names_left_out()}
    names = [name for row in rows for name in [row["name"], *row["aliases"].split(",")] if name]
    unexplained = [name for name in names if not {name, name.removeprefix("_sparse_")} & known]
    assert not unexplained, f"add a row to operators/ or Refusals.cpp for {' '.join(unexplained)}"
