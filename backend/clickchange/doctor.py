"""`clickchange doctor`: what a bug report needs to know about this installation."""

import importlib
import os
import platform
import re
import shutil
import sys
from collections.abc import Callable
from importlib import metadata

from clickchange_training.cache import cache_folder
from clickchange_training.errors import InputError
from clickchange_training.weights import require_weights

# Variables of another program that are known to break ours. Proxies are left out: they may hold passwords.
_SUSPECTS = (
    *("PYTHONHOME", "PYTHONPATH", "PROJ_LIB", "PROJ_DATA", "GDAL_DATA", "GDAL_DRIVER_PATH"),
    *("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "CLICKCHANGE_WEIGHTS", "CLICKCHANGE_CACHE"),
)


def diagnose() -> str:
    """Versions, and the outcome of really using each part. A part that fails says so and does not stop the rest."""
    parts: dict[str, Callable[[], str]] = {
        "ClickChange": lambda: metadata.version("clickchange"),
        "Python": lambda: f"{platform.python_version()} in {sys.executable}",
        "System": lambda: f"{platform.platform()}, {os.cpu_count()} cores",
        "Device": _device,
        "Geography": _geography,
        "Weights": _weights,
        "Cache": _cache,
        "Libraries": _libraries,
        "Environment": lambda: ", ".join(f"{n}={os.environ[n]}" for n in _SUSPECTS if n in os.environ) or "plain",
    }
    return "\n".join(f"{name}: {_outcome(part)}" for name, part in parts.items())


def _outcome(part: Callable[[], str]) -> str:
    try:
        return part()
    except (InputError, ImportError, OSError, RuntimeError, ValueError) as error:
        return f"FAILED: {error}"


def _device() -> str:
    import torch

    from clickchange_training.devices import choose_device

    device, notes = choose_device("auto")
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else f"{torch.get_num_threads()} threads"
    return " ".join([f"{device.type} ({name}) ran a tensor operation with torch {torch.__version__}.", *notes])


def _geography() -> str:
    """Each of the three libraries has a PROJ of its own, and a foreign proj.db breaks them one by one."""
    rasterio, pyogrio, pyproj = map(importlib.import_module, ("rasterio", "pyogrio", "pyproj"))
    rasterio.CRS.from_epsg(32633).to_wkt()
    pyproj.Transformer.from_crs(4326, 32633).transform(48, 15)
    return (
        f"GDAL {rasterio.__gdal_version__} for rasters, GDAL {pyogrio.__gdal_version_string__} for vectors, "
        f"PROJ {pyproj.proj_version_str}"
    )


def _weights() -> str:
    require_weights()
    return "present"


def _cache() -> str:
    folder = cache_folder().absolute()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    return f"{folder}, {shutil.disk_usage(existing).free / 1e9:.0f} GB free"


def _libraries() -> str:
    needs = [need for need in metadata.requires("clickchange") or [] if "'dev'" not in need.replace('"', "'")]
    return ", ".join(_installed(re.split(r"[^\w.-]", need)[0]) for need in needs)


def _installed(name: str) -> str:
    try:
        return f"{name} {metadata.version(name)}"
    except metadata.PackageNotFoundError:
        return f"{name} not installed"
