"""The Review and Export pages, on polygons that stand in for a run's."""

import pytest
from clickchange_qgis.session.styles import STATUS_COLOURS
from clickchange_qgis.work.geopackage import Row
from clickchange_qgis.work.schema import CHANGES, CHECKS, IS_REJECTED
from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFileDialog, QMenu, QMessageBox


@pytest.fixture
def reviewing(analyst, images, houses):
    """One polygon on each of four houses, with confidence 0.2, 0.4, 0.6 and 0.8."""
    analyst.open(*images)
    analyst.pair.choose(captions="none")
    with analyst.pair.work.writing() as database:
        for number, house in enumerate(houses[:4], 1):
            database.put(CHANGES, Row(house.buffer(4, 4), {"status": "unreviewed", "confidence": number / 5}))
    analyst.pair.refresh([CHANGES])
    analyst.turn_to(analyst.dock.review)
    return analyst


def statuses(analyst):
    return "".join(row.values["status"][0] for row in analyst.pair.work.rows(CHANGES))


def test_keys_judge_skip_and_undo_returns_to_the_place(reviewing):
    for key in (Qt.Key.Key_R, Qt.Key.Key_Right, Qt.Key.Key_A):
        reviewing.key(key)
    assert statuses(reviewing) == "ruau"
    reviewing.key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert statuses(reviewing) == "ruuu"
    assert reviewing.dock.review.position.text().startswith("3 of 4 · 60% sure")


def test_a_click_on_the_map_goes_to_that_polygon(reviewing, houses):
    reviewing.turn_to(reviewing.dock.result)
    reviewing.click(houses[2])
    reviewing.key(Qt.Key.Key_A)
    assert statuses(reviewing) == "uuau"


def test_bulk_acceptance_follows_the_filter(reviewing):
    page = reviewing.dock.review
    reviewing.press(page.filter.funnel)
    page.filter.lowest.setValue(60)
    reviewing.press(page.bulk)
    menu = page.findChild(QMenu)
    assert menu.actions()[0].text() == "Accept all 2 polygons of this list"
    menu.actions()[0].trigger()
    menu.close()
    reviewing.wait_idle()
    assert statuses(reviewing) == "uuaa"
    reviewing.press(reviewing.dock.notice.offer)
    assert statuses(reviewing) == "uuuu"


def test_an_unsaved_hand_edit_is_saved_before_the_next_verdict(reviewing, houses):
    layer = reviewing.pair.layers.layer(CHANGES)
    layer.startEditing()
    layer.changeGeometry(4, houses[3].buffer(10, 32))
    reviewing.key(Qt.Key.Key_R)
    assert statuses(reviewing) == "ruue"
    assert reviewing.pair.work.rows(CHANGES)[3].values["area_m2"] == pytest.approx(314, abs=1)
    assert layer.isEditable() and len(list(layer.getFeatures(IS_REJECTED))) == 1


def test_a_second_export_asks_and_updates_the_open_layer(reviewing, folder, monkeypatch):
    page, path, asked = reviewing.dock.export, folder / "out.gpkg", []
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *arguments: (str(path), ""))
    monkeypatch.setattr(QMessageBox, "question", lambda *words: asked.append(words) or QMessageBox.StandardButton.Yes)
    reviewing.key(Qt.Key.Key_A)
    reviewing.turn_to(page)
    reviewing.press(page.export)
    reviewing.wait_idle()
    shown = QgsProject.instance().addMapLayer(QgsVectorLayer(f"{path}|layername=changes"))
    assert (shown.featureCount(), len(asked), shown.renderer().classAttribute()) == (4, 0, "status")
    reviewing.press(page.accepted)
    reviewing.press(page.export)
    reviewing.wait_idle()
    assert (shown.featureCount(), len(asked)) == (1, 1)
    assert reviewing.notice == "Exported 1 polygon to out.gpkg."


def test_start_over_can_be_undone(reviewing):
    reviewing.turn_to(reviewing.dock.images)
    reviewing.press(reviewing.dock.images.clear)
    reviewing.wait_idle()
    assert statuses(reviewing) == ""
    reviewing.press(reviewing.dock.notice.offer)
    assert statuses(reviewing) == "uuuu"


def test_the_accuracy_check_hides_the_result(reviewing, houses):
    def shows_a_polygon():
        picture, centre = reviewing.canvas.grab().toImage(), reviewing.pixel(houses[0])
        colours = {picture.pixelColor(centre.x() + step, centre.y()).name() for step in range(80)}
        return STATUS_COLOURS["unreviewed"] in colours

    reviewing.wait(shows_a_polygon, 20)
    with reviewing.pair.work.writing() as database:
        database.put(CHECKS, Row(houses[0], {"record": "{}"}))
    reviewing.select(reviewing.dock.review.filter.list, "Accuracy check")
    assert not shows_a_polygon()
    reviewing.canvas.refresh()
    reviewing.canvas.waitWhileRendering()
    assert not shows_a_polygon()
    reviewing.key(Qt.Key.Key_A)
    assert (statuses(reviewing), reviewing.pair.counts.changed) == ("uuuu", 0)
    reviewing.wait(shows_a_polygon, 20)


def test_a_verdict_on_thousands_is_written_in_the_background_and_can_be_cancelled(reviewing, houses):
    pair, review = reviewing.pair, reviewing.bench.review
    with pair.work.writing() as database:
        for _ in range(996):
            database.put(CHANGES, Row(houses[0].buffer(1, 1), {"status": "unreviewed"}))
    review.answer_all(True)
    assert pair.locked
    reviewing.press(reviewing.dock.notice.offer)
    reviewing.wait_idle()
    assert pair.counts.unreviewed == 1000
    for step, accepted in ((lambda: review.answer_all(True), 1000), (review.undo, 0)):
        step()
        assert pair.locked
        reviewing.wait_idle()
        assert pair.counts.accepted == accepted


def test_replacing_a_thousand_polygons_under_review_does_not_freeze_the_page(reviewing, houses):
    pair = reviewing.pair
    with pair.work.writing() as database:
        for _ in range(996):
            database.put(CHANGES, Row(houses[0].buffer(1, 1), {"status": "unreviewed"}))
    reviewing.bench.review.restart()
    with pair.work.writing() as database:
        database.query("DELETE FROM changes")
    assert reviewing.longest_stall(pair.refresh, []) < 0.1
    assert reviewing.bench.review.current() is None
