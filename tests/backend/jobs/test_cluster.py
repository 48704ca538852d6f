"""A real scheduler and real worker processes, on loopback."""

import os
import signal
import socket
import time
from contextlib import contextmanager
from types import SimpleNamespace

import distributed
import pytest
from backend.fields import read_changes

from clickchange import InputError
from clickchange.detection.cluster import cluster_runner, connect


def test_a_cluster_gives_the_local_polygons_though_a_worker_is_killed(strip, tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1, "memory_limit": 0}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        killed = []

        def kill_a_busy_worker(event):
            busy = [state.nanny for state in cluster.scheduler.workers.values() if state.has_what]
            if 0 < event.fraction < 1 and busy and not killed:
                killed.append(
                    next(nanny.process.process for nanny in cluster.workers.values() if nanny.address in busy)
                )
                os.kill(killed[0].pid, signal.SIGKILL)

        strip.detect(tmp_path / "c.gpkg", scheduler=cluster.scheduler_address, progress=kill_a_busy_worker)
        deadline = time.monotonic() + 60  # the job may end before the cluster has noticed the death
        while killed[0].is_alive() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert not killed[0].is_alive()
        with cluster.get_client() as client:  # the dead worker may still be listed, and can't answer
            logs = client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log), on_error="ignore")
    assert len({key for log in logs.values() for fetch in log for key in fetch["keys"]}) <= 1  # only the model moves
    assert max(map(len, logs.values())) <= 1  # once to a worker
    assert read_changes(tmp_path / "c.gpkg").equals(strip.expected)


@contextmanager
def runner_on_threads(monkeypatch, build):
    """A client and a runner of two workers in this process, which call `build` for their detector."""
    monkeypatch.setattr("clickchange.detection.cluster.TileDetector", build)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1, "protocol": "tcp://"}
    with (
        distributed.LocalCluster(n_workers=2, processes=False, **options) as cluster,
        connect(cluster.scheduler_address) as client,
    ):
        yield client, cluster_runner(client, SimpleNamespace(model="model", source="pair", device="cpu"))


def test_a_worker_that_falls_idle_keeps_its_detector(monkeypatch):
    built = []

    def build(*parts):
        built.append(parts)
        return lambda wanted, image: time.sleep(0.05)

    with runner_on_threads(monkeypatch, build) as (client, runner):
        for _ in range(2):
            for collect in [runner.start(None, None) for _ in range(runner.capacity())]:
                collect()
            client.amm.run_once()  # which drops spare copies, by default every two seconds
            time.sleep(0.1)
    assert 1 <= len(built) <= 2


@pytest.mark.parametrize("error", [TimeoutError("the share hangs"), OSError("disk"), ModuleNotFoundError("openvino")])
def test_an_error_on_a_worker_is_named_and_not_taken_for_a_slow_or_lost_cluster(monkeypatch, error):
    def fail(*parts):
        raise error

    with runner_on_threads(monkeypatch, fail) as (_, runner), pytest.raises(InputError, match=f"tile failed.*{error}"):
        runner.start(None, None)()


@pytest.mark.parametrize("cause", ["no workers", "scheduler was lost"])
def test_a_cluster_that_cannot_work_stops_the_job(strip, tmp_path, monkeypatch, cause):
    monkeypatch.setattr("clickchange.detection.cluster.WORKER_SECONDS", 0.2)
    monkeypatch.setattr("clickchange.detection.cluster.CONNECT_SECONDS", 1)
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:

        def watch(event):
            if "lost" in cause:
                cluster.close()

        with pytest.raises(InputError, match=cause):
            strip.detect(tmp_path / "c.gpkg", scheduler=cluster.scheduler_address, progress=watch)
    assert not list(tmp_path.iterdir())


def test_an_address_where_no_scheduler_answers_is_named(strip, tmp_path, monkeypatch):
    monkeypatch.setattr("clickchange.detection.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            strip.detect(tmp_path / "c.gpkg", scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}")
