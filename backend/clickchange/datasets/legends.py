"""What the values of label rasters mean, decided from how often each occurs in all of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clickchange.datasets.labels import SECOND_COLOURS, Labels
from clickchange.detection.levels import CERTAIN, UNSEEN, Levels, with_classes
from clickchange.vectors.classes import MOST_CLASSES, NUMBERED, coded_classes, one_spelling
from clickchange_training.errors import InputError
from clickchange_training.source import Box

IGNORED = 255  # among small codes, the usual mark of ground that nobody labelled


@dataclass(frozen=True)
class Legend:
    """`levels` has an axis for each plane of values. `classes` are by code, and empty for masks of change alone."""

    levels: Levels
    classes: tuple[str | None, ...]
    notes: list[str]

    def read(self, labels: Labels, box: Box) -> Levels:
        """A tile as a detector would give it, but certain."""
        planes, known = labels.read(box)
        levels = np.where(known, self.levels[tuple(planes)], np.uint8(UNSEEN))
        if not self.classes:
            return levels
        firsts = np.array([self.classes.index(name) for name in self.classes], np.uint8)  # codes may share a name
        return with_classes(levels, firsts.take(planes, mode="clip"))


def legend_of(
    parts: Sequence[tuple[Labels, Iterable[Box]]],
    origin: Path,
    given: Sequence[str] | None,
    known: Sequence[str] = (),
    required: bool = True,
) -> Legend:
    """`given` are the names of --classes, and `known` those of a model. If `required`, something must have changed."""
    dates = parts[0][0].dates
    if given and dates == 1:
        raise InputError(f"--classes needs class codes for both dates, and {origin} has one mask of change; omit it.")
    counts = np.zeros(256**dates, np.int64)
    for labels, boxes in parts:
        if labels.dates != dates:
            raise InputError(f"{labels.paths[0]} has other bands than {parts[0][0].paths[0]}; save all labels alike.")
        for planes, seen in map(labels.read, boxes):
            values = planes[0] if dates == 1 else planes[0] * np.uint16(256) + planes[1]
            counts += np.bincount(values[seen], minlength=len(counts))
        labels.close()
    if dates == 1:
        legend = _of_change(counts, origin)
    else:
        usual = list(SECOND_COLOURS)[1:] if any(labels.coloured for labels, _ in parts) else NUMBERED
        names = [name for name, _ in one_spelling(((name, None) for name in coded_classes(given or usual)), known)]
        legend = _of_classes(counts.reshape(256, 256), (None, *names), origin)
    if required and not counts[legend.levels.ravel() == CERTAIN].any():
        raise InputError(f"{origin} marks no change on the imagery; check its values, its nodata value and its CRS.")
    return legend


def _of_change(counts: NDArray[np.int64], origin: Path) -> Legend:
    present = set(np.flatnonzero(counts).tolist())
    levels, notes = np.full(256, CERTAIN, np.uint8), []
    levels[0] = 0
    if IGNORED in present and 0 < max(present - {IGNORED}, default=0) <= MOST_CLASSES:
        levels[IGNORED] = UNSEEN
        present.remove(IGNORED)
        notes.append(f"{origin} holds both small codes and {IGNORED}, which was read as not labelled.")
    elif counts[192:].sum() > counts[64:192].sum():  # white on black, with what JPEG or resampling left between
        levels[:128] = 0
    if present == {1, 2}:
        levels[1] = 0
        notes.append(f"{origin} holds only 1 and 2, which were read as unchanged and changed.")
    return Legend(levels, (), notes)


def _of_classes(counts: NDArray[np.int64], classes: tuple[str | None, ...], origin: Path) -> Legend:
    highest = np.flatnonzero((counts.sum(axis=0) + counts.sum(axis=1))[:IGNORED]).max(initial=0)
    if highest >= len(classes):
        raise InputError(
            f"{origin} holds the class code {highest}, and only 1 to {len(classes) - 1} have names; "
            f"number the classes from 1 to at most {MOST_CLASSES}, and name them all with --classes."
        )
    levels, notes = np.full((256, 256), CERTAIN, np.uint8), []
    alike = np.zeros((256, 256), bool)
    alike[: len(classes), : len(classes)] = np.equal.outer(np.array(classes), np.array(classes))
    labelled = counts[1:IGNORED, 1:IGNORED].sum()
    same = (counts * alike)[1:, 1:].sum()
    if same > max(labelled - same, counts[0, 0]) or (same and not counts[0, 0]):
        levels[alike] = 0
        levels[0] = levels[:, 0] = UNSEEN
        notes.append(f"{origin} was read as two full land cover maps: change is where they differ, and 0 is unknown.")
    else:
        levels[0, 0] = 0
    levels[IGNORED] = levels[:, IGNORED] = UNSEEN
    return Legend(levels, classes, notes)
