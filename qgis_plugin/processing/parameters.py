"""The algorithms' parameters. Each is named for the backend's setting that it fills, in capitals."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessing,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterVectorDestination,
)
from qgis.core import QgsProcessingParameterDefinition as Parameter

if Qgis.versionInt() >= 33600:  # where these enums moved
    _POINTS, _POLYGONS = Qgis.ProcessingSourceType.VectorPoint, Qgis.ProcessingSourceType.VectorPolygon
    _RASTER = Qgis.ProcessingSourceType.Raster
    _INTEGER, _DECIMAL = Qgis.ProcessingNumberParameterType.Integer, Qgis.ProcessingNumberParameterType.Double
    _ADVANCED = Qgis.ProcessingParameterFlag.Advanced
else:
    _POINTS, _POLYGONS = QgsProcessing.SourceType.TypeVectorPoint, QgsProcessing.SourceType.TypeVectorPolygon
    _RASTER = QgsProcessing.SourceType.TypeRaster
    _INTEGER, _DECIMAL = QgsProcessingParameterNumber.Type.Integer, QgsProcessingParameterNumber.Type.Double
    _ADVANCED = Parameter.Flag.FlagAdvanced

_MODELS = "ClickChange models (*.safetensors)"


def imagery() -> list[Parameter]:
    return [
        _explained(QgsProcessingParameterRasterLayer("BEFORE", "Before"), "The earlier image."),
        _explained(QgsProcessingParameterRasterLayer("AFTER", "After"), "The later image; results take its CRS."),
        _advanced(_layer("MASK", "Ground to ignore", True), "Polygons, or a raster's non-zeros, such as clouds."),
        _advanced(
            QgsProcessingParameterExtent("EXTENT", "Extent to fetch from web layers", optional=True),
            "Needed when both dates are XYZ, WMS or WMTS layers.",
        ),
        _advanced(
            _number("PIXEL_SIZE", "Pixel size to fetch (m)", _DECIMAL, minValue=0.001),
            "On the ground. By default that of the other date, or 0.5 m.",
        ),
        _advanced(
            QgsProcessingParameterEnum(
                "DEVICE", "Device", ["auto", "cpu", "cuda", "mps"], defaultValue="auto", usesStaticStrings=True
            ),
            "Where the networks run.",
        ),
    ]


def clicks(required: bool = False) -> list[Parameter]:
    return [
        _explained(
            QgsProcessingParameterFeatureSource("POINTS", "Clicks", [_POINTS], optional=not required),
            "One point on each example. A field named change, if there is one, is 1 for a change and 0 for none.",
        ),
        _explained(_polygons("OUTLINES", "Outlines"), "Polygons to take as they are, with the same field."),
    ]


def learning() -> list[Parameter]:
    return [
        _explained(
            QgsProcessingParameterBoolean("COMPLETE", "Every change has been clicked", False),
            "Otherwise unclicked ground counts as unknown, not as unchanged.",
        ),
        _explained(
            _polygons("COMPLETE_AREAS", "Areas in which every change has been clicked"),
            "Inside these, unclicked ground counts as unchanged.",
        ),
        _advanced(_model("FROM_MODEL", "Model to continue from", True), "Training starts from this saved model."),
        _advanced(_number("STEPS", "Training steps", _INTEGER, minValue=1), "By default chosen from the clicks."),
        _advanced(_number("SEED", "Seed", _INTEGER, minValue=0), "The same seed on the same CPU repeats a result."),
    ]


def model() -> Parameter:
    return _explained(_model("MODEL", "Model", False), "A model saved by Train, by Run or from the ClickChange panel.")


def area() -> Parameter:
    return _explained(_polygons("AREA", "Limit to area"), "Only ground inside these polygons counts.")


def square() -> Parameter:
    return _explained(QgsProcessingParameterBoolean("SQUARE", "Square the outlines", False), "Suits buildings.")


def tracing() -> list[Parameter]:
    return [
        area(),
        _explained(
            _number("THRESHOLD", "Threshold", _DECIMAL, minValue=0.001, maxValue=0.999),
            "The probability above which ground counts as changed. By default the model's.",
        ),
        _explained(_number("MIN_AREA", "Smallest area (m²)", _DECIMAL, minValue=0), "By default from the clicks."),
        square(),
    ]


def comparison() -> list[Parameter]:
    return [
        _explained(
            QgsProcessingParameterFeatureSource("RESULT", "Result", [_POLYGONS]),
            "Change polygons; those whose status is rejected are left out.",
        ),
        _explained(_layer("TRUTH", "Truth", False), "True change: polygons, or a raster's non-zeros."),
    ]


def polygons_out(title: str) -> Parameter:
    return QgsProcessingParameterVectorDestination("OUTPUT", title, _POLYGONS)


def model_out(name: str, optional: bool) -> Parameter:
    return QgsProcessingParameterFileDestination(name, "Model", _MODELS, None, optional, not optional)


def probability_out() -> Parameter:
    return QgsProcessingParameterRasterDestination("PROBABILITY", "Probability of change", None, True, False)


def suggestions_out() -> Parameter:
    return QgsProcessingParameterVectorDestination("SUGGESTIONS", "Places worth a click", _POINTS, None, True, False)


def _polygons(name: str, title: str) -> Parameter:
    return QgsProcessingParameterFeatureSource(name, title, [_POLYGONS], optional=True)


def _layer(name: str, title: str, optional: bool) -> Parameter:
    return QgsProcessingParameterMapLayer(name, title, optional=optional, types=[_POLYGONS, _RASTER])


def _model(name: str, title: str, optional: bool) -> Parameter:
    return QgsProcessingParameterFile(name, title, optional=optional, fileFilter=_MODELS)


def _number(name: str, title: str, kind: Any, **limits: float) -> Parameter:
    return QgsProcessingParameterNumber(name, title, kind, optional=True, **limits)


def _explained(parameter: Parameter, text: str) -> Parameter:
    parameter.setHelp(text)
    return parameter


def _advanced(parameter: Parameter, text: str) -> Parameter:
    parameter.setFlags(parameter.flags() | _ADVANCED)
    return _explained(parameter, text)
