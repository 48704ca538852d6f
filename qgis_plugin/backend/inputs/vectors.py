"""Snapshots of vector layers, so that unsaved edits, filters and database layers reach the backend."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis.core import (
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureSource,
    QgsFeedback,
    QgsFields,
    QgsMapLayer,
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from ..errors import InputError


def layer_file(layer: QgsMapLayer) -> tuple[Path | None, str | None]:
    """The file that a layer reads, if any, and the name of its table there."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    path = Path(parts["path"]) if parts.get("path") else None
    return path if path and path.is_file() else None, parts.get("layerName") or None


class VectorInput:
    """The features of `source` as they are now, in `folder/SETTING.gpkg`, as the job parameter `setting`."""

    _layer_name = ""  # that of the file

    def __init__(self, setting: str, source: QgsFeatureSource, folder: Path) -> None:
        self.notes: list[str] = []
        self._setting = setting
        self._path = folder / f"{setting}.gpkg"
        self._name, self._crs, self._type = source.sourceName(), source.sourceCrs(), source.wkbType()
        self._fields = QgsFields()
        for field in source.fields():
            if field.name().lower() not in ("fid", "geom"):  # a GeoPackage's own columns
                self._fields.append(field)
        self._source = QgsVectorLayerFeatureSource(source) if isinstance(source, QgsVectorLayer) else source

    def params(self, feedback: QgsFeedback) -> dict[str, Any]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = "GPKG"
        options.layerName = self._layer_name
        options.layerOptions = ["SPATIAL_INDEX=NO"]
        writer = QgsVectorFileWriter.create(
            str(self._path), self._fields, self._type, self._crs, QgsCoordinateTransformContext(), options
        )
        names = self._fields.names()
        for feature in self._source.getFeatures(QgsFeatureRequest()):
            if feedback.isCanceled() or writer.hasError() != QgsVectorFileWriter.WriterError.NoError:
                break
            copy = QgsFeature(self._fields)
            copy.setGeometry(feature.geometry())
            copy.setAttributes([feature[name] for name in names])
            writer.addFeature(copy)
        failed, problem = writer.hasError() != QgsVectorFileWriter.WriterError.NoError, writer.errorMessage()
        del writer  # closes the file
        if failed:
            raise InputError(f"The layer “{self._name}” can't be copied to {self._path.parent} ({problem}): mend that.")
        return {self._setting: str(self._path)}


class ResultInput(VectorInput):
    """Change polygons. If they come from a result's `file`, what it says was examined and not observed goes along."""

    _layer_name = "changes"

    def __init__(self, source: QgsFeatureSource, file: Path | None, folder: Path) -> None:
        super().__init__("result", source, folder)
        self._file = file

    def params(self, feedback: QgsFeedback) -> dict[str, Any]:
        params = super().params(feedback)
        for name in ("not_observed", "covered"):
            if self._file and (file := _holder(self._file, name)):
                layers = [name] if file == self._file else None
                gdal.VectorTranslate(str(self._path), str(file), accessMode="update", layers=layers, layerName=name)
        return params


def _holder(result: Path, name: str) -> Path | None:
    """The file with a further layer of a result: the GeoPackage itself, or else one beside it."""
    if result.suffix.lower() != ".gpkg":
        beside = result.with_stem(f"{result.stem}_{name}")
        return beside if beside.is_file() else None
    dataset = gdal.OpenEx(str(result), gdal.OF_VECTOR)
    return result if any(dataset.GetLayer(n).GetName() == name for n in range(dataset.GetLayerCount())) else None
