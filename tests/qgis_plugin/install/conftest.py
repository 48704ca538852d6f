"""A loopback package index with tiny wheels. The real uv and the real backend stand behind two of them."""

import hashlib
import io
import os
import shutil
import sys
import zipfile
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from clickchange_qgis.backend.locate import managed_folder
from clickchange_qgis.backend.options import Options
from clickchange_qgis.install import recipe
from clickchange_qgis.install.machine import Machine
from clickchange_qgis.install.panel import InstallPanel


def wheel(name, files, tag="any"):
    files = files | {
        f"{name}-1.0.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        f"{name}-1.0.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-{tag}\n",
        f"{name}-1.0.dist-info/RECORD": "",
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for member, text in files.items():
            archive.writestr(member, text)
    return f"{name}-1.0-py3-none-{tag}.whl", buffer.getvalue()


class Index:
    def __init__(self, wheels):
        self.wheels = dict(wheels)
        self.requests = []

    def __call__(self, request):
        self.requests.append(request)
        *_, name = filter(None, urlsplit(request.path).path.split("/"))
        if name in self.wheels:
            return 200, self.wheels[name]
        links = [f'<a href="../../files/{file}">{file}</a>' for file in self.wheels if file.startswith(f"{name}-")]
        return 200 if links else 404, "".join(links).encode(), ("Content-Type", "text/html")

    def file(self, name):
        return next(file for file in self.wheels if file.startswith(f"{name}-"))

    def pin(self, name):
        return f"{name}==1.0 --hash=sha256:{hashlib.sha256(self.wheels[self.file(name)]).hexdigest()}\n"


@pytest.fixture
def index(folder, monkeypatch, backend_python):
    uv = {"uv-1.0.data/scripts/uv": f'#!/bin/sh\nexec "{backend_python.with_name("uv")}" "$@"\n'}
    packages = [wheel(name, {f"{name}.py": ""}) for name in ("library", "distributed", "torch")]
    index = Index([wheel("uv", uv, Machine.detect().uv_tag), *packages])
    (folder / "uv.txt").write_text(index.pin("uv"))
    (folder / "requirements.txt").write_text(index.pin("library"))
    for extra in ("cluster", "editing"):  # extras may share a library
        (folder / f"{extra}.txt").write_text(index.pin("distributed"))
    (folder / "torch.txt").write_text("torch==1.0\n")
    relay = f"import os; python = {str(backend_python)!r}; os.execv(python, [python, '-m', 'clickchange', 'worker'])"
    name, content = wheel("clickchange", {"clickchange/__main__.py": relay})
    (folder / name).write_bytes(content)
    (folder / "bin").mkdir()
    (folder / "bin" / "python3").symlink_to(sys.executable)  # so that uv has no Python to download
    monkeypatch.setenv("PATH", f"{folder / 'bin'}{os.pathsep}{os.defpath}")
    monkeypatch.setattr(recipe, "PINS", folder)
    monkeypatch.setattr(recipe, "source_folder", lambda: folder / name)
    monkeypatch.setattr(recipe.Recipe, "size", 1e8)
    yield index
    shutil.rmtree(managed_folder(), ignore_errors=True)


@pytest.fixture
def panel_at(index):
    """`panel_at(address, **options)` is a panel whose every source is on the server at `address`."""
    panels = []

    def make(address, **options):
        sources = Options(index=f"{address}/simple", torch_index=f"{address}/cpu", python_mirror=f"{address}/python")
        replace(sources, **options).save()
        panels.append(InstallPanel())
        return panels[-1]

    yield make
    for panel in panels:
        panel.shutdown()


@pytest.fixture
def press(wait_until):
    """Press the button, wait for the end, and return what the panel says."""

    def run(panel):
        panel.button.click()
        wait_until(lambda: not panel.busy)
        return panel.status.text()

    return run
