"""Raster layers as job parameters: the file itself where the backend can read it, else a copy."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsMultiBandColorRenderer,
    QgsRasterBlockFeedback,
    QgsRasterLayer,
)

from ..errors import InputError
from .copying import RasterCopy, digest, files_behind, is_local, source_parts
from .region import Grid, Region, needs_region, suggested_region

# What every build of rasterio reads, by the names that QGIS's GDAL may give to the same formats.
_SHARED_DRIVERS = {
    "GTiff",
    "COG",
    "PNG",
    "JPEG",
    "GIF",
    "BMP",
    "HFA",
    "ENVI",
    "EHdr",
    "JP2OpenJPEG",
    "JP2ECW",
    "JP2KAK",
}


def identity(layer: QgsRasterLayer) -> str:
    """A lasting name for a layer's data that is safe to store: a file's path, else a digest with no credentials."""
    path = _local_file(layer)
    return str(path) if path else f"{layer.providerType()}:{digest(source_parts(layer))}"


class RasterInput:
    """One raster as the job parameter `setting`. A copy, if one is needed, goes to `folder` and is reused from there.

    `described` says whether the backend has the settings `SETTING_crs` and `SETTING_nodata`.
    """

    def __init__(
        self, setting: str, layer: QgsRasterLayer, folder: Path, region: Region | None = None, described: bool = False
    ) -> None:
        _require_valid(layer)
        self._setting = setting
        self._params: dict[str, Any] = {}
        self._copy: RasterCopy | None = None
        overrides = _overrides(layer)
        path = _local_file(layer)
        as_it_is = overrides is not None and (described or not overrides)
        if path and as_it_is and _backend_reads(path) and _placed(path):
            self._params = {setting: str(path)} | {
                f"{setting}_{name}": value for name, value in (overrides or {}).items()
            }
        elif region:
            self._copy = RasterCopy(layer, region.grid(layer), folder)
        elif needs_region(layer):
            raise InputError(f"The layer “{layer.name()}” has no size of its own: state an extent and a pixel size.")
        else:
            self._copy = RasterCopy(layer, Grid(layer.extent(), layer.width(), layer.height()), folder)

    @property
    def notes(self) -> list[str]:
        return self._copy.notes if self._copy else []

    def params(self, feedback: QgsRasterBlockFeedback) -> dict[str, Any]:
        return {self._setting: str(self._copy.write(feedback))} if self._copy else self._params


@dataclass(frozen=True)
class RastersInput:
    """Any number of inputs, each made for the setting `rasters`, as its list."""

    parts: list[RasterInput]

    @property
    def notes(self) -> list[str]:
        return [note for part in self.parts for note in part.notes]

    def params(self, feedback: QgsRasterBlockFeedback) -> dict[str, Any]:
        return {"rasters": [part.params(feedback)["rasters"] for part in self.parts]}


class PairInput:
    """Both dates, with the CRS, nodata and bands chosen in QGIS.

    `region` bounds the layers that have to be copied. A web layer beside a file needs none: it gets the file's grid.
    """

    def __init__(
        self, before: QgsRasterLayer, after: QgsRasterLayer, folder: Path, region: Region | None = None
    ) -> None:
        layers = {"before": _require_valid(before), "after": _require_valid(after)}
        if region is None and needs_region(before) != needs_region(after):
            gridded = before if needs_region(after) else after
            region = suggested_region(before, after, gridded.extent(), gridded.crs())
        self._inputs = [RasterInput(date, layer, folder, region, described=True) for date, layer in layers.items()]
        self._bands = {}
        if any(_shown_bands(layer) != _default_bands(layer) for layer in layers.values()):
            self._bands = {f"{date}_bands": _shown_bands(layer) for date, layer in layers.items()}

    @property
    def notes(self) -> list[str]:
        return [note for item in self._inputs for note in item.notes]

    def params(self, feedback: QgsRasterBlockFeedback) -> dict[str, Any]:
        before, after = (item.params(feedback) for item in self._inputs)
        return before | after | self._bands


def check_pair(before: QgsRasterLayer, after: QgsRasterLayer) -> None:
    if _require_valid(before) is _require_valid(after):
        raise InputError("Before and After are the same layer; choose two dates.")
    if before.crs().isValid() != after.crs().isValid():
        lacking = after if before.crs().isValid() else before
        raise InputError(f"“{lacking.name()}” has no coordinate system; set one in its layer properties.")


def _require_valid(layer: QgsRasterLayer) -> QgsRasterLayer:
    if not layer.isValid():
        raise InputError(f"QGIS can't read the layer “{layer.name()}”: repair its data source or choose another.")
    return layer


def _local_file(layer: QgsRasterLayer) -> Path | None:
    path = Path(layer.source())
    return path if layer.providerType() == "gdal" and is_local(path) else None


def _backend_reads(path: Path) -> bool:
    drivers = [is_local(file) and gdal.IdentifyDriver(str(file)) for file in files_behind(path)]
    return bool(drivers) and all(driver and driver.ShortName in _SHARED_DRIVERS for driver in drivers)


def _placed(path: Path) -> bool:
    """A plain picture is not: QGIS draws it below the x axis and the backend above. A copy lies as it is drawn."""
    return gdal.Open(str(path)).GetGeoTransform(can_return_null=True) not in (None, (0, 1, 0, 0, 0, 1))


def _overrides(layer: QgsRasterLayer) -> dict[str, Any] | None:
    """The CRS and the nodata value set in QGIS; None if the nodata is more than one further value can say."""
    provider = layer.dataProvider()
    overrides: dict[str, Any] = {}
    if layer.crs().isValid() and layer.crs() != provider.crs():
        overrides["crs"] = layer.crs().toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)
    bands = range(1, layer.bandCount() + 1)
    if any(provider.sourceHasNoDataValue(band) and not provider.useSourceNoDataValue(band) for band in bands):
        return None
    ends = {end for band in bands for span in provider.userNoDataValues(band) for end in (span.min(), span.max())}
    if len(ends) > 1:
        return None
    if ends:
        overrides["nodata"] = ends.pop()
    return overrides


def _shown_bands(layer: QgsRasterLayer) -> list[int]:
    renderer = layer.renderer()
    if renderer is None or needs_region(layer):
        return _default_bands(layer)
    if isinstance(renderer, QgsMultiBandColorRenderer):
        bands = [renderer.redBand(), renderer.greenBand(), renderer.blueBand()]
    else:
        bands = [band for band in renderer.usesBands() if band != renderer.alphaBand()]
    return list(dict.fromkeys(band for band in bands if band > 0)) or _default_bands(layer)


def _default_bands(layer: QgsRasterLayer) -> list[int]:
    """What QGIS shows until the user chooses."""
    if needs_region(layer):
        return [1, 2, 3]
    provider, colour = layer.dataProvider(), Qgis.RasterColorInterpretation
    meanings = {provider.colorInterpretation(band): band for band in range(layer.bandCount(), 0, -1)}
    named = [meanings.get(meaning, 0) for meaning in (colour.RedBand, colour.GreenBand, colour.BlueBand)]
    if all(named):
        return named
    return [band for band in range(1, min(layer.bandCount(), 3) + 1) if band != meanings.get(colour.AlphaBand)]
