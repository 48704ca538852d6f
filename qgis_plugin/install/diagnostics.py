"""The text behind "Copy diagnostics"."""

import platform
from dataclasses import asdict

from qgis.core import Qgis
from qgis.PyQt.QtCore import qVersion

from ..backend.locate import Receipt, plugin_version
from ..backend.options import Options
from .machine import Machine
from .network import without_logins
from .steps import log_file

_LOG_LINES = 30


def diagnostics(doctor: str) -> str:
    """QGIS's side, the backend's answer to `doctor`, and the end of the last installation's log."""
    receipt = Receipt.load()
    log = log_file().read_text(encoding="utf-8").splitlines()[-_LOG_LINES:] if log_file().is_file() else []
    lines = [
        f"Plugin: {plugin_version()}",
        f"QGIS: {Qgis.version()}, Qt {qVersion()}, Python {platform.python_version()}",
        f"Computer: {platform.platform()}, {'an' if Machine.detect().nvidia else 'no'} NVIDIA driver",
        f"Managed backend: {receipt.version if receipt else 'not installed'}",
        *(f"Option {name}: {value}" for name, value in asdict(Options.load()).items() if value != ""),
        "",
        doctor,
        *(["", "Last installation:", *log] if log else []),
    ]
    return without_logins("\n".join(lines))
