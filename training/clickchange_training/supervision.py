"""What the user has said about a scene, in native pixel coordinates (0, 0 is the top left corner of the image)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Closed rings of (x, y) rows under the even-odd rule, so one shape may have holes and several parts.
Shape = tuple[NDArray[np.float64], ...]


@dataclass(frozen=True, eq=False)
class Click:
    """A place that did or did not change. With an `outline` from the user, that outline is trained on as it is."""

    x: float
    y: float
    change: bool = True
    outline: Shape | None = None
    class_from: str | None = None
    class_to: str | None = None


@dataclass(frozen=True, eq=False)
class Outline:
    """The object under a click. `score` runs from 0 to 1."""

    click: Click
    shape: Shape
    score: float


@dataclass(frozen=True, eq=False)
class Supervision:
    """Unclicked ground is unknown, except everywhere if `complete`, and inside `complete_areas`."""

    clicks: tuple[Click, ...]
    complete: bool = False
    complete_areas: tuple[Shape, ...] = ()
