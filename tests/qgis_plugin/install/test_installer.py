"""The one button."""

import base64
import os
import ssl
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from clickchange_qgis.backend.locate import Receipt, backend_python, managed_folder, plugin_version
from clickchange_qgis.backend.options import Options
from clickchange_qgis.install import recipe, steps
from clickchange_qgis.install.machine import Machine
from clickchange_qgis.install.panel import InstallPanel
from qgis.core import QgsApplication, QgsNetworkAccessManager, QgsSettings
from qgis.PyQt.QtNetwork import QSslCertificate
from qgis.PyQt.QtWidgets import QApplication

WORKS = "The backend works, on the "


@pytest.fixture
def unchecked(monkeypatch):
    """Leaves out the last check, which loads torch and has a test of its own."""
    monkeypatch.setattr(steps.Installation, "_check", lambda *_: {"device": "cpu", "notes": []})


def installed():
    return {path.stem for path in backend_python().parents[1].glob("lib/*/site-packages/[!_]*.py")}


def test_the_button_builds_and_checks_a_backend(index, serve, panel_at, press):
    panel, events = panel_at(serve(index)), []
    panel.ready.connect(lambda: events.append("ready"))
    ours = list(sys.path), dict(os.environ)
    assert backend_python() is None
    assert panel.button.text() == "Install (about 0.1 GB on disk)"
    assert press(panel).startswith(WORKS), steps.log_file().read_text()
    assert (events, panel.button.text()) == (["ready"], "Install again")
    assert backend_python().is_relative_to(managed_folder())
    assert installed() == {"library", "torch"}
    pages = {request.path for request in index.requests if request.path.endswith("/")}
    assert pages == {"/simple/uv/", "/simple/library/", "/cpu/torch/"}  # and never our own name
    assert (list(sys.path), dict(os.environ)) == ours


def test_a_failed_reinstallation_keeps_the_backend_and_a_good_one_replaces_it(index, serve, panel_at, press, unchecked):
    panel = panel_at(serve(index))
    press(panel)
    first = backend_python()
    panel.form.cluster.click()
    panel.form.editing.click()
    file = index.file("distributed")
    good, index.wheels[file] = index.wheels[file], index.wheels[file] + b"\0"
    assert "not the file that was pinned" in press(panel), steps.log_file().read_text()
    assert (backend_python(), panel.button.text()) == (first, "Try again")
    index.wheels[file] = good
    assert press(panel).startswith(WORKS), steps.log_file().read_text()
    assert installed() == {"library", "distributed", "torch"}
    assert list(managed_folder().glob("env-*")) == [backend_python().parents[1]] != [first.parents[1]]


def test_a_uv_with_another_hash_is_never_written(index, serve, panel_at, press):
    index.wheels[index.file("uv")] += b"\0"
    assert "not the file that was pinned" in press(panel_at(serve(index)))
    assert not list(managed_folder().glob("uv-*"))


@pytest.mark.parametrize("stalled", ["uv", "library"])
def test_cancel_and_retry(stalled, index, serve, panel_at, press, wait_until, unchecked):
    asked, released = threading.Event(), threading.Event()

    def answer(request):
        if request.path.endswith(index.file(stalled)):
            asked.set()
            released.wait(30)
        return index(request)

    panel = panel_at(serve(answer))
    panel.button.click()
    wait_until(asked.is_set)
    assert panel.button.text() == "Cancel"
    panel.button.click()
    wait_until(lambda: not panel.busy, 2)
    assert panel.status.text().startswith("Cancelled")
    assert backend_python() is None
    released.set()
    assert press(panel).startswith(WORKS)


@pytest.fixture
def company(tmp_path):
    """A TLS context for 127.0.0.1, and the certificate of the authority that signed it."""
    openssl = [Path(sys.executable).with_name("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-days", "2"]
    signed = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    for name, more in (("ca", ""), ("site", signed)):
        arguments = f"-subj /CN={name} -keyout {name}.key -out {name}.pem {more}".split()
        subprocess.run([*openssl, *arguments], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "site.pem", tmp_path / "site.key")
    authority, manager = QSslCertificate((tmp_path / "ca.pem").read_bytes()), QgsApplication.authManager()

    def trust(change=manager.storeCertAuthority):
        change(authority)
        manager.rebuildCaCertsCache()
        manager.rebuildTrustedCaCertsCache()

    yield context, trust
    trust(manager.removeCertAuthority)


def test_a_company_authority_counts_only_once_qgis_trusts_it(
    company, index, serve, panel_at, press, unchecked, monkeypatch
):
    context, trust = company
    secure, plain = serve(index, context), serve(index)
    monkeypatch.setenv("UV_INSECURE_HOST", "127.0.0.1")
    assert "certificate authorities in QGIS's options" in press(panel_at(secure))
    assert "a certificate is not trusted" in press(panel_at(plain, torch_index=f"{secure}/cpu"))
    trust()
    for folder in managed_folder().glob("uv-*"):
        (folder / "uv").unlink()
    assert press(panel_at(secure)).startswith(WORKS)


@pytest.fixture
def use_proxy():
    def configure(**values):
        for name, value in values.items():
            QgsSettings().setValue(f"proxy/{name}", value)
        QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()

    yield configure
    QgsSettings().remove("proxy")
    configure()


def test_every_download_goes_through_the_proxy_of_qgis(use_proxy, index, serve, panel_at, press, unchecked):
    def proxy(request):
        if request.headers["Proxy-Authorization"] != "Basic " + base64.b64encode(b"ana:open@sesame").decode():
            return 407, b"", ("Proxy-Authenticate", 'Basic realm="office"')
        return index(request)

    port = serve(proxy).rpartition(":")[2]
    login = {"proxyUser": "ana", "proxyPassword": "open@sesame"}
    use_proxy(proxyEnabled=True, proxyType="HttpProxy", proxyHost="127.0.0.1", proxyPort=port, **login)
    forbidden = serve(lambda request: (403, b""))
    assert press(panel_at(forbidden)).startswith(WORKS)
    assert "sesame" not in steps.log_file().read_text()


def test_a_backend_of_another_version_is_noticed(index, serve, panel_at, press, unchecked):
    address = serve(index)
    press(panel_at(address))
    Receipt("0.0.1", Receipt.load().environment).save()
    panel = panel_at(address)
    assert (backend_python(), panel.button.text()) == (None, "Update")
    assert f"version 0.0.1 and the plugin is {plugin_version()}" in panel.explanation.text()
    press(panel)
    assert backend_python()


def test_too_little_room_is_refused_before_any_download(index, serve, panel_at, press, monkeypatch):
    monkeypatch.setattr(recipe.Recipe, "size", 1e18)
    assert "make room" in press(panel_at(serve(index)))
    assert not index.requests


def test_an_existing_python_and_a_weights_folder_need_no_index(
    index, serve, panel_at, press, folder, in_backend, backend_python
):
    weights = folder / "weights"
    copy = "import pathlib, sys, clickchange_training.weights as w; w.copy_weights(pathlib.Path(sys.argv[1]))"
    in_backend(copy, weights)
    panel = panel_at(serve(index), python=str(backend_python), weights=str(weights))
    assert press(panel).startswith(WORKS)
    assert not index.requests
    panel.form.weights.setFilePath(str(folder / "bin"))
    assert str(folder / "bin") in press(panel)
    panel.form.python.setFilePath(sys.executable)
    assert "No module named clickchange" in press(panel)


def test_diagnostics_hold_the_doctor_and_no_password(backend_python, wait_until):
    Options(python=str(backend_python), index="https://ana:open-sesame@127.0.0.1/simple").save()
    panel = InstallPanel()
    panel.copy_button.click()
    wait_until(panel.copy_button.isEnabled)
    text = QApplication.clipboard().text()
    assert "ran a tensor operation" in text
    assert "https://***@127.0.0.1/simple" in text
    assert "sesame" not in text
    assert "FAILED" not in text


@pytest.mark.parametrize(
    ("machine", "gpu", "backend"),
    [
        (Machine("Windows", "x86_64", True), True, "auto"),
        (Machine("Windows", "x86_64", True), False, "cpu"),
        (Machine("Linux", "aarch64", False), True, "cpu"),
        (Machine("Darwin", "aarch64", False), True, None),
    ],
)
def test_the_build_of_torch_suits_the_machine(machine, gpu, backend, monkeypatch):
    monkeypatch.setattr(Machine, "detect", lambda: machine)
    Options(gpu=gpu).save()
    assert recipe.Recipe.current().torch_backend == backend
