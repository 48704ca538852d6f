"""Scores from overlaps."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Overlaps:
    """The size of each found and each true object, and of the ground that pairs of them share, in any one unit.

    `shared[k]` belongs to found object `pairs[0][k]` and true object `pairs[1][k]`. The totals count ground once.
    """

    found: NDArray[np.floating]
    true: NDArray[np.floating]
    pairs: tuple[NDArray[np.integer], NDArray[np.integer]]
    shared: NDArray[np.floating]
    found_total: float
    shared_total: float


def scores(overlaps: Overlaps) -> dict[str, float]:
    """In percent. A polygon matches a true object if their IoU is above 0.5; a ratio of nothing to nothing is 0."""
    hits, found, true = overlaps.shared_total, overlaps.found_total, overlaps.true.sum()
    unions = overlaps.found[overlaps.pairs[0]] + overlaps.true[overlaps.pairs[1]] - overlaps.shared
    matches = len(np.unique(overlaps.pairs[1][overlaps.shared > unions / 2]))
    ratios = {
        "precision": (hits, found),
        "recall": (hits, true),
        "f1": (2 * hits, found + true),
        "iou": (hits, found + true - hits),
        "object_f1": (2 * matches, len(overlaps.found) + len(overlaps.true)),
    }
    return _percent({name: _ratio(*terms) for name, terms in ratios.items()})


def class_scores(confusion: NDArray[np.floating]) -> dict[str, float]:
    """In percent, from the ground of both dates by found class (rows) and true class. Class 0 is "unchanged"."""
    total, unchanged, both = confusion.sum(), confusion[0, 0], confusion[1:, 1:]
    changed_iou = _ratio(both.sum(), total - unchanged)
    rest = confusion.copy()  # kappa leaves out the ground that both call unchanged
    rest[0, 0] = 0
    agreement, chance = _ratio(rest.trace(), rest.sum()), _ratio(rest.sum(0) @ rest.sum(1), rest.sum() ** 2)
    shares = {
        "fscd": _ratio(2 * both.trace(), confusion[1:].sum() + confusion[:, 1:].sum()),
        "miou": (changed_iou + _ratio(unchanged, total - both.sum())) / 2,
        "oa": _ratio(confusion.trace(), total),
        "sek": _ratio(agreement - chance, 1 - chance) * math.exp(changed_iou - 1),
    }
    return _percent(shares)


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


def _percent(shares: dict[str, float]) -> dict[str, float]:
    return {name: round(100 * share, 2) for name, share in shares.items()}
