"""How training sees imagery: two dates on one grid, read by windows."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Box:
    """A rectangle of whole pixels. It may reach past the image."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def around(cls, x: float, y: float, side: int) -> "Box":
        """The square of `side` pixels that is centred on a point."""
        return cls(round(x - side / 2), round(y - side / 2), side, side)

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def empty(self) -> bool:
        return self.width <= 0 or self.height <= 0

    def grown(self, margin: int) -> "Box":
        return Box(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)

    def clipped(self, other: "Box") -> "Box":
        """The part that lies in `other`; `empty` if there is none."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        return Box(x, y, max(min(self.right, other.right) - x, 0), max(min(self.bottom, other.bottom) - y, 0))

    def within(self, outer: "Box") -> tuple[slice, slice]:
        """The rows and columns that this box takes in an array that covers `outer`."""
        return slice(self.y - outer.y, self.bottom - outer.y), slice(self.x - outer.x, self.right - outer.x)

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x < self.right and self.y <= y < self.bottom


@dataclass(frozen=True)
class Patch:
    """One window of both dates, bands first.

    Values are normalised so that ordinary ground spans about 0 to 1; they are not clipped to that range.
    Where `valid` is false (nodata on either date, or outside the image) both dates hold 0.
    """

    before: NDArray[np.float32]
    after: NDArray[np.float32]
    valid: NDArray[np.bool_]


class PixelSource(Protocol):
    """An aligned pair. Reads are thread-safe, and a pixel's value does not depend on the window asked for."""

    @property
    def shape(self) -> tuple[int, int]:
        """Height and width in native pixels."""

    @property
    def bands(self) -> tuple[str, ...]:
        """One name per band, the same on both dates."""

    @property
    def rgb(self) -> tuple[int, int, int]:
        """The indices of the bands to show as red, green and blue; they repeat if there are fewer than three."""

    @property
    def pixel_size(self) -> float | None:
        """The side of a native pixel in metres on the ground; None without a georeference."""

    @property
    def fingerprint(self) -> str:
        """A digest that changes whenever any pixel that `read` returns could change."""

    def read(self, box: Box, scale: float = 1.0) -> Patch:
        """Read `box` from the grid whose pixels are `scale` native pixels wide and whose origin is the native one.

        A scale above 1 averages; a scale below 1 interpolates.
        """
