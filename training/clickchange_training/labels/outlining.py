"""The `label` job: an outline for each clicked change."""

from clickchange_training.devices import choose_device
from clickchange_training.labels.objects import find_objects
from clickchange_training.progress import Report, silent
from clickchange_training.source import PixelSource
from clickchange_training.supervision import Outline, Supervision


def outline_clicks(
    source: PixelSource, supervision: Supervision, *, device: str = "auto", report: Report = silent
) -> list[Outline]:
    objects = find_objects(source, supervision.clicks, choose_device(device)[0], report)
    return [found.outline for found in objects if found.click.change]
