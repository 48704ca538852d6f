"""The tool that makes, refines and erases clicks, with the outline shown under the cursor."""

from __future__ import annotations

from qgis.core import QgsGeometry, QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent
from qgis.PyQt.QtCore import QEvent, QObject, Qt, QTimer, pyqtSignal

from ..backend.errors import InputError
from ..session.pair import Pair
from ..session.preview import Candidate, Preview, Prompt
from ..session.session import Session
from ..session.styles import CHANGED as CHANGED_COLOUR
from ..work import marks
from ..work.geopackage import Row
from ..work.schema import CLICKS, OUTLINES
from .tools import Tool, rubber_band

CHANGED, UNCHANGED, ERASE, RELABEL = "changed", "unchanged", "erase", "relabel"
_SETTLE_MS = 350  # a view is encoded once the map has stood still for this long
_REFINING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


class ClickTool(Tool):
    """A click saves the outline that is showing, if any; a bare point is outlined later by the run."""

    changed = pyqtSignal()  # the mode, or the outline under the cursor

    def __init__(self, canvas: QgsMapCanvas, session: Session, preview: Preview) -> None:
        super().__init__(canvas, session)
        self.mode = CHANGED
        self.outlining = True
        self.candidates: list[Candidate] = []
        self.choice = 0  # one past the last candidate means "the point alone"
        self.band = rubber_band(canvas, CHANGED_COLOUR, 70)
        self._preview = preview
        self._cursor: QgsPointXY | None = None  # on the map, in the map's CRS
        self._prompts: dict[int | None, list[Prompt]] = {}  # the points that gave each refined outline, by its fid
        self._settle = QTimer(self)
        self._settle.setSingleShot(True)
        self._settle.setInterval(_SETTLE_MS)
        self._settle.timeout.connect(self._look)
        canvas.extentsChanged.connect(self._settle.start)
        canvas.viewport().installEventFilter(self)
        preview.changed.connect(self._ask)
        session.switched.connect(self._prompts.clear)
        self.set_mode(CHANGED)

    @property
    def shown(self) -> Candidate | None:
        return self.candidates[self.choice] if self.choice < len(self.candidates) else None

    def set_mode(self, mode: str) -> None:
        self.mode = mode
        self.setCursor(Qt.CursorShape.PointingHandCursor if mode in (ERASE, RELABEL) else Qt.CursorShape.CrossCursor)
        self._restart()

    def set_outlining(self, on: bool) -> None:
        self.outlining = on
        self._restart()

    def cycle(self) -> None:
        if self.candidates:
            self.choice = (self.choice + 1) % (len(self.candidates) + 1)
            self._draw()

    def erase_at_cursor(self) -> None:
        if self._cursor is not None and self.session.pair:
            with self.session.notices.reporting():
                self._erase(self.session.pair, self._cursor)

    def activate(self) -> None:
        super().activate()
        self._settle.start()

    def deactivate(self) -> None:
        self._leave()
        super().deactivate()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._leave()
        return False

    def hovered(self, event: QgsMapMouseEvent) -> None:
        if event.modifiers() & _REFINING:
            self._leave()
            return
        self._cursor = event.mapPoint()
        self._ask()

    def clicked(self, event: QgsMapMouseEvent) -> None:
        pair = self.session.pair
        if pair is None:
            return
        point = self.place(event)
        if self.mode == ERASE:
            self._erase(pair, event.mapPoint())
        elif self.mode == RELABEL:
            reach = self.reach(event.mapPoint())
            if pair.step(lambda edit: marks.relabel(edit, point, reach, pair.transition)) is False:
                raise InputError("There is no change there; click one of your Changed clicks, or a polygon.")
        elif not pair.footprint.intersects(point):
            raise InputError("That place is not on both images; click where they overlap.")
        elif self.mode == CHANGED and event.modifiers() & _REFINING:
            self._refine(pair, point, include=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        else:
            outline = self.shown.shape if self.shown and self.shown.shape.intersects(point) else None
            mark = marks.Mark(point, self.mode == CHANGED, outline, pair.transition)
            pair.step(lambda edit: marks.add_mark(edit, mark))
            self._leave()

    def _erase(self, pair: Pair, at: QgsPointXY) -> None:
        point, reach = self.to_work(QgsGeometry.fromPointXY(at)), self.reach(at)
        pair.step(lambda edit: marks.erase(edit, point, reach))

    def _refine(self, pair: Pair, point: QgsGeometry, include: bool) -> None:
        """Grow or trim the nearest outline in view."""
        outlines = pair.work.rows(OUTLINES, "change = 1", self.view())
        nearest = min(outlines, key=lambda row: row.geometry.distance(point), default=None)
        clicks = pair.work.rows(CLICKS, f"fid = {nearest.values['click'] or 0}") if nearest else []
        if nearest is None or not clicks:
            raise InputError("There is no outline in view to grow or trim; click a change first.")
        start = clicks[0].geometry.asPoint()
        if not (self._preview.covers(start) and self._preview.covers(point.asPoint())):
            raise InputError("Outlines are not ready for this view; try again in a moment.")
        # The points go with the outline that they gave, so Undo takes back both.
        prompts = [*self._prompts.get(nearest.fid, [(start, True)]), (point.asPoint(), include)]
        self._preview.ask(prompts, lambda found: self._reshape(pair, clicks[0], nearest, prompts, found))

    def _reshape(self, pair: Pair, click: Row, old: Row, prompts: list[Prompt], found: list[Candidate]) -> None:
        shape = marks.closest_fit(old.geometry, [candidate.shape for candidate in found], prompts)
        if shape is None:
            self.session.notices.say("No outline fits those points. Reshape it with QGIS's vertex tool instead.")
        elif pair.work.rows(CLICKS, f"fid = {click.fid}"):
            outline = pair.step(lambda edit: marks.set_outline(edit, click, shape))
            if outline:
                self._prompts[outline.fid] = prompts

    def _wants_outlines(self) -> bool:
        return self.isActive() and self.outlining and self.mode == CHANGED and self.session.pair is not None

    def _restart(self) -> None:
        self._offer([])
        self._settle.start()
        self._ask()

    def _look(self) -> None:
        if self._wants_outlines():
            with self.session.notices.reporting():
                self._preview.look_at(self.view().boundingBox())

    def _ask(self) -> None:
        if not self._wants_outlines():
            return
        if not (self._preview.ready or self._preview.working or self._preview.failed or self._settle.isActive()):
            self._settle.start()
        if self._cursor is None:
            return
        try:
            point = self.to_work(QgsGeometry.fromPointXY(self._cursor)).asPoint()
        except InputError:  # the cursor is far off the images
            return
        chosen = self.choice and self.candidates and (self.shown or self.candidates[0]).shape.contains(point)
        if not self._preview.covers(point):
            self._offer([])
        elif not chosen:  # a choice holds while the cursor stays inside it
            self._preview.hover(point, self._answered)

    def _answered(self, candidates: list[Candidate]) -> None:
        if self._cursor is not None and self._wants_outlines():
            self._offer(candidates)

    def _leave(self) -> None:
        self._cursor = None
        self._offer([])

    def _offer(self, candidates: list[Candidate]) -> None:
        self.candidates, self.choice = candidates, 0
        self._draw()

    def _draw(self) -> None:
        if self.shown and self.session.pair:
            self.band.setToGeometry(self.shown.shape, self.session.pair.crs)
        else:
            self.band.setToGeometry(QgsGeometry())
        self.changed.emit()
