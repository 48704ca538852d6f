"""Measures how far BEFORE lies from AFTER, by matching their edges in small boxes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from clickchange.imagery.resampling import Pixels
from clickchange.imagery.shifts import Points, Shift

SEARCH = 34  # pixels each way, so that a shift of 30 has room for its peak
LEAST_LIKENESS = 0.15
LEAST_LEAD = 1.3  # of the best match over the best one elsewhere
_PEAK = 4  # pixels around the best match that belong to it


def edges(pixels: Pixels) -> NDArray[np.float32]:
    """The strength of edges, which outlasts a change of season or sensor better than brightness does."""
    valid = pixels.mask
    planes = pixels.values[:4].astype(np.float32)
    for plane in planes:
        plane /= cv2.meanStdDev(plane, mask=valid.view(np.uint8))[1].item() or 1.0
    gray = cv2.GaussianBlur(planes.sum(axis=0), (0, 0), 1)
    strength = np.sqrt(cv2.magnitude(cv2.Sobel(gray, cv2.CV_32F, 1, 0), cv2.Sobel(gray, cv2.CV_32F, 0, 1)))
    clear = cv2.erode(valid.view(np.uint8), np.ones((9, 9), np.uint8)).astype(np.float32)
    usual = cv2.blur(strength * clear, (15, 15)) / np.maximum(cv2.blur(clear, (15, 15)), 1e-3)
    return np.asarray((strength - usual) * clear, np.float32)


def measure(before: Pixels, after: Pixels) -> Points | None:
    """The shift in one box, of which `before` holds SEARCH more pixels each way; None unless one match stands out."""
    wide, narrow = edges(before), edges(after)
    energy = float(np.linalg.norm(narrow) * np.linalg.norm(wide)) * len(narrow) / len(wide)
    if not energy:
        return None
    likeness = np.asarray(cv2.matchTemplate(wide, narrow, cv2.TM_CCORR) / energy, np.float32)
    _, best, _, (x, y) = cv2.minMaxLoc(likeness)
    if not (0 < x < 2 * SEARCH and 0 < y < 2 * SEARCH):
        return None
    shift = np.array([x + _vertex(likeness[y, x - 1 : x + 2]), y + _vertex(likeness[y - 1 : y + 2, x])]) - SEARCH
    likeness[max(y - _PEAK, 0) : y + _PEAK + 1, max(x - _PEAK, 0) : x + _PEAK + 1] = 0
    return shift if best > max(LEAST_LIKENESS, LEAST_LEAD * likeness.max()) else None


def _vertex(three: NDArray[np.float32]) -> float:
    """Where the parabola through three values peaks, from the middle one."""
    left, middle, right = three.tolist()
    return float((right - left) / (2 * (2 * middle - left - right) + 1e-12))


def describe(shift: Shift, pixel_size: float | None) -> str:
    """The note that tells the user what was corrected."""
    if shift.centres is not None:
        sizes = np.linalg.norm(shift(shift.centres), axis=1)
        amount = f"{sizes.min():.0f} to {sizes.max():.0f} px, varying over the scene"
    else:
        x, y = shift.offset
        metres = f", {np.hypot(x, y) * pixel_size:.1f} m" if pixel_size else ""
        moves = (x, "left"), (-x, "right"), (y, "up"), (-y, "down")
        amount = " and ".join(f"{length:.0f} px {way}" for length, way in moves if length > 0) + metres
    return f"The dates were misaligned, so BEFORE was shifted onto AFTER ({amount})."
