"""ClickChange in the Processing toolbox, the modeller and `qgis_process`."""

from pathlib import Path

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from . import learning, mapping, reporting

_ICON = str(Path(__file__).resolve().parents[1] / "icon.svg")


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "clickchange"

    def name(self) -> str:
        return "ClickChange"

    def icon(self) -> QIcon:
        return QIcon(_ICON)

    def svgIconPath(self) -> str:
        return _ICON

    def loadAlgorithms(self) -> None:
        for algorithm in (*mapping.ALGORITHMS, *learning.ALGORITHMS, *reporting.ALGORITHMS):
            self.addAlgorithm(algorithm())

    def supportsNonFileBasedOutput(self) -> bool:
        return False

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg", "shp", "geojson"]

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif"]
