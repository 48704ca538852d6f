"""The user's own mask of ground that was not observed: polygons, or a raster's non-zeros."""

import hashlib
from functools import partial
from pathlib import Path

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio.drivers import raster_driver_extensions
from rasterio.features import rasterize

from clickchange.imagery.files.source import Source
from clickchange.imagery.georeference import Georeference
from clickchange.imagery.overlays import laid_over, touches
from clickchange.imagery.placement import Placement
from clickchange.imagery.resampling import Pixels, read_padded
from clickchange.vectors.grid import Grid
from clickchange_training.source import Box


class PolygonMask:
    """It is known by its `content` and not by `files`, since one GeoPackage may hold it, the clicks and the result."""

    files: tuple[Path, ...] = ()

    def __init__(self, path: Path, grid: Grid) -> None:
        from clickchange.vectors.reading import read_area  # loads pandas, which a preview does without

        area = read_area(path, grid, required=False)
        self.content = hashlib.sha256(area.wkb).hexdigest()
        self._polygons = shapely.STRtree(shapely.get_parts(area))
        self.on_grid = bool(len(self._polygons))

    def hidden(self, box: Box, scale: float) -> NDArray[np.bool_]:
        bounds = (scale * edge for edge in (box.x, box.y, box.right, box.bottom))
        near = self._polygons.geometries[self._polygons.query(shapely.box(*bounds))]
        transform = Affine.scale(scale) @ Affine.translation(box.x + 1e-6, box.y + 1e-6)  # no ties on pixel centres
        return np.asarray(rasterize(near, (box.height, box.width), transform=transform, dtype="uint8") > 0)

    def close(self) -> None:
        """Holds no file open."""


class RasterMask:
    def __init__(self, path: Path, grid: Grid, after: Georeference) -> None:
        self._source = Source(path)
        self.files, self.content = self._source.files, "raster"
        with self._source.dataset() as dataset:
            place, self._nodata = Georeference.of(dataset, path), dataset.nodata
        place = laid_over(place, after, f"The mask {path}")
        self._placement, self.on_grid = Placement(grid, place), touches(place, grid)

    def _read(self, box: Box, step: int) -> Pixels:
        values = self._source.read([1], box, step)
        marked = (values[0] != 0) & (values[0] != self._nodata) & ~np.isnan(values[0])
        return Pixels(marked[None].astype(np.float32), None)

    def hidden(self, box: Box, scale: float) -> NDArray[np.bool_]:
        pixels = self._placement.read(partial(read_padded, self._read, frame=self._source.frame), box, scale)
        return np.zeros((box.height, box.width), bool) if pixels is None else (pixels.values[0] > 0.2) & pixels.mask

    def close(self) -> None:
        self._source.close()


Mask = PolygonMask | RasterMask


def open_mask(path: Path, grid: Grid, after: Georeference) -> Mask:
    """A raster with no georeference is taken to cover AFTER, if it has its size."""
    rasters = raster_driver_extensions().keys() - {"gpkg", "kml", "kmz", "json", "xml", "sqlite"}
    return RasterMask(path, grid, after) if path.suffix[1:].lower() in rasters else PolygonMask(path, grid)
