"""The report, and the random sample whose answers tell it how accurate the map is."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices

from ..backend.job import Job
from ..work.results import take_sample
from ..work.schema import CHANGES, IS_REVIEWED
from ..work.snapshot import write_answers, write_clicks, write_result
from .activity import Activity
from .errands import Chore, new_folder, remove_folder, when_unlocked
from .notices import Notices
from .pair import Pair

_TABLES = ("totals", "review", "changes", "transitions", "accuracy")


def report_tables(path: Path) -> list[Path]:
    """The files that may be written beside a report."""
    return [path.with_name(f"{path.stem}_{table}.csv") for table in _TABLES]


def start_report(pair: Pair, path: Path, replace: bool, activity: Activity, notices: Notices) -> None:
    folder = new_folder(pair)
    pair.choose(report_path=str(path))
    params: dict[str, Any] = {"output": path, "overwrite": replace}
    if pair.run:
        params["model"] = pair.work.folder / pair.run.model

    def done(summary: dict[str, Any]) -> None:
        remove_folder(folder)
        news = [note for note in summary["notes"] if not (pair.run and note in pair.run.notes)]
        notices.say("\n".join([f"Wrote {path.name}, with its tables beside it as CSV.", *news]))
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))

    chores = [
        _result(pair, folder),
        *(Chore(partial(write, pair.work, folder)) for write in (write_clicks, write_answers)),
    ]
    job = Job("report", params, inputs=[pair.input(), *chores])
    activity.start(job, "Writing the report", done, partial(remove_folder, folder))


def draw_sample(pair: Pair, size: int, activity: Activity, drawn: Callable[[], None]) -> None:
    """It replaces any earlier sample, as one step to undo. Each draw has a seed of its own."""
    folder = new_folder(pair)
    sample = folder / "sample.gpkg"

    def stored(_: None) -> None:
        remove_folder(folder)
        drawn()

    def done(_: dict[str, Any]) -> None:
        take = partial(take_sample, sample=sample, crs=pair.crs)
        when_unlocked(pair, activity, lambda: pair.long_step("Storing the sample", take, stored))

    params = {"output": sample, "size": size, "seed": secrets.randbelow(2**31)}
    job = Job("spotcheck", params, inputs=[pair.input(), _result(pair, folder)])
    activity.start(job, "Drawing the sample", done, partial(remove_folder, folder))


def _result(pair: Pair, folder: Path) -> Chore:
    """The polygons that an export would hold, and the rejected ones, which only count as reviewed."""
    which = IS_REVIEWED if pair.choices.only_accepted else None
    return Chore(lambda: write_result(pair.work, folder, pair.work.rows(CHANGES, which)))
