"""From clicks to soft labels: SAM2 is asked at the zooms that suit the objects, and its best answers are fused."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from clickchange_training import cache, shapes
from clickchange_training.labels.candidates import DATES, Candidate
from clickchange_training.labels.prompting import Question, prompt
from clickchange_training.labels.ranking import rank
from clickchange_training.progress import Progress, Report
from clickchange_training.source import Box, PixelSource
from clickchange_training.supervision import Click, Outline, Shape

# How many of SAM2's pixels across an object is made to be, at each look.
FIRST_LOOK, SECOND_LOOKS, WIDE_LOOK = 28, (32, 22), 6
AGREED = 0.35  # the share of the weight that puts a pixel in the outline; SAM2 more often misses a wing than adds one
PILOT_CLICKS = 6  # these are tried at every zoom, to find the zooms that the rest need
FUSED = 8
WITNESSES = 16
CLOSEST = 2**-1.5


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
        return mask ** (np.log(0.5) / np.log(AGREED)).astype(np.float32)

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


def find_objects(
    source: PixelSource, clicks: Sequence[Click], device: torch.device, report: Report, *, ranking: bool = True
) -> list[Clicked]:
    """One object per click, in their order. An outline that the user gave is taken as it is."""
    bare = [click for click in clicks if click.outline is None]
    changes = [click for click in bare if click.change]
    found: dict[Click, list[Candidate]] = {click: [] for click in bare}
    asked: set[Question] = set()

    def ask(questions: Iterable[Question]) -> None:
        for question, candidates in prompt(source, [q for q in dict.fromkeys(questions) if q not in asked], device):
            found[question.click] += candidates
            asked.add(question)
            report(Progress("Outlining", min(len(asked) / (4 * len(bare) + 4 * len(pilot)), 0.99)))

    def ranked(group: Sequence[Click]) -> dict[Click, NDArray[np.float64]]:
        return dict(zip(group, rank(group, [found[c] for c in group], clicks), strict=True)) if group else {}

    def likeliest(group: Sequence[Click]) -> dict[Click, Candidate]:
        return {click: found[click][weights.argmax()] for click, weights in ranked(group).items()}

    pilot = (changes or bare)[:PILOT_CLICKS]
    ladder = _ladder(source)
    ask(Question(click, scale, date) for click in pilot for scale in ladder for date in DATES)
    if pilot:
        typical = np.median([np.log(best.size / FIRST_LOOK) for best in likeliest(pilot).values()])
        scale = min(ladder, key=lambda scale: abs(np.log(scale) - typical))
        ask(Question(click, scale, date) for click in bare for date in DATES)
    # Each object is looked at again, on its date, at the zooms that suit its own size.
    ask(
        Question(click, max(_rung(best.size * (1 + best.cut_off) / size), CLOSEST), best.date)
        for click, best in likeliest(changes).items()
        for size in SECOND_LOOKS
    )

    found |= {click: [whole] for click, whole in _outsized(source, likeliest(changes), device)}

    chosen = ranked(bare) | ranked(changes)  # rejections hear the changes' votes, but have no say on them
    if not ranking:
        chosen = {c: np.eye(len(found[c]))[np.argmax([each.confidence for each in found[c]])] for c in bare}
    cache.trim()
    report(Progress("Outlining", 1.0))
    return [
        _fuse(click, found[click], chosen[click]) if click.outline is None else Clicked(click, ((click.outline, 1.0),))
        for click in clicks
    ]


def witnesses(source: PixelSource, changes: Sequence[Clicked], device: torch.device, report: Report) -> list[Clicked]:
    """Changes as SAM2 sees them. A given outline tells neither its date nor how sharply its object stands out."""
    seen = [found for found in changes if found.click.outline is None]
    given = [replace(found.click, outline=None) for found in changes if found.click.outline is not None]
    return seen + find_objects(source, given[: max(WITNESSES - len(seen), 0)], device, report)


def _outsized(
    source: PixelSource, bests: dict[Click, Candidate], device: torch.device
) -> Iterator[tuple[Click, Candidate]]:
    """Objects far larger than the rest, like a warehouse among houses, to which the votes on size don't apply.

    At the others' zoom they show only as poor fragments, and a wider look finds them clearly.
    """
    usual = np.median([best.evidence for best in bests.values()] or 0)
    poor = {click: best for click, best in bests.items() if best.evidence < usual - 0.7}
    questions = [Question(click, _rung(best.size / WIDE_LOOK), best.date) for click, best in poor.items()]
    for question, candidates in prompt(source, questions, device):
        whole = max(candidates, key=lambda candidate: candidate.evidence)
        if whole.evidence > usual + 0.2 and whole.size > 3 * poor[question.click].size:
            yield question.click, whole


def _rung(scale: float) -> float:
    """The nearest power of the square root of 2. Few scales mean that neighbouring clicks share windows."""
    return float(2 ** (round(2 * np.log2(scale)) / 2))


def _ladder(source: PixelSource) -> list[float]:
    """The zooms to try first. Enlarging fine imagery shows the facets of a roof, which would outvote the roof."""
    metres = source.pixel_size or 0.5
    steps = (-1, 0) if metres > 1.2 else (0, 1) if metres > 0.15 else (0, 1, 2)
    return [_rung(2 ** (1.5 * step)) for step in steps]


def _fuse(click: Click, candidates: Sequence[Candidate], weights: NDArray[np.float64]) -> Clicked:
    best = [i for i in np.argsort(-weights)[:FUSED] if weights[i] > weights.max() / 20]
    kept = [(candidates[i], float(weights[i] / weights[best].sum())) for i in best]
    return Clicked(
        click,
        tuple((candidate.shape, weight) for candidate, weight in kept),
        score=sum(candidate.score * weight for candidate, weight in kept),
        after=sum(weight for candidate, weight in kept if candidate.date == "after"),
    )
