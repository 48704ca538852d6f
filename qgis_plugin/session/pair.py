"""Two layers and the work on them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsRasterLayer, QgsRectangle
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..backend.errors import InputError
from ..backend.inputs import PairInput, Region, needs_region
from ..work.geometry import AreaMeter
from ..work.geopackage import Table
from ..work.history import Edit, History
from ..work.results import measure_hand_edits
from ..work.schema import CHANGES
from ..work.store import Work
from .identity import shared_ground
from .layers import WorkLayers
from .notices import Notices

T = TypeVar("T")


@dataclass(frozen=True)
class Choices:
    """The dock's settings, kept with the work. None leaves a value to the model."""

    where: str = "everything"
    polygon: str = ""  # the drawn area to run on, as WKT
    saved_model: str = ""
    threshold: float | None = None
    min_area: float | None = None
    square: bool = False
    only_accepted: bool = False
    export_path: str = ""


@dataclass(frozen=True)
class Run:
    """What is kept of the last run. Paths are relative to the work's folder."""

    model: str
    probability: str
    area: str  # WKT, or empty for everything
    threshold: float | None
    min_area: float | None
    not_observed_m2: float | None
    notes: list[str]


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
            box = region.extent
            corners = [box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()]
            work.record(
                region=[
                    corners,
                    region.crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED),
                    region.pixel_size,
                ]
            )
        facts = work.facts()
        self.region = _stored_region(facts)
        self.footprint = shared_ground(before, after, self.region)
        self.choices = Choices(**facts.get("choices", {}))
        self._unsaved_choices = False
        self.run = _stored_run(facts)
        self.counts = work.counts()
        self.history = History(work)
        self.locked = False  # while a result is being stored
        self.layers = WorkLayers(work)
        self.layers.edited_by_hand.connect(self._take_hand_edits)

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
            self.refresh(table for table, *_ in edit.log)
            return outcome
        return None

    def undo(self) -> Edit | None:
        return self._travel(self.history.undo)

    def redo(self) -> Edit | None:
        return self._travel(self.history.redo)

    def prepare_to_write(self) -> None:
        if self.locked:
            raise InputError("The new result is being stored; do that again in a moment.")
        self.layers.save_hand_edits()

    def refresh(self, tables: Iterable[Table]) -> None:
        self.layers.refresh(tables)
        self.counts = self.work.counts()
        self.run = _stored_run(self.work.facts())
        self.edited.emit()

    def _travel(self, move: Callable[[], Edit | None]) -> Edit | None:
        with self._notices.reporting():
            self.prepare_to_write()
            if edit := move():
                self.refresh(table for table, *_ in edit.log)
            return edit
        return None

    def _take_hand_edits(self) -> None:
        self.history.forget()
        with self._notices.reporting():
            measure_hand_edits(self.work)
            self.refresh([CHANGES])


def _stored_region(facts: dict[str, Any]) -> Region | None:
    if "region" not in facts:
        return None
    corners, crs, pixel_size = facts["region"]
    return Region(QgsRectangle(*corners), QgsCoordinateReferenceSystem.fromWkt(crs), pixel_size)


def _stored_run(facts: dict[str, Any]) -> Run | None:
    return Run(**facts["run"]) if facts.get("run") else None
