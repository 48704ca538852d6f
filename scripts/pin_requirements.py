"""Rewrites the installer's pins from pyproject.toml, and checks that every platform has a wheel of each.

The pins are the versions in .venv, where they fit: those are the ones that the tests have run on.
"""

import os
import re
import subprocess
import sys
import tempfile
import tomllib
from importlib.metadata import distributions, version
from itertools import chain
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PINS = ROOT / "qgis_plugin/install/pins"
HEADER = "# Written by `make pins`.\n"
# The backend is built from its source without an index, and huggingface_hub needs socksio behind a SOCKS proxy.
INSTALLER_NEEDS = ("hatchling", "socksio")
# Later releases need macOS 15.
PLATFORM_LIMITS = (
    "opencv-python-headless<5.1 ; sys_platform == 'darwin'",
    "opencv-python-headless>=5.1 ; sys_platform != 'darwin'",
)
EXTRAS = ("cluster", "editing")
TORCH = ("torch", "torchvision")
# These come with the build of torch that suits the machine.
TORCH_BUILD_PARTS = ("nvidia-", "cuda-", "triton")
PLATFORMS = ("x86_64-pc-windows-msvc", "aarch64-apple-darwin", "x86_64-manylinux_2_28", "aarch64-manylinux_2_35")
PYTHONS = ("3.11", "3.12", "3.13", "3.14")


def uv(*arguments: object, given: str = "") -> str:
    command = [sys.executable, "-m", "uv", "pip", *map(str, arguments), "--quiet", "--no-config", "--system-certs"]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True, env=environment).stdout


def resolve(*arguments: object, given: str, start: str = "") -> list[str]:
    """One entry, with its markers and hashes, per pinned package."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "pins.txt")
        output.write_text(start)
        options = ("--universal", "--python-version", PYTHONS[0], "--fork-strategy", "fewest", "--no-build")
        plain = ("--generate-hashes", "--no-header", "--no-annotate")
        uv("compile", *arguments, "-", *options, *plain, "--output-file", output, given=given)
        return re.findall(r"^\w.*\n(?: .*\n)*", output.read_text(), re.MULTILINE)


def name(entry: str) -> str:
    return entry.partition("==")[0]


def main() -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needs = [*project["dependencies"], *INSTALLER_NEEDS, *PLATFORM_LIMITS]
    start = "".join(f"{found.name}=={found.version}\n" for found in distributions())
    extras = {extra: project["optional-dependencies"][extra] for extra in EXTRAS}
    everything = resolve(given="\n".join(chain(needs, *extras.values())), start=start)

    def names(*more: str) -> set[str]:
        return {name(entry) for entry in resolve(given="\n".join([*needs, *more]), start="".join(everything))}

    basic = names()
    libraries = [entry for entry in everything if not name(entry).startswith(TORCH + TORCH_BUILD_PARTS)]
    files = {
        "uv.txt": resolve(given=f"uv=={version('uv')}"),
        "torch.txt": [f"{entry.split()[0]}\n" for entry in everything if name(entry) in TORCH],
        "requirements.txt": [entry for entry in libraries if name(entry) in basic],
    }
    for extra, more in extras.items():
        own = names(*more) - basic
        files[f"{extra}.txt"] = [entry for entry in libraries if name(entry) in own]
    for file, entries in files.items():
        (PINS / file).write_text(HEADER + "".join(entries))
    for platform in PLATFORMS:
        for python in PYTHONS:
            target = ("--python-platform", platform, "--python-version", python)
            uv("compile", *(PINS / file for file in files), "--no-build", "--no-deps", *target)
            print(f"{platform}, Python {python}: every pin has a wheel")


if __name__ == "__main__":
    main()
