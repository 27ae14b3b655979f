"""Local processes and a Dask cluster give the scores of a single process."""

import multiprocessing
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from aesfeat import Workspace, featurize
from aesfeat.support import workers
from aesfeat.support import workers as clusters
from tests.commands import (
    PLUGIN,
    QUICK,
    SAMPLE,
    read_json,
    read_rows,
    refusal,
    scored,
    start,
    succeed,
    wait_for,
)
from tests.observing import computed

SVR = (*SAMPLE, "--plugin", PLUGIN, "--features", "lengths,surface,ngrams,ri", "--folds", 3)
LINE = (*SAMPLE, "--plugin", PLUGIN, "--model", "line", "--set", "lengths.long=5", "--folds", 2)
ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    return {run: scored(tmp_path_factory.mktemp("local"), *run, "--jobs", 1) for run in (SVR, LINE)}


def fitting_processes(out):
    rounds = read_json(out / "run.json")["tuning"].values()
    return {chosen["pid"] for prompts in rounds for chosen in prompts.values()}


def test_two_jobs_equal_one_with_plugins_and_for_both_scorers(local, sample, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "ESSAYS_WORTH_PROCESSES", 0)
    options = ("--jobs", 2, "--cache-dir", tmp_path / "cache")
    with computed() as work:
        featurize(sample, ["surface"], workspace=Workspace(tmp_path / "cache", jobs=2))
    assert work["measured", "surface"] == 120
    assert scored(tmp_path / "svr", *SVR, *options) == local[SVR]
    assert scored(tmp_path / "line", *LINE, *options) == local[LINE]
    assert os.getpid() not in fitting_processes(tmp_path / "line")
    pann = (*SAMPLE, "--model", "pann", "--features", "surface", "--folds", 2)
    assert scored(tmp_path / "two", *pann, *options) == scored(tmp_path / "one", *pann, "--jobs", 1)

    fatal = tmp_path / "fatal.py"
    fatal.write_text(f"{PLUGIN.read_text()}\ndef stall_if_asked(batch):\n    os._exit(1)")
    command = ("score", *SAMPLE, "--plugin", fatal, "--model", "line", "--out", tmp_path / "x")
    assert "A worker process died" in refusal(*command, *options)


def test_extract_frees_its_workers_and_later_work_starts_new_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "ESSAYS_WORTH_PROCESSES", 0)
    options = ("--jobs", 2, "--cache-dir", tmp_path / "cache")
    succeed("extract", *SAMPLE, "--features", "char-ngrams", *options, "--out", tmp_path / "x")
    assert not multiprocessing.active_children()
    scored(tmp_path / "line", *LINE, *options)
    assert os.getpid() not in fitting_processes(tmp_path / "line")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    folder = tmp_path_factory.mktemp("cluster")
    file = folder / "scheduler.json"
    common = (*ON_LOOPBACK, "--scheduler-file", file)
    worker = (
        *common,
        "--nthreads",
        1,
        "--no-nanny",
        "--memory-limit",
        0,
        "--local-directory",
        folder,
    )
    children = [start(*common, "--port", 0, module="distributed.cli.dask_scheduler")]
    try:
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"), *children)
        children += [
            start(*worker, module="distributed.cli.dask_worker", STALL=folder, OMP_NUM_THREADS=1)
            for _ in range(2)
        ]
        address = read_json(file)["address"]
        with distributed.Client(address, set_as_default=False) as client:
            wait_for(lambda: len(client.nthreads()) == 2, *children)
        yield SimpleNamespace(address=address, workers=children[1:], stall=folder)
    finally:
        while clusters._clients:
            clusters._clients.popitem()[1].close()
        for child in children:
            child.kill()
            child.wait()


def on(cluster, tmp_path):
    return "--scheduler", cluster.address, "--cache-dir", tmp_path / "cache"


def test_a_cluster_gives_the_local_scores(cluster, local, tmp_path):
    assert scored(tmp_path / "svr", *SVR, *on(cluster, tmp_path)) == local[SVR]
    assert scored(tmp_path / "line", *LINE, *on(cluster, tmp_path)) == local[LINE]
    assert fitting_processes(tmp_path / "line") <= {worker.pid for worker in cluster.workers}


def test_a_cluster_gives_the_local_ablation(cluster, tmp_path):
    command = ("ablate", *LINE, "--features", "lengths,ri", "--out")
    succeed(*command, tmp_path / "far", *on(cluster, tmp_path))
    succeed(*command, tmp_path / "near")
    assert read_rows(tmp_path / "far/ablation.csv") == read_rows(tmp_path / "near/ablation.csv")


def test_one_worker_feeds_a_gpu(cluster, tmp_path):
    def processes():
        workspace = Workspace(tmp_path, 1, "cuda", scheduler=cluster.address)
        return set(clusters.run_on_cluster(lambda _: os.getpid(), range(12), workspace))

    assert len(processes() | processes()) == 1
    (client, *_) = clusters._clients.values()
    assert clusters._gpu_feeders(client, "cpu") == []


def test_a_worker_that_cannot_see_the_cache_is_refused(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(clusters, "probe_file", lambda folder: nullcontext(folder / "unseen"))
    message = refusal("score", *LINE, *on(cluster, tmp_path), "--out", tmp_path / "out")
    assert "does not see the cache" in message


def test_a_worker_killed_midway_changes_no_score(cluster, local, tmp_path):
    def kill_the_stalled_worker():
        def stalled():
            return [w for w in cluster.workers if (cluster.stall / f"pid-{w.pid}").exists()]

        wait_for(stalled)
        stalled()[0].kill()
        return stalled()[0].wait()

    (cluster.stall / "service").touch()
    with ThreadPoolExecutor() as threads:
        killed = threads.submit(kill_the_stalled_worker)
        assert scored(tmp_path / "out", *SVR, *on(cluster, tmp_path)) == local[SVR]
        assert killed.result() != 0


def test_a_scheduler_that_does_not_answer_is_a_clear_error(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        options = ("--scheduler", address, "--out", tmp_path)
        assert f"answers at {address}" in refusal("score", *SAMPLE, *QUICK, *options)
