"""A shift between the dates that is constant or varies smoothly, fitted to measurements of which many are wrong."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]  # rows of x and y, in pixels

AGREEMENT = 2.0  # pixels within which a measurement supports a shift
LEAST_SHIFT = 1.5  # pixels; sun and viewing angle alone move edges by nearly this much
LEAST_FOR_FIELD = 10  # measurements
_LENGTHS = (1.0, 0.5, 0.25)  # over which a varying shift may change, as shares of the scene
_NOISES = (1e-3, 2e-2)  # of a measurement, against the variance of the field
_OUTLIER = 3  # times the median error


@dataclass(frozen=True)
class Shift:
    """From a place in AFTER to the same ground in BEFORE: `offset`, plus a Gaussian process if there are `centres`."""

    offset: tuple[float, float]
    centres: Points | None = None
    weights: Points | None = None
    extent: float = 1.0
    length: float = 1.0
    bounds: tuple[Points | None, Points | None] = (None, None)  # far from any measurement, a field could run away

    def __call__(self, points: Points) -> Points:
        if self.centres is None or self.weights is None:
            return np.broadcast_to(self.offset, points.shape)
        field = self.offset + _covariance(points, self.centres, self.extent, self.length) @ self.weights
        return np.asarray(np.clip(field, *self.bounds))


def _covariance(first: Points, second: Points, extent: float, length: float) -> Points:
    """A plane plus smooth bumps."""
    first, second = first / extent - 0.5, second / extent - 0.5
    products = first @ second.T
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * products
    return np.asarray(4 * (1 + products) + np.exp(-squares / (2 * length**2)))


def fit_shift(places: Points, measured: Points, extent: float, coarseness: float) -> Shift | None:
    """The simplest shift that most measurements support, or None if leaving the dates alone does about as well.

    `extent` is the scene's longer side, and `coarseness` the side of the coarser date's pixel.
    """
    if not len(places):
        return None
    apart = np.linalg.norm(measured[:, None] - measured, axis=2)
    commonest = measured[np.minimum(apart, 2 * AGREEMENT * coarseness).sum(axis=1).argmin()]
    near = np.linalg.norm(measured - commonest, axis=1) < 2 * AGREEMENT * coarseness
    offset = np.round(np.median(measured[near], axis=0))  # whole pixels need no resampling
    errors = np.linalg.norm(measured - offset, axis=1) / coarseness
    constant = Shift((float(offset[0]), float(offset[1])))
    if len(places) >= LEAST_FOR_FIELD:
        fields = [_fit_field(places, measured, constant, extent, *form) for form in product(_LENGTHS, _NOISES)]
        field, field_errors = min(fields, key=lambda fitted: np.minimum(fitted[1], 3 * AGREEMENT).mean())
        usual, without = np.percentile(field_errors, 70) / coarseness, np.percentile(errors, 70)
        if usual < 2 * AGREEMENT and without > LEAST_SHIFT + 1.5 * usual:
            return field
    unshifted = np.linalg.norm(measured, axis=1) / coarseness
    supported = near.mean() > 0.5 and np.median(errors) < 0.6 * np.median(unshifted)
    return constant if supported and np.hypot(*offset) >= LEAST_SHIFT * coarseness else None


def _fit_field(
    places: Points, measured: Points, base: Shift, extent: float, length: float, noise: float
) -> tuple[Shift, Points]:
    """A field without its outliers, and how far it misses each measurement when it is fitted without that one."""
    kept, errors = np.arange(len(places)), np.full(len(places), np.inf)
    while True:
        covariance = _covariance(places[kept], places[kept], extent, length) + noise * np.eye(len(kept))
        inverse = np.linalg.inv(covariance)
        weights = inverse @ (measured[kept] - base.offset)
        errors[kept] = np.linalg.norm(weights, axis=1) / np.diag(inverse)
        if errors[kept].max() < max(AGREEMENT, _OUTLIER * np.median(errors[kept])) or len(kept) <= 0.6 * len(places):
            low, high = np.percentile(measured[kept], (10, 90), axis=0)
            bounds = low - 0.3 * (high - low), high + 0.3 * (high - low)
            return Shift(base.offset, places[kept], weights, extent, length, bounds), errors
        kept = np.delete(kept, (errors[kept] * np.sqrt(np.diag(inverse))).argmax())
