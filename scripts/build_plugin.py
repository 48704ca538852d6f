"""Builds dist/clickchange_qgis-VERSION.zip, for QGIS's "Install from ZIP". Needs only the standard library."""

import configparser
import zipfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOP = "clickchange_qgis"
SHIPPED_SUFFIXES = {".py", ".typed", ".txt", ".svg", ".qml", ".jinja", ".css"}


def contents() -> Iterator[tuple[Path, str]]:
    """Each file, and its name under the top folder."""
    for file in _sources("qgis_plugin"):
        yield file, file.relative_to(ROOT / "qgis_plugin").as_posix()
    for name in ("metadata.txt", "LICENSE"):
        yield ROOT / name, name
    described = [ROOT / name for name in ("pyproject.toml", "metadata.txt", "README.md", "LICENSE")]
    for file in (*described, *_sources("backend"), *_sources("training")):
        yield file, f"source/{file.relative_to(ROOT).as_posix()}"


def _sources(folder: str) -> list[Path]:
    files = [file for file in sorted((ROOT / folder).rglob("*")) if file.is_file() and "__pycache__" not in file.parts]
    if strange := [str(file) for file in files if file.suffix not in SHIPPED_SUFFIXES and file.name[0] != "."]:
        raise SystemExit(f"Not known to be text that the plugin needs: {', '.join(strange)}")
    return [file for file in files if file.name[0] != "."]


def build(folder: Path) -> Path:
    metadata = configparser.ConfigParser(interpolation=None)
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    folder.mkdir(exist_ok=True)
    target = folder / f"{TOP}-{metadata['general']['version']}.zip"
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file, name in contents():
            archive.write(file, f"{TOP}/{name}")
    return target


if __name__ == "__main__":
    print(build(ROOT / "dist"))
