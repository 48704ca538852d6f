"""Finished tiles on disk, so that an interrupted detection goes on where it stopped."""

import hashlib
import shutil
import time
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

from clickchange.detection.levels import Levels, unpack
from clickchange_training.cache import cache_folder
from clickchange_training.source import Box

FORMAT = 1
JOB_BYTES = 2**31  # a job that has stored this much goes on without storing more
OTHERS_BYTES = 2**31  # what a new job leaves of other jobs' tiles, newest first
KEEP_SECONDS = 7 * 24 * 3600


class TileStore:
    """The tiles of one detection, named by everything that decides their values.

    A tile is one checksummed file that appears whole, so equal jobs may share a store. The store only saves time: a
    tile that can't be written or read is computed again.
    """

    def __init__(self, *identity: object) -> None:
        root = cache_folder() / "resume"
        self._folder = root / hashlib.sha256(repr((FORMAT, *identity)).encode()).hexdigest()[:32]
        self._bytes = _size(self._folder)
        self.reused = 0
        _prune(root, spare=self._folder)

    def load(self, box: Box) -> Levels | None:
        try:
            levels = unpack(self._file(box).read_bytes(), box)
        except (OSError, zlib.error):
            return None
        self.reused += 1
        return levels

    def save(self, box: Box, packed: bytes) -> None:
        self._bytes += len(packed)
        if self._bytes > JOB_BYTES:
            return
        partial = self._folder / f"{uuid.uuid4().hex}.partial"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(packed)
            partial.replace(self._file(box))
        except OSError:
            with suppress(OSError):
                partial.unlink()

    def discard(self) -> None:
        """The job is done and its results are in place."""
        shutil.rmtree(self._folder, ignore_errors=True)

    def _file(self, box: Box) -> Path:
        return self._folder / f"{box.x}_{box.y}_{box.width}_{box.height}"


def _size(folder: Path) -> int:
    total = 0
    with suppress(OSError):  # another job may be removing it
        for file in folder.iterdir():
            total += file.stat().st_size
    return total


def _prune(root: Path, spare: Path) -> None:
    with suppress(OSError):
        dated = sorted(((folder.stat().st_mtime, folder) for folder in root.iterdir() if folder != spare), reverse=True)
        total = 0
        for touched, folder in dated:
            total += _size(folder)
            if total > OTHERS_BYTES or time.time() - touched > KEEP_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
