"""A data set's folder as one source of pixels with complete supervision."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
from affine import Affine

from clickchange.datasets.labels import Labels
from clickchange.datasets.layouts import Example, find_examples
from clickchange.datasets.legends import Legend, legend_of
from clickchange.datasets.masks import PlacedMask
from clickchange.datasets.sheet import Sheet
from clickchange.imagery.files.source import Source
from clickchange.imagery.pair import AlignedPair, open_pair
from clickchange.settings import Settings
from clickchange.vectors.grid import Grid, moved
from clickchange.vectors.shapes import to_shape
from clickchange_training.errors import InputError
from clickchange_training.progress import Progress, Report, silent
from clickchange_training.source import PixelSource
from clickchange_training.supervision import Click, Supervision

MOST_PAIRS, MOST_PIXELS = 400, 128e6  # of a larger data set, a seeded draw is used
_STAGE = "Opening the data set"


@dataclass(frozen=True)
class Dataset:
    source: PixelSource
    supervision: Supervision
    files: tuple[Path, ...]
    notes: list[str]


@contextmanager
def open_dataset(settings: Settings, report: Report = silent, known: Sequence[str] = ()) -> Iterator[Dataset]:
    """The folder is `settings.before`. Classes are spelt as in `known`, a model's, if there."""
    folder = cast(Path, settings.before)
    examples = find_examples(folder, bool(settings.classes))
    drawn = _draw(examples, settings)
    pairs, masks, refusals = _open(drawn, settings, report)
    legend = legend_of([(mask.labels, mask.boxes) for mask in masks], folder, settings.classes, known)

    places = ", ".join(str(path.parent.relative_to(folder)) for path in _files(examples[0]))
    share = "" if len(drawn) == len(examples) else f", drawn by --seed from its {len(examples):,}"
    notes = [f"Pairs used from {folder} ({places}): {len(pairs):,}{share}.", *legend.notes]
    if refusals:
        notes.append(f"Pairs left out: {len(refusals):,}. The first is {refusals[0]}")
    with closing(Sheet(pairs)) as sheet:
        files = tuple(file for example in examples for file in _files(example))
        yield Dataset(sheet, _supervision(sheet, masks, legend, report), files, notes)


def _files(example: Example) -> tuple[Path, ...]:
    return example.before, example.after, *example.labels


def _draw(examples: list[Example], settings: Settings) -> dict[Example, Labels]:
    """As many pairs as the bounds allow. A damaged file, or one that does not match its partners, is refused."""
    drawn: dict[Example, Labels] = {}
    pixels = 0
    for index in np.random.default_rng(settings.seed).permutation(len(examples))[:MOST_PAIRS]:
        example = examples[index]
        with closing(Labels(example.labels, bool(settings.classes))) as labels:
            shapes = [_shape(example.before), _shape(example.after), *labels.shapes]
        for file, (height, width) in zip(_files(example), shapes, strict=True):
            if (height, width) != shapes[1]:
                sizes = f"{width} x {height} pixels and {example.after} has {shapes[1][1]} x {shapes[1][0]}"
                raise InputError(f"{file} has {sizes}; cut a pair and its labels alike.")
        drawn[example] = labels
        pixels += shapes[1][0] * shapes[1][1]
        if pixels >= MOST_PIXELS:
            break
    return drawn


def _shape(path: Path) -> tuple[int, int]:
    with closing(Source(path)) as source:
        return source.frame.height, source.frame.width


def _open(
    drawn: dict[Example, Labels], settings: Settings, report: Report
) -> tuple[list[AlignedPair], list[PlacedMask], list[str]]:
    """Each pair as `detect` would open it. Tiled data sets have blank pairs, which are left out with their reasons."""
    pairs: list[AlignedPair] = []
    masks, refusals = [], []
    for done, (example, labels) in enumerate(drawn.items()):
        report(Progress(_STAGE, 0.7 * done / len(drawn), f"pair {done + 1:,} of {len(drawn):,}"))
        own = settings.model_copy(update={"before": example.before, "after": example.after})
        try:
            pair = open_pair(own)
        except InputError as error:
            refusals.append(f"{example.after}: {error}")
            continue
        pair.close()  # a read opens its files again
        if pairs and pair.bands != pairs[0].bands:
            raise InputError(
                f"{example.after} has the bands {', '.join(pair.bands)} and other pairs have "
                f"{', '.join(pairs[0].bands)}; remove it, or choose bands that all have with --bands."
            )
        pairs.append(pair)
        masks.append(PlacedMask(labels, own, Grid(pair.transform, pair.crs, pair.shape)))
    if not pairs:
        raise InputError(refusals[0])
    return pairs, masks, refusals


def _supervision(sheet: Sheet, masks: list[PlacedMask], legend: Legend, report: Report) -> Supervision:
    clicks, areas, complete = [], [], True
    for done, (place, mask) in enumerate(zip(sheet.places, masks, strict=True), 1):
        verdicts, labelled = mask.outlines(legend)
        offset = Affine.translation(place.x, place.y)
        clicks += [
            Click(each.x + place.x, each.y + place.y, True, to_shape(moved(each.shape, offset)), *each.classes)
            for each in verdicts
        ]
        complete &= labelled.area > place.width * place.height - 0.25
        if labelled.area:
            areas.append(to_shape(moved(labelled, offset)))
        report(Progress(_STAGE, 0.7 + 0.3 * done / len(masks)))
    return Supervision(tuple(clicks), complete, () if complete else tuple(areas))
