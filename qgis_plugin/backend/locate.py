"""Where the plugin's own files and the backend are."""

import configparser
import json
import os
from pathlib import Path

from qgis.core import QgsApplication

from .options import Options

RECEIPT_FORMAT = 1


def bundle_folder() -> Path:
    """The folder with `metadata.txt`: the installed plugin, or the root of a checkout."""
    plugin = Path(__file__).resolve().parents[1]
    return plugin if (plugin / "metadata.txt").is_file() else plugin.parent


def plugin_version() -> str:
    metadata = configparser.ConfigParser(interpolation=None)
    metadata.read(bundle_folder() / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]


def data_folder() -> Path:
    """A lasting folder in the QGIS profile. It is outside the plugin's folder, which every upgrade replaces."""
    return Path(QgsApplication.qgisSettingsDirPath()) / "clickchange"


def managed_folder() -> Path:
    """The environment that the installer builds."""
    return data_folder() / "backend" / "env"


def managed_python() -> Path:
    return managed_folder() / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def receipt_file() -> Path:
    """Exists only once the managed environment has passed the installer's last check."""
    return managed_folder() / "clickchange.json"


def managed_version() -> str | None:
    """The version of the backend in the managed environment, if that is complete."""
    try:
        receipt = json.loads(receipt_file().read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return None
    return receipt["version"] if receipt["format"] == RECEIPT_FORMAT else None


def backend_python() -> Path | None:
    """The Python that runs the backend; None if the backend has to be installed or updated first."""
    if named := Options.load().python:
        return Path(named) if Path(named).is_file() else None
    return managed_python() if managed_version() == plugin_version() and managed_python().is_file() else None
