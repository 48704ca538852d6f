"""Files that the user asks for: the polygons and the model."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

from qgis.core import QgsProject, QgsProviderRegistry, QgsVectorLayer

from ..backend.background import Background
from ..backend.errors import InputError
from ..backend.inputs import identity
from ..work.export import EXPORTED_LAYERS, check_target, export
from . import styles
from .activity import Activity
from .notices import Notices
from .pair import Pair
from .wording import counted


def check_export(pair: Pair, path: Path) -> None:
    """Refuses the images, the work file, and every file that clicks or an area were taken from."""
    sources = [identity(pair.before), identity(pair.after), *pair.work.facts().get("inputs", [])]
    check_target(path, map(Path, sources))


def start_export(pair: Pair, path: Path, activity: Activity, notices: Notices) -> None:
    check_export(pair, path)
    pair.prepare_to_write()
    pair.choose(export_path=str(path))
    only_accepted = pair.choices.only_accepted

    def done(outcome: dict[str, int]) -> None:
        if path.suffix.lower() == ".gpkg":
            _save_style(path)
        for layer in QgsProject.instance().mapLayers().values():
            if isinstance(layer, QgsVectorLayer) and _source(layer)[0] == path:
                layer.reload()
                layer.updateFields()
                layer.triggerRepaint()
        notices.say(f"Exported {counted(outcome['polygons'], 'polygon')} to {path.name}.")

    activity.start(Background(lambda _: {"polygons": export(pair.work, path, only_accepted)}), "Exporting", done)


def protect_input(pair: Pair, layer: QgsVectorLayer) -> None:
    """Keep exports off the layer's file, unless that is a GeoPackage in which an export would leave the layer alone."""
    path, table = _source(layer)
    if path and not (path.suffix.lower() == ".gpkg" and table and table.lower() not in EXPORTED_LAYERS):
        pair.work.record(inputs=sorted({str(path), *pair.work.facts().get("inputs", [])}))


def _source(layer: QgsVectorLayer) -> tuple[Path | None, str | None]:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    path = Path(parts["path"]) if parts.get("path") else None
    return path if path and path.is_file() else None, parts.get("layerName") or None


def _save_style(path: Path) -> None:
    """Unless the file has one for the layer already."""
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.skipCrsValidation = True
    layer = QgsVectorLayer(f"{path}|layername=changes", "changes", "ogr", options)
    if layer.listStylesInDatabase()[0] < 1:
        layer.setRenderer(styles.changes())
        save = layer.saveStyleToDatabaseV2 if hasattr(layer, "saveStyleToDatabaseV2") else layer.saveStyleToDatabase
        save("changes", "By status", True, "")


def copy_model(source: Path, target: Path) -> None:
    """The copy appears whole or not at all."""
    if not source.is_file():
        raise InputError(f"The model {source} is missing; choose another, or learn from your clicks.")
    try:
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            Path(shutil.copyfile(source, Path(folder, "draft"))).replace(target)
    except OSError as error:
        raise InputError(f"The model can't be copied to {target} ({error.strerror}); choose another place.") from error
