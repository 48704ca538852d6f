"""Which pair is open, and how that follows the QGIS project."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from qgis.core import QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..backend.errors import InputError
from ..backend.inputs import Region, check_pair
from ..work.geometry import reproject
from ..work.importing import carry_over
from ..work.schema import CLICKS
from ..work.store import Work
from .identity import find_work, shared_ground
from .notices import Notices
from .pair import Pair

_SCOPE = "ClickChange"


class Session(QObject):
    closing = pyqtSignal()  # the pair is about to go; whatever uses it must stop
    switched = pyqtSignal()  # another pair is open, or none
    changed = pyqtSignal()  # as `switched`, and also after every change to the work

    def __init__(self) -> None:
        super().__init__()
        self.pair: Pair | None = None
        self.notices = Notices()
        self._previous: Path | None = None
        self._project = QgsProject.instance()
        self._project.readProject.connect(self.restore)
        self._project.aboutToBeCleared.connect(self._leave_project)
        self._project.layersWillBeRemoved.connect(self._lose_layers)
        self.switched.connect(self.changed)

    def shut_down(self) -> None:
        self._project.readProject.disconnect(self.restore)
        self._project.aboutToBeCleared.disconnect(self._leave_project)
        self._project.layersWillBeRemoved.disconnect(self._lose_layers)
        self._release()

    def open(
        self,
        before: QgsRasterLayer,
        after: QgsRasterLayer,
        region: Region | None = None,
        remembered: Path | None = None,
    ) -> None:
        with self.notices.reporting():
            check_pair(before, after)
            shared_ground(before, after, region)
            self.close()
            self._open(before, after, region, remembered)

    def restore(self) -> None:
        """Open the pair that the project was saved with."""
        before, after, stored = (self._project.readEntry(_SCOPE, key)[0] for key in ("before", "after", "work"))
        layers = [self._project.mapLayer(layer_id) for layer_id in (before, after)]
        if not all(isinstance(layer, QgsRasterLayer) for layer in layers):
            return
        self._release()
        self._previous = path = Path(stored)
        missing = not path.is_file()  # opening the pair makes a new one, often in the same place
        with self.notices.reporting():
            check_pair(*layers)
            pair = self._open(layers[0], layers[1], None, path)
            if missing and not pair.work.has_rows(CLICKS):
                self.notices.complain(
                    f"This project's clicks were in {path.parent}, which was missing; close the project and put that "
                    "folder back, or start afresh."
                )

    def close(self) -> None:
        """Take the work off the map. It stays on disk, and returns when the same images are chosen."""
        if pair := self._release():
            pair.layers.remove()
            self._project.removeEntry(_SCOPE, "/")

    def _open(
        self, before: QgsRasterLayer, after: QgsRasterLayer, region: Region | None, remembered: Path | None
    ) -> Pair:
        self.pair = pair = Pair(before, after, find_work(before, after, remembered), region, self.notices)
        pair.edited.connect(self.changed)
        for layer in (before, after):
            layer.dataSourceChanged.connect(self._reopen)
            layer.crsChanged.connect(self._reopen)
        for key, value in (("before", before.id()), ("after", after.id()), ("work", str(pair.work.path))):
            self._project.writeEntry(_SCOPE, key, value)
        self.notices.clear()
        self.switched.emit()
        if self._previous and self._previous != pair.work.path and self._previous.is_file():
            self._offer_clicks(pair, Work(self._previous))
        return pair

    def _offer_clicks(self, pair: Pair, earlier: Work) -> None:
        if pair.work.has_rows(CLICKS):
            return
        try:
            if not earlier.rows(CLICKS, touching=reproject(pair.footprint, pair.crs, earlier.crs)):
                return
        except InputError:  # too far away to be expressed in the earlier CRS
            return

        def take() -> None:
            copy = partial(carry_over, source=earlier, crs=pair.crs, footprint=pair.footprint)
            pair.long_step("Copying", copy, lambda _: self.notices.say("Your clicks and verdicts were copied."))

        self.notices.say(
            "These are other images, so you start without clicks. Those on the earlier pair are kept.",
            ("Copy them here", take),
        )

    def _reopen(self) -> None:
        """A layer's data or CRS was changed under the open work."""
        if self.pair:
            before, after, region = self.pair.before, self.pair.after, self.pair.region
            self.close()
            self.open(before, after, region, self._previous)

    def _release(self) -> Pair | None:
        pair = self.pair
        if pair:
            self.closing.emit()
            self.pair, self._previous = None, pair.work.path
            pair.edited.disconnect(self.changed)
            pair.release()
            for layer in (pair.before, pair.after):
                layer.dataSourceChanged.disconnect(self._reopen)
                layer.crsChanged.disconnect(self._reopen)
            self.notices.clear()
            self.switched.emit()
        return pair

    def _leave_project(self) -> None:
        self._release()
        self._previous = None

    def _lose_layers(self, layer_ids: list[str]) -> None:
        if self.pair and {self.pair.before.id(), self.pair.after.id()} & set(layer_ids):
            self._release()
            self._project.removeEntry(_SCOPE, "/")
            self.notices.say("One of the images was removed. Your clicks return when you choose the same two again.")
