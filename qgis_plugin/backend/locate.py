"""Where the plugin's own files and the backend are."""

from __future__ import annotations

import configparser
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from qgis.core import QgsApplication

from .options import Options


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
    """What the installer owns: uv, its downloads and the environment."""
    return data_folder() / "backend"


def python_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


@dataclass(frozen=True)
class Receipt:
    """Names the managed environment. It is written only after that has passed the installer's last check."""

    version: str
    environment: str  # a folder in `managed_folder()`
    format: int = 1

    @classmethod
    def load(cls) -> Receipt | None:
        try:
            receipt = cls(**json.loads((managed_folder() / "receipt.json").read_text(encoding="utf-8")))
        except (OSError, ValueError, TypeError):
            return None
        return receipt if receipt.format == cls.format else None

    def save(self) -> None:
        partial = managed_folder() / "receipt.partial"
        partial.write_text(json.dumps(asdict(self)), encoding="utf-8")
        partial.replace(partial.with_suffix(".json"))


def backend_python() -> Path | None:
    """The Python that runs the backend; None if the backend has to be installed or updated first."""
    if named := Options.load().python:
        python = Path(named)
    elif (receipt := Receipt.load()) and receipt.version == plugin_version():
        python = python_in(managed_folder() / receipt.environment)
    else:
        return None
    return python if python.is_file() else None
