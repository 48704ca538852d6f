"""Going through polygons or suggestions and answering each."""

from __future__ import annotations

from qgis.core import QgsGeometry
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..work import marks
from ..work.geopackage import Row
from ..work.history import Edit
from ..work.queue import Queue, Selection
from ..work.schema import ACCEPTED, CHANGES, REJECTED, SUGGESTIONS
from .session import Session
from .wording import counted


class Review(QObject):
    moved = pyqtSignal()  # to another place, or to a new list

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.selection = Selection()
        self.queue: Queue | None = None
        session.switched.connect(self.restart)

    def current(self) -> Row | None:
        with self._session.notices.reporting():
            return self.queue.current() if self.queue else None
        return None

    def select(self, selection: Selection) -> None:
        self.selection = selection
        self.restart()

    def restart(self) -> None:
        pair = self._session.pair
        self.queue = None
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
        pair, row = self._session.pair, self.current()
        if not (pair and self.queue and row):
            return

        def write(edit: Edit) -> int:
            if self.selection.table is SUGGESTIONS:
                marks.answer(edit, row, change)
                return 0
            # Read anew, in case it was being edited by hand.
            return marks.judge(edit, edit.rows(CHANGES, f"fid = {row.fid}"), ACCEPTED if change else REJECTED)

        position, withdrawn = self.queue.position, pair.step(write)
        if withdrawn is not None:
            self.queue.position = position
            self.forward()
        if withdrawn:
            self._session.notices.say(_withdrawn(withdrawn), ("Undo", self.undo))

    def answer_all(self, change: bool, within: QgsGeometry | None = None) -> None:
        """One verdict, and one step to undo, for every polygon that passes the filter and touches `within`."""

        def write(edit: Edit) -> str:
            polygons = edit.rows(CHANGES, self.selection.condition, within)
            withdrawn = marks.judge(edit, polygons, ACCEPTED if change else REJECTED)
            done = f"{'Accepted' if change else 'Rejected'} {counted(len(polygons), 'polygon')}."
            return f"{done} {_withdrawn(withdrawn)}" if withdrawn else done

        if self._session.pair and (report := self._session.pair.step(write)):
            self.restart()
            self._session.notices.say(report, ("Undo", self.undo))

    def undo(self) -> None:
        if self._session.pair:
            self._session.notices.clear()
            self._follow(self._session.pair.undo())

    def redo(self) -> None:
        if self._session.pair:
            self._follow(self._session.pair.redo())

    def _follow(self, edit: Edit | None) -> None:
        """Return to the one place whose answer was taken back."""
        fids = {row.fid for table, row, _ in edit.log if table is self.selection.table} if edit else set()
        if len(fids) > 1:
            self.restart()
        elif fids and self.queue:
            self.queue.go_to(fids.pop() or 0)
            self.moved.emit()


def _withdrawn(clicks: int) -> str:
    return f"That withdrew {counted(clicks, 'click')} of yours that said the opposite."
