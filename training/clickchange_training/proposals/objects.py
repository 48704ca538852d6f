"""The best candidates as single objects: SAM2 outlines the peaks, and its outlines are drawn into the scores."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import ceil

import cv2
import numpy as np
import torch

from clickchange_training import cache, shapes
from clickchange_training.labels.candidates import DATES, Candidate, Date
from clickchange_training.labels.prompting import Question, prompt
from clickchange_training.progress import Progress, Report
from clickchange_training.proposals.distances import Floats
from clickchange_training.proposals.peaks import Peak, disc
from clickchange_training.proposals.scoring import THRESHOLD, Scorer
from clickchange_training.proposals.tuning import Tuning
from clickchange_training.source import Box
from clickchange_training.supervision import Click, Shape

PILOT_PEAKS = 8  # these are outlined on both dates, and the rest on each date that shows a fair share of them
FAIR_SHARE = 0.25
LEAST_CONFIDENCE = 0.3  # of SAM2's
AGREED = 0.7  # the share of an outline that must be above the cut
SAME_OBJECT = 0.25
THICKEST = 16  # SAM2's pixels from an object's middle to its edge; more earns no more merit
BEST, WORST = 1.0, 0.88  # the rank scores of the outlined objects


@dataclass(frozen=True, eq=False)
class Outlined:
    shape: Shape
    date: Date
    merit: float


def outline_peaks(
    scorer: Scorer, peaks: Sequence[Peak], looks: int, device: torch.device, report: Report
) -> list[Shape]:
    """Distinct objects, best first, from the first peaks. A look is one peak on one date."""
    done = count(1)

    def outlined(some: Sequence[Peak], dates: Sequence[Date]) -> list[Outlined]:
        """Each peak's best outline. The peaks are asked about together, so that neighbours share SAM2's window."""
        questions = [Question(Click(peak.x, peak.y), scorer.tuning.look, date) for peak in some for date in dates]
        offers: dict[tuple[float, float], list[Outlined]] = {(peak.x, peak.y): [] for peak in some}
        for question, candidates in prompt(scorer.source, questions, device):
            offers[question.click.x, question.click.y] += _agreed(candidates, scorer)
            report(Progress("Outlining", next(done) / min(looks + 1, len(DATES) * len(peaks))))
        return [max(offered, key=lambda each: each.merit) for offered in offers.values() if offered]

    report(Progress("Outlining", 0))
    pilots = min(PILOT_PEAKS, looks // len(DATES))
    found = outlined(peaks[:pilots], DATES)
    shown = Counter(each.date for each in found)
    dates = [date for date in DATES if shown[date] >= FAIR_SHARE * len(found)]
    found += outlined(peaks[pilots : pilots + ceil((looks - pilots * len(DATES)) / len(dates))], dates)
    cache.trim()
    report(Progress("Outlining", 1))
    distinct: list[Shape] = []
    for each in sorted(found, key=lambda each: -each.merit):
        if not any(_same_object(each.shape, other) for other in distinct):
            distinct.append(each.shape)
    return distinct


def _agreed(candidates: Sequence[Candidate], scorer: Scorer) -> Iterator[Outlined]:
    """The outlines that the distances bear out. Merit goes to whole, compact objects whose features changed."""
    tuning = scorer.tuning
    for each in candidates:
        if each.cut_off or each.confidence < LEAST_CONFIDENCE or each.size < tuning.smallest * tuning.scale:
            continue
        box = shapes.bounds(each.shape, tuning.scale).clipped(scorer.image)
        inside = shapes.burn(each.shape, box, tuning.scale) > 0.5
        if not inside.any() or (scorer(box).rank[inside] > THRESHOLD).mean() < AGREED:
            continue
        radius = cv2.distanceTransform(np.pad(inside, 1).view(np.uint8), cv2.DIST_L2, 5).max() * tuning.scale
        roundness = np.pi * (radius / each.size) ** 2
        merit = np.log2(min(radius / tuning.look, THICKEST)) + roundness + 1.5 * each.confidence
        yield Outlined(each.shape, each.date, float(merit + 5 * scorer.features(box)[inside].mean()))


def _same_object(one: Shape, other: Shape) -> bool:
    box, scale = shapes.grid_around(one)
    if shapes.bounds(other, scale).clipped(box).empty:
        return False
    first, second = shapes.burn(one, box, scale), shapes.burn(other, box, scale)
    return bool((first * second).sum() >= SAME_OBJECT * min(first.sum(), (shapes.size_of(other) / scale) ** 2))


def draw_objects(scores: Floats, box: Box, objects: Sequence[Shape], tuning: Tuning) -> None:
    """Give each object its rank in the scores of `box`.

    The blur around it is cleared first, and a gap parts it from its neighbours, so that it is traced alone.
    """
    blur = round(0.7 * tuning.smallest)
    near = []
    for shape, score in zip(objects, np.linspace(BEST, WORST, len(objects)), strict=True):
        around = shapes.bounds(shape, tuning.scale).grown(blur + 1)
        if not (shared := around.clipped(box)).empty:
            cover = np.clip(2 * shapes.burn(shape, around, tuning.scale) - 0.5, 0, 1)
            near.append((scores[shared.within(box)], shared.within(around), cover, score))
    for radius, drawn in ((blur, 0), (1, 1)):
        for target, part, cover, score in reversed(near):
            reached = cv2.dilate((cover > 0).view(np.uint8), disc(radius))[part] > 0
            target[reached] = drawn * score * cover[part][reached]
