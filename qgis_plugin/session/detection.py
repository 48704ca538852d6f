"""From the work to the backend's jobs and back."""

from __future__ import annotations

import shutil
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsGeometry, QgsSettings
from qgis.PyQt.QtCore import QObject, pyqtBoundSignal, pyqtSignal

from ..backend.background import Background
from ..backend.errors import InputError
from ..backend.job import Job
from ..backend.worker import Worker
from ..work.results import take_result
from ..work.schema import CHANGES, NOT_OBSERVED, SUGGESTIONS
from ..work.snapshot import write_snapshot
from . import estimate
from .activity import Activity
from .chore import Chore
from .outputs import copy_model
from .pair import Pair, Run
from .steps import Steps

_TITLES = {"learn": "Finding changes", "improve": "Improving", "apply": "Applying the model"}
_STORING = "Storing the result"
TRACING = "Redrawing the polygons"


class Detection(QObject):
    """Each job has a fresh folder under the work's `runs`, so one that fails leaves the last result whole."""

    detected = pyqtSignal()  # a run's result is in the work
    redrawn = pyqtSignal()  # follows `detected`, and also comes after `trace`

    def __init__(self, activity: Activity) -> None:
        super().__init__()
        self._activity = activity
        self._spare = Worker()

    def warm(self) -> None:
        """Load the libraries for the next run while the user clicks."""
        if self._spare.pid is None and not self._activity.busy:
            self._spare.warm()

    def stop(self) -> None:
        self._spare.stop()

    def run(self, pair: Pair, kind: str, area: QgsGeometry | None) -> None:
        """`kind` is "learn" (afresh), "improve" (from the last model) or "apply" (the saved model that was chosen)."""
        pair.prepare_to_write()
        if kind != "apply" and not pair.counts.teaches:
            raise InputError("There is nothing to learn from yet; click a few things that changed.")
        pair.choose(threshold=None)  # a threshold suits only the model that it was chosen for
        folder = _new_folder(pair)
        model = folder / "model.safetensors"
        params = _outputs(pair, folder) | {"probability": folder / "probability.tif"}
        chores = [Chore(lambda: write_snapshot(pair.work, folder, area, teaching=kind != "apply"))]
        if kind == "apply":
            params["model"] = model
            saved = Path(pair.choices.saved_model)
            chores.append(Chore(lambda: copy_model(saved, model)))
        else:
            params |= {"save_model": model, "suggestions": folder / "suggestions.gpkg"}
            params["steps"] = QgsSettings().value("clickchange/steps", 0, int) or None
            if kind == "improve" and pair.run:
                params["from_model"] = pair.work.folder / pair.run.model
        job = Job("detect" if kind == "apply" else "run", params, inputs=[pair.input(), *chores], spare=self._spare)
        megapixels = pair.megapixels(area)

        def done(summary: dict[str, Any]) -> None:
            estimate.record(kind, megapixels, self._activity.seconds)
            run = Run(
                model=model.relative_to(pair.work.folder).as_posix(),
                probability=params["probability"].relative_to(pair.work.folder).as_posix(),
                area="" if area is None else area.asWkt(),
                **{name: summary[name] for name in ("threshold", "min_area", "not_observed_m2", "notes")},
            )
            self._store(pair, folder, run, self.detected, self.redrawn)

        self._activity.start(job, _TITLES[kind], done, _remover(folder), estimate.estimate(kind, megapixels))

    def trace(self, pair: Pair, run: Run) -> None:
        """Draw the polygons again from the kept probabilities, with the chosen threshold, smallest area and shape."""
        pair.prepare_to_write()
        folder = _new_folder(pair)
        params = _outputs(pair, folder) | {"probability": pair.work.folder / run.probability}
        chore = Chore(lambda: write_snapshot(pair.work, folder, _area(run), teaching=False))

        def done(summary: dict[str, Any]) -> None:
            traced = replace(run, threshold=summary["threshold"], min_area=summary["min_area"])
            self._store(pair, folder, traced, self.redrawn)

        self._activity.start(Job("trace", params, inputs=[chore]), TRACING, done, _remover(folder))

    def _store(self, pair: Pair, folder: Path, run: Run, *signals: pyqtBoundSignal) -> None:
        pair.prepare_to_write()
        suggestions = folder / "suggestions.gpkg"

        def merge(_: object) -> dict[str, Any]:
            questions = suggestions if suggestions.is_file() else None
            take_result(pair.work, folder / "result.gpkg", questions, _area(run), asdict(run))
            for other in folder.parent.iterdir():
                if other.name <= folder.name and other != (pair.work.folder / run.model).parent:
                    shutil.rmtree(other, ignore_errors=True)
            return {}

        def unlock() -> None:
            pair.locked = False

        def shown(_: dict[str, Any]) -> None:
            unlock()
            pair.save_choices()
            for signal in signals:
                signal.emit()

        def stored(_: dict[str, Any]) -> None:
            pair.history.forget_redo()
            layers = [partial(pair.layers.refresh, [table]) for table in (CHANGES, NOT_OBSERVED, SUGGESTIONS)]
            steps = Steps([*layers, partial(pair.refresh, [])])
            self._activity.start(steps, _STORING, shown, unlock)

        pair.locked = True
        self._activity.start(Background(merge), _STORING, stored, unlock)


def _new_folder(pair: Pair) -> Path:
    folder = pair.work.folder / "runs" / str(time.time_ns())
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"{pair.work.folder} can't be written ({error.strerror}); make room or allow it.") from error
    return folder


def _remover(folder: Path) -> Callable[[], None]:
    return lambda: shutil.rmtree(folder, ignore_errors=True)


def _outputs(pair: Pair, folder: Path) -> dict[str, Any]:
    choices = pair.choices
    shape = {"threshold": choices.threshold, "min_area": choices.min_area, "square": choices.square}
    return {"output": folder / "result.gpkg", **shape}


def _area(run: Run) -> QgsGeometry | None:
    return QgsGeometry.fromWkt(run.area) if run.area else None
