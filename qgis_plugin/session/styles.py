"""How the work looks on the map. The colours stand out on imagery, and no state is told by colour alone."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain, cycle

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsFeatureRenderer,
    QgsFillSymbol,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProperty,
    QgsRendererCategory,
    QgsSingleSymbolRenderer,
    QgsSymbol,
    QgsSymbolLayer,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from ..work.classes import Transition
from ..work.schema import ACCEPTED, EDITED, REJECTED, UNREVIEWED
from .wording import transition_in_words

CHANGED, UNCHANGED, COMPLETE, RUN_AREA, SUGGESTED = "#f0329b", "#1f8fff", "#ffffff", "#b388ff", "#7a4dff"
STATUS_COLOURS = {UNREVIEWED: "#ffc21a", ACCEPTED: "#22e584", EDITED: "#27e0f0", REJECTED: "#ff4b3e"}
_TRANSITION_COLOURS = (
    *("#e6194b", "#4363d8", "#f58231", "#911eb4", "#42d4f4", "#bfef45"),
    *("#f032e6", "#9a6324", "#fabed4", "#469990", "#dcbeff", "#800000"),
)
# As `transition_in_words` has it. Names reach a style only as values and labels, never inside an expression.
_TRANSITION = (
    "if(class_from IS NULL AND class_to IS NULL, NULL, coalesce(class_from, '?') || ' → ' || coalesce(class_to, '?'))"
)
_PREFIX = "" if Qgis.versionInt() >= 33600 else "Property"  # of the names in QgsSymbolLayer.Property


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


def follow_transitions(layer: QgsVectorLayer, transitions: Iterable[Transition]) -> None:
    """Fill polygons by transition once any has one. Symbols that stay keep their look, as does a user's style."""
    renderer = layer.renderer()
    if not isinstance(renderer, QgsCategorizedSymbolRenderer) or renderer.classAttribute() not in (
        "status",
        _TRANSITION,
    ):
        return
    wanted = sorted({transition_in_words(transition) for transition in transitions if any(transition)})
    categories = renderer.categories() if renderer.classAttribute() == _TRANSITION else []
    present = {category.value(): category for category in categories if category.value()}
    if wanted == sorted(present):
        return
    taken = {present[value].symbol().color().name() for value in wanted if value in present}
    colours = chain((colour for colour in _TRANSITION_COLOURS if colour not in taken), cycle(_TRANSITION_COLOURS))
    # A layout's legend would evaluate whatever follows "[%" in a label.
    categories = [
        present.get(value) or QgsRendererCategory(value, _by_status(next(colours)), value.replace("[%", "[\u2060%"))
        for value in wanted
    ]
    others = QgsRendererCategory(None, _by_status("#d0d0d0"), "No class")
    layer.setRenderer(QgsCategorizedSymbolRenderer(_TRANSITION, [*categories, others]) if wanted else changes())


def label_transitions(layer: QgsVectorLayer) -> None:
    text = QgsTextFormat()
    text.setSize(9)
    text.setForcedBold(True)
    text.setColor(QColor("white"))
    text.buffer().setEnabled(True)
    text.buffer().setColor(tint("black", 190))
    text.buffer().setSize(0.7)
    labels = QgsPalLayerSettings()
    labels.fieldName, labels.isExpression, labels.dist = _TRANSITION, True, 2
    labels.placement = Qgis.LabelPlacement.AroundPoint
    labels.setFormat(text)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    layer.setLabelsEnabled(True)


def candidates() -> QgsFeatureRenderer:
    return _dashed(SUGGESTED, 35)


def complete_areas() -> QgsFeatureRenderer:
    return _dashed("#202020", 0)


def not_observed() -> QgsFeatureRenderer:
    return QgsSingleSymbolRenderer(_fill("#9aa0a6", 255, 0.2, style="b_diagonal"))


def suggestions() -> QgsFeatureRenderer:
    diamond = {"name": "diamond", "size": "3", "color": "white", "outline_color": SUGGESTED, "outline_width": "0.5"}
    return QgsSingleSymbolRenderer(QgsMarkerSymbol.createSimple(diamond))


def tint(colour: str, alpha: int) -> QColor:
    tinted = QColor(colour)
    tinted.setAlpha(alpha)
    return tinted


def _fill(colour: str, alpha: int, width: float, **more: str) -> QgsFillSymbol:
    symbol = QgsFillSymbol.createSimple({"outline_color": colour, "outline_width": str(width), **more})
    symbol.setColor(tint(colour, alpha))
    return symbol


def _dashed(casing: str, alpha: int) -> QgsFeatureRenderer:
    symbol = _fill(casing, alpha, 0.8)
    symbol.appendSymbolLayer(_fill("white", 0, 0.4, outline_style="dash").takeSymbolLayer(0))
    return QgsSingleSymbolRenderer(symbol)


def _by_status(colour: str) -> QgsFillSymbol:
    """A fill of this colour, with the outline that the polygon's status has without classes."""
    symbol = _fill(colour, 110, 0.4)
    strokes = " ".join(f"WHEN status = '{status}' THEN '{stroke}'" for status, stroke in STATUS_COLOURS.items())
    for name, expression in (
        ("StrokeColor", f"CASE {strokes} END"),
        ("StrokeWidth", "if(status IN ('accepted', 'edited'), 0.8, 0.4)"),
        ("StrokeStyle", "if(status = 'rejected', 'dot', 'solid')"),
        ("FillStyle", "if(status = 'rejected', 'no', 'solid')"),
    ):
        key = getattr(QgsSymbolLayer.Property, _PREFIX + name)
        symbol.symbolLayer(0).setDataDefinedProperty(key, QgsProperty.fromExpression(expression))
    return symbol


def _categories(field: str, *categories: tuple[object, QgsSymbol, str]) -> QgsFeatureRenderer:
    return QgsCategorizedSymbolRenderer(field, [QgsRendererCategory(*category) for category in categories])
