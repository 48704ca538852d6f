"""A real scheduler and real worker processes, on loopback."""

import os
import signal
import socket
import time

import distributed
import pytest
from backend.fields import read_changes

from clickchange import InputError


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
    assert max(map(len, logs.values())) <= 2  # not with each tile: once, and again if the kill spoiled that copy
    assert read_changes(tmp_path / "c.gpkg").equals(strip.expected)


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
