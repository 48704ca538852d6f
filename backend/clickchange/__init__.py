"""Click a few things that changed between two rasters; get every such change as polygons."""

from clickchange.api import demo, detect, evaluate, label, run, sample, trace, train
from clickchange.settings import Settings
from clickchange.summary import Summary
from clickchange_training.errors import InputError
from clickchange_training.progress import Progress

__all__ = [
    "InputError",
    "Progress",
    "Settings",
    "Summary",
    "demo",
    "detect",
    "evaluate",
    "label",
    "run",
    "sample",
    "trace",
    "train",
]
