"""`train`: from clicks, masks, captions or a data set's folder to a saved model."""

from clickchange.datasets.folders import open_dataset
from clickchange.jobs.captioning import train_captioner, wants_captioner
from clickchange.jobs.inputs import open_inputs, open_model
from clickchange.jobs.learning import learn_from, learn_on, stage_model
from clickchange.output.checks import check_outputs
from clickchange.output.staging import Staging
from clickchange.ranks import is_leader
from clickchange.settings import Settings, option_name
from clickchange.summary import Summary
from clickchange_training import weights
from clickchange_training.errors import InputError
from clickchange_training.model import Model
from clickchange_training.progress import Report

_NEED_A_PAIR = ("points", "outlines", "masks", "complete_areas", "mask", "surface", "suggestions")


def train(settings: Settings, report: Report) -> Summary:
    if wants_captioner(settings):
        return train_captioner(settings, report)
    if settings.after is None:
        return _on_folder(settings, report)
    with open_inputs("train", settings) as inputs, Staging() as staging:
        lesson = learn_from(inputs, settings.output, staging, report)
        return inputs.concluded(_summary(lesson.model, lesson.notes)) if lesson else Summary()


def _on_folder(settings: Settings, report: Report) -> Summary:
    for name in _NEED_A_PAIR:
        if getattr(settings, name):
            raise InputError(f"`train` needs AFTER with {option_name(name)}; name the later raster too.")
    check_outputs("train", settings)
    start = open_model(settings)
    with open_dataset(settings, report, start.card.classes if start else ()) as dataset, Staging() as staging:
        outputs = check_outputs("train", settings, dataset.files)
        weights.require_weights()
        learned = learn_on(dataset.source, dataset.supervision, start, settings, report)
        if not is_leader():
            return Summary()
        stage_model(learned.model, outputs["output"], staging)
        return _summary(learned.model, dataset.notes + learned.notes).model_copy(update={"files": outputs})


def _summary(model: Model, notes: list[str]) -> Summary:
    return Summary(threshold=model.card.threshold, quality=model.card.quality, notes=notes)
