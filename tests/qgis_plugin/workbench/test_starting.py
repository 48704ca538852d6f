"""Suggested changes, and the choice of quality."""

from dataclasses import asdict

import pytest
from clickchange_qgis.backend.channel import Channel
from clickchange_qgis.session.choices import Run
from clickchange_qgis.session.estimate import LEARN, Estimate
from clickchange_qgis.session.wording import time_in_words
from clickchange_qgis.work.schema import CANDIDATES, CHANGES, OUTLINES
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
    assert dock.page is dock.review and "not a result" in dock.review.advice.text()
    assert best.values["confidence"] == max(row.values["confidence"] for row in pair.work.rows(CANDIDATES))
    assert not dock.review.find.isEnabled()
    for key in (Qt.Key.Key_A, Qt.Key.Key_R, Qt.Key.Key_A):
        analyst.key(key)
    analyst.key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert (pair.counts.changed, pair.counts.unchanged) == (1, 1)
    assert dock.review.position.text().startswith("3 of") and dock.review.find.isEnabled()
    assert pair.work.rows(OUTLINES, "change = 1")[0].geometry.area() == pytest.approx(best.geometry.area())
    assert not pair.work.rows(CHANGES) and not dock.tabs.isTabEnabled(dock.pages.index(dock.export))


def test_improve_continues_only_from_a_model_of_the_chosen_quality(analyst, images, houses, requests):
    panel = analyst.dock.clicks.run
    analyst.open(*images)
    analyst.click(houses[0])
    pair = analyst.pair
    pair.work.record(run=asdict(Run("model", "best", "probability", "", 0.5, 0, 0, [])))
    pair.refresh([])
    analyst.press(panel.more)
    for name, widget in panel.options.files.items():
        widget.setFilePath(name)
    for quality, expected in (
        ("Best", ["best", pair.work.folder / "model", "encoder", "surface"]),
        ("Fast", ["fast", "starting_model", "encoder", None]),
    ):
        analyst.select(panel.quality, quality)
        seconds = Estimate(LEARN, quality.lower(), pair.megapixels(None)).seconds
        assert panel.quality.currentText() == f"{quality}, {time_in_words(seconds)}"
        requests.clear()
        analyst.press(panel.improve)
        (asked,) = analyst.wait(lambda: requests)
        analyst.press(analyst.dock.progress.cancel)
        assert [asked.get(name) for name in ("quality", "from_model", "encoder", "surface")] == expected


def test_an_estimate_adapts_to_a_whole_job_but_not_to_a_resumed_one():
    small, large = Estimate(LEARN, "fast", 1), Estimate(LEARN, "fast", 1000)
    at_first = large.seconds
    assert small.seconds < at_first < Estimate(LEARN, "best", 1000).seconds
    small.begin()
    small.record(3 * small.seconds)
    assert large.seconds == pytest.approx(3 * at_first)
    small.begin()
    small.begin()
    small.record(1)
    assert large.seconds == pytest.approx(3 * at_first)


def test_a_saved_model_sets_the_quality(analyst, images, folder, reply, in_backend):
    card = "Card(('red',), (0, 0, 0), 1, 1, 0.5, 1, architecture=ARCHITECTURES['best'], backbone='vit')"
    in_backend(
        f"import sys; from clickchange_training.model import *; Model({card}, {{}}).save(sys.argv[1])", folder / "m"
    )
    analyst.open(*images)
    reply("getOpenFileName", folder / "m", images[0])
    for quality in ("Best", "Fast"):
        analyst.select(analyst.dock.clicks.run.model, "Use a saved model")
        assert analyst.dock.clicks.run.quality.currentText() == quality
