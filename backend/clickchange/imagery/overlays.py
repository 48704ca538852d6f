"""Where a further raster, such as a mask or a surface model, lies on the imagery."""

from clickchange.imagery.georeference import Georeference, Mapping
from clickchange.vectors.grid import Grid
from clickchange_training.errors import InputError


def laid_over(place: Georeference, after: Georeference, name: str) -> Georeference:
    """A raster with no georeference is taken to cover AFTER, if it has its size."""
    if place.plain and place.grid.shape == after.grid.shape:
        return after
    if place.plain or bool(place.grid.crs) != bool(after.grid.crs):
        raise InputError(f"{name} is not georeferenced as the imagery is; give it a CRS or the image's size.")
    return place


def touches(place: Georeference, grid: Grid) -> bool:
    return bool(Mapping(Georeference(grid), place).shape(grid.frame).intersects(place.grid.frame))
