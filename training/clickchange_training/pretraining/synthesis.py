"""From single-date imagery to a mosaic of synthetic change pairs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from clickchange_training.errors import InputError
from clickchange_training.labels.prompting import Question
from clickchange_training.perturbation.weather import Weather
from clickchange_training.perturbation.windows import Window, draw_windows, usual_scale
from clickchange_training.pretraining.mosaic import Mosaic
from clickchange_training.pretraining.things import find_things
from clickchange_training.progress import Report, silent
from clickchange_training.source import Box, PixelSource
from clickchange_training.supervision import Click

LOOKED_AT, OUTLINED = 300, 64  # windows
PAIRS, MOST_PER_WINDOW = 144, 4


def synthesise(
    sources: Sequence[PixelSource], weather: Weather, *, device: torch.device, seed: int = 0, report: Report = silent
) -> Mosaic:
    """The sources have the same bands and show one date each. All are brought to the coarsest one's working pixel."""
    metres = max(usual_scale(source) * (source.pixel_size or 0) for source in sources)
    looks = [(source, metres / source.pixel_size if source.pixel_size else 1) for source in sources]
    windows = draw_windows(looks, LOOKED_AT, np.random.default_rng(seed), report)
    centred = {(each.source.fingerprint, each.box): each for each in map(_centred, windows) if each.valid.any()}
    plots = find_things(list(centred.values()), OUTLINED, device, report)
    if not any(plot.things for plot in plots):
        raise InputError(
            "No distinct thing, such as a house or a field, was found; give larger or more varied rasters."
        )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return Mosaic(plots, min(PAIRS, MOST_PER_WINDOW * len(plots)), weather, device, report)


def _centred(window: Window) -> Window:
    """Moved to the middle of the nearest picture that SAM2 is shown, so that all its prompts share that one."""
    box, scale = window.box, window.scale
    shown = Question(Click((box.x + box.width / 2) * scale, (box.y + box.height / 2) * scale), scale, "after").box
    box = Box.around(shown.x + shown.width / 2, shown.y + shown.height / 2, box.width)
    patch = window.source.read(box, scale)
    return replace(window, box=box, pixels=patch.after, valid=patch.valid)
