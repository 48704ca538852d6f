"""An installation from start to end. It blocks, so it runs in the background.

Each one builds a new environment beside the old, which keeps working until the new one has passed its check.
"""

import shutil
import uuid
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import QLockFile, Qt

from ..backend.background import Feedback, wait_for
from ..backend.channel import Channel
from ..backend.errors import InputError
from ..backend.inputs.copying import digest
from ..backend.locate import Receipt, managed_folder, plugin_version, python_in
from .fetch import fetch_uv
from .recipe import LIBRARIES_SIZE, PYTHON_SIZE, WEIGHTS_SIZE, Recipe
from .uv import Uv

PYTHONS = ">=3.11,<3.15"
_UV_SIZE = 0.05e9


def log_file() -> Path:
    return managed_folder() / "install.log"


class Installation:
    """`run` returns the backend's own account of its check: `device` and `notes`."""

    def __init__(self, recipe: Recipe, feedback: Feedback) -> None:
        self._recipe, self._feedback = recipe, feedback
        self._folder = managed_folder()
        self._environment = dict(recipe.environment)
        self._done = 0.0  # expected bytes of the steps that are over
        # The environment links to the files in the cache, so keeping it costs no room and spares updates the download.
        torch = (recipe.pins / "torch.txt").read_text(encoding="utf-8")
        self._cache = self._folder / f"cache-{digest(torch, recipe.cuda, recipe.options.torch_index)}"

    def run(self) -> dict[str, Any]:
        self._folder.mkdir(parents=True, exist_ok=True)
        lock = QLockFile(str(self._folder / "lock"))
        lock.setStaleLockTime(0)
        if not lock.tryLock():
            raise InputError("Another QGIS is installing the backend in this profile: wait until it has finished.")
        try:
            log_file().unlink(missing_ok=True)
            if self._recipe.authorities:
                bundle = self._folder / "authorities.pem"
                bundle.write_bytes(self._recipe.authorities)
                self._environment["SSL_CERT_FILE"] = str(bundle)
            return self._check_named() if self._recipe.options.python else self._install()
        finally:
            lock.unlock()

    def _check_named(self) -> dict[str, Any]:
        python = Path(self._recipe.options.python)
        if not python.is_file():
            raise InputError(f"There is no Python at {python}: choose its program file under Options, or clear that.")
        return self._check(python)

    def _install(self) -> dict[str, Any]:
        free = shutil.disk_usage(self._folder).free
        if not self._cache.exists() and free < self._recipe.size:
            raise InputError(
                f"The backend needs {self._recipe.size / 1e9:.1f} GB and {self._folder} has {free / 1e9:.1f} GB free: "
                "make room and try again."
            )
        self._remove(f"{self._cache.name}/.tmp*", keep="")  # downloads that a cancelled attempt left unfinished
        target = self._folder / f"env-{uuid.uuid4().hex[:6]}"
        try:
            uv = self._fetch_uv()
            self._build(uv, target)
            checked = self._check(python_in(target))
            Receipt(plugin_version(), target.name).save()
        finally:
            if not self._feedback.isCanceled():  # Cancel does not wait for this; the next attempt does it
                receipt = Receipt.load()
                self._remove("env-*", keep=receipt.environment if receipt else "")
        self._remove("cache-*", keep=self._cache.name)
        self._remove("uv-*", keep=uv.program.parent.name)
        return checked

    def _fetch_uv(self) -> Uv:
        title = "Fetching the installer, uv"
        self._report(title, 0)
        watch = self._feedback.progressChanged.connect(
            lambda percent: self._report(title, percent / 100 * _UV_SIZE), Qt.ConnectionType.DirectConnection
        )
        program = fetch_uv(self._recipe, self._folder, self._feedback)
        self._feedback.progressChanged.disconnect(watch)
        self._done += _UV_SIZE
        return Uv(program, self._environment | self._uv_variables(), log_file(), self._feedback)

    def _uv_variables(self) -> dict[str, str]:
        mirror = self._recipe.options.python_mirror
        return {
            "UV_CACHE_DIR": str(self._cache),
            "UV_LINK_MODE": "hardlink",
            "UV_HTTP_TIMEOUT": "300",
            "UV_PYTHON_INSTALL_DIR": str(self._folder / "python"),
            "UV_TLS_CA_STORE": "system",
            **({"UV_PYTHON_INSTALL_MIRROR": mirror} if mirror else {}),
        }

    def _build(self, uv: Uv, target: Path) -> None:
        recipe, mac = self._recipe, self._recipe.machine.system == "Darwin"
        index = recipe.options.index

        def step(title: str, size: float, *arguments: object, index: str = "") -> None:
            self._report(title, 0)
            uv.run(title, *arguments, index=index, grown=lambda grown: self._report(title, min(grown, size)))
            self._done += size

        # macOS's own `python3` asks to install Xcode, and under Rosetta any universal Python starts as Intel code.
        own = ["--managed-python"] if mac else []
        step("Setting up Python", PYTHON_SIZE - _UV_SIZE, "venv", "--no-project", "--python", PYTHONS, *own, target)
        install = ("pip", "install", "--python", python_in(target))
        pinned = [part for file in recipe.requirements for part in ("--requirements", _url(file))]
        checked = ("--no-build", "--no-deps", "--require-hashes")
        step("Installing the libraries", LIBRARIES_SIZE, *install, *checked, *pinned, index=index)
        torch = ["--no-build", "--requirements", _url(recipe.pins / "torch.txt")]
        if recipe.torch_backend:
            torch += ["--torch-backend", recipe.torch_backend]
        step("Installing PyTorch", recipe.torch_size, *install, *torch, index=recipe.options.torch_index or index)
        local = ("--no-index", "--no-deps", "--no-build-isolation", "--no-cache")
        step("Installing ClickChange", 0, *install, *local, _url(recipe.source))

    def _check(self, python: Path) -> dict[str, Any]:
        self._done = self._recipe.size - WEIGHTS_SIZE
        self._report("Fetching the model weights and running a first tensor operation", 0, measured=False)
        channel = Channel(python, self._environment)
        call = channel.call("verify", {})
        outcome, value = wait_for(self._feedback, finished=call.finished, failed=call.failed)
        channel.close()
        if outcome != "finished":
            raise InputError(value)
        return value

    def _report(self, title: str, grown: float, measured: bool = True) -> None:
        done, size = self._done + grown, self._recipe.size
        amount = f"{done / 1e9:.1f} of about {size / 1e9:.1f} GB" if measured else ""
        self._feedback.report.emit(title, done / size, amount)

    def _remove(self, pattern: str, keep: str) -> None:
        for folder in self._folder.glob(pattern):
            if folder.name != keep:
                shutil.rmtree(folder, ignore_errors=True)  # Windows keeps files in use; the next one tries again


def _url(path: Path) -> str:
    """uv splits some paths at spaces, and never a URL."""
    return path.resolve().as_uri()
