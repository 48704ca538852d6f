"""Which detector to train, and with what."""

from dataclasses import dataclass

import torch

from clickchange_training.distillation import distill
from clickchange_training.model import Model
from clickchange_training.networks.encoder import Encoder
from clickchange_training.perturbation.weather import Weather
from clickchange_training.progress import Report
from clickchange_training.source import PixelSource

NO_WEATHER = Weather(())


@dataclass(frozen=True, eq=False)
class Method:
    """Without an `encoder`, the published `backbone` is taken, which `best` first distils on the scene."""

    quality: str = "fast"
    encoder: Encoder | None = None
    backbone: str | None = None
    weather: Weather = NO_WEATHER
    starter: bool = False  # the model is only to start others from
    scale: float | None = None  # the working scale, if the clicks are not to settle it

    def builds_on(self, model: Model) -> bool:
        """Whether an earlier model's weights fit this detector."""
        backbone = self.encoder.name if self.encoder else self.backbone or model.card.backbone
        return model.card.quality == self.quality and model.card.backbone in (None, backbone)

    def encoder_for(
        self, source: PixelSource, scale: float, start: Model | None, device: torch.device, seed: int, report: Report
    ) -> Encoder:
        if self.encoder:
            return self.encoder
        if start and start.card.backbone:
            return Encoder.in_model(start)
        encoder = Encoder.pretrained(self.backbone)
        if self.quality == "best":
            distill(encoder, [source], self.weather, scales=[scale], device=device, seed=seed, report=report)
        return encoder
