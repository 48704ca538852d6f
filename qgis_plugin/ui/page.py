"""What the dock's pages have in common."""

from __future__ import annotations

from collections.abc import Callable

from qgis.gui import QgsMapTool
from qgis.PyQt.QtWidgets import QWidget

from ..workbench import Workbench
from .widgets import Item, column

Shortcuts = dict[str, Callable[[], object]]


class Page(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench = bench

    def arrange(self, *items: Item) -> None:
        layout = column(*items)
        layout.setContentsMargins(4, 10, 4, 4)
        self.setLayout(layout)

    def refresh(self) -> None:
        """Show the present state. Called when the page comes up, and after every change while it is up."""

    def tool(self) -> QgsMapTool | None:
        """The map tool that goes with the page."""
        return self.bench.pick_tool

    def shortcuts(self) -> Shortcuts:
        return {}
