"""The outlines that a click would give, from a long-lived worker that encodes each view in the background."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsPointXY, QgsRectangle
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..backend.errors import InputError
from ..backend.inputs import Preparation
from ..backend.worker import Worker
from ..work.geometry import valid_polygon
from ..work.schema import OUTLINES
from .pair import Pair
from .session import Session

Prompt = tuple[QgsPointXY, bool]  # a point, and whether the outline should take it in
_REUSABLE_SHARE = 0.4  # an encoded view also serves any view inside it with at least this share of its area


@dataclass(frozen=True)
class Candidate:
    shape: QgsGeometry
    date: str  # the image that it was drawn on: "before" or "after"


Answer = Callable[[list[Candidate]], None]


class Preview(QObject):
    """Coordinates are in the work's CRS."""

    changed = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.worker = Worker()
        self.worker.died.connect(self._die)
        self._preparation: Preparation | None = None
        self._forget()
        session.closing.connect(self.stop)
        session.closing.connect(self._leave_pair)
        session.switched.connect(self._watch_pair)

    def _forget(self) -> None:
        self.working = False  # on the imagery or on a view
        self.failed = False
        self._params: dict[str, Any] | None = None
        self._view: tuple[Any, QgsRectangle] | None = None
        self._wanted: QgsRectangle | None = None
        self._areas: list[float] | None = None
        self._asking = False
        self._questions: deque[tuple[Sequence[Prompt], Answer]] = deque()
        self._hover: tuple[Sequence[Prompt], Answer] | None = None

    def stop(self) -> None:
        if self._preparation:
            self._preparation.cancel()
        self.worker.stop()
        self._forget()
        self.changed.emit()

    def shut_down(self) -> None:
        self.stop()
        if self._preparation:
            self._preparation.shutdown()

    def look_at(self, extent: QgsRectangle) -> None:
        self._wanted, self.failed = extent, False
        self._advance()

    def covers(self, point: QgsPointXY) -> bool:
        return self._view is not None and self._view[1].contains(point)

    @property
    def ready(self) -> bool:
        return self._view is not None and not self.working

    def hover(self, point: QgsPointXY, answer: Answer) -> None:
        """May go unanswered, if the cursor moves on first."""
        self._hover = ([(point, True)], answer)
        self._ask_next()

    def ask(self, prompts: Sequence[Prompt], answer: Answer) -> None:
        self._questions.append((prompts, answer))
        self._ask_next()

    def _advance(self) -> None:
        pair, wanted = self._session.pair, self._wanted
        if self.working or pair is None or wanted is None:
            return
        if self._params is None:
            self._prepare(pair)
        else:
            self._wanted = None
            extent = wanted.intersect(pair.footprint.boundingBox())
            if not extent.isEmpty() and not self._serves(extent):
                self._encode(pair, self._params, extent)
        self.changed.emit()

    def _serves(self, extent: QgsRectangle) -> bool:
        if self._view is None:
            return False
        encoded = self._view[1]
        return encoded.contains(extent) and extent.area() >= _REUSABLE_SHARE * encoded.area()

    def _prepare(self, pair: Pair) -> None:
        def prepared(params: dict[str, Any]) -> None:
            self._params, self.working = params, False
            self._advance()

        try:
            self._preparation = Preparation([pair.input()])
        except InputError as error:
            self._fail(str(error))
            return
        self.working = True
        self._preparation.finished.connect(prepared)
        self._preparation.failed.connect(self._fail)
        self._preparation.start()

    def _encode(self, pair: Pair, params: dict[str, Any], extent: QgsRectangle) -> None:
        def encoded(result: dict[str, Any]) -> None:
            self._view, self.working = (result["view"], extent), False
            self._advance()
            self.changed.emit()

        corners = [extent.xMinimum(), extent.yMinimum(), extent.xMaximum(), extent.yMaximum()]
        crs = pair.crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED) if pair.crs.isValid() else ""
        self.working = True
        call = self.worker.call("preview.encode", {**params, "extent": corners, "crs": crs})
        call.finished.connect(encoded)
        call.failed.connect(self._fail)
        call.dropped.connect(self._forget)

    def _ask_next(self) -> None:
        if self._asking or self._view is None:
            return
        if self._questions:
            prompts, answer = self._questions.popleft()
        elif self._hover:
            (prompts, answer), self._hover = self._hover, None
        else:
            return

        def answered(result: dict[str, Any]) -> None:
            self._asking = False
            shapes = ((valid_polygon(QgsGeometry.fromWkt(item["wkt"])), item["date"]) for item in result["candidates"])
            answer([Candidate(shape, date) for shape, date in shapes if not shape.isEmpty()])
            self._ask_next()

        self._asking = True
        points = [[point.x(), point.y(), include] for point, include in prompts]
        call = self.worker.call("preview.outline", {"view": self._view[0], "points": points, "areas": self._accepted()})
        call.finished.connect(answered)
        call.failed.connect(self._fail)
        call.dropped.connect(self._forget)

    def _accepted(self) -> list[float]:
        """The areas of the latest outlines of changes. Outlines of such a size are offered first."""
        if self._areas is None and (pair := self._session.pair):
            latest = pair.work.rows(
                OUTLINES, "fid IN (SELECT fid FROM outlines WHERE change ORDER BY fid DESC LIMIT 30)"
            )
            self._areas = [area for outline in latest if (area := outline.geometry.area()) > 0]
        return self._areas or []

    def _edited(self) -> None:
        self._areas = None

    def _fail(self, message: str) -> None:
        self._forget()
        self.failed = True
        self._session.notices.complain(message)
        self.changed.emit()

    def _die(self, message: str) -> None:
        """An idle worker is replaced at once. One that died at work may do so again, so that waits for another view."""
        was_idle = self.ready
        self._fail(message)
        self.failed = not was_idle
        self.changed.emit()

    def _watch_pair(self) -> None:
        if pair := self._session.pair:
            pair.edited.connect(self._edited)
            for layer in (pair.before, pair.after):
                layer.rendererChanged.connect(self._restyled)

    def _leave_pair(self) -> None:
        if pair := self._session.pair:
            for layer in (pair.before, pair.after):
                layer.rendererChanged.disconnect(self._restyled)

    def _restyled(self) -> None:
        """Other bands may be shown now."""
        self._params = self._view = None
        self.changed.emit()
