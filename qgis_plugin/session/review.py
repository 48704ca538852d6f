"""Going through polygons or other places and answering each."""

from __future__ import annotations

from qgis.core import QgsGeometry
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..work import marks
from ..work.classes import Transition
from ..work.geopackage import Row
from ..work.history import Edit
from ..work.queue import Queue, Selection
from ..work.schema import ACCEPTED, CHANGES, CHECKS, REJECTED
from .session import Session
from .wording import counted


class Review(QObject):
    moved = pyqtSignal()  # to another place, or to a new list

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.selection = Selection()
        self.queue: Queue | None = None
        self._place: Row | None = None  # as last read, until the work changes
        session.changed.connect(self._forget_place)
        session.switched.connect(self.restart)

    def current(self) -> Row | None:
        queue, place = self.queue, self._place
        if queue and not (place and queue.fids[queue.position : queue.position + 1] == [place.fid]):
            self._place = None
            with self._session.notices.reporting():
                self._place = queue.current()
        return self._place

    def select(self, selection: Selection) -> None:
        self.selection = selection
        self.restart()

    def restart(self) -> None:
        pair = self._session.pair
        self.queue = self._place = None
        with self._session.notices.reporting():
            self.queue = Queue(pair.work, self.selection) if pair else None
        self.moved.emit()

    def forward(self) -> None:
        if self.queue:
            self.queue.forward()
            self.moved.emit()

    def back(self) -> None:
        if self.queue:
            with self._session.notices.reporting():
                self.queue.back()
            self.moved.emit()

    def pick(self, around: QgsGeometry) -> bool:
        """Go to the place that was clicked on the map, if there is one."""
        found = False
        with self._session.notices.reporting():
            found = self.queue is not None and self.queue.pick(around)
        if found:
            self.moved.emit()
        return found

    def answer(self, change: bool) -> None:
        pair, place, table = self._session.pair, self.current(), self.selection.table
        if not (pair and self.queue and place):
            return

        def write(edit: Edit) -> int:
            if table is CHANGES:
                return marks.judge(edit, _anew(edit, place), ACCEPTED if change else REJECTED)
            if table is CHECKS:
                edit.replace(CHECKS, place, place.having(answer=int(change)))
            else:
                marks.answer(edit, table, place, change, pair.transition)
            return 0

        position, withdrawn = self.queue.position, pair.step(write)
        if withdrawn is not None:
            self.queue.position = position
            self.queue.forward()
            self.queue.pass_answered()
            self.moved.emit()
        self._mention(withdrawn)

    def classify(self, transition: Transition) -> None:
        """Say what the polygon changed from and to. It stays on show."""
        pair, place = self._session.pair, self.current()
        if pair and place:
            self._mention(
                pair.step(lambda edit: sum(marks.classify(edit, row, transition) for row in _anew(edit, place)))
            )

    def answer_all(self, change: bool, within: QgsGeometry | None = None) -> None:
        """One verdict, and one step to undo, for every polygon that passes the filter and touches `within`."""
        condition = self.selection.condition

        def write(edit: Edit) -> str:
            polygons = edit.rows(CHANGES, condition, within)
            withdrawn = marks.judge(edit, polygons, ACCEPTED if change else REJECTED)
            done = f"{'Accepted' if change else 'Rejected'} {counted(len(polygons), 'polygon')}."
            return f"{done} {_withdrawn(withdrawn)}" if withdrawn else done

        def written(report: str) -> None:
            self.restart()
            self._session.notices.say(report, ("Undo", self.undo))

        if self._session.pair:
            self._session.pair.long_step("Accepting" if change else "Rejecting", write, written)

    def undo(self) -> None:
        if self._session.pair:
            self._session.pair.travel(True, self._follow)

    def redo(self) -> None:
        if self._session.pair:
            self._session.pair.travel(False, self._follow)

    def _forget_place(self) -> None:
        self._place = None

    def _follow(self, edit: Edit) -> None:
        """Return to the one place whose answer was taken back."""
        fids = {row.fid for table, row, _ in edit.log if table is self.selection.table}
        if len(fids) > 1:
            self.restart()
        elif fids and self.queue:
            self.queue.go_to(fids.pop() or 0)
            self.moved.emit()

    def _mention(self, withdrawn: int | None) -> None:
        if withdrawn:
            self._session.notices.say(_withdrawn(withdrawn), ("Undo", self.undo))


def _anew(edit: Edit, polygon: Row) -> list[Row]:
    """It may have been reshaped or deleted by a hand edit that was saved just now."""
    return edit.rows(CHANGES, f"fid = {polygon.fid}")


def _withdrawn(clicks: int) -> str:
    return f"That withdrew {counted(clicks, 'click')} of yours that said the opposite."
