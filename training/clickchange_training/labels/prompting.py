"""Asks SAM2 about clicks, sharing windows between neighbours and remembering the answers between runs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from clickchange_training import cache
from clickchange_training.labels.candidates import Candidate, Date, Window
from clickchange_training.labels.sam import load_sam
from clickchange_training.source import Box, PixelSource
from clickchange_training.supervision import Click
from clickchange_training.weights import SAM2

SIDE = 224
CELL = 96  # the clicks in one cell of this grid share the window around the cell
FORMAT = 2  # raise it when candidates are made or judged differently


class Question(NamedTuple):
    click: Click
    scale: float
    date: Date

    @property
    def box(self) -> Box:
        x, y = ((place / self.scale // CELL + 0.5) * CELL for place in (self.click.x, self.click.y))
        return Box.around(x, y, SIDE)


def prompt(
    source: PixelSource, questions: Iterable[Question], device: torch.device
) -> Iterator[tuple[Question, list[Candidate]]]:
    """The candidates for each question, window by window. No answer depends on the other questions."""
    window = None
    for question in sorted(questions, key=lambda question: (question.scale, question.box.y, question.box.x)):
        click, scale, date = question
        key = ("candidates", FORMAT, SAM2, device.type, source.fingerprint, scale, date, float(click.x), float(click.y))
        if (arrays := cache.recall(key)) is None:
            if window is None or (window.box, window.scale) != (question.box, scale):
                window = Window(source, load_sam(SIDE, device), question.box, scale)
            arrays = _pack(window.candidates([(click.x, click.y, True)], date))
            cache.keep(key, arrays)
        yield question, _unpack(arrays, question)


def _pack(candidates: Sequence[Candidate]) -> cache.Arrays:
    facts = [(len(c.shape), c.size, c.cut_off, c.confidence, c.evidence) for c in candidates]
    rings = {f"{i}.{j}": ring for i, candidate in enumerate(candidates) for j, ring in enumerate(candidate.shape)}
    return {"facts": np.array(facts, float), **rings}


def _unpack(arrays: cache.Arrays, question: Question) -> list[Candidate]:
    candidates = []
    for i, (rings, size, cut_off, *judgement) in enumerate(arrays["facts"].tolist()):
        shape = tuple(arrays[f"{i}.{j}"] for j in range(int(rings)))
        candidates.append(Candidate(shape, question.date, question.scale, size, bool(cut_off), *judgement))
    return candidates
