"""Answering one place at a time, or many at once."""

from __future__ import annotations

from functools import partial

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QHideEvent, QShowEvent

from ..session.estimate import IMPROVE, LEARN
from ..session.pair import Pair
from ..session.styles import STATUS_COLOURS, SUGGESTED
from ..session.wording import counted
from ..work.classes import Transition
from ..work.geopackage import Row
from ..work.queue import Queue
from ..work.schema import CHANGES, CHECKS
from ..workbench import Workbench
from .class_picker import ClassPicker
from .page import Page, Shortcuts
from .review_filter import ReviewFilter
from .review_words import WORDS, particulars, tally
from .run_panel import IMPROVE_TIP
from .side_by_side import SideBySide
from .widgets import button, icon_button, label, menu_under, row, rule


class ReviewPage(Page):
    report_asked = pyqtSignal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._review = review = bench.review
        self.filter, self.pictures, self.classes = ReviewFilter(), SideBySide(), ClassPicker(bench)
        self.position, self.tally, self.ending, self.sentence = label(), label(), label(), label()
        for widget in (self.position, self.tally, self.ending):
            widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.ending.setMinimumHeight(self.pictures.minimumHeight())
        self.sentence.setMinimumWidth(1)
        self.advice = label(role="aside")
        self.back = icon_button("/mActionArrowLeft.svg", review.back, "Previous (Left)")
        self.forward = icon_button("/mActionArrowRight.svg", review.forward, "Skip (Right)")
        self.accept = button("", partial(review.answer, True), role="large")
        self.reject = button("", partial(review.answer, False), role="large")
        self.bulk = button("Many at once…", self._offer_bulk, "One verdict for all that pass the filter", "large")
        self.find = button("Find changes", partial(bench.run, LEARN), "Learn from your clicks", "primary")
        self.improve = button("Improve", partial(bench.run, IMPROVE), IMPROVE_TIP, "primary")
        self.report = button("Report…", self.report_asked.emit, "Write the report, with the accuracy", "primary")
        for widget in (self.find, self.report):  # three buttons at once would widen the dock
            widget.hide()
        stepper = row(self.back, self.position, self.forward)
        stepper.setStretch(1, 1)
        self.arrange(
            *(self.filter, self.pictures, self.ending, stepper, row(self.accept, self.reject)),
            *(self.classes, self.sentence, None, self.advice, rule(), self.tally),
            row(self.bulk, self.find, self.improve, self.report),
        )
        self.layout().setStretchFactor(self.pictures, 1)
        self.filter.changed.connect(review.select)
        self.classes.chosen.connect(self._choose_classes)
        review.moved.connect(self._move)
        bench.captions.changed.connect(self._show_again)
        bench.session.closing.connect(self.pictures.clear)

    def shortcuts(self) -> Shortcuts:
        return {
            "A": self.accept.click,
            "R": self.reject.click,
            "Right": self._review.forward,
            "Left": self._review.back,
        }

    def showEvent(self, event: QShowEvent) -> None:
        if event.spontaneous():  # the window is back from being minimised
            self._show_again()
        elif self._review.current() is None:
            self._review.restart()
        else:
            self._move()

    def hideEvent(self, event: QHideEvent) -> None:
        self.bench.spotlight.show(None)
        self.bench.comparison.set_blind(False)

    def refresh(self) -> None:
        pair, queue = self.bench.session.pair, self._review.queue
        if pair is None or queue is None:
            return
        place, table = self._review.current(), queue.selection.table
        words, idle = WORDS[table.name], not self.bench.activity.busy
        self.bench.comparison.set_blind(table is CHECKS and place is not None and self.isVisible())
        self.accept.setText(f"✓  {words.yes} (A)")
        self.reject.setText(f"✕  {words.no} (R)")
        for widget in (self.accept, self.reject, self.forward):
            widget.setEnabled(place is not None)
        self.back.setEnabled(queue.position > 0)
        self.bulk.setVisible(table is CHANGES)
        self.bulk.setEnabled(bool(queue.fids))
        next_step = self.report if table is CHECKS else self.improve if pair.run else self.find
        for widget in (self.find, self.improve, self.report):
            widget.setVisible(widget is next_step)
        next_step.setEnabled(idle and (pair.counts.checks > 0 if table is CHECKS else pair.counts.teaches))
        if self.isVisible() and table is not CHECKS:
            self.bench.detection.warm(pair)
        self.tally.setText(tally(table, pair.counts))
        self.ending.setText(words.ending if queue.fids else words.empty)
        self.ending.setVisible(place is None)
        self.advice.setText(words.advice)
        for widget in (self.pictures, self.advice):
            widget.setVisible(place is not None)
        self.classes.setVisible(place is not None and bool(pair.classes) and table is not CHECKS)
        if place is None:
            self.position.clear()
            self.sentence.clear()
            self.bench.spotlight.show(None)
        else:
            self._show_place(pair, queue, place)

    def _show_place(self, pair: Pair, queue: Queue, place: Row) -> None:
        table = queue.selection.table
        self.position.setText(
            " · ".join([f"{queue.position + 1:,} of {len(queue.fids):,}", *particulars(table, place)])
        )
        self.classes.present(pair.classes, Transition.of(place) if table is CHANGES else pair.transition)
        self.pictures.show_place(pair, place.geometry, STATUS_COLOURS.get(place.values.get("status", ""), SUGGESTED))
        if self.isVisible():
            self.bench.spotlight.show(place.geometry)
            self.sentence.setText(self.bench.captions.of(pair, place, queue) if table is CHANGES else "")

    def _show_again(self) -> None:
        if self.isVisible():
            with self.bench.notices.reporting():
                self.refresh()

    def _choose_classes(self, transition: Transition) -> None:
        if self._review.selection.table is CHANGES:
            self._review.classify(transition)
        elif pair := self.bench.session.pair:
            pair.choose(**transition._asdict())

    def _move(self) -> None:
        if self.isVisible():
            with self.bench.notices.reporting():
                self.refresh()  # first, as it may hide the result
                if place := self._review.current():
                    self.bench.spotlight.bring_into_view(place.geometry)

    def _offer_bulk(self) -> None:
        pair, review = self.bench.session.pair, self._review
        if pair is None:
            return
        with self.bench.notices.reporting(), pair.work.reading() as database, menu_under(self.bulk) as menu:
            for words, within in (("all {} of this list", None), ("the {} in view", self.bench.pick_tool.view())):
                count = database.count(CHANGES, review.selection.condition, within)
                for verb, change in (("Accept", True), ("Reject", False)):
                    text = f"{verb} {words.format(counted(count, 'polygon'))}"
                    menu.addAction(text, partial(review.answer_all, change, within)).setEnabled(count > 0)
                menu.addSeparator()
