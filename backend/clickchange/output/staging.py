"""Files are written in a hidden folder beside their place, and moved there only when the whole job has succeeded."""

import glob
import shutil
import sqlite3
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.errors import RasterioError

from clickchange_training.errors import InputError

T = TypeVar("T")
Publish = Callable[[Path, Path], object]  # moves a staged file to its target
_LOCK = "in-use.lock"


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Turn a failure to write into a sentence."""
    try:
        yield
    except (OSError, sqlite3.Error, DataLayerError, DataSourceError, RasterioError) as error:
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())[-120:]
        raise InputError(
            f"{target} could not be written ({cause}); free some disk space or choose another folder, and try again."
        ) from error


class Staging:
    """The outputs of one job. They are published when the block ends without an error."""

    def __init__(self) -> None:
        self._cleanup = ExitStack()
        self._staged: list[tuple[Path, Path, Publish]] = []
        self._afterwards: list[Callable[[], None]] = []

    def __enter__(self) -> "Staging":
        return self

    def __exit__(self, error_type: type | None, *details: object) -> None:
        with self._cleanup:
            if error_type is None:
                for staged, target, publish in reversed(self._staged):
                    with writing(target):
                        publish(staged, target)
                for action in self._afterwards:
                    action()

    def afterwards(self, action: Callable[[], None]) -> None:
        """Do something once all files are published."""
        self._afterwards.append(action)

    def hold(self, resource: AbstractContextManager[T]) -> T:
        """Keep a resource open until the files are published."""
        return self._cleanup.enter_context(resource)

    def path(self, target: Path, publish: Publish = Path.replace) -> Path:
        """Where to write the file that is meant for `target`. The last one asked for is published first."""
        target = target.resolve()  # write through a link, not over it
        prefix = f".{target.name}.partial-"
        _sweep(target.parent, prefix)
        folder = target.with_name(prefix + uuid.uuid4().hex[:8])
        with writing(target):
            folder.mkdir()  # not mkdtemp: on Windows, a file would keep that folder's private permissions
            self._cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
            self.hold(FileLock(folder / _LOCK))
        staged = (folder / target.name).with_suffix(target.suffix.lower())  # as GDAL would name it
        self._staged.append((staged, target, publish))
        return staged


def _sweep(parent: Path, prefix: str) -> None:
    """Remove what killed jobs left for the same target. A living job holds its folder's lock."""
    for lock in parent.glob(f"{glob.escape(prefix)}*/{_LOCK}"):
        with suppress(OSError):
            with FileLock(lock, timeout=0):
                abandoned = any(file != lock for file in lock.parent.iterdir())
            if abandoned:
                shutil.rmtree(lock.parent)
