"""Workers and jobs, on real backend processes."""

import os
import signal
import time
from pathlib import Path

import pytest
from clickchange_qgis.backend import channel
from clickchange_qgis.backend.job import Job
from clickchange_qgis.backend.locate import plugin_version
from clickchange_qgis.backend.worker import Worker
from qgis.core import QgsSettings

POISONS = [
    *("PYTHONHOME", "PYTHONPATH", "PYTHONEXECUTABLE", "PROJ_LIB", "PROJ_DATA", "GDAL_DATA", "GDAL_DRIVER_PATH"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_LIBRARY_PATH", "DYLD_FRAMEWORK_PATH"),
]


@pytest.fixture
def worker():
    worker = Worker()
    yield worker
    worker.stop()


def alive(pid):
    return Path(f"/proc/{pid}").exists()


@pytest.fixture
def poison(tmp_path):
    """A folder that breaks whichever Python, PROJ or loader looks into it."""
    folder = tmp_path / "poison"
    folder.mkdir()
    for name in ("proj.db", "libm.so.6", "gdal_broken.so"):
        (folder / name).write_text("not what it seems")
    (folder / "sitecustomize.py").write_text("import os; os._exit(9)")
    return folder


@pytest.mark.parametrize("name", POISONS)
def test_a_poisoned_variable_does_not_reach_the_backend(name, poison, monkeypatch, worker, outcome):
    monkeypatch.setenv(name, str(poison))
    assert outcome(worker.call("hello")) == ("finished", {"protocol": 1, "version": plugin_version()})
    inherited = Path(f"/proc/{worker.pid}/environ").read_bytes()
    assert b"HOME=" in inherited
    assert bytes(poison) not in inherited


def test_a_job_works_with_all_of_them_poisoned_and_leaves_ours_alone(poison, monkeypatch, town, folder, outcome):
    for name in POISONS:
        monkeypatch.setenv(name, str(poison))
    ours = dict(os.environ)
    area = folder / "result.geojson"
    area.write_text('{"type": "Polygon", "coordinates": [[[14, 47], [16, 47], [16, 48], [14, 48], [14, 47]]]}')
    end, summary = outcome(Job("evaluate", {"result": area, "truth": town.truth}))
    assert end == "finished", summary
    assert summary["scores"]["precision"] < summary["scores"]["recall"]
    assert dict(os.environ) == ours


def test_a_killed_worker_gives_a_message_and_restarts(worker, outcome):
    outcome(worker.call("hello"))
    first, deaths = worker.pid, []
    worker.died.connect(deaths.append)
    call = worker.call("warm")
    os.kill(first, signal.SIGKILL)
    end, message = outcome(call)
    assert (end, deaths) == ("failed", [message])
    assert "stopped unexpectedly" in message
    assert outcome(worker.call("hello"))[0] == "finished"
    assert worker.pid != first


def test_bad_input_arrives_as_its_sentence(town, folder, outcome):
    params = {"before": folder / "gone.tif", "after": town.after, "points": town.clicks, "output": folder / "out.gpkg"}
    end, message = outcome(Job("label", params))
    assert end == "failed"
    assert "gone.tif" in message
    assert "unexpectedly" not in message


def test_cancel_returns_at_once_and_the_process_goes(town, folder, wait_until):
    job = Job("run", {"before": town.before, "after": town.after, "points": town.clicks, "output": folder / "o.gpkg"})
    events = []
    job.progress.connect(lambda *event: events.append("progress"))
    job.cancelled.connect(lambda: events.append("cancelled"))
    job.failed.connect(events.append)
    job.start()
    wait_until(lambda: events)
    pid, began = job.pid, time.monotonic()
    job.cancel()
    wait_until(lambda: not alive(pid))
    assert time.monotonic() - began < 2
    assert [event for event in events if event != "progress"] == ["cancelled"]
    assert not (folder / "o.gpkg").exists()


def test_a_job_takes_over_the_spare_process(worker, outcome):
    outcome(worker.call("hello"))
    spare, job = worker.pid, Job("evaluate", {}, spare=worker)
    job.start()
    assert (job.pid, worker.pid) == (spare, None)
    job.cancel()


@pytest.mark.parametrize(
    ("verb", "params", "expected"),
    [("run", {}, True), ("detect", {"model": "m"}, True), ("detect", {}, False), ("train", {}, False)],
)
def test_the_scheduler_setting_reaches_jobs_that_apply_a_model(verb, params, expected, monkeypatch, wait_until):
    QgsSettings().setValue("clickchange/scheduler", "tcp://127.0.0.1:1")
    sent, call = {}, channel.Call()
    monkeypatch.setattr(channel.Channel, "call", lambda _, method, params: sent.update({method: params}) or call)
    job = Job(verb, params)
    job.start()
    wait_until(lambda: verb in sent)
    job.cancel()
    assert sent[verb] == params | ({"scheduler": "tcp://127.0.0.1:1"} if expected else {})


def test_a_backend_of_another_version_is_refused(monkeypatch, worker, outcome):
    monkeypatch.setattr(channel, "plugin_version", lambda: "99.0")
    end, message = outcome(worker.call("doctor"))
    assert end == "failed"
    assert f"version {plugin_version()} and the plugin is 99.0" in message


def test_without_a_backend_calls_and_jobs_say_so(worker, outcome):
    QgsSettings().remove("clickchange/python")
    assert outcome(worker.call("hello")) == outcome(Job("run", {})) == ("failed", channel.NOT_INSTALLED)


def test_a_file_that_is_no_python_is_named(folder, worker, outcome):
    (folder / "notes.txt").write_text("words")
    QgsSettings().setValue("clickchange/python", str(folder / "notes.txt"))
    end, message = outcome(worker.call("hello"))
    assert end == "failed"
    assert "notes.txt can't be started" in message
