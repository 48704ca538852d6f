"""The plugin's life cycle: `unload` undoes everything that `initGui` did."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsApplication
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from .processing.provider import Provider

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .ui.dock import Dock


class Plugin:
    def __init__(self, iface: QgisInterface) -> None:
        self.iface = iface
        self.provider: Provider | None = None
        self.action: QAction | None = None
        self.dock: Dock | None = None

    def initProcessing(self) -> None:
        """All that `qgis_process` calls."""
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        from .ui.dock import Dock

        self.initProcessing()
        self.action = QAction(QIcon(str(Path(__file__).with_name("icon.svg"))), "ClickChange", self.iface.mainWindow())
        self.action.setToolTip("ClickChange: find what changed between two images")
        self.dock = Dock(self.iface)
        self.iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        self.dock.setToggleVisibilityAction(self.action)
        self.iface.rasterMenu().addAction(self.action)
        self.iface.addToolBarIcon(self.action)

    def unload(self) -> None:
        if self.dock is not None and self.action is not None:
            self.iface.rasterMenu().removeAction(self.action)
            self.iface.removeToolBarIcon(self.action)
            self.dock.shut_down()
            self.iface.removeDockWidget(self.dock)
            sip.delete(self.dock)
            sip.delete(self.action)
        if self.provider is not None and not sip.isdeleted(self.provider):
            QgsApplication.processingRegistry().removeProvider(self.provider)
        self.provider = self.action = self.dock = None
