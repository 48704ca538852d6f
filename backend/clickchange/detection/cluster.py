"""Tiles on Dask workers."""

import pickle  # nosec B403
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from textwrap import shorten
from typing import Any

from clickchange.detection.detector import TileDetector
from clickchange.detection.runners import Pending, Runner
from clickchange_training.errors import InputError
from clickchange_training.source import Box

CONNECT_SECONDS = 3
WORKER_SECONDS = 60  # how long a job waits while the cluster has no worker
_TILES_PER_THREAD = 4
_NEVER_OFFERED = {"clickchange-hold": 1}  # a task that needs this waits until the job ends


class Recipe:
    """A detector in transit. Dask copies it once to each worker, which builds the detector at its first tile.

    The model and the pair stay bytes on the way, so the scheduler needs neither the rasters nor a network runtime.
    They are pickled, as every Dask task is, only between a job and the cluster that its user named.
    """

    def __init__(self, parts: bytes) -> None:
        self._parts = parts
        self._lock = threading.Lock()
        self._detector: TileDetector | None = None

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Recipe, (self._parts,)

    def detect(self, wanted: Box, image: Box) -> bytes:
        with self._lock:
            if self._detector is None:
                self._detector = TileDetector(*pickle.loads(self._parts))  # nosec B301
        return self._detector(wanted, image)


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`."""
    try:
        import distributed
    except ImportError as error:
        raise InputError("--scheduler needs Dask; install it with `pip install distributed`.") from error
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}; start `dask scheduler` and give the address that it prints."
        ) from error
    with client:
        yield client


@contextmanager
def _scheduler_faults() -> Iterator[None]:
    """Turn a failure to reach the scheduler into a sentence."""
    import distributed

    try:
        yield
    except (distributed.CancelledError, distributed.client.ClosedClientError, OSError) as error:
        raise InputError("The Dask scheduler was lost; start it and run this again to resume.") from error


def _tile_fault(error: BaseException) -> InputError:
    """What a tile's failure on the cluster means to the user."""
    import distributed

    if isinstance(error, distributed.KilledWorker):
        return InputError("Dask workers keep dying; give them more memory and run this again to resume.")
    if isinstance(error, InputError):
        return InputError(f"On a Dask worker, which must reach the rasters by the same paths: {error}")
    cause = shorten(f"{type(error).__name__}: {error}", 200)
    return InputError(
        f"A tile failed on the Dask cluster ({cause}); check that every machine has this version of ClickChange "
        "and that the workers reach the rasters, and run this again to resume."
    )


def cluster_runner(client: Any, detector: TileDetector) -> Runner:
    """The scheduler holds the recipe as a task, so a worker that joins late or replaces a lost one gets it too."""
    import dask.config

    parts = pickle.dumps((detector.model, detector.source, detector.device))
    expected_size = {"distributed.admin.large-graph-warning-threshold": 2 * len(parts) + 2**20}
    with _scheduler_faults(), dask.config.set(expected_size):
        recipe = client.submit(Recipe, parts, pure=False)

    holds: list[Any] = []

    @lru_cache(1)
    def threads(second: int) -> int:
        with _scheduler_faults():
            workers = client.nthreads()
            # Dask takes its copy from a worker that falls idle, unless as many tasks wait for it as there are copies.
            while len(holds) <= len(workers):
                holds.append(client.submit(id, recipe, resources=_NEVER_OFFERED, pure=False))
            return sum(workers.values())

    def start(wanted: Box, image: Box) -> Pending:
        with _scheduler_faults():
            return partial(collect, client.submit(Recipe.detect, recipe, wanted, image, pure=False))

    def collect(future: Any) -> bytes:
        while True:
            with _scheduler_faults(), suppress(TimeoutError):
                if (error := future.exception(WORKER_SECONDS)) is None:
                    return future.result(WORKER_SECONDS)
                raise _tile_fault(error) from error
            if not threads(int(time.monotonic())):
                raise InputError("The Dask scheduler has no workers; start `dask worker` and run this again to resume.")

    return Runner(start, lambda: _TILES_PER_THREAD * max(threads(int(time.monotonic())), 1))
