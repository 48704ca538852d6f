"""Arrays that are worth keeping between runs. A key names everything that its arrays depend on."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path
from safetensors import SafetensorError
from safetensors.numpy import load, save

LIMIT_BYTES = 2 * 2**30
Arrays = dict[str, np.ndarray]


def cache_folder() -> Path:
    return Path(os.environ.get("CLICKCHANGE_CACHE") or user_cache_path("clickchange", appauthor=False))


def _path(key: object) -> Path:
    return cache_folder() / "arrays" / hashlib.sha256(repr(key).encode()).hexdigest()


def recall(key: object) -> Arrays | None:
    path = _path(key)
    with suppress(OSError, SafetensorError):
        os.utime(path)
        return load(path.read_bytes())
    return None


def keep(key: object, arrays: Arrays) -> None:
    """Store arrays whole or not at all. A cache that can't be written only costs time."""
    path = _path(key)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(save({name: np.ascontiguousarray(array) for name, array in arrays.items()}))
        Path(file.name).replace(path)


def forget(key: object) -> None:
    with suppress(OSError):
        _path(key).unlink()


def trim(limit: int = LIMIT_BYTES) -> None:
    """Drop the entries that were used longest ago until the rest fit in `limit` bytes."""
    with suppress(OSError):  # another job may be trimming too
        entries = [(path.stat(), path) for path in (cache_folder() / "arrays").iterdir()]
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            limit -= status.st_size
            if limit < 0:
                path.unlink(missing_ok=True)
