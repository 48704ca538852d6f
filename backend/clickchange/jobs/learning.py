"""The learning step that `run` and `train` share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from clickchange.imagery.surface import weather_for
from clickchange.jobs.inputs import Inputs
from clickchange.output.results import stage_suggestions
from clickchange.output.staging import Staging, writing
from clickchange.ranks import is_leader
from clickchange.settings import Settings
from clickchange.vectors.shapes import from_shape, to_shape
from clickchange.vectors.verdicts import Verdict
from clickchange_training.model import Model
from clickchange_training.progress import Report
from clickchange_training.source import PixelSource
from clickchange_training.supervision import Click, Supervision

if TYPE_CHECKING:
    from clickchange_training.learning import Learned
    from clickchange_training.method import Method


@dataclass(frozen=True)
class Lesson:
    """`verdicts` are the user's, each click now with the outline that was found for it."""

    model: Model
    verdicts: list[Verdict]
    notes: list[str]


def supervision_of(inputs: Inputs) -> Supervision:
    clicks = tuple(
        Click(each.x, each.y, each.change, to_shape(each.shape) if each.drawn else None, *each.classes)
        for each in inputs.verdicts
    )
    complete = inputs.settings.complete or bool(inputs.complete_area and inputs.complete_area.covers(inputs.grid.frame))
    return Supervision(clicks, complete, (to_shape(inputs.complete_area),) if inputs.complete_area else ())


@contextmanager
def method_for(settings: Settings, *sources: PixelSource, weather: bool = False) -> Iterator["Method"]:
    """`fast` trains under weather only if the settings name some, or the caller asks for it."""
    named = settings.perturbations or settings.surface or settings.editor
    if not (weather or named or settings.quality == "best"):
        settings = settings.model_copy(update={"perturbations": ("none",)})
    with weather_for(settings, *sources) as chosen:
        from clickchange_training.method import Method
        from clickchange_training.networks.encoder import Encoder

        encoder = Encoder.load(settings.encoder) if settings.encoder else None
        yield Method(settings.quality, encoder, settings.backbone, chosen)


def learn_on(
    source: PixelSource, supervision: Supervision, start: Model | None, settings: Settings, report: Report
) -> "Learned":
    with method_for(settings, source) as method:
        from clickchange_training.learning import learn

        return learn(
            source,
            supervision,
            method,
            start=start,
            steps=settings.steps,
            device=settings.device,
            seed=settings.seed,
            report=report,
        )


def learn_from(inputs: Inputs, model_file: Path | None, staging: Staging, report: Report) -> Lesson | None:
    """Learn, and write the model and the suggestions where they were asked for. Of several ranks, one does."""
    learned = learn_on(inputs.pair, supervision_of(inputs), inputs.model, inputs.settings, report)
    if not is_leader():
        return None
    if model_file is not None:
        stage_model(learned.model, model_file, staging)
    if inputs.settings.suggestions is not None:
        stage_suggestions(inputs.settings.suggestions, learned.suggestions, inputs.grid, staging)
    found = {(each.click.x, each.click.y): each.shape for each in learned.outlines if each.click.outline is None}
    verdicts = [
        each if each.drawn else replace(each, shape=from_shape(found.get((each.x, each.y), ())) or None)
        for each in inputs.verdicts
    ]
    return Lesson(learned.model, verdicts, learned.notes)


def stage_model(model: Model, file: Path, staging: Staging) -> None:
    with writing(file):
        model.save(staging.path(file))
