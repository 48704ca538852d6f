"""Between shapely's geometries and the plain rings that `clickchange_training` uses."""

from functools import reduce

import shapely

from clickchange.vectors.grid import polygon_parts
from clickchange_training.supervision import Shape


def to_shape(geometry: shapely.Geometry) -> Shape:
    return tuple(shapely.get_coordinates(ring) for ring in shapely.get_rings(polygon_parts(geometry)[0]))


def from_shape(shape: Shape) -> shapely.Geometry:
    """A valid polygon or multipolygon, possibly empty, under the even-odd rule."""
    rings = [
        shapely.make_valid(shapely.Polygon(ring), method="structure", keep_collapsed=False)
        for ring in shape
        if len(ring) >= 3
    ]
    return reduce(shapely.symmetric_difference, rings) if rings else shapely.Polygon()
