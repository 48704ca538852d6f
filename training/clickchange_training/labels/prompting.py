"""Asks SAM2 about clicks, sharing windows between neighbours and remembering the answers between runs."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from clickchange_training import cache
from clickchange_training.labels.candidates import DATES, Candidate, Window
from clickchange_training.labels.sam import load_sam
from clickchange_training.source import Box, PixelSource
from clickchange_training.supervision import Click
from clickchange_training.weights import SAM2

SIDE = 224
CELL = 96  # the clicks in one cell of this grid share the window around the cell
FORMAT = 1  # raise it when candidates are made or judged differently


def prompt(
    source: PixelSource, clicks: Sequence[Click], scale: float, device: torch.device
) -> Iterator[tuple[Click, list[Candidate]]]:
    """Each click with its candidates at one scale, in no set order. They don't depend on the other clicks."""
    window = None
    for click in sorted(clicks, key=lambda click: (click.y / scale // CELL, click.x / scale // CELL)):
        key = ("candidates", FORMAT, SAM2, device.type, source.fingerprint, scale, float(click.x), float(click.y))
        if (arrays := cache.recall(key)) is None:
            x, y = ((place / scale // CELL + 0.5) * CELL for place in (click.x, click.y))
            box = Box.around(x, y, SIDE)
            if window is None or window.box != box:
                window = Window(source, load_sam(SIDE, device), box, scale)
            arrays = _pack(window.candidates([(click.x, click.y, True)]))
            cache.keep(key, arrays)
        yield click, _unpack(arrays, scale)


def _pack(candidates: Sequence[Candidate]) -> cache.Arrays:
    facts = [(DATES.index(c.date), len(c.shape), c.size, c.cut_off, c.confidence, c.evidence) for c in candidates]
    rings = {f"{i}.{j}": ring for i, candidate in enumerate(candidates) for j, ring in enumerate(candidate.shape)}
    return {"facts": np.array(facts, float), **rings}


def _unpack(arrays: cache.Arrays, scale: float) -> list[Candidate]:
    return [
        Candidate(tuple(arrays[f"{i}.{j}"] for j in range(int(rings))), DATES[int(date)], scale, size, bool(cut), *rest)
        for i, (date, rings, size, cut, *rest) in enumerate(arrays["facts"].tolist())
    ]
