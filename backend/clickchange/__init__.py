"""Click a few things that changed between two rasters; get every such change as polygons."""

from clickchange.api import (
    demo,
    describe,
    detect,
    distill,
    evaluate,
    label,
    pretrain,
    report,
    run,
    sample,
    spotcheck,
    trace,
    train,
)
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
    "describe",
    "detect",
    "distill",
    "evaluate",
    "label",
    "pretrain",
    "report",
    "run",
    "sample",
    "spotcheck",
    "trace",
    "train",
]
