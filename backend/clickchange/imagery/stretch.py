"""Normalises each band of each date, so that the same unchanged ground has the same values on both.

Quantiles of a whole date would follow what changed: a flood would make the dry land of that date look brighter.
So they are taken over ground that kept its texture, which no gain or offset between the dates can disguise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from clickchange.imagery.resampling import Pixels

FIFTH = np.linspace(0.01, 0.2, 39)  # quantiles, whose mean is far steadier from sample to sample than any one of them
LOW, HIGH = 0.14, 0.7  # what the darkest and the brightest fifth become
BRIGHTEST = 98  # the percentile of either whole date that should stay under 1: new roofs may outshine all old ground
MOST_DIMMING = 1.4  # to that end; cloud or snow must not flatten the rest
NEIGHBOURHOOD = (15, 15)  # pixels over which the dates' texture is compared
UNLIKE, ALIKE = 0.25, 0.65  # correlations between which ground goes from counting hardly at all to counting fully
LEAST_WEIGHT = 0.0005  # with nothing alike, all ground counts the same
FAR_APART = 0.4  # such pixels changed, though their neighbourhood did not


@dataclass(frozen=True)
class Stretch:
    """A gain and an offset for each band."""

    gain: NDArray[np.float32]
    offset: NDArray[np.float32]

    def apply(self, values: NDArray[Any], out: NDArray[np.float32]) -> None:
        for plane, target, gain, offset in zip(values, out, self.gain, self.offset, strict=True):
            np.multiply(plane, gain, out=target)
            target += offset


def fit_stretches(samples: Sequence[tuple[Pixels, Pixels]]) -> tuple[Stretch, Stretch]:
    """From boxes of BEFORE and AFTER that show the same ground."""
    kept = [(before.mask & after.mask)[::2, ::2] for before, after in samples]
    likeness = np.concatenate([_likeness(*pair)[::2, ::2][valid] for pair, valid in zip(samples, kept, strict=True)])
    weights = np.clip((likeness - UNLIKE) / (ALIKE - UNLIKE), 0, 1) ** 2
    dates = [
        np.hstack([pixels.values[:, ::2, ::2][:, valid] for pixels, valid in zip(date, kept, strict=True)], dtype=float)
        for date in zip(*samples, strict=True)
    ]
    orders = [np.argsort(values, axis=1) for values in dates]

    def fit() -> list[Stretch]:
        return [_stretch(values, order, weights + LEAST_WEIGHT) for values, order in zip(dates, orders, strict=True)]

    def stretched(stretches: list[Stretch]) -> list[NDArray[np.float64]]:
        return [values * one.gain[:, None] + one.offset[:, None] for values, one in zip(dates, stretches, strict=True)]

    first, second = stretched(fit())
    weights *= np.clip(2 - 2 * np.abs(first - second).mean(axis=0) / FAR_APART, 0, 1)
    matched = fit()
    brightest = max(np.percentile(values.mean(axis=0), BRIGHTEST) for values in stretched(matched))
    dimming = float(np.clip(brightest, 1, MOST_DIMMING))
    before, after = (Stretch(one.gain / dimming, one.offset / dimming) for one in matched)
    return before, after


def _likeness(before: Pixels, after: Pixels) -> NDArray[np.float32]:
    """The correlation of the dates' detail around each pixel, averaged over the first bands."""
    valid = (before.mask & after.mask).view(np.uint8)
    clear = cv2.erode(valid, np.ones((5, 5), np.uint8))
    correlations = []
    for planes in zip(before.values[:4], after.values[:4], strict=True):
        first, second = ((plane - cv2.blur(plane, (5, 5))) * clear for plane in np.array(planes, np.float32))
        across, one, other = (cv2.blur(each, NEIGHBOURHOOD) for each in (first * second, first**2, second**2))
        spread = np.sqrt(np.maximum(one, 0)) * np.sqrt(np.maximum(other, 0))
        correlations.append(np.divide(across, spread, out=np.zeros_like(across), where=spread > 1e-4 * spread.max()))
    return np.asarray(np.mean(correlations, axis=0), np.float32)


def _stretch(values: NDArray[np.float64], order: NDArray[np.intp], weights: NDArray[Any]) -> Stretch:
    ranges = []
    for band, ranks in zip(values, order, strict=True):
        below = np.cumsum(weights[ranks], dtype=float)
        low, high = band[ranks[np.searchsorted(below, below[-1] * np.array([FIFTH, 1 - FIFTH]))]].mean(axis=1)
        ranges.append((low, high - low or np.ptp(band) or 1.0))
    lows, spans = np.array(ranges).T
    gain = (HIGH - LOW) / spans
    return Stretch(gain.astype(np.float32), (LOW - lows * gain).astype(np.float32))
