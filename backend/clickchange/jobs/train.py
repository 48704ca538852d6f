"""`train`: from clicks to a saved model."""

from clickchange.jobs.inputs import open_inputs
from clickchange.jobs.learning import learn_from, stage_lesson
from clickchange.output.staging import Staging
from clickchange.ranks import is_leader
from clickchange.settings import Settings
from clickchange.summary import Summary
from clickchange_training.progress import Report


def train(settings: Settings, report: Report) -> Summary:
    with open_inputs("train", settings) as inputs, Staging() as staging:
        lesson = learn_from(inputs, report)
        if not is_leader():
            return Summary()
        stage_lesson(lesson, inputs, settings.output, staging)
        return inputs.concluded(Summary(threshold=lesson.model.card.threshold, notes=lesson.notes))
