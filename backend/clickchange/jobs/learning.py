"""The learning step that `run` and `train` share."""

from dataclasses import dataclass, replace
from pathlib import Path

from clickchange.jobs.inputs import Inputs
from clickchange.output.results import stage_suggestions
from clickchange.output.staging import Staging, writing
from clickchange.vectors.shapes import from_shape, to_shape
from clickchange.vectors.verdicts import Verdict
from clickchange_training.model import Model
from clickchange_training.progress import Report
from clickchange_training.supervision import Click, Supervision


@dataclass(frozen=True)
class Lesson:
    """`verdicts` are the user's, each click now with the outline that was found for it."""

    model: Model
    verdicts: list[Verdict]
    suggestions: list[tuple[float, float, float]]
    notes: list[str]


def supervision_of(inputs: Inputs) -> Supervision:
    clicks = tuple(
        Click(each.x, each.y, each.change, to_shape(each.shape) if each.drawn else None) for each in inputs.verdicts
    )
    areas = (to_shape(inputs.complete_area),) if inputs.complete_area else ()
    return Supervision(clicks, inputs.settings.complete, areas)


def learn_from(inputs: Inputs, report: Report) -> Lesson:
    from clickchange_training.learning import learn

    settings = inputs.settings
    learned = learn(
        inputs.pair,
        supervision_of(inputs),
        start=inputs.model,
        steps=settings.steps,
        device=settings.device,
        seed=settings.seed,
        report=report,
    )
    found = {(each.click.x, each.click.y): each.shape for each in learned.outlines if each.click.outline is None}
    verdicts = [
        each if each.drawn else replace(each, shape=from_shape(found.get((each.x, each.y), ())) or None)
        for each in inputs.verdicts
    ]
    return Lesson(learned.model, verdicts, learned.suggestions, learned.notes)


def stage_lesson(lesson: Lesson, inputs: Inputs, model_file: Path | None, staging: Staging) -> None:
    """Write the model and the suggestions, where they were asked for."""
    if model_file is not None:
        with writing(model_file):
            lesson.model.save(staging.path(model_file))
    if inputs.settings.suggestions is not None:
        stage_suggestions(inputs.settings.suggestions, lesson.suggestions, inputs.grid, staging)
