"""Keeps neighbouring objects apart."""

import cv2
import numpy as np
from numpy.typing import NDArray


def separated(logits: NDArray[np.float32], strength: float) -> NDArray[np.float32]:
    """Deepen the narrow valleys of a logit map. Between two houses the network dips, but often not below zero."""
    if not strength:
        return logits
    return logits - strength * cv2.morphologyEx(logits, cv2.MORPH_BLACKHAT, np.ones((5, 5), np.uint8))
