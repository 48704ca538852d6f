"""The sample's tiles as training shows them: as they are, and under weather, with the guide's features for `best`."""

from dataclasses import dataclass

import torch
from torch import Tensor

from clickchange_training.fitting.sample import Sample
from clickchange_training.networks.detector import Detector
from clickchange_training.networks.guide import Guide
from clickchange_training.perturbation.weather import Weather
from clickchange_training.progress import Report
from clickchange_training.source import PixelSource


@dataclass(frozen=True, eq=False)
class Views:
    """Tiles x 2 dates x channels x H x W.

    With weather, N tiles are followed by the same with one date under weather, and then by twins: that date, clean and
    under weather.
    """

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
    if weather.calm:
        return Views(sample.pixels, meanings)
    tiles, dates = torch.arange(len(sample.pixels)), torch.randint(2, (len(sample.pixels),))
    perturbed = weather(sample.pixels[tiles, dates], source, sample.boxes, scale)

    def all_three(clean: Tensor, weathered: Tensor) -> Tensor:
        under, twins = clean.clone(), clean.clone()
        under[tiles, dates] = twins[tiles, 1 - dates] = weathered
        return torch.cat([clean, under, twins])

    if detector.condenser and guide and meanings is not None:
        meanings = all_three(meanings, detector.condenser(guide(perturbed[:, list(source.rgb)], report)))
    return Views(all_three(sample.pixels, perturbed), meanings)
