"""The environment of child processes: the user's, without what QGIS has set for its own Python and libraries."""

import os
from pathlib import Path

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QProcessEnvironment

from .options import Options

_FOREIGN_PREFIXES = ("PYTHON", "PROJ_", "GDAL_", "CPL_", "OGR_", "DYLD_", "QT_", "QGIS_", "CONDA_", "OSGEO4W_")
_FOREIGN_NAMES = {"LD_LIBRARY_PATH", "LD_PRELOAD", "GEOTIFF_CSV", "VIRTUAL_ENV", "__PYVENV_LAUNCHER__"}


def child_environment() -> dict[str, str]:
    system = QProcessEnvironment.systemEnvironment()  # os.environ misses what QGIS set after Python started
    names = system.keys()
    kept = {
        name: system.value(name)
        for name in names
        if not name.upper().startswith(_FOREIGN_PREFIXES) and name.upper() not in _FOREIGN_NAMES
    }
    if os.name == "nt":  # where PATH is also the library path
        root = system.value("OSGEO4W_ROOT", QgsApplication.prefixPath())
        kept = {name.upper(): value for name, value in kept.items()}
        kept["PATH"] = search_path_without(kept.get("PATH", ""), Path(root))
    kept |= {"PYTHONUTF8": "1", "PYTHONSAFEPATH": "1"}
    if weights := Options.load().weights:
        kept["CLICKCHANGE_WEIGHTS"] = weights
    return kept


def search_path_without(search_path: str, root: Path) -> str:
    """Drop the entries of a PATH that lie in `root`."""
    entries = (entry for entry in search_path.split(os.pathsep) if entry)
    return os.pathsep.join(entry for entry in entries if not Path(entry).resolve().is_relative_to(root.resolve()))
