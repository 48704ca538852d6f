"""The places that are most worth outlining."""

from typing import NamedTuple

import cv2
import numpy as np

from clickchange_training.proposals.distances import Floats
from clickchange_training.proposals.tuning import Tuning
from clickchange_training.source import Box

SPACING = 12  # working pixels


class Peak(NamedTuple):
    score: float
    x: float
    y: float


def find_peaks(salience: Floats, box: Box, tuning: Tuning) -> list[Peak]:
    """The local maxima in the salience of `box`, at native positions. Thin things have none."""
    thick = cv2.erode(salience, disc(tuning.smallest / 2), borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    smooth = cv2.GaussianBlur(thick, (0, 0), 2)
    highest = cv2.dilate(smooth, np.ones((2 * SPACING + 1,) * 2, np.uint8))
    rows, columns = np.nonzero((smooth == highest) & (thick > 0))
    return [
        Peak(float(smooth[row, column]), (box.x + column + 0.5) * tuning.scale, (box.y + row + 0.5) * tuning.scale)
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
    ]


def disc(radius: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(radius) + 1,) * 2)
