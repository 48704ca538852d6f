"""The polygons as a file of the user's."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsVectorLayer

from ..backend.background import Background
from ..backend.inputs import identity, layer_file
from ..backend.job import Job
from ..work.classes import transitions
from ..work.export import EXPORTED, check_target, export
from ..work.geopackage import connect
from ..work.schema import CHANGES, IS_ACCEPTED, IS_KEPT
from ..work.snapshot import write_result
from . import styles
from .activity import Activity
from .captions import describing
from .choices import NO_CAPTIONS
from .errands import Chore, new_folder, remove_folder
from .notices import Notices
from .pair import Pair
from .wording import counted

_OUR_STYLE = "Written by ClickChange"


def check_export(pair: Pair, path: Path) -> None:
    """Refuses the images, the work file, and every file that clicks or an area were taken from."""
    sources = [identity(pair.before), identity(pair.after), *pair.work.facts().get("inputs", [])]
    check_target(path, map(Path, sources))


def start_export(pair: Pair, path: Path, activity: Activity, notices: Notices) -> None:
    """Captions are written for the very polygons that are exported, so none is older than its polygon."""
    check_export(pair, path)
    folder = new_folder(pair)
    pair.choose(export_path=str(path))
    described, tidy = folder / "described.gpkg", partial(remove_folder, folder)
    which = IS_ACCEPTED if pair.choices.only_accepted else IS_KEPT

    def snapshot() -> dict[str, str]:
        return write_result(pair.work, folder, pair.work.rows(CHANGES, which))

    def write(_: object) -> dict[str, Any]:
        return {"polygons": export(described if described.is_file() else Path(snapshot()["result"]), pair.crs, path)}

    def done(outcome: dict[str, int]) -> None:
        tidy()
        if path.suffix.lower() == ".gpkg":
            _save_style(pair, path)
        for layer in QgsProject.instance().mapLayers().values():
            if isinstance(layer, QgsVectorLayer) and layer_file(layer)[0] == path:
                layer.reload()
                layer.updateFields()
                layer.triggerRepaint()
        notices.say(f"Exported {counted(outcome['polygons'], 'polygon')} to {path.name}.")

    def start(_: object = None) -> None:
        activity.start(Background(write), "Exporting", done, tidy)

    if pair.choices.captions == NO_CAPTIONS:
        start()
    else:
        job = Job("describe", {"output": described}, inputs=[*describing(pair), Chore(snapshot)])
        activity.start(job, "Writing the captions", start, tidy)


def protect_input(pair: Pair, layer: QgsVectorLayer) -> None:
    """Keep exports off the layer's file, unless that is a GeoPackage in which an export would leave the layer alone."""
    path, table = layer_file(layer)
    replaced = [exported.name for exported in EXPORTED]
    if path and not (path.suffix.lower() == ".gpkg" and table and table.lower() not in replaced):
        pair.work.record(inputs=sorted({str(path), *pair.work.facts().get("inputs", [])}))


def _save_style(pair: Pair, path: Path) -> None:
    """As on the map, unless the user has saved one of her own for the layer in that file."""
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.skipCrsValidation = True
    layer = QgsVectorLayer(f"{path}|layername=changes", "changes", "ogr", options)
    count, _, _, descriptions, _ = layer.listStylesInDatabase()
    if set(descriptions[: max(count, 0)]) <= {_OUR_STYLE}:
        shown = pair.layers.layer(CHANGES)
        layer.setRenderer(styles.changes() if shown is None else shown.renderer().clone())
        with connect(path) as database:
            styles.follow_transitions(layer, transitions(database))
        save = layer.saveStyleToDatabaseV2 if hasattr(layer, "saveStyleToDatabaseV2") else layer.saveStyleToDatabase
        save("changes", _OUR_STYLE, True, "")
