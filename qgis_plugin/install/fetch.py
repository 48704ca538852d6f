"""Fetches uv: the pinned wheel from the package index, checked against the pinned hashes."""

import hashlib
import html
import io
import re
import zipfile
from pathlib import Path, PurePosixPath

from qgis.core import QgsBlockingNetworkRequest, QgsFeedback
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkRequest

from ..backend.errors import InputError
from .network import without_logins
from .recipe import Recipe


def fetch_uv(recipe: Recipe, folder: Path, feedback: QgsFeedback) -> Path:
    """The path of the program in `folder`, where an earlier attempt may have left it."""
    pin = (recipe.pins / "uv.txt").read_text(encoding="utf-8")
    (version,), hashes = re.findall(r"^uv==(\S+)", pin, re.MULTILINE), re.findall(r"sha256:(\w+)", pin)
    name = "uv.exe" if recipe.machine.system == "Windows" else "uv"
    program = folder / f"uv-{version}" / name
    if program.is_file():
        return program
    wheel = _get(_wheel_url(recipe, version, feedback), feedback)
    if hashlib.sha256(wheel).hexdigest() not in hashes:
        raise InputError(
            f"The download of uv {version} is not the file that was pinned, so it was not run: "
            "try again, or choose another package index under Options."
        )
    with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
        content = archive.read(next(member for member in archive.namelist() if PurePosixPath(member).name == name))
    program.parent.mkdir(parents=True, exist_ok=True)
    partial = program.with_suffix(".partial")
    partial.write_bytes(content)
    partial.chmod(0o700)
    return partial.replace(program)


def _wheel_url(recipe: Recipe, version: str, feedback: QgsFeedback) -> QUrl:
    wanted = re.compile(rf"uv-{re.escape(version)}-[^/]*{recipe.machine.uv_tag}[^/]*\.whl")
    page = QUrl(f"{recipe.options.index.rstrip('/')}/uv/")
    for link in re.findall(r"""href=["']([^"'#]+)""", _get(page, feedback).decode(errors="replace")):
        if wanted.search(link):
            return page.resolved(QUrl(html.unescape(link)))
    raise InputError(
        f"The package index {without_logins(recipe.options.index)} has no uv {version} for this computer: "
        "choose another under Options."
    )


def _get(url: QUrl, feedback: QgsFeedback) -> bytes:
    """Through QGIS's network stack, with its proxy and its certificate authorities."""
    request, download = QNetworkRequest(url), QgsBlockingNetworkRequest()
    request.setRawHeader(b"Accept", b"text/html, */*;q=0.1")
    download.downloadProgress.connect(lambda done, total: feedback.setProgress(100 * done / total if total > 0 else 0))
    if download.get(request, True, feedback) != QgsBlockingNetworkRequest.ErrorCode.NoError or feedback.isCanceled():
        raise InputError(
            f"{url.host()} can't be reached ({without_logins(download.errorMessage())}): check the connection, "
            "the proxy and certificate authorities in QGIS's options, and the package index under Options."
        )
    return bytes(download.reply().content())
