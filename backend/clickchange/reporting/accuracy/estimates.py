"""Precision, recall and the true area of change from a stratified sample.

The estimates are those of Olofsson et al. (2014), in the form that Stehman (2014) gives for strata that differ from
the map's classes. The usual intervals, two standard errors wide, have no width in a stratum without errors, and most
samples of a large unchanged stratum have none. So each stratum's shares are drawn from their mid-p confidence
distributions, and the intervals are the percentiles of what follows from them.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

LEVEL = 0.95
_DRAWS = 20_000


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Accuracy:
    """Precision is None if no answer lies on mapped change, recall if no answer says that the ground changed."""

    area: Estimate
    precision: Estimate | None
    recall: Estimate | None

    @property
    def shares(self) -> dict[str, Estimate]:
        return {name: each for name, each in (("precision", self.precision), ("recall", self.recall)) if each}


def estimate(areas: NDArray[np.float64], counts: NDArray[np.intp], mapped_area: float) -> Accuracy:
    """`counts[stratum, mapped, changed]` are answers, of which each stratum has some; `areas` are the strata's."""
    rng = np.random.default_rng(0)
    cells = areas[:, None, None] * counts / counts.sum(axis=(1, 2), keepdims=True)
    hits, mapped, true = cells[:, 1, 1].sum(), cells[:, 1].sum(), cells[..., 1].sum()

    labelled = counts.sum(axis=2)
    weights = rng.gamma(labelled, size=(_DRAWS, *labelled.shape))
    sizes = areas[:, None] * weights / weights.sum(axis=2, keepdims=True)
    changed = sizes * _shares(counts[..., 1], labelled, rng)
    # Change that was mapped after the draw may hold no point at all; then any share of it may be right.
    unsampled = np.maximum(mapped_area - sizes[..., 1].sum(axis=1), 0)
    hit_draws = changed[..., 1].sum(axis=1) + unsampled * rng.random(_DRAWS)
    mapped_draws = sizes[..., 1].sum(axis=1) + unsampled
    true_draws = (areas * _shares(counts[..., 1].sum(axis=1), labelled.sum(axis=1), rng)).sum(axis=1)
    return Accuracy(
        _interval(true, true_draws),
        _ratio(hits, mapped, hit_draws, mapped_draws),
        _ratio(hits, true, hit_draws, hit_draws + changed[..., 0].sum(axis=1)),
    )


def _shares(yes: NDArray[np.intp], answers: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.float64]:
    """An even mixture of the two beta distributions that give Clopper and Pearson's limits."""
    extra = rng.integers(2, size=(_DRAWS, *yes.shape))
    ayes, noes = rng.gamma(yes + extra), rng.gamma(answers - yes + 1 - extra)
    return ayes / (ayes + noes)


def _ratio(part: float, whole: float, parts: NDArray[np.float64], wholes: NDArray[np.float64]) -> Estimate | None:
    return _interval(part / whole, parts[wholes > 0] / wholes[wholes > 0]) if whole else None


def _interval(value: float, draws: NDArray[np.float64]) -> Estimate:
    low, high = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))
