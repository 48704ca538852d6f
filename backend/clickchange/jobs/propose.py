"""`detect` without a model: ranked candidates."""

import heapq
from contextlib import closing
from importlib.metadata import version

import numpy as np
import shapely

from clickchange.detection.levels import PROBABILITIES, UNSEEN, LevelTiles, pack, to_levels
from clickchange.detection.resume import TileStore
from clickchange.detection.runners import Runner, stream_tiles
from clickchange.detection.tiles import Tiling, plan_tiles
from clickchange.imagery.sampling import sample_boxes
from clickchange.jobs.inputs import Inputs
from clickchange.jobs.mapping import map_changes, scene_of
from clickchange.output.probability import keep_probability
from clickchange.output.staging import Staging
from clickchange.summary import Summary
from clickchange_training.devices import choose_device
from clickchange_training.errors import InputError
from clickchange_training.networks.encoder import Encoder
from clickchange_training.progress import Progress, Report
from clickchange_training.proposals.objects import draw_objects, outline_peaks
from clickchange_training.proposals.peaks import Peak, find_peaks
from clickchange_training.proposals.scoring import THRESHOLD, Scorer, Scores
from clickchange_training.proposals.tuning import Tuning
from clickchange_training.source import Box
from clickchange_training.supervision import Shape
from clickchange_training.weights import require_weights

TILE = 896
SAMPLED_WINDOWS = 56
LOOKS = 80  # of SAM2's; each answer of the user's adds one, up to as many again, so that new objects come up


def propose(inputs: Inputs, staging: Staging, report: Report) -> Summary:
    """The tiles pass twice: to find the strongest places, and from the store to be traced with their outlines."""
    settings, pair = inputs.settings, inputs.pair
    require_weights()
    report(Progress("Surveying", 0, "preparing the network"))
    encoder = Encoder.load(settings.encoder) if settings.encoder else Encoder.pretrained()
    device, notes = choose_device(settings.device)
    scorer = Scorer(pair, encoder, _places(inputs), device, report)
    tuning = scorer.tuning
    tiling = plan_tiles(pair.shape, tuning.scale, TILE, inputs.area)
    store = TileStore(version("clickchange"), "candidates", pair.fingerprint, encoder.digest, device.type)
    staging.afterwards(store.discard)
    runner = Runner(lambda wanted, _: lambda: _packed(scorer(wanted)), lambda: 1)

    looks = LOOKS + min(len(inputs.verdicts), LOOKS)
    peaks = _strongest(stream_tiles(tiling, runner, store), tiling, tuning, inputs.area, looks, report)
    objects = outline_peaks(scorer, peaks, looks, device, report)

    scene = scene_of(inputs, "candidates", tuning.scale, THRESHOLD, tuning.smallest**2)
    tiles = _with_objects(stream_tiles(tiling, runner, store), objects, tuning)
    if settings.probability is not None:
        tiles = keep_probability(tiles, settings.probability, tiling, scene, staging)
    with closing(tiles):
        summary = map_changes(tiles, tiling, scene, inputs.outputs["output"], staging, "Tracing", report)
    summary.notes[:0] = notes
    return summary


def _packed(scores: Scores) -> bytes:
    return pack(np.stack([to_levels(scores.rank, scores.valid), to_levels(scores.salience, scores.valid)]))


def _places(inputs: Inputs) -> list[tuple[float, float]]:
    """Observed positions all over the pair, whatever the area, so that an area does not alter the scores."""

    def observed(box: Box) -> tuple[float, float] | None:
        rows, columns = np.nonzero(inputs.pair.read(box).valid)
        return (box.x + columns[len(rows) // 2], box.y + rows[len(rows) // 2]) if len(rows) else None

    places = sample_boxes(inputs.grid.frame, 64, SAMPLED_WINDOWS, observed)
    if not places:
        raise InputError("Too little of the rasters holds imagery on both dates; cut them down to the part that does.")
    return list(places.values())


def _strongest(
    tiles: LevelTiles, tiling: Tiling, tuning: Tuning, area: shapely.Geometry | None, count: int, report: Report
) -> list[Peak]:
    peaks: list[Peak] = []
    for done, (tile, (_, salience)) in enumerate(tiles, 1):
        found = find_peaks(np.nan_to_num(PROBABILITIES[salience]), tile.core, tuning)
        peaks += [peak for peak in found if area is None or shapely.intersects_xy(area, peak.x, peak.y)]
        peaks = heapq.nlargest(count, peaks)
        report(Progress("Detecting", done / len(tiling.tiles), f"tile {done:,} of {len(tiling.tiles):,}"))
    return peaks


def _with_objects(tiles: LevelTiles, objects: list[Shape], tuning: Tuning) -> LevelTiles:
    for tile, (levels, _) in tiles:
        scores = PROBABILITIES[levels]
        draw_objects(scores, tile.core, objects, tuning)
        yield tile, to_levels(scores, levels != UNSEEN)
