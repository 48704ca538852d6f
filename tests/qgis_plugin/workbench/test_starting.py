"""Suggested changes, and the choice of quality."""

import pytest
from clickchange_qgis.backend.channel import Channel
from clickchange_qgis.session.models import quality_of
from clickchange_qgis.work.schema import CANDIDATES, CHANGES, OUTLINES
from qgis.core import QgsSettings
from qgis.PyQt.QtCore import Qt


@pytest.fixture
def requests(monkeypatch):
    """The settings of each `run` that the backend is asked for."""
    asked, call = [], Channel.call

    def record(channel, method, params):
        asked.extend([params] if method == "run" else [])
        return call(channel, method, params)

    monkeypatch.setattr(Channel, "call", record)
    return asked


def test_suggestions_become_clicks_and_never_a_result(analyst, images):
    dock = analyst.dock
    analyst.open(*images)
    analyst.press(dock.clicks.suggest)
    analyst.wait_idle()
    pair, best = analyst.pair, analyst.bench.review.current()
    assert dock.page is dock.review and "not a result" in dock.review.sentence.text()
    assert best.values["confidence"] == max(row.values["confidence"] for row in pair.work.rows(CANDIDATES))
    assert not dock.review.find.isEnabled()
    for key in (Qt.Key.Key_A, Qt.Key.Key_R, Qt.Key.Key_A):
        analyst.key(key)
    analyst.key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert (pair.counts.changed, pair.counts.unchanged) == (1, 1)
    assert dock.review.position.text().startswith("3 of") and dock.review.find.isEnabled()
    assert pair.work.rows(OUTLINES, "change = 1")[0].geometry.area() == pytest.approx(best.geometry.area())
    assert not pair.work.rows(CHANGES) and not dock.tabs.isTabEnabled(dock.pages.index(dock.export))


def test_best_is_offered_with_its_time_and_the_other_quality_starts_afresh(analyst, images, houses, requests):
    QgsSettings().setValue("clickchange/steps", 2)
    panel = analyst.dock.clicks.run
    analyst.open(*images)
    analyst.click(houses[0])
    analyst.select(panel.quality, "Best")
    assert panel.quality.currentText().endswith(" min") and " min " in panel.outlook.text()
    analyst.press(panel.find)
    analyst.wait_idle()
    model = analyst.pair.work.folder / analyst.pair.run.model
    assert quality_of(model) == "best"

    analyst.turn_to(analyst.dock.clicks)
    analyst.press(panel.more)
    for name, widget in panel.options.files.items():
        widget.setFilePath(f"/my/{name}")
    for quality in ("Best", "Fast"):
        analyst.select(panel.quality, quality)
        requests.clear()
        analyst.press(panel.improve)
        (asked,) = analyst.wait(lambda: requests)
        analyst.press(analyst.dock.progress.cancel)
        expected = [model, "/my/encoder", "/my/surface"] if quality == "Best" else ["/my/starting_model", None, None]
        assert [asked.get(name) for name in ("from_model", "encoder", "surface")] == expected
