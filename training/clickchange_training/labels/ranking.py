"""Which of a click's candidates is the object: each one's own evidence, and agreement among the clicks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from clickchange_training import shapes
from clickchange_training.labels.candidates import Candidate
from clickchange_training.supervision import Click

BINS_PER_OCTAVE = 10
SIZE_TOLERANCE = 0.4  # octaves
SWALLOWED_CHANGE = 0.5  # mild, since a flood takes many clicks
SWALLOWED_REJECTION = 3.0


def rank(
    clicks: Sequence[Click], candidates: Sequence[Sequence[Candidate]], others: Sequence[Click]
) -> list[NDArray[np.float64]]:
    """For each click, the probability of each of its candidates.

    The clicks vote on how large the objects are and on which date shows them; a candidate gains from the votes for
    its size and date, and loses if it swallows one of the `others`.
    """
    places = np.array([(other.x, other.y) for other in others]).reshape(-1, 2)
    changes = np.array([other.change for other in others], bool)
    own = np.array(
        [
            candidate.evidence - _swallowing(candidate, click, places, changes)
            for click, group in zip(clicks, candidates, strict=True)
            for candidate in group
        ]
    )
    flat = [candidate for group in candidates for candidate in group]
    splits = np.cumsum([len(group) for group in candidates])[:-1]
    sizes = np.rint(np.log2([candidate.size for candidate in flat]) * BINS_PER_OCTAVE).astype(int)
    sizes -= sizes.min()
    dates = np.array([candidate.date == "after" for candidate in flat], int)
    spread = SIZE_TOLERANCE * BINS_PER_OCTAVE

    scores = own
    for _ in range(3):
        votes = np.concatenate([softmax(group) for group in np.split(scores, splits)]) / len(clicks)
        by_size = gaussian_filter1d(np.bincount(sizes, votes), spread, mode="constant") * spread * np.sqrt(2 * np.pi)
        by_date = np.bincount(dates, votes)
        scores = own + _gain(by_size[sizes]) + np.log(by_date[dates] + 0.05)
    return [softmax(2 * group) for group in np.split(scores, splits)]


def like(candidates: Sequence[Candidate], sizes: Sequence[float]) -> list[Candidate]:
    """The candidates, best first, given the sizes of the outlines that the user has accepted so far."""

    def score(candidate: Candidate) -> float:
        octaves = np.log2(np.array(sizes) / candidate.size)
        votes = np.exp(-0.5 * (octaves / SIZE_TOLERANCE) ** 2).sum() + 0.5  # one doubter, so that few say little
        return candidate.evidence + float(_gain(votes / (len(sizes) + 1)))

    return sorted(candidates, key=score, reverse=True)


def _gain(share_of_votes: NDArray[np.float64]) -> NDArray[np.float64]:
    return 0.85 * np.log(share_of_votes + 0.02)


def _swallowing(candidate: Candidate, click: Click, places: NDArray[np.float64], changes: NDArray[np.bool_]) -> float:
    inside = shapes.contains(candidate.shape, places) & (places != (click.x, click.y)).any(1)
    if (inside & (changes != click.change)).any():
        return SWALLOWED_REJECTION
    return SWALLOWED_CHANGE if inside.any() else 0.0
