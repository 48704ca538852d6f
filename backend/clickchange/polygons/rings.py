"""One tile's contours as flat arrays, and their simplification.

Simplifying tile by tile keeps the time linear: a whole flood with its holes would take quadratic time.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

_RETREATS = (1, 1 / 3, 1 / 9)  # shares of the tolerance, tried in turn on a polygon that simplifying made invalid


@dataclass(frozen=True)
class Rings:
    """Closed rings, end to end in `points`. `starts` are the rings' offsets, `shells` the polygons' among rings."""

    points: NDArray[np.float64]
    starts: NDArray[np.int64]
    shells: NDArray[np.int64]

    def polygons(self) -> NDArray[Any]:
        return shapely.from_ragged_array(shapely.GeometryType.POLYGON, self.points, (self.starts, self.shells))

    def simplified(self, tolerance: float, border: NDArray[np.float64]) -> NDArray[Any]:
        """Valid polygons that meet `border` (left, top, right, bottom) exactly where the rings do."""
        lines = self._lines(border)
        polygons = self.polygons()
        pending = np.arange(len(polygons))
        for share in _RETREATS:
            simpler = self._keeping(shapely.simplify(lines, share * tolerance, preserve_topology=False))[pending]
            valid = shapely.is_valid(simpler)
            polygons[pending[valid]] = simpler[valid]
            pending = pending[~valid]
            if not len(pending):
                break
        return polygons

    def _lines(self, border: NDArray[np.float64]) -> NDArray[Any]:
        """The rings, cut at each vertex that must stay. Z holds a vertex's index, which simplifying carries along."""
        on_side = np.tile(self.points, 2) == border
        along_side = on_side & np.roll(on_side, 1, axis=0) & np.roll(on_side, -1, axis=0)
        pinned = on_side.any(axis=1) & ~along_side.any(axis=1)
        pinned[self.starts[:-1]] = pinned[self.starts[1:] - 1] = True
        vertices = np.repeat(np.arange(len(pinned)), 1 + pinned)[1:-1]  # a pin ends one line and starts the next
        lines = np.cumsum(np.diff(vertices, prepend=-1) == 0)
        return shapely.linestrings(np.column_stack([self.points[vertices], vertices]), indices=lines)

    def _keeping(self, lines: NDArray[Any]) -> NDArray[Any]:
        """Polygons of the vertices that `lines` still have. A ring too small to lose any keeps them all."""
        kept = np.zeros(len(self.points), bool)
        kept[shapely.get_coordinates(lines, include_z=True)[:, 2].astype(np.intp)] = True
        kept |= np.repeat(np.add.reduceat(kept, self.starts[:-1]) < 5, np.diff(self.starts))
        return Rings(self.points[kept], np.append(0, np.cumsum(kept))[self.starts], self.shells).polygons()
