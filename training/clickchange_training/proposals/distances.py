"""How far apart the dates are, in the encoder's features and in the spectrum."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from clickchange_training.networks.guide import Guide
from clickchange_training.source import Patch

Floats = NDArray[np.float32]

SMOOTHING = 1.5  # working pixels
STRONGEST = 0.85  # the quantile above which patches count as examples of the scene's change
RIDGE = 2.0  # in mean variances of a feature
ROUNDS = 3
TYPICAL_SHARE = 0.7
REVERSED = 0.5  # what the typical change counts for when it runs backwards, as a demolition among new houses does
UNTYPICAL = 0.6  # what any other change counts for at least
SURELY_CHANGED = 0.4  # a strength that light and season seldom reach
CROWDED = (0.3, 0.5)  # between these shares of such patches, the typical direction loses its say


def spectral_distance(patch: Patch) -> Floats:
    """The root mean square of the difference over all bands, smoothed."""
    return cv2.GaussianBlur(np.sqrt(np.square(patch.after - patch.before).mean(0)), (0, 0), SMOOTHING)


def feature_differences(guide: Guide, patch: Patch, rgb: tuple[int, int, int], device: torch.device) -> Floats:
    """The later unit feature vector less the earlier one: rows x columns x width."""
    pictures = torch.from_numpy(np.stack([patch.before, patch.after])[:, list(rgb)]).to(device)
    before, after = torch.nn.functional.normalize(guide(pictures).float(), dim=1)
    return (after - before).permute(1, 2, 0).cpu().numpy()


def cosine_distance(differences: Floats) -> Floats:
    return np.square(differences).sum(-1) / 2


@dataclass(frozen=True)
class Typical:
    """The direction in feature space that the scene's strongest changes share.

    Light and season move features every way, while real changes recur: many plots become houses, or fields water.
    Where much of the scene changed, its strongest changes are a chance part of that, and `trust` in them falls to 0.
    """

    direction: Floats
    trust: float

    @classmethod
    def fit(cls, differences: Floats, strength: Floats) -> "Typical":
        """A linear discriminant of the strongest of N patches, fitted again on those that it ranks highest."""
        trust = float(np.interp((strength > SURELY_CHANGED).mean(), CROWDED, (1, 0)))
        centred = (differences - differences.mean(0)).astype(np.float64)
        covariance = centred.T @ centred / len(centred)
        inverse = np.linalg.inv(covariance + (RIDGE * covariance.diagonal().mean() + 1e-12) * np.eye(len(covariance)))
        for _ in range(ROUNDS):
            direction = inverse @ centred[strength >= np.quantile(strength, STRONGEST)].mean(0)
            strength = differences @ direction
        reach = np.quantile(np.abs(strength), 0.99)
        gain = np.quantile(cosine_distance(differences), 0.99) / reach if reach else 0.0  # to the same units
        return cls((direction * gain).astype(np.float32), trust)

    def distance(self, differences: Floats) -> Floats:
        """The cosine distance, with more weight on changes of the typical kind."""
        plain, along = cosine_distance(differences), differences @ self.direction
        weighed = (1 - TYPICAL_SHARE) * plain + TYPICAL_SHARE * np.maximum(along, -REVERSED * along)
        return self.trust * np.maximum(weighed, UNTYPICAL * plain) + (1 - self.trust) * plain
