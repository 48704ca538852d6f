"""Keeps neighbouring objects apart."""

import cv2
import numpy as np
from numpy.typing import NDArray

PINHOLE = 16  # pixels; less than the margin of a window, so that tiling leaves no trace


def separated(logits: NDArray[np.float32], strength: float) -> NDArray[np.float32]:
    """Deepen the narrow valleys of a logit map. Between two houses the network dips, but often not below zero."""
    if not strength:
        return logits
    return logits - strength * cv2.morphologyEx(logits, cv2.MORPH_BLACKHAT, np.ones((5, 5), np.uint8))


def separated_whole(logits: NDArray[np.float32], strength: float) -> NDArray[np.float32]:
    """As `separated`, but a small valley that parts nothing, such as a roof's ridge, does not become a hole."""
    if not strength:
        return logits
    apart = separated(logits, strength)
    _, gaps, facts, _ = cv2.connectedComponentsWithStats((apart <= 0).view(np.uint8))
    small = facts[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(1) <= PINHOLE
    return np.where(small[gaps], logits, apart)
