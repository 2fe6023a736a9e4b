"""The benchmark's arithmetic and plumbing. Nothing here depends on how fast anything is."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from benchmark import cascade, chart, docs, int8, int8_tables, operators
from benchmark.engines import ENGINES
from benchmark.results import Case, Timing, mean_lead
from benchmark.suite import Entry, Workload
from benchmark.worker import Start, rms_error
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


def test_error_is_that_of_the_worst_output():
    expected = [np.array([-2.0, 2.0]), np.array([90.0, 110.0])]
    assert rms_error([expected[0] + 1, expected[1] + 2], expected) == pytest.approx(0.5)
    assert np.isnan(rms_error(expected[:1], expected))


@pytest.mark.parametrize(("batch", "batches"), [(1, 8), (3, 3), (16, 1)])
def test_samples_are_whole_batches_without_the_timed_input(tmp_path, batch, batches):
    entry, workload = Entry("mobilenet0.25", {"data": (1, 3, 4, 4)}), Workload(tmp_path)
    timed = entry.model(batch).inputs()
    np.savez(tmp_path / "inputs.npz", **timed)
    workload.write_samples(entry, batch)
    samples = [sample["data"] for sample in workload.sample_batches()]
    assert [sample.shape for sample in samples] == [timed["data"].shape] * batches
    assert len({array.tobytes() for array in [*samples, timed["data"]]}) == batches + 1


def test_int8_table_compares_with_f32_and_marks_a_failure():
    result = case("first", remx=[1], onnxruntime=[4], mxnet=[5], **{"remx-f32": [2]})
    result.failures["openvino"] = "crashed"
    report = int8_tables.report([result], int8.columns(list(ENGINES.values())))
    header, _, row = (
        [cell.strip() for cell in line.split("|")[2:-1]] for line in report.splitlines()[2:5]
    )
    assert header[:2] == ["remx int8", "remx f32"]
    assert row == ["1000", "2000", "4000", "failed", "5000", "2.00×", "4.00×", "5.00×"]


@pytest.mark.parametrize("engine", ENGINES)
def test_int8_is_near_f32_but_not_the_same(tmp_path, engine):
    options = "--precision=int8", "--models=mobilenet0.25", f"--engines={engine}"
    run_benchmark(*options, "--json", tmp_path / "run.json")
    [result] = json.loads((tmp_path / "run.json").read_text())["cases"]
    assert result["failures"] == {}
    assert 1e-3 < result["timings"][engine]["start"]["error"] < 0.2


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
