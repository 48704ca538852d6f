"""Runs in QGIS's own Python, against the real backend in `.venv`. Without either, the run fails: nothing is skipped."""

import importlib.util
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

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
    os.environ["QGIS_CUSTOM_CONFIG_PATH"] = str(home)
    QCoreApplication.setOrganizationName("QGIS")
    QCoreApplication.setApplicationName("ClickChange tests")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(home))
    app = QgsApplication([], True, str(home))
    app.initQgis()
    assert Path(app.qgisSettingsDirPath()).is_relative_to(home)
    assert Path(QgsSettings().fileName()).is_relative_to(home)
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


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    """A synthetic town of 256 pixels at 0.5 m in EPSG:32633: paths `before`, `after`, `clicks` and `truth`."""
    folder = tmp_path_factory.mktemp("town") / "José 数据" / "a b"
    in_backend(
        "import pathlib, sys, clickchange.synthetic.scene as s; s.write_town(pathlib.Path(sys.argv[1]), 256)",
        folder,
    )
    return SimpleNamespace(**{file.stem: file for file in folder.iterdir()})


def in_backend(code, *arguments):
    """Run Python code in the backend's environment, and return what it prints."""
    from clickchange_qgis.backend.environment import child_environment

    command = [BACKEND_PYTHON, "-c", code, *arguments]
    return subprocess.run(command, env=child_environment(), stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.fixture(name="in_backend", scope="session")
def in_backend_fixture():
    return in_backend


@pytest.fixture
def serve():
    """`serve(answer)` starts a loopback server; `answer(request)` returns the status, the body and any headers."""
    servers = []

    def start(answer, tls=None):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, body, *headers = answer(self)
                with suppress(OSError):  # the client may have cancelled
                    self.send_response(status)
                    for header in (("Content-Length", str(len(body))), *headers):
                        self.send_header(*header)
                    self.end_headers()
                    self.wfile.write(body if self.command == "GET" else b"")

            do_HEAD = do_GET

            def log_message(self, *arguments):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        servers.append(server)
        return f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def outcome(wait_until):
    """`outcome(thing)` waits for a call, job or preparation to end, and returns the signal's name and value."""

    def wait(thing):
        ends = []
        for name in ("finished", "failed", "dropped", "cancelled"):
            if hasattr(thing, name):
                getattr(thing, name).connect(lambda value=None, name=name: ends.append((name, value)))
        if hasattr(thing, "start"):
            thing.start()
        return wait_until(lambda: ends)[0]

    return wait
