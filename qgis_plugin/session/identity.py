"""Which work belongs to which images."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from qgis.core import QgsGeometry, QgsRasterLayer, QgsRectangle

from ..backend.errors import InputError
from ..backend.inputs import Region, identity, needs_region
from ..backend.inputs.copying import digest
from ..backend.locate import data_folder
from ..work.geometry import reproject
from ..work.store import Work

_SAMPLE_PLACES = (0.3, 0.5, 0.7)
_SAMPLE_SIDE = 16


def find_work(before: QgsRasterLayer, after: QgsRasterLayer, remembered: Path | None = None) -> Work:
    """The pair's work, new if it has none. A `remembered` work is used if the images were only moved or renamed."""
    layers = (before, after)
    stamps = [_stamp(layer) for layer in layers]
    sources = [identity(layer) for layer in layers]
    key, root = digest(sources, stamps), data_folder() / "work"
    if remembered and remembered.is_file() and (work := Work(remembered)).facts()["stamps"] == stamps:
        if not work.folder.name.endswith(key):
            with suppress(OSError):  # it only helps to find the work without the project
                (work.folder / f"also-{key}").touch()
        return work
    for found in (*root.glob(f"*/also-{key}"), *root.glob(f"*-{key}/work.gpkg")):
        if (path := found.with_name("work.gpkg")).is_file():
            return Work(path)
    name = re.sub(r"[^A-Za-z0-9]+", "-", "web" if needs_region(after) else Path(sources[1]).stem)[:24]
    return Work.create(root / f"{name}-{key}" / "work.gpkg", after.crs(), sources=sources, stamps=stamps)


def shared_ground(before: QgsRasterLayer, after: QgsRasterLayer, region: Region | None) -> QgsGeometry:
    """Where both dates have pixels, in the CRS of `after`."""
    bounds = [(layer.extent(), layer.crs()) for layer in (after, before) if not needs_region(layer)]
    bounds += [(region.extent, region.crs)] if region else []
    if not bounds:
        raise InputError("Web layers have no size of their own; state an extent and a pixel size.")
    ground, *others = (reproject(QgsGeometry.fromRect(box).densifyByCount(8), crs, after.crs()) for box, crs in bounds)
    for other in others:
        ground = ground.intersection(other)
    if ground.area() <= 0:
        raise InputError("The two images do not overlap; choose two of the same place, or check their CRS.")
    return ground


def _stamp(layer: QgsRasterLayer) -> str:
    """Changes with a file's pixels, grid or CRS, but not with its name, its tags or its overviews."""
    if layer.providerType() != "gdal":
        return identity(layer)
    provider, extent = layer.dataProvider(), layer.extent()
    across, down = layer.rasterUnitsPerPixelX(), layer.rasterUnitsPerPixelY()
    samples = []
    for column in _SAMPLE_PLACES:
        for row in _SAMPLE_PLACES:
            left = extent.xMinimum() + int(column * layer.width()) * across
            bottom = extent.yMinimum() + int(row * layer.height()) * down
            box = QgsRectangle(left, bottom, left + _SAMPLE_SIDE * across, bottom + _SAMPLE_SIDE * down)
            block = provider.block(1, box, _SAMPLE_SIDE, _SAMPLE_SIDE)  # must outlive its data, which is not a copy
            samples.append(bytes(block.data()))
    crs = layer.crs().authid() or layer.crs().toProj()
    return digest(extent.toString(6), layer.width(), layer.height(), crs, samples)
