"""The sample's tiles as training shows them: as they are, and under weather, with the guide's features for `best`."""

from dataclasses import dataclass

import torch
from torch import Tensor

from clickchange_training.detector import Detector
from clickchange_training.fitting.sample import Sample
from clickchange_training.guide import Guide
from clickchange_training.perturbation.weather import Weather
from clickchange_training.progress import Report
from clickchange_training.source import PixelSource


@dataclass(frozen=True, eq=False)
class Views:
    """Tiles x 2 dates x channels x H x W. With weather there are 2N tiles, and tile N + i is tile i under weather."""

    pixels: Tensor
    meanings: Tensor | None  # the guide's condensed features


def views_of(
    sample: Sample,
    meanings: Tensor | None,
    source: PixelSource,
    scale: float,
    weather: Weather,
    detector: Detector,
    guide: Guide | None,
    report: Report,
) -> Views:
    """`meanings` are those of the sample. Weather falls on one date of each tile."""
    pixels = sample.pixels
    if not weather.kinds and not weather.editor:
        return Views(pixels, meanings)
    tiles, dates = torch.arange(len(pixels)), torch.randint(2, (len(pixels),))
    perturbed = weather(pixels[tiles, dates], source, sample.boxes, scale)
    pixels = torch.cat([pixels, pixels])
    pixels[len(tiles) + tiles, dates] = perturbed
    if detector.condenser and guide and meanings is not None:
        meanings = torch.cat([meanings, meanings])
        meanings[len(tiles) + tiles, dates] = detector.condenser(guide(perturbed[:, list(source.rgb)], report))
    return Views(pixels, meanings)
