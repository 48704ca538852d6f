"""`run`: from clicks to polygons."""

from clickchange.jobs.detect import stage_detection
from clickchange.jobs.inputs import open_inputs
from clickchange.jobs.learning import learn_from, stage_lesson
from clickchange.output.staging import Staging
from clickchange.ranks import is_leader
from clickchange.settings import Settings
from clickchange.summary import Summary
from clickchange_training.progress import Report


def run(settings: Settings, report: Report) -> Summary:
    with open_inputs("run", settings) as inputs, Staging() as staging:
        lesson = learn_from(inputs, report)
        if not is_leader():
            return Summary()
        stage_lesson(lesson, inputs, settings.save_model, staging)
        summary = stage_detection(inputs, lesson.model, lesson.verdicts, staging, report)
        summary.notes[:0] = lesson.notes
        return inputs.concluded(summary)
