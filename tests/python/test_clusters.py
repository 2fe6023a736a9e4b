"""The predictors for Ray and Spark, on local clusters with two workers."""

import ipaddress
import re
from pathlib import Path

import numpy as np
import pytest

from clients.environment import start_clusters
from reference.folder import read_arrays
from reference.remote import ROOT
from small_graph import assert_matches

DIGITS = ROOT / "examples/digits"

pytestmark = pytest.mark.xdist_group("clusters")


@pytest.fixture(scope="module", params=["ray", "spark"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def cluster(kind):
    with start_clusters() as remote:
        remote.start(kind)
        yield remote
        remote.stop()


def family(process):
    yield process
    for children in Path(f"/proc/{process}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from family(child)


def listening_addresses(process):
    links = [link for one in family(process) for link in Path(f"/proc/{one}/fd").glob("*")]
    sockets = {link.resolve().name for link in links}
    tables = Path("/proc/net/tcp").read_text() + Path("/proc/net/tcp6").read_text()
    for row in map(str.split, tables.splitlines()):
        if row[3] == "0A" and f"socket:[{row[9]}]" in sockets:
            words = re.findall("[0-9A-F]{8}", row[1])
            yield ipaddress.ip_address(b"".join(bytes.fromhex(word)[::-1] for word in words))


def test_example_gives_mxnets_scores(kind, cluster, oracle):
    images = read_arrays(DIGITS / "held-out.npz")["images"][:101].astype(np.float32)
    files = DIGITS / "digits-symbol.json", DIGITS / "digits-0000.params"
    [column] = oracle.output_names(files[0]) if kind == "ray" else ["scores"]
    rows = cluster.run_example(
        {"ray": "ray_data.py", "spark": "spark_udf.py"}[kind], DIGITS, images
    )
    assert [row["number"] for row in rows] == list(range(len(images)))
    assert set(rows[0]) == {"number", column}
    scores = np.array([row[column] for row in rows], np.float32)
    assert_matches([scores], oracle.run(*files, {"data": images}))


def test_each_worker_loads_the_module_and_keeps_to_its_core(kind, cluster):
    reports = cluster.observe(kind, DIGITS, (2048, 1, 8, 8), 24)
    assert len({report["process"] for report in reports}) == 2
    assert {(report["threads"], report["compilations"]) for report in reports} == {(1, 0)}


def test_cluster_listens_only_on_the_loopback_interface(cluster):
    addresses = list(listening_addresses(cluster.pid))
    assert addresses
    assert [address for address in addresses if not address.is_loopback] == []
