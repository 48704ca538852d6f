"""From clicks to soft labels: SAM2 is asked at the zooms that suit the objects, and its best answers are fused."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from clickchange_training import cache, shapes
from clickchange_training.labels.candidates import Candidate
from clickchange_training.labels.prompting import SIDE, prompt
from clickchange_training.labels.ranking import rank
from clickchange_training.progress import Progress, Report
from clickchange_training.source import Box, PixelSource
from clickchange_training.supervision import Click, Outline, Shape

ZOOM_STEP = 3.0
PILOT_CLICKS = 8  # these are tried at every zoom, to find the zooms that the rest need
FUSED = 5


@dataclass(frozen=True, eq=False)
class Clicked:
    """The object under a click, as a soft mask: shapes whose weights sum to 1, the likeliest first."""

    click: Click
    parts: tuple[tuple[Shape, float], ...]
    score: float = 1.0
    after: float = 0.5  # the probability that the later date is the one that shows it

    def mask(self, box: Box, scale: float) -> NDArray[np.float32]:
        mask = np.zeros((box.height, box.width), np.float32)
        for shape, weight in self.parts:
            if not (shared := shapes.bounds(shape, scale).clipped(box)).empty:
                mask[shared.within(box)] += weight * shapes.burn(shape, shared, scale)
        return mask

    @cached_property
    def extent(self) -> Shape:
        """All rings of all parts, for their bounds."""
        return tuple(ring for shape, _ in self.parts for ring in shape)

    @cached_property
    def outline(self) -> Outline:
        """Where most of the weight agrees."""
        if len(self.parts) == 1:
            return Outline(self.click, self.parts[0][0], self.score)
        box, scale = shapes.grid_around(self.parts[0][0], 96)
        box = shapes.bounds(self.extent, scale).clipped(box.grown(96))
        mask = shapes.part_at(self.mask(box, scale) > 0.5, self.click.x / scale - box.x, self.click.y / scale - box.y)
        return Outline(self.click, shapes.trace(mask, box, scale), self.score)

    @cached_property
    def size(self) -> float:
        return shapes.size_of(self.outline.shape)


def find_objects(source: PixelSource, clicks: Sequence[Click], device: torch.device, report: Report) -> list[Clicked]:
    """One object per click, in their order. An outline that the user gave is taken as it is."""
    bare = [click for click in clicks if click.outline is None]
    changes = [click for click in bare if click.change]
    found: dict[Click, list[Candidate]] = {click: [] for click in bare}
    asked: set[tuple[Click, int]] = set()

    def ask(group: Sequence[Click], zoom: int) -> None:
        new = [click for click in group if (click, zoom) not in asked]
        for click, candidates in prompt(source, new, ZOOM_STEP**zoom, device):
            found[click] += candidates
            asked.add((click, zoom))
            report(Progress("Outlining", min(len(asked) / (2 * len(bare) + PILOT_CLICKS), 0.99)))

    def ranked(group: Sequence[Click]) -> dict[Click, NDArray[np.float64]]:
        return dict(zip(group, rank(group, [found[c] for c in group], clicks), strict=True)) if group else {}

    pilot = (changes or bare)[:PILOT_CLICKS]
    ladder = _ladder(source)
    for zoom in ladder:
        ask(pilot, zoom)
    support = dict.fromkeys(ladder, 0.0)
    for click, weights in ranked(pilot).items():
        for candidate, weight in zip(found[click], weights, strict=True):
            support[_zoom(candidate)] += weight
    for zoom in ladder:
        if support[zoom] >= 0.4 * max(support.values()):
            ask(bare, zoom)
    for click, weights in ranked(changes).items():  # an object that runs out of its window gets a wider one
        best = found[click][weights.argmax()]
        if best.cut_off and best.scale * SIDE < max(source.shape):
            ask([click], _zoom(best) + 1)

    chosen = ranked(changes) | ranked([click for click in bare if not click.change])
    cache.trim()
    report(Progress("Outlining", 1.0))
    return [
        _fuse(click, found[click], chosen[click]) if click.outline is None else Clicked(click, ((click.outline, 1.0),))
        for click in clicks
    ]


def _ladder(source: PixelSource) -> range:
    """The zooms to try. Pixels of a few centimetres make even a shed too large for the closest ones."""
    first = -1 if source.pixel_size is None else max(-1, round(np.log(0.15 / source.pixel_size) / np.log(ZOOM_STEP)))
    return range(first, first + 3)


def _zoom(candidate: Candidate) -> int:
    return round(np.log(candidate.scale) / np.log(ZOOM_STEP))


def _fuse(click: Click, candidates: Sequence[Candidate], weights: NDArray[np.float64]) -> Clicked:
    best = [i for i in np.argsort(-weights)[:FUSED] if weights[i] > weights.max() / 20]
    kept = [(candidates[i], float(weights[i] / weights[best].sum())) for i in best]
    return Clicked(
        click,
        tuple((candidate.shape, weight) for candidate, weight in kept),
        score=sum(candidate.score * weight for candidate, weight in kept),
        after=sum(weight for candidate, weight in kept if candidate.date == "after"),
    )
