"""QGIS for the tests, from conda-forge and without a conda client.

    qgis_env.py install        puts it in .qgis
    qgis_env.py run COMMAND    runs a command in it, such as `qgis` or `python -m pytest`

QGIS_VERSION chooses another release; each has a folder of its own.
"""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Client, Gateway, VirtualPackage, install, solve

VERSION = os.environ.get("QGIS_VERSION", "3.44")
PREFIX = Path(__file__).resolve().parents[1] / ".qgis" / VERSION
# With its own fonts, Qt draws text on a machine that has none.
PACKAGES = (f"qgis {VERSION}.*", "python >=3.11", "pytest", "fonts-conda-forge")


async def create() -> None:
    client = Client()
    records = await solve(
        ["conda-forge"], PACKAGES, gateway=Gateway(client=client), virtual_packages=VirtualPackage.detect()
    )
    await install(records, PREFIX, client=client, show_progress=False)


def run(command: list[str]) -> None:
    if not (PREFIX / "bin" / "qgis").exists():
        sys.exit(f"QGIS {VERSION} is not in {PREFIX}: run `make setup`.")
    variables = {
        "PATH": f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": os.pathsep.join(str(PREFIX / "share/qgis/python" / part) for part in ("", "plugins")),
        "PYTHONNOUSERSITE": "1",
        "QGIS_PREFIX_PATH": str(PREFIX),
        "QT_PLUGIN_PATH": str(PREFIX / "plugins"),
        "FONTCONFIG_FILE": str(PREFIX / "etc/fonts/fonts.conf"),
        "GDAL_DATA": str(PREFIX / "share/gdal"),
        "GDAL_DRIVER_PATH": str(PREFIX / "lib/gdalplugins"),
        "CPL_ZIP_ENCODING": "UTF-8",
        "PROJ_DATA": str(PREFIX / "share/proj"),
        "PROJ_NETWORK": "OFF",
    }
    os.execvpe(command[0], command, os.environ | variables)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["install"]:
            asyncio.run(create())
        case ["run", *command] if command:
            run(command)
        case _:
            sys.exit(__doc__)
