"""Copies a layer to a GeoTIFF through QGIS's own provider. The layer's source, with any credentials, stays in QGIS."""

import base64
import hashlib
import uuid
from pathlib import Path

from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsCoordinateTransformContext,
    QgsProviderRegistry,
    QgsRasterBlockFeedback,
    QgsRasterFileWriter,
    QgsRasterLayer,
    QgsRasterNuller,
    QgsRasterPipe,
)
from qgis.PyQt.QtCore import QThread

from ..errors import InputError
from .region import Grid, needs_region

WEB_PIXEL_LIMIT = 400_000_000
_LOGIN_PARTS = ("username", "password", "authcfg", "credentialOptions")
_PICTURE_TYPES = (Qgis.DataType.ARGB32, Qgis.DataType.ARGB32_Premultiplied)


def digest(*parts: object) -> str:
    """A short name for `parts`, from an alphabet in which no run of characters reads as a date."""
    return base64.b32encode(hashlib.sha256(repr(parts).encode()).digest()[:10]).decode().lower()


def source_parts(layer: QgsRasterLayer) -> list[tuple[str, str]]:
    """What a layer reads, without its login, in a form that saving and opening a project does not change."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()) or {"": layer.publicSource()}
    parts["crs"] = layer.dataProvider().crs().authid() if layer.isValid() else layer.crs().authid()
    return sorted((name, str(value)) for name, value in parts.items() if value and name not in _LOGIN_PARTS)


def is_local(path: Path) -> bool:
    return not path.as_posix().startswith("/vsi") and path.is_file()


def files_behind(path: Path) -> list[Path]:
    """What a VRT reads, through any other VRTs; for any other file, itself."""
    driver = gdal.IdentifyDriver(str(path)) if is_local(path) else None
    if not driver or driver.ShortName != "VRT":
        return [path]
    return [file for part in gdal.Open(str(path)).GetFileList()[1:] for file in files_behind(Path(part))]


class RasterCopy:
    """Made on the layer's thread; `write` runs on any."""

    def __init__(self, layer: QgsRasterLayer, grid: Grid, folder: Path) -> None:
        self._name, self._crs, self._grid = layer.name(), layer.crs(), grid
        if needs_region(layer) and grid.columns * grid.rows > WEB_PIXEL_LIMIT:
            raise InputError(
                f"{grid.columns:,} by {grid.rows:,} pixels of “{self._name}” are more than the {WEB_PIXEL_LIMIT:,} "
                "that are fetched from a service: choose a smaller extent or larger pixels."
            )
        self.notes = [f"“{self._name}” was read through QGIS at {grid.columns:,} by {grid.rows:,} pixels."]
        provider, bands = layer.dataProvider(), range(1, layer.bandCount() + 1)
        self._picture = provider.dataType(1) in _PICTURE_TYPES
        self._palette = [(int(entry.value), entry.color.getRgb()) for entry in provider.colorTable(1)]
        self._options = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "BIGTIFF=IF_SAFER", *_colour_options(layer)]
        self._pipe = QgsRasterPipe()
        self._pipe.set(provider.clone())
        nuller = QgsRasterNuller()
        for band in bands:
            nuller.setNoData(band, provider.userNoDataValues(band))
        self._pipe.insert(1, nuller)
        self._pipe.moveToThread(None)
        nodata = [
            (provider.useSourceNoDataValue(band), [(s.min(), s.max()) for s in provider.userNoDataValues(band)])
            for band in bands
        ]
        file = Path(dict(source_parts(layer)).get("path", ""))
        modified = [part.stat().st_mtime_ns for part in (file, *files_behind(file)) if is_local(part)]
        place = (self._crs.toWkt(), grid.extent.toString(), grid.columns, grid.rows)
        self._path = folder / f"copy-{digest(source_parts(layer), modified, nodata, place)}.tif"

    def write(self, feedback: QgsRasterBlockFeedback) -> Path:
        """The copy's path. A copy with gaps is fetched anew each time, as they may have been a passing fault."""
        if self._path.is_file() or feedback.isCanceled():
            return self._path
        self._path.parent.mkdir(parents=True, exist_ok=True)
        partial = self._path.with_suffix(f".{uuid.uuid4().hex}.partial")
        known_errors = len(feedback.errors())
        try:
            outcome = self._write(partial, feedback)
            if feedback.isCanceled():
                return self._path
            if outcome != Qgis.RasterFileWriterResult.Success:
                raise InputError(
                    f"The layer “{self._name}” can't be copied to {self._path.parent}: "
                    "check that the layer draws and that the folder has room."
                )
            if self._palette:
                _set_palette(partial, self._palette)
            faintest, strongest = _opacity(partial) if self._picture else (255, 255)
            if not strongest:
                raise InputError(
                    f"The layer “{self._name}” gave no picture of the chosen extent: "
                    "check that it draws there at that pixel size, or choose larger pixels."
                )
            if faintest and len(feedback.errors()) == known_errors:  # their text holds addresses: it is never shown
                return partial.replace(self._path)
            self.notes.append(f"Parts of “{self._name}” could not be fetched and count as not observed.")
            return partial.replace(self._path.with_suffix(".gaps.tif"))
        finally:
            partial.unlink(missing_ok=True)

    def _write(self, path: Path, feedback: QgsRasterBlockFeedback) -> Qgis.RasterFileWriterResult:
        self._pipe.moveToThread(QThread.currentThread())
        writer = QgsRasterFileWriter(str(path))
        writer.setOutputFormat("GTiff")
        set_options = writer.setCreationOptions if Qgis.versionInt() >= 34400 else writer.setCreateOptions
        set_options(self._options)
        grid = self._grid
        try:
            return writer.writeRaster(
                self._pipe, grid.columns, grid.rows, grid.extent, self._crs, QgsCoordinateTransformContext(), feedback
            )
        finally:
            del self._pipe  # on the thread that it now belongs to


def _opacity(picture: Path) -> tuple[float, float]:
    """The least and the greatest alpha. A provider leaves a tile that it did not get transparent."""
    dataset = gdal.Open(str(picture))
    return dataset.GetRasterBand(4).ComputeRasterMinMax(False)


def _set_palette(path: Path, palette: list[tuple[int, tuple[int, ...]]]) -> None:
    table, dataset = gdal.ColorTable(), gdal.Open(str(path), gdal.GA_Update)
    for value, colour in palette:
        table.SetColorEntry(value, colour)
    dataset.GetRasterBand(1).SetRasterColorTable(table)


def _colour_options(layer: QgsRasterLayer) -> list[str]:
    """Left alone, GDAL would call the fourth band of every 8-bit copy alpha, near infrared included."""
    provider, count = layer.dataProvider(), layer.bandCount()
    if provider.dataType(1) in _PICTURE_TYPES:
        return ["PHOTOMETRIC=RGB", "ALPHA=YES"]
    meanings = [provider.colorInterpretation(band) for band in range(1, count + 1)]
    colour = Qgis.RasterColorInterpretation
    rgb = meanings[:3] == [colour.RedBand, colour.GreenBand, colour.BlueBand]
    alpha = count == (4 if rgb else 2) and meanings[-1] == colour.AlphaBand
    return [f"PHOTOMETRIC={'RGB' if rgb else 'MINISBLACK'}", f"ALPHA={'YES' if alpha else 'UNSPECIFIED'}"]
