"""The default QGIS styles of a result's layers."""

import colorsys
from importlib.resources import files
from xml.etree.ElementTree import Element, SubElement, tostring  # nosec B405 # it only writes

import pandas as pd

from clickchange.vectors.classes import CLASS_FIELDS

_DOCTYPE = "<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>\n"
_STATUS_COLOURS = {"unreviewed": "255,176,0", "accepted": "0,158,115", "edited": "86,180,233"}
_GREY = "150,150,150"
_GOLDEN_TURN = 0.381966  # of the colour wheel, which keeps any number of hues apart
# Names are only ever compared with this expression's value, never made part of it.
_TRANSITION = """if("status" = 'rejected', 'rejected', concat("class_from", ' → ', "class_to"))"""


def style_of(layer: str, table: pd.DataFrame) -> str | None:
    """Changes are coloured by transition if they have classes, or else by status."""
    if layer != "changes":
        fixed = files(__package__) / f"{layer}.qml"
        return fixed.read_text(encoding="utf-8") if fixed.is_file() else None
    if not set(CLASS_FIELDS) <= set(table):
        return _categorised("status", [(name, name.title(), colour) for name, colour in _STATUS_COLOURS.items()])
    pairs = table[list(CLASS_FIELDS)].drop_duplicates().fillna("").itertuples(index=False)
    categories = [
        (f"{earlier} → {later}", _label(f"{earlier or '?'} → {later or '?'}"), _colour(index))
        for index, (earlier, later) in enumerate(sorted(pair for pair in pairs if any(pair)))
    ]
    return _categorised(_TRANSITION, [*categories, ("", "Other change", _GREY)])  # no value stands for all others


def _label(text: str) -> str:
    """A layout's legend would evaluate what stands between [% and %]."""
    return text.replace("[%", "[\u200b%")


def _colour(index: int) -> str:
    shares = colorsys.hsv_to_rgb((0.11 + index * _GOLDEN_TURN) % 1, 0.85, 0.7 if index % 3 == 2 else 1)
    return ",".join(str(round(255 * share)) for share in shares)


def _categorised(expression: str, categories: list[tuple[str, str, str]]) -> str:
    """A category is a value, a label and a colour. Rejected polygons are hidden."""
    root = Element("qgis", version="3.34", styleCategories="Symbology")
    renderer = SubElement(root, "renderer-v2", type="categorizedSymbol", attr=expression)
    listed, symbols = SubElement(renderer, "categories"), SubElement(renderer, "symbols")
    for index, (value, label, colour) in enumerate([*categories, ("rejected", "Rejected", _GREY)]):
        shown = str(value != "rejected").lower()
        SubElement(listed, "category", value=value, label=label, symbol=str(index), render=shown)
        fill = SubElement(SubElement(symbols, "symbol", type="fill", name=str(index)), "layer", {"class": "SimpleFill"})
        options = SubElement(fill, "Option", type="Map")
        for name, setting in (("color", f"{colour},60"), ("outline_color", f"{colour},255"), ("outline_width", "0.4")):
            SubElement(options, "Option", type="QString", name=name, value=setting)
    return _DOCTYPE + tostring(root, encoding="unicode")
