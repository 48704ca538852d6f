"""Classes, captions, the accuracy check and the report, with the real backend."""

import csv

from clickchange_qgis.work.classes import Transition
from clickchange_qgis.work.schema import CHANGES, CHECKS, CLICKS
from clickchange_qgis.work.snapshot import write_clicks
from qgis.core import QgsProject, QgsRasterLayer, QgsSettings, QgsVectorLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QMenu

CONTROL = Qt.KeyboardModifier.ControlModifier


def name_classes(analyst, reply, *names):
    page = analyst.dock.clicks
    assert not page.classes.isVisible()
    analyst.press(page.naming)
    reply("getText", *names)
    for box in page.classes.boxes:
        analyst.select(box, "New class")


def edit_class(analyst, picker, title, name):
    analyst.press(picker.editor)
    menu = next(menu for menu in picker.editor.findChildren(QMenu) if menu.isVisible())
    submenu = next(action.menu() for action in menu.actions() if action.text() == title)
    next(action for action in submenu.actions() if action.text() == name).trigger()
    menu.close()
    analyst.wait_idle()


def test_clicks_get_the_chosen_classes_and_can_be_relabelled(analyst, images, houses, reply):
    analyst.open(*images)
    picker = analyst.dock.clicks.classes

    def clicks():
        return [tuple(Transition.of(row)) for row in analyst.pair.work.rows(CLICKS)]

    analyst.click(houses[0])
    name_classes(analyst, reply, "Grass ", "R&D", "grass")
    analyst.click(houses[1])
    analyst.select(picker.boxes[1], "New class")
    analyst.key(Qt.Key.Key_5)
    analyst.click(houses[0])
    assert (analyst.pair.classes, clicks()) == (["Grass", "R&D"], [("Grass", "Grass"), ("Grass", "R&D")])
    analyst.key(Qt.Key.Key_Z, CONTROL)
    edit_class(analyst, picker, "Remove", "R&&D")
    assert (clicks(), analyst.pair.counts.changed) == ([(None, None), ("Grass", None)], 2)


def test_from_classes_to_a_report(analyst, images, houses, town, folder, reply, monkeypatch):
    dock, review = analyst.dock, analyst.dock.review
    QgsSettings().setValue("clickchange/steps", 6)
    monkeypatch.setattr(analyst.bench.detection, "warm", lambda pair: None)  # no second run follows
    analyst.open(*images)
    name_classes(analyst, reply, "grass", "<b>house", "Dwelling")
    for house in houses[:3]:
        analyst.click(house)
    analyst.press(dock.clicks.run.find)
    analyst.wait_idle()
    pair = analyst.pair
    assert "grass → <b>house" in [category.label() for category in pair.layers.layer(CHANGES).renderer().categories()]

    # A caption follows its polygon's classes at once.
    analyst.press(dock.result.review)
    assert "from grass to <b>house" in analyst.wait(review.sentence.text)
    analyst.select(review.classes.boxes[0], "<b>house")
    assert (review.sentence.text(), pair.counts.accepted) == ("", 1)
    assert "grass" not in analyst.wait(review.sentence.text)

    edit_class(analyst, review.classes, "Rename", "<b>house")
    caption = analyst.wait(review.sentence.text)
    analyst.turn_to(dock.result)
    dock.result.threshold.setValue(60)
    analyst.wait(lambda: pair.run.threshold == 0.6)
    analyst.wait_idle()
    analyst.turn_to(dock.export)
    reply("getSaveFileName", folder / "changes.shp", folder / "report")
    analyst.press(dock.export.export)
    analyst.wait_idle()
    exported = list(QgsVectorLayer(str(folder / "changes.shp")).getFeatures())
    assert {(f["status"], f["class_from"], f["class_to"]) for f in exported} == {
        ("accepted", "Dwelling", "Dwelling"),
        ("unreviewed", "grass", "Dwelling"),
    }
    assert [f["caption"] for f in exported if f["status"] == "accepted"] == [caption]

    # The accuracy check goes on after the project was closed, and teaches nothing.
    def lessons(name):
        (folder / name).mkdir()
        return [QgsVectorLayer(path).featureCount() for path in write_clicks(pair.work, folder / name).values()]

    truth = QgsRasterLayer(str(town.truth))

    def answer(count):
        for _ in range(count):
            changed = truth.dataProvider().sample(analyst.bench.review.current().geometry.asPoint(), 1)[0] > 0
            analyst.key(Qt.Key.Key_A if changed else Qt.Key.Key_R)

    taught = lessons("before")
    reply("getInt", 40)
    analyst.press(dock.export.report.draw)
    analyst.wait_idle()
    answer(10)
    QgsProject.instance().clear()
    analyst.open(*images)
    analyst.turn_to(dock.export)
    analyst.press(dock.export.report.resume)
    assert review.position.text() == "11 of 40"
    answer(30)
    assert (len(pair.work.rows(CHECKS, "answer IS NOT NULL")), lessons("after")) == (40, taught)

    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()))
    analyst.press(review.report)
    analyst.wait_idle()
    assert opened == [str(folder / "report.html")]
    assert "Dwelling" in (folder / "report.html").read_text()
    with (folder / "report_accuracy.csv").open(encoding="utf-8-sig") as table:
        assert any("recision" in cell for row in csv.reader(table) for cell in row)
