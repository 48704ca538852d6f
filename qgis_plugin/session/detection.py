"""From the work to the backend's detecting jobs and back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsGeometry, QgsRasterLayer, QgsSettings
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..backend.background import Background
from ..backend.errors import InputError
from ..backend.inputs import identity
from ..backend.job import Job
from ..backend.worker import Worker
from ..work.results import take_candidates, take_result
from ..work.schema import CANDIDATES, CHANGES, NOT_OBSERVED, SUGGESTIONS
from ..work.snapshot import write_area, write_clicks, write_complete_areas
from .activity import Activity
from .choices import BEST, FAST, Run
from .errands import Chore, new_folder, remove_folder, when_unlocked
from .estimate import APPLY, IMPROVE, LEARN, SUGGEST, Estimate
from .models import copy_model, quality_of
from .notices import Notices
from .pair import Pair
from .steps import Steps

_TITLES = {LEARN: "Finding changes", IMPROVE: "Improving", APPLY: "Applying the model", SUGGEST: "Looking for changes"}
_STORING = "Storing the result"
TRACING = "Redrawing the polygons"
_CLICKS_BEFORE_WARMING = 5


class Detection(QObject):
    detected = pyqtSignal()  # a run's result is in the work
    redrawn = pyqtSignal()  # follows `detected`, and also comes after `trace`
    suggested = pyqtSignal(int)  # so many candidates are in the work

    def __init__(self, activity: Activity, notices: Notices) -> None:
        super().__init__()
        self._activity, self._notices = activity, notices
        self._spare = Worker()

    def warm(self, pair: Pair) -> None:
        """Once another run is likely, load its libraries while the user clicks or reviews."""
        likely = pair.run is not None or pair.counts.changed >= _CLICKS_BEFORE_WARMING
        if likely and self._spare.pid is None and not self._activity.busy:
            self._spare.warm()

    def stop(self) -> None:
        self._spare.stop()

    def run(self, pair: Pair, kind: str, area: QgsGeometry | None) -> None:
        """LEARN starts afresh, IMPROVE continues from the last model, and APPLY takes the saved one that was chosen."""
        if kind != APPLY and not pair.counts.teaches:
            raise InputError("There is nothing to learn from yet; click a few things that changed.")
        choices, work, folder, notes = pair.choices, pair.work, new_folder(pair), []
        model, probability = folder / "model.safetensors", folder / "probability.tif"
        # A threshold suits only the model that it was chosen for.
        params = _outputs(pair, folder) | {"probability": probability, "threshold": None}
        chores = [Chore(partial(write_clicks, work, folder)), Chore(partial(write_area, work, folder, area))]
        if kind == IMPROVE and pair.run and pair.run.quality != choices.quality:
            kind, notes = LEARN, [f"The last model was of quality {pair.run.quality}, so this one was learned afresh."]
        if kind == APPLY:
            params["model"] = model
            chores.append(Chore(partial(copy_model, Path(choices.saved_model), model)))
        else:
            params |= _learning(pair, kind) | {"save_model": model, "suggestions": folder / "suggestions.gpkg"}
            chores.append(Chore(partial(write_complete_areas, work, folder)))
        expected = expect(pair, kind, area)

        def done(summary: dict[str, Any]) -> None:
            run = Run(
                model=model.relative_to(work.folder).as_posix(),
                quality=expected.quality,
                probability=probability.relative_to(work.folder).as_posix(),
                area="" if area is None else area.asWkt(),
                notes=notes + summary["notes"],
                **{name: summary[name] for name in ("threshold", "min_area", "not_observed_m2")},
            )
            self._store(pair, folder, run, retraced=False)

        job = Job("detect" if kind == APPLY else "run", params, inputs=[pair.input(), *chores], spare=self._spare)
        self._start(pair, job, expected, folder, done)

    def suggest(self, pair: Pair, area: QgsGeometry | None) -> None:
        """Candidates from no model at all. They are places to answer, and never part of the result."""
        folder = new_folder(pair)
        output = folder / "candidates.gpkg"
        params = {"output": output, "encoder": pair.choices.encoder or None}

        def stored(count: int) -> None:
            remove_folder(folder)
            self.suggested.emit(count)

        def done(_: dict[str, Any]) -> None:
            take = partial(take_candidates, result=output, crs=pair.crs)
            pair.long_step("Storing the suggestions", take, stored)

        chores = [Chore(partial(write_clicks, pair.work, folder)), Chore(partial(write_area, pair.work, folder, area))]
        job = Job("detect", params, inputs=[pair.input(), *chores], spare=self._spare)
        self._start(pair, job, expect(pair, SUGGEST, area), folder, done)

    def trace(self, pair: Pair, run: Run) -> None:
        """Draw the polygons again from the kept probabilities, with the chosen threshold, smallest area and shape."""
        folder = new_folder(pair)
        params = _outputs(pair, folder) | {"probability": pair.work.folder / run.probability}
        chore = Chore(partial(write_clicks, pair.work, folder, retracing=True))  # the raster knows its area

        def done(summary: dict[str, Any]) -> None:
            traced = replace(run, threshold=summary["threshold"], min_area=summary["min_area"])
            when_unlocked(pair, self._activity, partial(self._store, pair, folder, traced, retraced=True))

        self._activity.start(Job("trace", params, inputs=[chore]), TRACING, done, partial(remove_folder, folder))

    def _start(
        self, pair: Pair, job: Job, expected: Estimate, folder: Path, store: Callable[[dict[str, Any]], None]
    ) -> None:
        def done(summary: dict[str, Any]) -> None:
            expected.record(self._activity.seconds)
            when_unlocked(pair, self._activity, partial(store, summary))

        if expected.quality == BEST:
            job.cancelled.connect(
                lambda: self._notices.say("Stopped. Run it again unchanged, and it goes on from its last checkpoint.")
            )
        expected.begin()
        self._activity.start(job, _TITLES[expected.kind], done, partial(remove_folder, folder), expected.seconds)

    def _store(self, pair: Pair, folder: Path, run: Run, retraced: bool) -> None:
        pair.prepare_to_write()
        area = QgsGeometry.fromWkt(run.area) if run.area else None
        images = {date: _name(layer) for date, layer in (("before", pair.before), ("after", pair.after))}

        def merge(_: object) -> dict[str, Any]:
            take_result(pair.work, folder / "result.gpkg", area, asdict(run), images, retraced)
            for other in folder.parent.iterdir():
                if other.name <= folder.name and other != (pair.work.folder / run.model).parent:
                    remove_folder(other)
            return {}

        def shown(_: dict[str, Any]) -> None:
            pair.unlock()
            if not retraced:
                pair.choose(threshold=None)
                self.detected.emit()
            self.redrawn.emit()

        def stored(_: dict[str, Any]) -> None:
            pair.history.forget_replaced()
            tables = (CHANGES, NOT_OBSERVED, SUGGESTIONS, CANDIDATES)
            steps = Steps([*(partial(pair.layers.refresh, [table]) for table in tables), partial(pair.refresh, [])])
            self._activity.start(steps, _STORING, shown, pair.unlock)

        pair.locked = True
        self._activity.start(Background(merge), _STORING, stored, pair.unlock)


def expect(pair: Pair, kind: str, area: QgsGeometry | None) -> Estimate:
    choices = pair.choices
    quality = quality_of(Path(choices.saved_model)) if kind == APPLY else FAST if kind == SUGGEST else choices.quality
    return Estimate(kind, quality, pair.megapixels(area))


def _learning(pair: Pair, kind: str) -> dict[str, Any]:
    choices = pair.choices
    start = pair.work.folder / pair.run.model if kind == IMPROVE and pair.run else choices.starting_model
    params = {
        "quality": choices.quality,
        "from_model": start,
        "encoder": choices.encoder,
        "surface": choices.surface if choices.quality == BEST else "",
        "steps": QgsSettings().value("clickchange/steps", 0, int),
    }
    return {name: value for name, value in params.items() if value}


def _outputs(pair: Pair, folder: Path) -> dict[str, Any]:
    choices = pair.choices
    shape = {"threshold": choices.threshold, "min_area": choices.min_area, "square": choices.square}
    return {"output": folder / "result.gpkg", **shape}


def _name(layer: QgsRasterLayer) -> str:
    source = Path(identity(layer))
    return source.name if source.is_file() else str(layer.name())
