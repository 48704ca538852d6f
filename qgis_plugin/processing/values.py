"""Turns the values of an algorithm's parameters into a job's settings and inputs."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from qgis.core import (
    NULL,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsRasterLayer,
)

from ..backend.errors import InputError
from ..backend.inputs import (
    Input,
    PairInput,
    RasterInput,
    RastersInput,
    Region,
    ResultInput,
    VectorInput,
    check_pair,
    layer_file,
    needs_region,
    suggested_region,
)
from .kinds import ANY_GEOMETRY

_OF_THE_PAIR = ("BEFORE", "AFTER", "EXTENT", "PIXEL_SIZE")
_READERS = {
    "boolean": "parameterAsBoolean",
    "enum": "parameterAsEnumString",
    "file": "parameterAsFile",
    "string": "parameterAsString",
}
_SETTINGS = {"FOLDER": "before"}  # every other parameter has its setting's name


class Values:
    """Made in `prepareAlgorithm`, where layers may be touched."""

    def __init__(self, algorithm: QgsProcessingAlgorithm, given: dict[str, Any], context: QgsProcessingContext) -> None:
        self._algorithm, self._given, self._context = algorithm, given, context
        self._copies = Path(QgsProcessingUtils.tempFolder(context)) / "clickchange"
        self._copies.mkdir(exist_ok=True)
        self._snapshots = Path(tempfile.mkdtemp(dir=self._copies))
        self._read: set[Path] = set()
        self.inputs: list[Input] = [self._pair()] if self._takes("BEFORE") or self._takes("AFTER") else []
        self.settings: dict[str, Any] = {"overwrite": True}  # as all of Processing does
        for definition in algorithm.parameterDefinitions():
            name = definition.name()
            if name in _OF_THE_PAIR or definition.isDestination() or not self._has(name):
                continue
            if definition.type() in ("source", "layer", "raster", "multilayer"):
                self.inputs.append(self._input(name, definition.type()))
            elif (value := self._value(name, definition.type())) not in ("", []):
                self.settings[_SETTINGS.get(name, name.lower())] = value

    def outputs(self, context: QgsProcessingContext) -> dict[str, str]:
        """The files to write. Only the context of `processAlgorithm` remembers which to load afterwards."""
        algorithm, outputs = self._algorithm, {}
        for definition in algorithm.destinationParameterDefinitions():
            plain = definition.type() == "fileDestination"
            read = algorithm.parameterAsFileOutput if plain else algorithm.parameterAsOutputLayer
            if self._has(definition.name()) and (path := read(self._given, definition.name(), context)):
                outputs[definition.name()] = path
        # The backend sees only snapshots, so it can't know this.
        if clash := self._read & {Path(path).resolve() for path in outputs.values()}:
            raise InputError(f"{clash.pop()} holds an input and would be replaced: choose another output file.")
        return outputs

    def _has(self, name: str) -> bool:
        return self._given.get(name) not in (None, NULL, "")

    def _takes(self, name: str) -> bool:
        """A model or a script may also give values that are none of this algorithm's."""
        return self._algorithm.parameterDefinition(name) is not None and self._has(name)

    def _get(self, reader: str, name: str) -> Any:
        return getattr(self._algorithm, reader)(self._given, name, self._context)

    def _value(self, name: str, kind: str) -> Any:
        if kind == "enum" and self._algorithm.parameterDefinition(name).allowMultiple():
            return self._get("parameterAsEnumStrings", name)
        if kind != "number":
            return self._get(_READERS[kind], name)
        number = self._get("parameterAsDouble", name)
        return int(number) if number.is_integer() else number

    def _layer(self, name: str, reader: str) -> QgsMapLayer:
        value = self._given[name]
        if isinstance(value, QgsProcessingFeatureSourceDefinition):  # selected features, a limit or a filter
            source, _ = value.source.valueAsString(self._context.expressionContext())
            layer = QgsProcessingUtils.mapLayerFromString(source, self._context)
        else:
            layer = self._get(reader, name)
        if layer is None:
            title = self._algorithm.parameterDefinition(name).description()
            raise InputError(f"The layer given as “{title}” can't be loaded: check its source.")
        return self._noted(layer)

    def _noted(self, layer: QgsMapLayer) -> QgsMapLayer:
        if path := layer_file(layer)[0]:
            self._read.add(path.resolve())
        return layer

    def _input(self, name: str, kind: str) -> Input:
        if kind == "multilayer":
            layers = map(self._noted, self._get("parameterAsLayerList", name))
            return RastersInput([RasterInput("rasters", one, self._copies, self._region(one, one)) for one in layers])
        if kind != "source":
            layer = self._layer(name, "parameterAsLayer")
            if isinstance(layer, QgsRasterLayer):
                return RasterInput(name.lower(), layer, self._copies)
            return VectorInput(name.lower(), layer, self._snapshots)
        layer, features = self._layer(name, "parameterAsVectorLayer"), self._get("parameterAsSource", name)
        features.setInvalidGeometryCheck(ANY_GEOMETRY)  # the backend mends a polygon that crosses itself
        if name != "RESULT":
            return VectorInput(name.lower(), features, self._snapshots)
        file, table = layer_file(layer)
        own = file if table in (None, "changes", file and file.stem) else None
        return ResultInput(features, own, self._snapshots)

    def _pair(self) -> PairInput:
        before, after = (self._layer(name, "parameterAsRasterLayer") for name in ("BEFORE", "AFTER"))
        check_pair(before, after)
        return PairInput(before, after, self._copies, self._region(before, after))

    def _region(self, before: QgsRasterLayer, after: QgsRasterLayer) -> Region | None:
        gridded = [layer for layer in (after, before) if not needs_region(layer)]
        if self._has("EXTENT"):
            extent, crs = self._get("parameterAsExtent", "EXTENT"), self._get("parameterAsExtentCrs", "EXTENT")
        elif gridded and self._has("PIXEL_SIZE"):
            extent, crs = gridded[0].extent(), gridded[0].crs()
        else:
            return None
        region = suggested_region(before, after, extent, crs if crs.isValid() else after.crs())
        if self._has("PIXEL_SIZE"):
            return Region(region.extent, region.crs, self._get("parameterAsDouble", "PIXEL_SIZE"))
        return region
