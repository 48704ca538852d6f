"""How the work looks on the map. The colours stand out on imagery, and no state is told by colour alone."""

from __future__ import annotations

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFeatureRenderer,
    QgsFillSymbol,
    QgsMarkerSymbol,
    QgsRendererCategory,
    QgsSingleSymbolRenderer,
    QgsSymbol,
)
from qgis.PyQt.QtGui import QColor

from ..work.schema import ACCEPTED, EDITED, REJECTED, UNREVIEWED

CHANGED, UNCHANGED, COMPLETE, RUN_AREA = "#f0329b", "#1f8fff", "#ffffff", "#b388ff"
STATUS_COLOURS = {UNREVIEWED: "#ffc21a", ACCEPTED: "#22e584", EDITED: "#27e0f0", REJECTED: "#ff4b3e"}


def click_symbol(change: bool) -> QgsMarkerSymbol:
    """A dot with a plus, or with a minus."""
    colour = CHANGED if change else UNCHANGED
    symbol = QgsMarkerSymbol.createSimple(
        {"color": colour, "size": "3.2", "outline_color": "white", "outline_width": "0.3"}
    )
    sign = {"name": "cross" if change else "line", "angle": "0" if change else "90", "size": "1.4"}
    stroke = QgsMarkerSymbol.createSimple({**sign, "outline_color": "white", "outline_width": "0.4"})
    symbol.appendSymbolLayer(stroke.takeSymbolLayer(0))
    return symbol


def clicks() -> QgsFeatureRenderer:
    return _categories("change", (1, click_symbol(True), "Changed"), (0, click_symbol(False), "Not changed"))


def outlines() -> QgsFeatureRenderer:
    return _categories("change", (1, _fill(CHANGED, 45, 0.4), "Changed"), (0, _fill(UNCHANGED, 45, 0.4), "Not changed"))


def changes() -> QgsFeatureRenderer:
    return _categories(
        "status",
        (UNREVIEWED, _fill(STATUS_COLOURS[UNREVIEWED], 40, 0.5), "Unreviewed"),
        (ACCEPTED, _fill(STATUS_COLOURS[ACCEPTED], 80, 0.8), "Accepted"),
        (EDITED, _fill(STATUS_COLOURS[EDITED], 80, 0.8), "Edited"),
        (REJECTED, _fill(STATUS_COLOURS[REJECTED], 0, 0.5, outline_style="dot"), "Rejected"),
    )


def complete_areas() -> QgsFeatureRenderer:
    symbol = _fill("#202020", 0, 0.8)
    symbol.appendSymbolLayer(_fill(COMPLETE, 0, 0.4, outline_style="dash").takeSymbolLayer(0))
    return QgsSingleSymbolRenderer(symbol)


def not_observed() -> QgsFeatureRenderer:
    return QgsSingleSymbolRenderer(_fill("#9aa0a6", 255, 0.2, style="b_diagonal"))


def suggestions() -> QgsFeatureRenderer:
    diamond = {"name": "diamond", "size": "3", "color": "white", "outline_color": "#7a4dff", "outline_width": "0.5"}
    return QgsSingleSymbolRenderer(QgsMarkerSymbol.createSimple(diamond))


def tint(colour: str, alpha: int) -> QColor:
    tinted = QColor(colour)
    tinted.setAlpha(alpha)
    return tinted


def _fill(colour: str, alpha: int, width: float, **more: str) -> QgsFillSymbol:
    symbol = QgsFillSymbol.createSimple({"outline_color": colour, "outline_width": str(width), **more})
    symbol.setColor(tint(colour, alpha))
    return symbol


def _categories(field: str, *categories: tuple[object, QgsSymbol, str]) -> QgsFeatureRenderer:
    return QgsCategorizedSymbolRenderer(field, [QgsRendererCategory(*category) for category in categories])
