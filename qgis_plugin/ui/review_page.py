"""Answering one place at a time, or many at once."""

from __future__ import annotations

from functools import partial

from qgis.core import QgsGeometry
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QHideEvent, QShowEvent
from qgis.PyQt.QtWidgets import QMenu

from ..session.styles import STATUS_COLOURS
from ..session.wording import area_in_words, counted
from ..work.geopackage import Row
from ..work.schema import CHANGES
from ..workbench import Workbench
from .page import Page, Shortcuts
from .review_filter import ReviewFilter
from .run_panel import IMPROVE_TIP
from .side_by_side import SideBySide
from .widgets import button, icon_button, label, row, rule


class ReviewPage(Page):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._review = review = bench.review
        self.filter = ReviewFilter()
        self.pictures = SideBySide()
        self.caption, self.tally, self.ending = label(), label(), label()
        for widget in (self.caption, self.tally, self.ending):
            widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.ending.setMinimumHeight(self.pictures.minimumHeight())
        self.back = icon_button("/mActionArrowLeft.svg", review.back, "Previous (Left)")
        self.forward = icon_button("/mActionArrowRight.svg", review.forward, "Skip (Right)")
        self.accept = button("", partial(review.answer, True), role="large")
        self.reject = button("", partial(review.answer, False), role="large")
        self.bulk = button("Many at once…", self._offer_bulk, "One verdict for all that pass the filter", "large")
        self.improve = button("Improve", partial(bench.run, "improve"), IMPROVE_TIP, "primary")
        stepper = row(self.back, self.caption, self.forward)
        stepper.setStretch(1, 1)
        self.arrange(
            self.filter,
            self.pictures,
            self.ending,
            stepper,
            row(self.accept, self.reject),
            None,
            rule(),
            self.tally,
            row(self.bulk, self.improve),
        )
        self.layout().setStretchFactor(self.pictures, 1)
        self.filter.changed.connect(review.select)
        review.moved.connect(self._move)
        bench.session.closing.connect(self.pictures.clear)

    def shortcuts(self) -> Shortcuts:
        return {
            "A": self.accept.click,
            "R": self.reject.click,
            "Right": self._review.forward,
            "Left": self._review.back,
        }

    def showEvent(self, event: QShowEvent) -> None:
        if self._review.current() is None and not event.spontaneous():
            self._review.restart()

    def hideEvent(self, event: QHideEvent) -> None:
        self.bench.review_band.setToGeometry(QgsGeometry())

    def refresh(self) -> None:
        pair, queue = self.bench.session.pair, self._review.queue
        if pair is None or queue is None:
            return
        place, counts, polygons = self._review.current(), pair.counts, queue.selection.table is CHANGES
        self.accept.setText("✓  Accept (A)" if polygons else "✓  Changed (A)")
        self.reject.setText("✕  Reject (R)" if polygons else "✕  Not changed (R)")
        for widget in (self.accept, self.reject, self.forward):
            widget.setEnabled(place is not None)
        self.back.setEnabled(queue.position > 0)
        self.bulk.setEnabled(polygons and bool(queue.fids))
        self.improve.setEnabled(not self.bench.activity.busy and pair.run is not None and counts.teaches)
        self.tally.setText(f"{counts.accepted:,} accepted · {counts.rejected:,} rejected · {counts.unreviewed:,} to go")
        self.pictures.setVisible(place is not None)
        self.ending.setVisible(place is None)
        if place is None:
            done = "That was the last one.\nImprove learns from your answers." if queue.fids else "This list is empty."
            self.ending.setText(done)
            self.caption.clear()
            self.bench.review_band.setToGeometry(QgsGeometry())
            return
        self.caption.setText(f"{queue.position + 1:,} of {len(queue.fids):,} · {_describe(place)}")
        self.pictures.show_place(pair, place.geometry, STATUS_COLOURS.get(place.values.get("status", ""), "white"))
        if self.isVisible():
            self.bench.review_band.setToGeometry(self._halo(place.geometry), pair.crs)

    def _halo(self, place: QgsGeometry) -> QgsGeometry:
        return place.buffer(self.bench.pick_tool.reach(self.bench.canvas.center()) * (0.6 if place.area() else 1.4), 6)

    def _move(self) -> None:
        pair = self.bench.session.pair
        if pair and self.isVisible():
            with self.bench.notices.reporting():
                if place := self._review.current():
                    self._bring_into_view(place.geometry, pair.pixel_size)
                self.refresh()

    def _bring_into_view(self, place: QgsGeometry, pixel_size: float) -> None:
        """The map stands still unless the place is out of sight, or the images are too far off to make it out."""
        canvas = self.bench.canvas
        box, view = self.bench.on_map(place).boundingBox(), canvas.extent()
        sharp = self.bench.on_map(place.centroid().buffer(pixel_size * canvas.height() / 2, 4)).boundingBox()
        speck = max(box.width(), box.height()) < view.height() / 100 and view.height() > 3 * sharp.height()
        if speck or box.width() > view.width() or box.height() > view.height():
            sharp.combineExtentWith(box.scaled(1.2))
            canvas.setExtent(sharp)
        elif not view.contains(box):
            canvas.setCenter(box.center())
        else:
            return
        canvas.refresh()

    def _offer_bulk(self) -> None:
        pair, review = self.bench.session.pair, self._review
        if pair is None:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        with self.bench.notices.reporting():
            for words, within in (("all {} of this list", None), ("the {} in view", self.bench.pick_tool.view())):
                count = len(pair.work.rows(CHANGES, review.selection.condition, within))
                for verb, change in (("Accept", True), ("Reject", False)):
                    text = f"{verb} {words.format(counted(count, 'polygon'))}"
                    menu.addAction(text, partial(review.answer_all, change, within)).setEnabled(count > 0)
                menu.addSeparator()
        menu.popup(self.bulk.mapToGlobal(self.bulk.rect().bottomLeft()))


def _describe(place: Row) -> str:
    status, confidence, area = (place.values.get(name) for name in ("status", "confidence", "area_m2"))
    if status is None:
        return "Did this change?"
    parts = [f"{confidence:.0%} sure"] if status == "unreviewed" and confidence is not None else [status]
    return " · ".join(parts + ([area_in_words(area)] if area else []))
