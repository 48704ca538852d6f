"""Checks the plugin's zip as the official QGIS repository does, and also its imports and its pins."""

import ast
import configparser
import json
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from build_plugin import TOP, build

ALLOWED_IMPORTS = sys.stdlib_module_names | {"qgis", "osgeo"}
REQUIRED_METADATA = (
    *("name", "qgisMinimumVersion", "qgisMaximumVersion", "description", "about", "version", "author", "email"),
    *("repository", "tracker", "homepage", "icon", "hasProcessingProvider"),
)
SIZE_LIMIT = 20_000_000


def foreign_imports(plugin: Path) -> Iterator[str]:
    for file in sorted(plugin.rglob("*.py")):
        if file.is_relative_to(plugin / "source"):
            continue
        for node in ast.walk(ast.parse(file.read_bytes())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom) and node.level == 0:
                names = [node.module or ""]
            for name in names:
                if name.partition(".")[0] not in ALLOWED_IMPORTS:
                    yield f"{file.relative_to(plugin)} imports {name}"


def metadata_faults(plugin: Path) -> Iterator[str]:
    parser = configparser.ConfigParser()  # with interpolation, as QGIS reads it
    parser.read(plugin / "metadata.txt", encoding="utf-8")
    metadata = parser["general"]
    yield from (f"metadata.txt lacks {key}" for key in REQUIRED_METADATA if not metadata.get(key))
    for name in ("__init__.py", "LICENSE", metadata.get("icon", "")):
        if not (plugin / name).is_file():
            yield f"the zip lacks {name}"


def unpinned_needs(plugin: Path) -> Iterator[str]:
    """The installer adds nothing to its pins, so a library that they lack would fail only when it is first used."""
    project = tomllib.loads((plugin / "source/pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = (needs for extra, needs in project["optional-dependencies"].items() if extra != "dev")
    pins = "\n".join(file.read_text(encoding="utf-8") for file in (plugin / "install/pins").iterdir())
    for need in chain(project["dependencies"], *extras):
        name = re.split(r"[^\w.-]", need)[0]
        if f"\n{name}==" not in pins:
            yield f"{name} is not pinned: run `make pins`"


def bandit_findings(plugin: Path) -> Iterator[str]:
    for found in _report(plugin, "bandit", "--quiet", "--recursive", ".", "--format", "json")["results"]:
        yield f"Bandit: {found['filename']}:{found['line_number']} {found['issue_text']}"


def secrets(plugin: Path) -> Iterator[str]:
    for file, findings in _report(plugin, "detect_secrets", "scan", "--all-files", "--no-verify")["results"].items():
        yield from (f"detect-secrets: {file}:{found['line_number']} {found['type']}" for found in findings)


def _report(folder: Path, *command: str) -> dict:
    finished = subprocess.run([sys.executable, "-m", *command], cwd=folder, capture_output=True, check=False)
    if not finished.stdout:
        sys.exit(finished.stderr.decode())
    return json.loads(finished.stdout)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = build(Path(folder))
        faults = ["the zip is too large"] if archive.stat().st_size > SIZE_LIMIT else []
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(folder)
        for check in (foreign_imports, metadata_faults, unpinned_needs, bandit_findings, secrets):
            faults += check(Path(folder, TOP))
    if faults:
        sys.exit("\n".join(faults))
    print("The plugin's zip is clean.")


if __name__ == "__main__":
    main()
