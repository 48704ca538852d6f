"""Runs in QGIS's own Python, against the real backend in `.venv`. Without either, the run fails: nothing is skipped."""

import importlib.util
import os
import sys
import time
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from qgis.core import QgsApplication, QgsProject, QgsSettings
from qgis.gui import QgsGui
from qgis.PyQt.QtCore import QCoreApplication, QEvent, QSettings
from qgis.PyQt.QtTest import QTest

ROOT = Path(__file__).resolve().parents[2]
BACKEND_PYTHON = ROOT / ".venv" / "bin" / "python"

_spec = importlib.util.spec_from_file_location("clickchange_qgis", ROOT / "qgis_plugin" / "__init__.py")
sys.modules["clickchange_qgis"] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["clickchange_qgis"])


@pytest.fixture(scope="session", autouse=True)
def qgis_app(tmp_path_factory):
    """QGIS with a new profile, in a folder whose name has an accent, Chinese and spaces."""
    assert BACKEND_PYTHON.is_file(), "there is no backend in .venv: run `make setup`"
    home = tmp_path_factory.mktemp("home") / "José 数据" / "a b"
    home.mkdir(parents=True)
    os.environ["CLICKCHANGE_CACHE"] = str(home / "cache")
    QCoreApplication.setOrganizationName("QGIS")
    QCoreApplication.setApplicationName("ClickChange tests")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(home))
    app = QgsApplication([], True, str(home))
    app.initQgis()
    QgsGui.editorWidgetRegistry().initEditors()
    yield app
    QgsProject.instance().clear()
    app.exitQgis()


@pytest.fixture(autouse=True)
def clean_qgis(qgis_app, monkeypatch):
    """Each test starts with an empty project and default settings, and fails if a Qt slot raises."""
    raised = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: raised.append(error))
    QgsSettings().remove("clickchange")
    QgsSettings().setValue("clickchange/python", str(BACKEND_PYTHON))
    yield
    QgsProject.instance().clear()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    if raised:
        raise raised[0]


@pytest.fixture(scope="session")
def backend_python():
    return BACKEND_PYTHON


@pytest.fixture
def folder(tmp_path):
    """An empty folder with an awkward name."""
    path = tmp_path / "José 数据" / "a b"
    path.mkdir(parents=True)
    return path


@pytest.fixture(scope="session")
def wait_until(qgis_app):
    """`wait_until(condition, seconds)` runs the event loop until `condition()` is true, and returns its value."""

    def wait(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, f"still waiting after {seconds} s"
            QTest.qWait(5)
            time.sleep(0.005)  # lets Python threads run
        return value

    return wait
