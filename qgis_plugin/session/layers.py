"""The work's tables as layers of the QGIS project."""

from __future__ import annotations

from collections.abc import Iterable

from qgis.core import QgsEditorWidgetSetup, QgsLayerTreeGroup, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..backend.errors import InputError
from ..work.classes import transitions
from ..work.geopackage import Table
from ..work.schema import CANDIDATES, CHANGES, CLICKS, COMPLETE_AREAS, NOT_OBSERVED, OUTLINES, SUGGESTIONS
from ..work.store import Work
from . import styles

_TAG = "clickchange/work"  # on the group and its layers, but a pasted style carries it to any other layer
# From the top of the map down: the table, its title, its style, and whether QGIS's own tools may edit it.
_LAYERS = (
    (CLICKS, "Clicks", styles.clicks, False),
    (SUGGESTIONS, "Questions", styles.suggestions, False),
    (CANDIDATES, "Suggested, not a result", styles.candidates, False),
    (CHANGES, "Changes", styles.changes, True),
    (OUTLINES, "Outlines", styles.outlines, True),
    (COMPLETE_AREAS, "Complete areas", styles.complete_areas, True),
    (NOT_OBSERVED, "Not observed", styles.not_observed, False),
)


class WorkLayers(QObject):
    """A layer appears when its table first has something to show. One that the project already has is adopted."""

    edited_by_hand = pyqtSignal()

    def __init__(self, work: Work) -> None:
        super().__init__()
        self._work = work
        self._project = QgsProject.instance()
        own = self._layers()
        for layer in self._project.mapLayers().values():
            if layer in own and layer.isValid():
                layer.afterCommitChanges.connect(self.edited_by_hand)
            elif layer in own or (layer.customProperty(_TAG) and f"/{work.path.name}|" in layer.source()):
                _remove(layer)  # another pair's work must not pass for this one's
        self.refresh(table for table, *_ in _LAYERS)

    def layer(self, table: Table) -> QgsVectorLayer | None:
        return next(iter(self._layers(table)), None)

    def holds(self, layer: QgsVectorLayer) -> bool:
        return layer in self._layers()

    def refresh(self, tables: Iterable[Table]) -> None:
        """Show what has been written to these tables."""
        names = {table.name for table in tables}
        for rank, (table, *_) in enumerate(_LAYERS):
            if table.name not in names:
                continue
            layers = self._layers(table)
            if not layers and self._work.has_rows(table):
                self._add(rank)
            for layer in layers:
                if table is CANDIDATES and not self._work.has_rows(table):
                    _remove(layer)
                else:
                    layer.reload()
                    layer.triggerRepaint()
        if CHANGES.name in names and (layer := self.layer(CHANGES)) is not None:
            with self._work.reading() as database:
                styles.follow_transitions(layer, transitions(database))

    def save_hand_edits(self) -> None:
        for layer in self._layers():
            if layer.isModified() and not layer.commitChanges(stopEditing=False):
                raise InputError(f"Your edits to “{layer.name()}” can't be saved; mend or discard them first.")

    def remove(self) -> None:
        for layer in self._layers():
            _remove(layer)
        if (group := _existing_group()) is not None and not group.children():
            group.parent().removeChildNode(group)

    def _layers(self, table: Table | None = None) -> list[QgsVectorLayer]:
        """Those that show this table, or any. The user may have duplicated or filtered them."""
        sources = {self._source(each) for each, *_ in _LAYERS if table in (None, each)}
        layers = self._project.mapLayers().values()
        return [layer for layer in layers if layer.source().partition("|subset=")[0] in sources]

    def _source(self, table: Table) -> str:
        return f"{self._work.path.as_posix()}|layername={table.name}"

    def _add(self, rank: int) -> None:
        table, title, style, editable = _LAYERS[rank]
        options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
        options.skipCrsValidation = True
        layer = QgsVectorLayer(self._source(table), title, "ogr", options)
        layer.setCrs(self._work.crs)
        layer.setRenderer(style())
        layer.setReadOnly(not editable)
        layer.setCustomProperty(_TAG, True)
        if table is CLICKS:
            styles.label_transitions(layer)
        if table is CHANGES:
            statuses = {"map": [{status: status} for status in styles.STATUS_COLOURS]}
            layer.setEditorWidgetSetup(layer.fields().indexOf("status"), QgsEditorWidgetSetup("ValueMap", statuses))
        layer.afterCommitChanges.connect(self.edited_by_hand)
        group = _existing_group()
        if group is None:
            group = self._project.layerTreeRoot().insertGroup(0, "ClickChange")
            group.setCustomProperty(_TAG, True)
        above = sum(self.layer(other) is not None for other, *_ in _LAYERS[:rank])
        self._project.addMapLayer(layer, addToLegend=False)
        group.insertLayer(min(above, len(group.children())), layer).setExpanded(table is not OUTLINES)


def _remove(layer: QgsVectorLayer) -> None:
    if layer.isEditable():
        layer.commitChanges()
    layer.triggerRepaint()  # the map would keep its picture until it is next moved
    QgsProject.instance().removeMapLayer(layer)


def _existing_group() -> QgsLayerTreeGroup | None:
    groups = QgsProject.instance().layerTreeRoot().findGroups(recursive=True)
    return next((group for group in groups if group.customProperty(_TAG)), None)
