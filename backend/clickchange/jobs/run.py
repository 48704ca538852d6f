"""`run`: from clicks to polygons."""

from clickchange.jobs.detect import stage_detection
from clickchange.jobs.inputs import open_inputs
from clickchange.jobs.learning import learn_from
from clickchange.output.staging import Staging
from clickchange.settings import Settings
from clickchange.summary import Summary
from clickchange_training.progress import Report


def run(settings: Settings, report: Report) -> Summary:
    with open_inputs("run", settings) as inputs, Staging() as staging:
        if (lesson := learn_from(inputs, settings.save_model, staging, report)) is None:
            return Summary()
        summary = stage_detection(inputs, lesson.model, lesson.verdicts, staging, report)
        summary.notes[:0] = lesson.notes
        return inputs.concluded(summary)
