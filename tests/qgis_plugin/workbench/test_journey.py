"""From an empty project to an exported file, with real networks."""

import os
import signal
import time

from clickchange_qgis.work.schema import CHANGES, OUTLINES
from qgis.core import QgsGeometry, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import Qt


def test_the_stall_meter_sees_a_blocked_main_thread(analyst):
    assert analyst.longest_stall(time.sleep, 0.3) > 0.2


def test_from_an_empty_project_to_an_exported_file(analyst, images, houses, folder, reply):
    dock, bench = analyst.dock, analyst.bench
    analyst.open(*images)
    pair = analyst.pair
    for house in houses:
        analyst.click(house)
    assert dock.clicks.modes["changed"].text().endswith(f" {len(houses)}")

    stalls = [analyst.longest_stall(analyst.press, dock.clicks.run.find)]
    assert dock.page is dock.result
    assert all(pair.work.rows(CHANGES, touching=house) for house in houses)

    model, area = pair.run.model, pair.counts.changed_m2
    dock.result.threshold.setValue(99)
    analyst.press(dock.result.square)
    analyst.wait(lambda: pair.run.threshold == 0.99 or analyst.notice)
    analyst.wait_idle()
    assert (analyst.notice, pair.run.model) == ("", model)
    assert pair.counts.changed_m2 < area
    assert pair.layers.layer(CHANGES).featureCount() == pair.counts.unreviewed > 1

    analyst.press(dock.result.review)
    rejected = bench.review.current().geometry
    analyst.key(Qt.Key.Key_R)
    accepted = bench.review.current().geometry
    assert [view.layers() for view in dock.review.pictures.views] == [[pair.before], [pair.after]]
    assert all(view.extent().contains(accepted.boundingBox()) for view in dock.review.pictures.views)
    analyst.key(Qt.Key.Key_A)
    analyst.select(dock.review.filter.list, "Questions")
    asked = pair.counts.suggestions
    analyst.key(Qt.Key.Key_R)
    assert (pair.counts.suggestions, pair.counts.unchanged) == (asked - 1, 1)

    assert bench.detection._spare.pid, "the next run's libraries load during the review"
    first_model = pair.work.folder / pair.run.model
    stalls.append(analyst.longest_stall(analyst.press, dock.review.improve))
    assert not first_model.exists()
    assert [row.values["status"] for row in pair.work.rows(CHANGES, touching=rejected.pointOnSurface())] == ["rejected"]
    assert pair.work.rows(CHANGES, "status = 'accepted'")[0].geometry.equals(accepted)

    analyst.turn_to(dock.export)
    reply("getSaveFileName", folder / "résultat")
    analyst.press(dock.export.export)
    analyst.wait_idle()
    exported = QgsVectorLayer(f"{folder / 'résultat.gpkg'}|layername=changes")
    features = list(exported.getFeatures())
    assert len(features) == pair.counts.kept
    assert {feature["status"] for feature in features} - {"unreviewed"} == {"accepted"}
    assert (exported.crs(), exported.renderer().classAttribute()) == (pair.after.crs(), "status")

    # The saved model needs no clicks on another pair.
    reply("getSaveFileName", folder / "houses.safetensors")
    analyst.press(dock.export.save_model)
    QgsProject.instance().clear()
    analyst.open(*(image.replace(image.with_stem(f"other {image.stem}")) for image in images))
    assert analyst.pair.counts.changed == 0
    reply("getOpenFileName", folder / "houses.safetensors")
    for box, text in ((dock.clicks.run.model, "Use a saved model…"), (dock.clicks.run.where, "The current view")):
        analyst.select(box, text)
    analyst.canvas.zoomByFactor(0.8)
    view = bench.pick_tool.view().buffer(1, 2)
    stalls.append(analyst.longest_stall(analyst.press, dock.clicks.run.find))
    found = analyst.pair.work.rows(CHANGES)
    assert found and all(view.contains(row.geometry) for row in found)
    assert max(stalls) < 0.1, stalls


def test_the_outline_under_the_cursor_is_what_a_click_saves(analyst, images, houses):
    tool, preview = analyst.bench.click_tool, analyst.bench.preview
    analyst.open(*images)
    work = analyst.pair.work
    analyst.key(Qt.Key.Key_O)
    analyst.hover(houses[0])
    analyst.wait(lambda: tool.shown, 600)
    best = tool.shown.shape
    assert best.contains(houses[0]) and best.area() < 1000

    for _ in tool.candidates:
        analyst.key(Qt.Key.Key_C)
    assert tool.shown is None
    analyst.key(Qt.Key.Key_C)
    analyst.click(houses[0])
    assert work.rows(OUTLINES)[0].geometry.isGeosEqual(best)

    analyst.hover(houses[1])
    analyst.wait(lambda: tool.shown)
    outside = QgsGeometry(houses[0])
    while best.buffer(2, 2).contains(outside):
        outside.translate(1, 0)
    analyst.click(outside, Qt.KeyboardModifier.ShiftModifier)
    analyst.wait(lambda: work.rows(OUTLINES, touching=outside.buffer(0.5, 2)) or analyst.notice)
    assert (analyst.notice, analyst.pair.counts.changed) == ("", 1)
    analyst.key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert work.rows(OUTLINES)[0].geometry.isGeosEqual(best)

    killed = preview.worker.pid
    os.kill(killed, signal.SIGKILL)
    analyst.wait(lambda: "stopped unexpectedly" in analyst.notice)
    analyst.wait(lambda: preview.worker.pid not in (None, killed))
