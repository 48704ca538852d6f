"""Two layers and the work on them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from typing import Any, TypeVar

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsRasterLayer, QgsRectangle
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..backend.background import Background
from ..backend.errors import InputError
from ..backend.inputs import PairInput, Region, needs_region
from ..work.classes import Transition, class_names
from ..work.geometry import AreaMeter
from ..work.geopackage import Table
from ..work.history import Cancelled, Edit, History
from ..work.results import take_hand_edits
from ..work.schema import CHANGES
from ..work.store import Work, read_facts
from .choices import Choices, Run
from .identity import shared_ground
from .layers import WorkLayers
from .notices import Notices

T = TypeVar("T")
_ROWS_AT_ONCE = 100  # a larger step is undone in the background


class Pair(QObject):
    edited = pyqtSignal()  # anything in the work has changed

    def __init__(
        self, before: QgsRasterLayer, after: QgsRasterLayer, work: Work, region: Region | None, notices: Notices
    ) -> None:
        """Without a `region`, web layers are read as they were the last time."""
        super().__init__()
        self.before, self.after, self.work, self.crs = before, after, work, work.crs
        self._notices = notices
        if region:
            box, crs = region.extent, region.crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)
            corners = [box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()]
            work.record(region=[corners, crs, region.pixel_size])
        facts = work.facts()
        self.region = _stored_region(facts)
        self.footprint = shared_ground(before, after, self.region)
        self.choices = Choices(**facts.get("choices", {}))
        self._unsaved_choices = False
        self._read()
        self.history = History(work)
        self.locked = False  # while the work is written in the background
        self._writer: Background | None = None
        self.layers = WorkLayers(work)
        self.layers.edited_by_hand.connect(self._take_hand_edits)

    def release(self) -> None:
        """Give up a step that is under way, and stop listening to the layers."""
        self.layers.blockSignals(True)
        if self._writer:
            self._writer.blockSignals(True)
            self._writer.shutdown()

    @property
    def transition(self) -> Transition:
        """The classes that a new click gets."""
        chosen = (self.choices.class_from, self.choices.class_to)
        return Transition(*(name if name in self.classes else None for name in chosen))

    def input(self) -> PairInput:
        return PairInput(self.before, self.after, self.work.folder / "imagery", self.region)

    @property
    def pixel_size(self) -> float:
        """In the units of the work's CRS."""
        return float((self.footprint.area() / (self.megapixels(None) * 1e6)) ** 0.5)

    def megapixels(self, area: QgsGeometry | None) -> float:
        ground = self.footprint if area is None else self.footprint.intersection(area)
        if self.region:
            return (AreaMeter(self.crs)(ground) or 0) / self.region.pixel_size**2 / 1e6
        if needs_region(self.after):
            return self.before.width() * self.before.height() * ground.area() / self.footprint.area() / 1e6
        return ground.area() / (self.after.rasterUnitsPerPixelX() * self.after.rasterUnitsPerPixelY()) / 1e6

    def choose(self, **values: Any) -> None:
        choices = replace(self.choices, **values)
        if choices != self.choices:
            self.choices = choices
            self._unsaved_choices = True
            self.save_choices()
            self.edited.emit()

    def save_choices(self) -> None:
        if self._unsaved_choices and not self.locked:
            with self._notices.reporting():
                self.work.record(choices=asdict(self.choices))
                self._unsaved_choices = False

    def step(self, action: Callable[[Edit], T]) -> T | None:
        """Do one undoable thing to the work. None if it could not be done; the user is told why."""
        with self._notices.reporting():
            self.prepare_to_write()
            self._notices.clear()  # what it said, or offered to undo, was about an earlier step
            with self.history.step() as edit:
                outcome = action(edit)
            self.refresh(edit.tables)
            return outcome
        return None

    def long_step(self, title: str, action: Callable[[Edit], T], then: Callable[[T], None]) -> None:
        """As `step`, but `action` runs in the background. `then` is called only if it was done."""

        def write(cancelled: Cancelled) -> T:
            with self.history.step(cancelled) as edit:
                return action(edit)

        self._write(title, write, then)

    def travel(self, back: bool, then: Callable[[Edit], None]) -> None:
        """Undo or redo."""
        steps, move = (self.history.done, self.history.undo) if back else (self.history.undone, self.history.redo)
        if steps and len(steps[-1].log) > _ROWS_AT_ONCE:
            self._write("Undoing" if back else "Redoing", move, then)
        elif steps:
            with self._notices.reporting():
                self.prepare_to_write()
                self._notices.clear()
                edit = move()
                self.refresh(edit.tables)
                then(edit)

    def prepare_to_write(self) -> None:
        if self.locked:
            raise InputError("ClickChange is still saving; do that again in a moment.")
        self.layers.save_hand_edits()

    def unlock(self) -> None:
        self.locked = False
        self.save_choices()

    def refresh(self, tables: Iterable[Table]) -> None:
        self.layers.refresh(tables)
        self._read()
        self.edited.emit()

    def _read(self) -> None:
        with self.work.reading() as database:
            run, self.classes = read_facts(database).get("run"), class_names(database)
        self.counts, self.run = self.work.counts(), Run(**run) if run else None

    def _write(self, title: str, write: Callable[[Cancelled], T], then: Callable[[T], None]) -> None:
        def ended() -> None:
            self.unlock()
            self._notices.clear()
            latest = (*self.history.done[-1:], *self.history.undone[-1:])  # a cancel may have come too late
            with self._notices.reporting():
                self.refresh(table for edit in latest for table in edit.tables)

        with self._notices.reporting():
            self.prepare_to_write()
            self.locked = True
            self._writer = writer = Background(lambda feedback: {"outcome": write(feedback.isCanceled)}, self)
            for signal in (writer.finished, writer.failed, writer.stopped):
                signal.connect(ended)
            writer.finished.connect(lambda done: then(done["outcome"]))
            writer.failed.connect(self._notices.complain)
            writer.start()
            self._notices.say(f"{title}…", ("Cancel", writer.cancel))

    def _take_hand_edits(self) -> None:
        self.history.forget()
        with self._notices.reporting():
            take_hand_edits(self.work)
            self.refresh([CHANGES])


def _stored_region(facts: dict[str, Any]) -> Region | None:
    if "region" not in facts:
        return None
    corners, crs, pixel_size = facts["region"]
    return Region(QgsRectangle(*corners), QgsCoordinateReferenceSystem.fromWkt(crs), pixel_size)
