"""The kinds of parameter, each with its help. A parameter is named for the backend's setting, in capitals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsProcessing,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsProcessingParameterVectorDestination,
)
from qgis.core import QgsProcessingParameterDefinition as Parameter

if Qgis.versionInt() >= 33600:  # where these enums moved
    POINTS, POLYGONS = Qgis.ProcessingSourceType.VectorPoint, Qgis.ProcessingSourceType.VectorPolygon
    RASTER = Qgis.ProcessingSourceType.Raster
    INTEGER, DECIMAL = Qgis.ProcessingNumberParameterType.Integer, Qgis.ProcessingNumberParameterType.Double
    _FOLDER = Qgis.ProcessingFileParameterBehavior.Folder
    _ADVANCED = Qgis.ProcessingParameterFlag.Advanced
    ANY_GEOMETRY = Qgis.InvalidGeometryCheck.NoCheck
else:
    POINTS, POLYGONS = QgsProcessing.SourceType.TypeVectorPoint, QgsProcessing.SourceType.TypeVectorPolygon
    RASTER = QgsProcessing.SourceType.TypeRaster
    INTEGER, DECIMAL = QgsProcessingParameterNumber.Type.Integer, QgsProcessingParameterNumber.Type.Double
    _FOLDER = QgsProcessingParameterFile.Behavior.Folder
    _ADVANCED = Parameter.Flag.FlagAdvanced
    ANY_GEOMETRY = QgsFeatureRequest.InvalidGeometryCheck.GeometryNoCheck

_NETWORKS = "ClickChange (*.safetensors)"


def explained(parameter: Parameter, meaning: str) -> Parameter:
    parameter.setHelp(meaning)
    return parameter


def advanced(*parameters: Parameter) -> list[Parameter]:
    for parameter in parameters:
        parameter.setFlags(parameter.flags() | _ADVANCED)
    return list(parameters)


def raster(name: str, title: str, meaning: str, optional: bool = False) -> Parameter:
    return explained(QgsProcessingParameterRasterLayer(name, title, optional=optional), meaning)


def features(name: str, title: str, kind: Any, meaning: str, optional: bool = True) -> Parameter:
    return explained(QgsProcessingParameterFeatureSource(name, title, [kind], optional=optional), meaning)


def polygons_or_raster(name: str, title: str, meaning: str, optional: bool = True) -> Parameter:
    return explained(QgsProcessingParameterMapLayer(name, title, optional=optional, types=[POLYGONS, RASTER]), meaning)


def file(name: str, title: str, meaning: str, optional: bool = True, kinds: str = _NETWORKS) -> Parameter:
    return explained(QgsProcessingParameterFile(name, title, optional=optional, fileFilter=kinds), meaning)


def folder(name: str, title: str, meaning: str) -> Parameter:
    return explained(QgsProcessingParameterFile(name, title, _FOLDER), meaning)


def number(name: str, title: str, kind: Any, meaning: str, **limits: float) -> Parameter:
    return explained(QgsProcessingParameterNumber(name, title, kind, optional=True, **limits), meaning)


def text(name: str, title: str, meaning: str) -> Parameter:
    return explained(QgsProcessingParameterString(name, title, optional=True), meaning)


def switch(name: str, title: str, meaning: str) -> Parameter:
    return explained(QgsProcessingParameterBoolean(name, title, False), meaning)


def choice(name: str, title: str, words: Sequence[str], meaning: str, several: bool = False) -> Parameter:
    """The first word is the default, unless `several` may be chosen."""
    default = None if several else words[0]
    return explained(QgsProcessingParameterEnum(name, title, list(words), several, default, several, True), meaning)


def features_out(title: str, kind: Any = POLYGONS, name: str = "OUTPUT") -> Parameter:
    """Any but OUTPUT is written only on request."""
    return QgsProcessingParameterVectorDestination(name, title, kind, None, name != "OUTPUT", name == "OUTPUT")


def file_out(title: str, kinds: str = _NETWORKS, name: str = "OUTPUT") -> Parameter:
    return QgsProcessingParameterFileDestination(name, title, kinds, None, name != "OUTPUT", name == "OUTPUT")
