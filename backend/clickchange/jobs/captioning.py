"""The learned captioner's part in `train` and in `describe`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from clickchange.captions.levir import find_index, open_pictures, read_index
from clickchange.captions.windows import on_pair, read_windows
from clickchange.imagery.pair import open_pair
from clickchange.jobs.inputs import open_model
from clickchange.output.checks import check_outputs
from clickchange.output.staging import Staging, writing
from clickchange.ranks import is_leader
from clickchange.settings import Settings, option_name
from clickchange.summary import Summary
from clickchange_training import stored
from clickchange_training.captions.card import CAPTIONER_FILE
from clickchange_training.captions.examples import Example
from clickchange_training.errors import InputError
from clickchange_training.progress import Report
from clickchange_training.source import Box, PixelSource

_FOR_DETECTORS = (
    *("points", "outlines", "masks", "classes", "complete", "complete_areas", "from_model", "suggestions"),
    *("perturbations", "surface", "editor"),
)


@dataclass(frozen=True)
class _Course:
    """`refusals` fill up as the examples are read."""

    examples: Iterator[Example]
    count: int
    files: list[Path]
    notes: list[str]
    refusals: list[str]


def wants_captioner(settings: Settings) -> bool:
    if settings.captions is not None:
        return True
    return settings.after is None and settings.before is not None and find_index(settings.before) is not None


def train_captioner(settings: Settings, report: Report) -> Summary:
    for name in _FOR_DETECTORS:
        if getattr(settings, name):
            raise InputError(f"A captioner learns from captions alone; leave out {option_name(name)}.")
    if settings.quality == "best":
        raise InputError("A captioner has only one quality; leave out --quality.")
    check_outputs("train", settings)
    open_model(settings)
    with _open_course(settings) as course:
        outputs = check_outputs("train", settings, course.files)
        from clickchange_training.captions.learning import learn_captions
        from clickchange_training.devices import choose_device
        from clickchange_training.networks.encoder import Encoder

        device, fallback = choose_device(settings.device)
        encoder = Encoder.load(settings.encoder) if settings.encoder else Encoder.pretrained(settings.backbone)
        captioner, notes = learn_captions(
            course.examples,
            course.count,
            encoder,
            steps=settings.steps,
            device=device,
            seed=settings.seed,
            report=report,
        )
    if not is_leader():
        return Summary()
    if course.refusals:
        notes.append(f"Pairs left out: {len(course.refusals):,}. The first is {course.refusals[0]}")
    with Staging() as staging, writing(outputs["output"]):
        captioner.save(staging.path(outputs["output"]))
    return Summary(files=outputs, notes=[*course.notes, *fallback, *notes])


def learned_captions(model: Path, pair: PixelSource, boxes: Sequence[Box], device: str, report: Report) -> list[str]:
    """A sentence for each box of native pixels."""
    contents = stored.read(model, *CAPTIONER_FILE)
    from clickchange_training.captions.captioner import Captioner
    from clickchange_training.devices import choose_device

    sentences = Captioner.of(*contents).describe(pair, boxes, choose_device(device)[0], report)
    return [f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences]


@contextmanager
def _open_course(settings: Settings) -> Iterator[_Course]:
    """The examples come in a seeded order, as the first of them settle which features are kept."""
    order = np.random.default_rng(settings.seed).permutation
    if settings.captions is None:
        index = cast(Path, find_index(cast(Path, settings.before)))
        if settings.mask:
            raise InputError("`train` needs AFTER with --mask; leave it out for a data set's folder.")
        pictures, refusals = read_index(index), list[str]()
        files = [index, *(path for each in pictures for path in (each.before, each.after))]
        examples = open_pictures([pictures[each] for each in order(len(pictures))], settings, refusals)
        yield _Course(examples, len(pictures), files, [], refusals)
        return
    if settings.after is None:
        raise InputError("`train` needs AFTER with --captions; name the later raster too.")
    windows = read_windows(settings.captions)
    with open_pair(settings) as pair:
        placed = on_pair(windows, pair, settings.captions)
        yield _Course((placed[each] for each in order(len(placed))), len(placed), list(pair.files), pair.notes, [])
