import subprocess
import sys

import pytest
from clickchange_qgis.backend.errors import InputError
from clickchange_qgis.work import marks
from clickchange_qgis.work.geopackage import connect
from clickchange_qgis.work.marks import Mark
from clickchange_qgis.work.schema import CHANGES, CLICKS, FORMAT, OUTLINES
from clickchange_qgis.work.snapshot import write_clicks
from clickchange_qgis.work.store import Work
from qgis.core import QgsVectorLayer

CLICK_AND_DIE = """
import importlib.util, os, pathlib, signal, sys
spec = importlib.util.spec_from_file_location("plugin", sys.argv[1])
sys.modules["plugin"] = importlib.util.module_from_spec(spec)
from plugin.work import history, marks, store
from qgis.core import QgsGeometry, QgsVectorLayer
steps = history.History(store.Work(pathlib.Path(sys.argv[2])))
shown = QgsVectorLayer(sys.argv[2] + "|layername=clicks")
with steps.step() as edit:
    marks.add_mark(edit, marks.Mark(QgsGeometry.fromWkt("POINT (1 2)"), True))
with steps.step() as edit:
    marks.add_mark(edit, marks.Mark(QgsGeometry.fromWkt("POINT (3 4)"), True))
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_crash_keeps_every_finished_click_and_leaves_the_file_whole(work):
    entry = sys.modules["clickchange_qgis"].__file__
    assert subprocess.run([sys.executable, "-c", CLICK_AND_DIE, entry, work.path], cwd=work.folder).returncode == -9
    reopened = Work(work.path)
    assert [row.geometry.asWkt() for row in reopened.rows(CLICKS)] == ["Point (1 2)"]
    assert "writing" not in reopened.facts()


def test_a_failed_step_changes_nothing_and_leaves_no_lock(work, history, point):
    with pytest.raises(InputError, match="could not be written"), history.step() as edit:
        held = edit.database.dataset  # as the traceback of one of GDAL's exceptions holds it
        edit.add(CLICKS, marks.add_mark(edit, Mark(point(1, 1), True)))
    with history.step() as edit:
        marks.add_mark(edit, Mark(point(2, 2), False))
    del held
    assert (work.counts().changed, work.counts().unchanged, len(history.done)) == (0, 1, 1)


def test_newer_foreign_and_damaged_files_are_refused(work, folder):
    work.record(format=FORMAT + 1)
    with pytest.raises(InputError, match="newer ClickChange"):
        Work(work.path)
    with connect(folder / "other.gpkg", "c") as database:
        database.create(CLICKS, work.crs)
    with pytest.raises(InputError, match="not a ClickChange work file"):
        Work(folder / "other.gpkg")
    (folder / "damaged.gpkg").write_bytes(b"not a database")
    with pytest.raises(InputError, match="could not be read"):
        Work(folder / "damaged.gpkg")


def test_undo_and_redo_take_a_click_with_its_outline(work, history, point, box):
    with history.step() as edit:
        marks.add_mark(edit, Mark(point(5, 5), True, box(0, 0)))
    with history.step() as edit:
        marks.erase(edit, point(8, 8), reach=1)
    seen = []
    for move in (history.undo, history.undo, history.redo, history.redo):
        move()
        seen.append((len(work.rows(CLICKS)), len(work.rows(OUTLINES))))
    assert seen == [(1, 1), (0, 0), (1, 1), (0, 0)]
    assert not history.undone


def test_the_later_of_a_click_and_a_verdict_wins(work, history, deliver, statuses, point, box):
    deliver(box(0, 0))
    with history.step() as edit:
        marks.add_mark(edit, Mark(point(5, 5), True))
    with history.step() as edit:
        marks.judge(edit, edit.rows(CHANGES), "rejected")
    assert (work.counts().changed, statuses()) == (0, [("rejected", 100)])
    with history.step() as edit:
        marks.add_mark(edit, Mark(point(6, 6), True))
    assert (work.counts().changed, statuses()) == (1, [("unreviewed", 100)])


def test_growing_only_adds_and_trimming_only_removes(box, point):
    start = (point(2, 2).asPoint(), True)
    grown = marks.closest_fit(box(0, 0), [box(0, 0, 90, 90), box(0, 0, 20, 5)], [start, (point(15, 2).asPoint(), True)])
    assert grown.area() == 150
    prompts = [start, (point(8, 8).asPoint(), False)]
    assert marks.closest_fit(box(0, 0), [box(0, 0, 20, 5)], prompts).area() == 50
    assert marks.closest_fit(box(0, 0), [box(0, 0, 20, 20)], prompts) is None


def test_a_job_gets_each_example_once(work, history, deliver, folder, point, box):
    deliver(box(40, 0, 12), box(60, 0, 13), box(80, 0))
    with history.step() as edit:
        marks.add_mark(edit, Mark(point(5, 5), True, box(0, 0, 11)))
        marks.add_mark(edit, Mark(point(25, 5), False))
        marks.add_mark(edit, Mark(point(45, 5), True, box(40, 0, 9)))
        marks.judge(edit, edit.rows(CHANGES, touching=point(45, 5)), "accepted")
        marks.judge(edit, edit.rows(CHANGES, touching=point(65, 5)), "rejected")
    files = write_clicks(work, folder)
    read = {
        name: sorted((round(f.geometry().area()), f["change"]) for f in QgsVectorLayer(path).getFeatures())
        for name, path in files.items()
    }
    assert read == {"points": [(0, 0)], "outlines": [(110, 1), (120, 1), (130, 0)]}
