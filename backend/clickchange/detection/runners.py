"""Where tiles are computed, and the stream that brings them back in reading order."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from clickchange.detection.detector import TileDetector
from clickchange.detection.levels import Levels, LevelTiles, on_core, unpack
from clickchange.detection.resume import TileStore
from clickchange.detection.tiles import Tile, Tiling
from clickchange_training.source import Box

Pending = Callable[[], bytes]  # waits for a tile


@dataclass(frozen=True)
class Runner:
    """`start(wanted, image)` begins a tile; `capacity()` says how many are worth having under way."""

    start: Callable[[Box, Box], Pending]
    capacity: Callable[[], int]


@contextmanager
def local_runner(detector: TileDetector) -> Iterator[Runner]:
    """Threads of this process: one more than the network uses, so that the next tile is read meanwhile."""
    threads = detector.predictor.workers + 1
    pool = ThreadPoolExecutor(threads, thread_name_prefix="tile")
    try:
        yield Runner(lambda wanted, image: pool.submit(detector, wanted, image).result, lambda: 2 * threads)
    finally:
        pool.shutdown(cancel_futures=True)


def stream_tiles(tiling: Tiling, runner: Runner, store: TileStore) -> LevelTiles:
    """Every tile in order, from the store or else from the runner, which works a bounded way ahead."""
    queue: deque[tuple[Tile, Levels | Pending]] = deque()

    def finish() -> tuple[Tile, Levels]:
        tile, levels = queue.popleft()
        if callable(levels):
            packed = levels()
            store.save(tile.wanted, packed)
            levels = unpack(packed, tile.wanted)
        return tile, on_core(levels, tile)

    for tile in tiling.tiles:
        kept = store.load(tile.wanted)
        queue.append((tile, runner.start(tile.wanted, tiling.image) if kept is None else kept))
        while queue and (len(queue) >= runner.capacity() or not callable(queue[0][1])):
            yield finish()
    while queue:
        yield finish()
