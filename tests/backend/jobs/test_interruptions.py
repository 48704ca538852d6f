"""Ctrl-C, a kill, a full disk and a second job cost nothing but time."""

import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from backend.commands import contents
from backend.fields import read_changes
from backend.jobs.strips import write_strip

import clickchange
from clickchange_training.cache import cache_folder

KILLED = """
import os, signal, sys, clickchange
def watch(event):
    if event.fraction >= 0.5:
        os.kill(os.getpid(), signal.SIGKILL)
before, after, model, output, probability = sys.argv[1:]
clickchange.detect(before, after, model=model, device="cpu", output=output, probability=probability, progress=watch)
"""


def interrupt_halfway(event):
    if event.stage == "Detecting" and event.fraction >= 0.5:
        raise KeyboardInterrupt


def resumed(summary):
    return any(note.startswith("Resumed") for note in summary.notes)


def test_ctrl_c_keeps_the_earlier_result_and_the_same_command_resumes(strip, first_run, tmp_path):
    output = shutil.copy(first_run.files["output"], tmp_path / "c.gpkg")
    before, settings = contents(tmp_path), {"overwrite": True, "probability": tmp_path / "p.tif"}
    with pytest.raises(KeyboardInterrupt):
        strip.detect(output, progress=interrupt_halfway, **settings)
    assert contents(tmp_path) == before
    assert resumed(strip.detect(output, **settings))
    assert read_changes(output).equals(strip.expected)
    assert not list((cache_folder() / "resume").iterdir())


def test_an_interrupted_run_learns_the_same_model_again_and_resumes(town, strip, tmp_path):
    pair, clicks = write_strip(town, tmp_path, 12), tmp_path / "clicks.gpkg"
    strip.expected.centroid.iloc[strip.expected.centroid.x.argsort()[:2]].to_file(clicks)
    settings = {"points": clicks, "from_model": strip.model, "steps": 2, "device": "cpu", "output": tmp_path / "c.gpkg"}
    with pytest.raises(KeyboardInterrupt):
        clickchange.run(*pair, progress=interrupt_halfway, **settings)
    assert resumed(clickchange.run(*pair, **settings))


def test_a_killed_job_resumes_and_its_leftovers_go(strip, tmp_path):
    output, probability = tmp_path / "c.gpkg", tmp_path / "p.tif"
    done = subprocess.run([sys.executable, "-c", KILLED, strip.before, strip.after, strip.model, output, probability])
    assert done.returncode == -signal.SIGKILL
    assert not output.exists()
    assert resumed(strip.detect(output, probability=probability))
    assert read_changes(output).equals(strip.expected)
    assert sorted(tmp_path.iterdir()) == [output, probability]


def test_finished_tiles_do_not_outlive_a_change_of_the_raster(strip, tmp_path, monkeypatch):
    monkeypatch.setenv("CLICKCHANGE_CACHE", str(tmp_path / "cache"))
    own = replace(strip, after=shutil.copy(strip.after, tmp_path / "after.tif"))
    with pytest.raises(KeyboardInterrupt):
        own.detect(tmp_path / "c.gpkg", progress=interrupt_halfway)
    shutil.copy(strip.before, own.after)
    assert not resumed(own.detect(tmp_path / "c.gpkg"))


def test_two_equal_jobs_at_once_both_finish(strip, tmp_path):
    outputs = [tmp_path / "one.gpkg", tmp_path / "two.gpkg"]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(strip.detect, outputs))
    assert all(read_changes(output).equals(strip.expected) for output in outputs)
