"""The benchmark's arithmetic and plumbing. Nothing here depends on how fast anything is."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from benchmark import cascade, chart, docs, operators
from benchmark.engines import ENGINES
from benchmark.results import Case, Timing, mean_lead
from benchmark.suite import Entry
from benchmark.worker import Start
from reference.remote import ROOT


def case(name, **rounds):
    timings = {engine: Timing(Start("1", 0, 0, []), times) for engine, times in rounds.items()}
    return Case(Entry(name), batch=1, threads=1, flops=0, roofline_seconds=0, timings=timings)


CASES = [
    case("first", remx=[1, 9, 1], onnxruntime=[2], openvino=[3], mxnet=[0.5]),
    case("second", remx=[1], onnxruntime=[9], openvino=[8], mxnet=[18]),
    case("without-remx", openvino=[1]),
]


def test_lead_is_the_geometric_mean_over_each_models_faster_peer():
    assert mean_lead(CASES, Case.lead_over_peers) == pytest.approx(4)
    assert mean_lead(CASES, Case.lead_over_mxnet) == pytest.approx(3)


def test_docs_keep_their_prose_and_other_batches(tmp_path):
    page = tmp_path / "performance.md"
    page.write_text("Before\n<!-- bench batch=1 -->\nstale\n<!-- /bench batch=1 -->\nAfter\n")
    docs.write(page, 16, "sixteen\n", chart.draw(CASES))
    docs.write(page, 1, "fresh\n", chart.draw(CASES))
    prose = [line for line in page.read_text().splitlines() if line.isalpha()]
    assert prose == ["Before", "fresh", "After", "sixteen"]
    labels = {
        element.text for element in ElementTree.parse(tmp_path / "performance-batch1.svg").iter()
    }
    assert {"first", "2.00", "second", "8.00"} <= labels


def run_benchmark(*options):
    command = [sys.executable, "-m", "benchmark", "--threads=1", "--rounds=1", *options]
    return subprocess.check_output(command, cwd=ROOT / "tools", text=True)


def test_every_engine_runs_and_matches_mxnet(tmp_path):
    run_benchmark("--models=mobilenet0.25", "--json", tmp_path / "run.json")
    [result] = json.loads((tmp_path / "run.json").read_text())["cases"]
    differences = {
        name: timing["start"]["differences"] for name, timing in result["timings"].items()
    }
    assert differences == {name: [] for name in ENGINES}
    # The MobileNets paper gives 41 million multiply-adds for this width.
    assert result["flops"] == pytest.approx(2 * 41e6, rel=0.02)


def test_pyramid_shrinks_to_the_first_networks_window():
    sizes = list(cascade.pyramid(480, 640))
    assert (sizes[0], sizes[-1], len(sizes)) == ((288, 384), (14, 18), 10)


def test_cascade_matches_mxnet_in_both_engines(published):
    for name in cascade.STAGES:
        published(name)
    report = run_benchmark("--cascade")
    assert "Whole cascade" in report
    assert "differs" not in report


def test_operator_table_has_a_row_for_each_chosen_case():
    rows = [line for line in run_benchmark("--operators=^pooling").splitlines() if "×" in line]
    titles = [case.title for case in operators.OPERATORS if case.family == "Pooling"]
    assert [row.split("|")[2].strip() for row in rows if row.startswith("|")] == titles
