"""Rasters of single dates, for the verbs that need no pair."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from clickchange.imagery.pair import AlignedPair, open_single
from clickchange.settings import Settings
from clickchange_training.errors import InputError
from clickchange_training.progress import Progress, Report

MOST_RASTERS = 100  # training sees only a few hundred windows, and each raster holds its files open


@contextmanager
def open_rasters(settings: Settings, report: Report) -> Iterator[tuple[list[AlignedPair], list[str]]]:
    """The rasters, in an order that does not depend on how they were listed, and notes for the user."""
    paths = sorted({path.absolute() for path in settings.rasters or ()})
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"{missing[0]} does not exist; check the path.")
    notes = []
    if len(paths) > MOST_RASTERS:
        notes.append(f"{MOST_RASTERS} of the {len(paths)} rasters were drawn at random and used.")
        paths = [paths[i] for i in np.random.default_rng(settings.seed).permutation(len(paths))[:MOST_RASTERS]]
    with ExitStack() as stack:
        rasters = []
        for path in paths:
            rasters.append(stack.enter_context(open_single(path, settings.bands)))
            report(Progress("Opening the imagery", len(rasters) / len(paths)))
        yield rasters, notes
