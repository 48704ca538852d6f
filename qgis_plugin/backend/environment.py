"""The environment of child processes: the user's, without what QGIS has set for its own Python and libraries."""

import os
from pathlib import Path

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QProcessEnvironment

from .options import Options

_FOREIGN_PREFIXES = ("PYTHON", "PROJ_", "GDAL_", "CPL_", "OGR_", "DYLD_", "QT_", "QGIS_", "CONDA_", "OSGEO4W_")
_FOREIGN_NAMES = {"LD_LIBRARY_PATH", "LD_PRELOAD", "GEOTIFF_CSV", "VIRTUAL_ENV", "__PYVENV_LAUNCHER__"}
_SYSTEM_FOLDERS = (Path("/"), Path("/usr"), Path("/usr/local"))


def child_environment() -> dict[str, str]:
    system = QProcessEnvironment.systemEnvironment()  # os.environ misses what QGIS set after Python started
    names = system.keys()
    kept = {
        name: system.value(name)
        for name in names
        if not name.upper().startswith(_FOREIGN_PREFIXES) and name.upper() not in _FOREIGN_NAMES
    }
    if os.name == "nt":
        kept = {name.upper(): value for name, value in kept.items()}
    # QGIS's own Python must not be found, and on Windows PATH is also the library path.
    home = Path(system.value("OSGEO4W_ROOT", QgsApplication.prefixPath()))
    if home not in _SYSTEM_FOLDERS:
        entries = [entry for entry in kept.get("PATH", "").split(os.pathsep) if entry]
        kept["PATH"] = os.pathsep.join(entry for entry in entries if not Path(entry).is_relative_to(home))
    kept |= {"PYTHONUTF8": "1", "PYTHONSAFEPATH": "1"}
    if weights := Options.load().weights:
        kept["CLICKCHANGE_WEIGHTS"] = weights
    return kept
