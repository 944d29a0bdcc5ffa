"""A real Dask scheduler and worker processes, on loopback."""

import json
import os
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import rasterio

from maxent_sdm.commands import cluster as cluster_module
from tests.support.faults import visible
from tests.support.processes import SDM, unused_port, wait_for
from tests.support.training import write_tables

distributed = pytest.importorskip("distributed")


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes, description = folder, [], folder / "scheduler.json"
        options = ("--port", 0, "--dashboard-address", "127.0.0.1:0", "--idle-timeout", "120s")
        self.scheduler = self.start("scheduler", *options, "--scheduler-file", description)
        wait_for(lambda: description.exists() and description.read_text().endswith("}"))
        self.address = json.loads(description.read_text())["address"]

    def start(self, role, *words):
        command = [sys.executable, "-m", "dask", role, "--host", "127.0.0.1", "--no-dashboard", *map(str, words)]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def add_workers(self, count):
        options = (
            "--nthreads",
            1,
            "--no-nanny",
            "--lifetime",
            "300s",
            "--death-timeout",
            60,
            "--dashboard-address",
            "127.0.0.1:0",
        )
        workers = [self.start("worker", self.address, *options) for _ in range(count)]
        with distributed.Client(self.address) as client:
            client.wait_for_workers(count, timeout=120)
        return workers

    def fit(self, options, run, *more):
        """A run on the cluster. Each worker saves one species, and then stalls in saving a file until `release`."""
        folder = self.folder

        def stall():
            import os
            import time

            replace, fsync, saved = os.replace, os.fsync, []

            def stalling(file):
                if {"model.json", "result.json"} <= set(map(os.path.basename, saved)):
                    (folder / f"stalled-{os.getpid()}").touch()
                    while not (folder / "released").exists():
                        time.sleep(0.01)
                fsync(file)

            os.fsync, os.replace = stalling, lambda source, path: (replace(source, path), saved.append(path))

        with distributed.Client(self.address) as client:
            workers = len(client.run(stall))
        words = [*SDM, "fit", *map(str, options), *more, "--scheduler", self.address, "--output", str(run)]
        heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL) if os.name == "posix" else None
        process = subprocess.Popen(words, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c)
        self.processes.append(process)
        wait_for(lambda: len(list(folder.glob("stalled-*"))) == workers or process.poll() is not None)
        assert process.poll() is None, process.stderr.read()
        return process

    def release(self):
        (self.folder / "released").touch()

    def finish_cancelled_tasks(self):
        def states(dask_worker):
            return {task.state for task in dask_worker.state.tasks.values()}

        with distributed.Client(self.address) as client:
            wait_for(lambda: "cancelled" in set().union(*client.run(states).values()))
            self.release()
            wait_for(lambda: not any(client.run(states).values()))


@pytest.fixture
def cluster(tmp_path_factory):
    running = Cluster(tmp_path_factory.mktemp("dask"))
    yield running
    for process in running.processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def many_species(tmp_path_factory):
    names = [f"s{number:02}" for number in range(6)]
    return [*write_tables(tmp_path_factory.mktemp("tables"), names, background=400), "--no-report", "--quiet"]


def assert_same_results(local, remote):
    files = [
        path.relative_to(local)
        for path in local.rglob("*")
        if path.suffix in (".csv", ".tif") or path.name == "model.json"
    ]
    assert files
    for name in files:
        if name.suffix == ".tif":
            with rasterio.open(local / name) as first, rasterio.open(remote / name) as second:
                np.testing.assert_array_equal(first.read(), second.read())
        else:
            assert (local / name).read_bytes() == (remote / name).read_bytes()


def test_fit_and_predict_equal_the_local_results(sdm, cluster, sample_data, tmp_path, monkeypatch):
    cluster.add_workers(2)
    monkeypatch.chdir(tmp_path)  # the workers are elsewhere, so relative paths must still arrive
    layers = ("--layers", sample_data / "layers", "--no-report")
    fit = ("fit", *layers, "--occurrences", sample_data / "occurrences.csv", "--features", "lq", "--bias", "factor")
    predict = ("predict", "local", *layers, "--scenario", f"warm={sample_data / 'warmer'}", "--threshold", "p10")
    for words, local, remote in ((fit, "local", "remote"), (predict, "local maps", "remote maps")):
        sdm(*words, "--jobs", 1, "--output", local)
        sdm(*words, "--scheduler", cluster.address, "--output", remote)
        assert_same_results(tmp_path / local, tmp_path / remote)


def test_a_killed_worker_loses_nothing(sdm, cluster, many_species, tmp_path):
    doomed, _ = cluster.add_workers(2)
    process = cluster.fit(many_species, tmp_path / "remote")
    doomed.kill()
    assert len(list(tmp_path.glob("remote/*/model.json"))) == 2
    cluster.release()
    message = process.communicate(timeout=180)[1]
    assert process.returncode == 0, message
    sdm("fit", *many_species, "--jobs", 1, "--output", tmp_path / "local")
    assert_same_results(tmp_path / "local", tmp_path / "remote")


def test_a_lost_scheduler_ends_the_run_with_a_message(sdm, cluster, many_species, tmp_path):
    cluster.add_workers(1)
    process = cluster.fit(many_species, tmp_path)
    cluster.scheduler.kill()
    message = process.communicate(timeout=180)[1]
    assert process.returncode == 1
    assert "--resume" in message
    assert "Traceback" not in message, message
    cluster.release()
    assert (
        "1 of 6 species"
        in sdm("fit", *many_species, "--no-quiet", "--jobs", 1, "--resume", "--output", tmp_path).stderr
    )


@pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")
@pytest.mark.parametrize("ending, then", [("SIGINT", "--overwrite"), ("SIGKILL", "--resume")])
def test_a_task_that_has_lost_its_client_publishes_nothing(sdm, cluster, many_species, tmp_path, ending, then):
    cluster.add_workers(1)
    process = cluster.fit(many_species, tmp_path)
    process.send_signal(getattr(signal, ending))
    assert "Traceback" not in process.communicate(timeout=60)[1]
    again = ("fit", *many_species, "--jobs", 1, then, "--output", tmp_path)
    if then == "--overwrite":
        sdm(*again, "--features", "l")
    before = visible(tmp_path)
    cluster.finish_cancelled_tasks()
    assert visible(tmp_path) == before
    sdm(*again)
    assert len(list(tmp_path.glob("*/model.json"))) == 6
    assert [path.name for path in tmp_path.rglob(".*")] == [".sdm-files.json"]


def test_a_workers_own_fault_is_not_blamed_on_the_connection(cluster):
    cluster.add_workers(1)
    with cluster_module.connected(cluster.address) as workers, pytest.raises(FileNotFoundError):
        workers.spread(open, ["no such file"])


def test_a_scheduler_that_is_not_there_is_named(sdm, many_species, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.5)
    with unused_port() as holder:
        address = f"tcp://127.0.0.1:{holder.getsockname()[1]}"
        assert (
            address in sdm("fit", *many_species, "--scheduler", address, "--output", tmp_path / "run", exits=2).stderr
        )
    assert not (tmp_path / "run").exists()
