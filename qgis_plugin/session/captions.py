"""A sentence for each polygon under review. It is looked up by what it describes, so an edit leaves none stale."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..backend.inputs import Input, Preparation
from ..backend.worker import Worker
from ..work.classes import Transition
from ..work.geometry import mended
from ..work.geopackage import Row
from ..work.queue import Queue
from ..work.results import read_layer
from ..work.schema import ACCEPTED, CHANGES, REJECTED
from ..work.snapshot import write_result
from .choices import LEARNED, NO_CAPTIONS
from .errands import Chore, remove_folder
from .pair import Pair
from .session import Session

_AHEAD = 50  # polygons described at a time


def describing(pair: Pair) -> list[Input]:
    """What `describe` needs besides the polygons. A result on a map, of the whole scene, tells it enough."""
    captioner = pair.choices.captioner
    if pair.choices.captions == LEARNED:
        return [pair.input(), Chore(lambda: {"model": captioner})]
    return [] if pair.crs.isValid() and pair.run and not pair.run.area else [pair.input()]


class Captions(QObject):
    changed = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._worker = Worker()
        self._sentences: dict[object, str] = {}
        self._asking: tuple[Preparation, Path] | None = None
        session.closing.connect(self.stop)

    def of(self, pair: Pair, polygon: Row, queue: Queue) -> str:
        """Empty until it is there. The polygons that come next are described with it."""
        if pair.choices.captions == NO_CAPTIONS or polygon.values["status"] == REJECTED:
            return ""
        if _key(pair, polygon) not in self._sentences and not self._asking:
            self._sentences[_key(pair, polygon)] = ""
            self._ask(pair, [row for row in queue.upcoming(_AHEAD) if mended([row])])
        return self._sentences.get(_key(pair, polygon), "")

    def forget(self) -> None:
        self._sentences.clear()

    def stop(self) -> None:
        if self._asking:
            self._asking[0].shutdown()
        self._worker.stop()
        self._rest()
        self.forget()

    def _ask(self, pair: Pair, polygons: list[Row]) -> None:
        keys = [_key(pair, polygon) for polygon in polygons]
        inputs, folder = describing(pair), Path(tempfile.mkdtemp(prefix="clickchange-"))
        output = folder / "described.gpkg"

        def prepared(params: dict[str, Any]) -> None:
            call = self._worker.call("describe", params | {"output": output})
            call.finished.connect(described)
            call.failed.connect(failed)
            call.dropped.connect(self._rest)

        def described(_: dict[str, Any]) -> None:
            with self._session.notices.reporting():
                for row in read_layer(output, CHANGES, pair.crs):
                    self._sentences[keys[row.values["change_id"] - 1]] = row.values["caption"]
            self._rest()
            self.changed.emit()

        def failed(message: str) -> None:
            self._rest()
            self._session.notices.complain(message)

        self._sentences |= {key: "" for key in keys if key not in self._sentences}  # each is asked for only once
        kept = [polygon.having(status=ACCEPTED) for polygon in polygons]  # a verdict does not alter the sentence
        preparation = Preparation([*inputs, Chore(lambda: write_result(pair.work, folder, kept))])
        preparation.finished.connect(prepared)
        preparation.failed.connect(failed)
        self._asking = preparation, folder
        preparation.start()

    def _rest(self) -> None:
        asked, self._asking = self._asking, None
        if asked:
            remove_folder(asked[1])


def _key(pair: Pair, polygon: Row) -> object:
    return bytes(polygon.geometry.asWkb()), Transition.of(polygon), pair.choices.captions, pair.choices.captioner
