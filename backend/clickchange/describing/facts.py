"""The phrases that the sentences about polygons and about windows share."""

import math
from dataclasses import dataclass

import shapely
from affine import Affine

from clickchange.reporting.units import Units

_COMPASS = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")
_PICTURE = ("right", "top right", "top", "top left", "left", "bottom left", "bottom", "bottom right")


@dataclass(frozen=True)
class Setting:
    """`axes` turn pixel offsets into lengths east and north; None where north is unknown, as in a plain picture.

    `dates` serve where a feature has none of its own.
    """

    units: Units
    axes: Affine | None
    dates: tuple[str, str] = ("", "")

    def position(self, point: shapely.Point, bounds: tuple[float, ...]) -> str:
        """In which ninth of `bounds` a point lies."""
        left, top, right, bottom = bounds
        shares = (point.x - left) / (right - left), (point.y - top) / (bottom - top)
        across, down = ((share > 2 / 3) - (share < 1 / 3) for share in shares)
        if not across and not down:
            return "centre"
        if self.axes is None:
            return _PICTURE[_octant(across, -down)]
        a, b, _, d, e, _ = self.axes[:6]
        return _COMPASS[_octant(*self.axes @ (across / math.hypot(a, d), down / math.hypot(b, e)))]

    def period(self, first: str, second: str) -> str:
        first, second = first or self.dates[0], second or self.dates[1]
        if first and second:
            return f" between {first} and {second}"
        return f" after {first}" if first else f" by {second}" if second else ""


def bearing(east: float, north: float) -> str:
    """The direction of a line."""
    octant = _octant(east, north) % 4
    return f"{_COMPASS[octant]} to {_COMPASS[octant + 4]}"


def transition(class_from: str, class_to: str) -> str:
    """With a leading space; empty without classes."""
    return (f" from {class_from}" if class_from else "") + (f" to {class_to}" if class_to else "")


def _octant(east: float, north: float) -> int:
    return round(math.atan2(north, east) / (math.pi / 4)) % 8
