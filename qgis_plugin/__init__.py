"""ClickChange for QGIS: click a few things that changed between two images, get every such change as polygons."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .plugin import Plugin


def classFactory(iface: "QgisInterface | None") -> "Plugin":
    """QGIS's entry point. `qgis_process` passes no interface."""
    from .plugin import Plugin

    return Plugin(iface)
