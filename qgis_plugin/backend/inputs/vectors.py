"""Snapshots of vector layers, so that unsaved edits, filters and database layers reach the backend."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureSource,
    QgsFeedback,
    QgsFields,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from ..errors import InputError


class VectorInput:
    """The features of `source` as they are now, in `folder/SETTING.gpkg`, as the job parameter `setting`."""

    def __init__(
        self, setting: str, source: QgsFeatureSource, folder: Path, request: QgsFeatureRequest | None = None
    ) -> None:
        self.notes: list[str] = []
        self._setting = setting
        self._path = folder / f"{setting}.gpkg"
        self._name, self._crs, self._type = source.sourceName(), source.sourceCrs(), source.wkbType()
        self._request = request or QgsFeatureRequest()
        self._fields = QgsFields()
        for field in source.fields():
            if field.name().lower() != "fid":  # a GeoPackage's key, which new or merged features do not keep unique
                self._fields.append(field)
        self._source = QgsVectorLayerFeatureSource(source) if isinstance(source, QgsVectorLayer) else source

    def params(self, feedback: QgsFeedback) -> dict[str, Any]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = "GPKG"
        options.layerOptions = ["SPATIAL_INDEX=NO"]
        writer = QgsVectorFileWriter.create(
            str(self._path), self._fields, self._type, self._crs, QgsCoordinateTransformContext(), options
        )
        names = self._fields.names()
        for feature in self._source.getFeatures(self._request):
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
