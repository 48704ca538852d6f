"""Whatever happens during a job leaves no process, no error and no lost click."""

import os
import signal
import time
from pathlib import Path

import pytest
from clickchange_qgis.work.schema import CLICKS
from qgis.core import QgsApplication, QgsProject
from qgis.gui import QgsMapCanvasItem
from qgis.PyQt.QtWidgets import QDockWidget


def backend_processes():
    children = (pid for task in Path("/proc/self/task").iterdir() for pid in (task / "children").read_text().split())
    return [int(pid) for pid in children]


@pytest.fixture
def running(analyst, images, houses):
    analyst.open(*images)
    analyst.click(houses[0])
    analyst.press(analyst.dock.clicks.run.find)
    assert analyst.wait(lambda: analyst.bench.activity.task.pid) in backend_processes()
    return analyst


def test_cancel_stops_a_working_job_within_two_seconds(running):
    stages = []
    running.bench.activity.progress.connect(lambda stage, *_: stages.append(stage))
    running.wait(lambda: stages, 600)
    pid, started = running.bench.activity.task.pid, time.monotonic()
    running.press(running.dock.progress.cancel)
    assert running.dock.clicks.run.find.isEnabled()
    running.wait(lambda: pid not in backend_processes())
    assert time.monotonic() - started <= 2
    assert (running.notice, running.pair.run, running.pair.counts.changed) == ("", None, 1)


def test_a_killed_job_gives_a_message_and_can_run_again(running):
    killed = running.bench.activity.task.pid
    os.kill(killed, signal.SIGKILL)
    running.wait(lambda: not running.bench.activity.busy)
    assert "backend" in running.notice
    running.press(running.dock.clicks.run.find)
    assert running.wait(lambda: running.bench.activity.task.pid) != killed
    assert running.notice == ""


@pytest.mark.parametrize(
    "interrupt",
    [
        lambda analyst: QgsProject.instance().removeMapLayer(analyst.pair.after),
        lambda analyst: QgsProject.instance().clear(),
        lambda analyst: analyst.plugin.unload(),
    ],
    ids=["remove an image", "close the project", "unload the plugin"],
)
def test_an_interruption_leaves_no_process(running, interrupt):
    work = running.pair.work
    interrupt(running)
    running.wait(lambda: not backend_processes(), 20)
    assert running.pair is None
    assert len(work.rows(CLICKS)) == 1


def test_a_removed_work_layer_returns_with_the_next_click(running, houses):
    QgsProject.instance().removeMapLayer(running.pair.layers.layer(CLICKS))
    running.click(houses[1])
    assert running.bench.activity.busy
    assert running.pair.layers.layer(CLICKS).featureCount() == 2


def test_unload_undoes_everything(analyst, images, houses):
    analyst.open(*images)
    analyst.click(houses[0])
    window, registry = analyst.window, QgsApplication.processingRegistry()

    def traces():
        items = [item for item in analyst.canvas.scene().items() if isinstance(item, QgsMapCanvasItem)]
        tool = analyst.canvas.mapTool()
        docks = window.findChildren(QDockWidget)
        return [
            window.menu.actions(),
            window.toolbar.actions(),
            docks,
            registry.providerById("clickchange"),
            tool,
            items[1:],
        ]

    assert all(traces())
    analyst.plugin.unload()
    assert not any(traces())
    analyst.canvas.zoomByFactor(2)
    analyst.load()
    assert analyst.pair.counts.changed == 1
