"""Scores from overlaps."""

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
    return {name: round(float(100 * part / whole), 2) if whole else 0.0 for name, (part, whole) in ratios.items()}
