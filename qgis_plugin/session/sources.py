"""Ways to begin other than from nothing: the sample scene, and existing points or polygons."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsProject, QgsRasterLayer, QgsVectorLayer

from ..backend.errors import InputError
from ..backend.job import Job
from ..backend.locate import data_folder, plugin_version
from ..work.history import Edit
from ..work.importing import MarkSource
from .activity import Activity
from .notices import Notices
from .outputs import protect_input
from .pair import Pair
from .session import Session
from .wording import counted


def open_sample(session: Session, activity: Activity, opened: Callable[[], None]) -> None:
    """Have the backend draw its synthetic town, once, and open that as the pair."""
    folder = data_folder() / f"sample-{plugin_version()}"
    paths = [folder / name for name in ("before.tif", "after.tif", "clicks.geojson")]

    def show(_: dict[str, Any]) -> None:
        before, after = raster_layer(paths[0], "Sample, before"), raster_layer(paths[1], "Sample, after")
        session.open(before, after)
        if pair := session.pair:
            opened()
            clicks = QgsVectorLayer(str(paths[2]), "the sample's clicks", "ogr")
            offer = ("Click for me", lambda: import_marks(pair, clicks, session.notices))
            session.notices.say(
                "A synthetic town. Click some new houses and some demolished ones.",
                None if pair.counts.changed else offer,
            )

    if all(path.is_file() for path in paths):
        show({})
    else:
        activity.start(Job("sample", {"output": folder, "overwrite": True}), "Drawing the sample", show)


def import_marks(pair: Pair, layer: QgsVectorLayer, notices: Notices) -> None:
    def write(edit: Edit) -> str:
        imported = source.read(pair.crs, pair.footprint)
        imported.add_to(edit)
        left_out = f" Left out, as empty or off the images: {imported.left_out:,}." if imported.left_out else ""
        return f"Imported {counted(len(imported.marks), 'click')}.{left_out}"

    with notices.reporting():
        source = MarkSource(layer)
        pair.prepare_to_write()
        protect_input(pair, layer)
        pair.long_step("Importing", write, notices.say)


def raster_layer(path: str | Path, name: str | None = None) -> QgsRasterLayer:
    """The project's layer of this file, added if there is none."""
    project, path = QgsProject.instance(), Path(path)
    for layer in project.mapLayers().values():
        if isinstance(layer, QgsRasterLayer) and Path(layer.source()) == path:
            return layer
    layer = QgsRasterLayer(str(path), name or path.stem)
    if not layer.isValid():
        raise InputError(f"QGIS can't read {path.name} as an image; choose another file.")
    project.addMapLayer(layer)
    project.layerTreeRoot().findLayer(layer).setExpanded(False)
    return layer
