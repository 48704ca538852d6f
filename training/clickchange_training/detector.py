"""The detector: a Siamese ResNet-18 for shape and texture, beside a small branch for the spectrum."""

import timm
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from clickchange_training.errors import InputError
from clickchange_training.model import Model
from clickchange_training.pixels import imagenet
from clickchange_training.weights import RESNET, folder_of

CHANNELS = (64, 64, 128)  # of the encoder, at strides 2, 4 and 8
WIDTHS = (16, 32, 32)  # of the decoder there


def _block(inputs: int, outputs: int, kernel: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0, mode="bilinear")


def _compared(dates: Tensor) -> list[Tensor]:
    before, after = dates.chunk(2)
    return [before, after, (after - before).abs()]


def _likeness(dates: Tensor) -> Tensor:
    """The cosine between the dates' features, pixel by pixel, stretched to weigh as much as other channels."""
    before, after = dates.chunk(2)
    energy = (dates * dates).mean(1, keepdim=True).chunk(2)
    return 8 * (before * after).mean(1, keepdim=True) / (energy[0] * energy[1] + 1e-4).sqrt()


class Head(nn.Module):
    """Decodes both dates' features and their absolute differences into the logit of change."""

    def __init__(self, bands: int) -> None:
        super().__init__()
        beside = (WIDTHS[1] + WIDTHS[0], WIDTHS[2] + 1, 1)
        self.spectrum = _block(3 * bands, WIDTHS[0])
        self.standardise = nn.ModuleList(nn.BatchNorm2d(channels, eps=0.05, affine=False) for channels in CHANNELS)
        self.project = nn.ModuleList(nn.Conv2d(c, w, 1, bias=False) for c, w in zip(CHANNELS, WIDTHS, strict=True))
        self.fuse = nn.ModuleList(_block(3 * width + more, width) for width, more in zip(WIDTHS, beside, strict=True))
        self.mix = nn.ModuleList(_block(width, width, 3) for width in WIDTHS)
        self.change = nn.Conv2d(WIDTHS[0], 1, 3, padding=1)

    @torch.no_grad()
    def lower(self, offset: float) -> None:
        """Subtract `offset` from all logits."""
        self.change.get_parameter("bias").sub_(offset)

    def forward(self, dates: Tensor, features: list[Tensor]) -> Tensor:
        coarser: list[Tensor] = []
        for level in reversed(range(len(WIDTHS))):
            standard = self.standardise[level](features[level])
            inputs = [*_compared(self.project[level](standard)), *coarser]
            if level:
                inputs.append(_likeness(standard))
            else:
                inputs.append(self.spectrum(torch.cat(_compared(functional.avg_pool2d(dates, 2)), 1)))
            x = self.fuse[level](torch.cat(inputs, 1))
            x = x + self.mix[level](x)
            coarser = [_doubled(x)] if level else []
        return _doubled(self.change(x))[:, 0]


class Detector(nn.Module):
    """Takes N pairs as 2N images, all earlier dates first, with sides that are multiples of 8; gives N logit maps.

    The encoder keeps its ImageNet weights: twenty objects are too few to improve them.
    """

    def __init__(self, bands: int, rgb: tuple[int, int, int]) -> None:
        super().__init__()
        self.rgb = list(rgb)
        self.encoder = timm.create_model("resnet18", features_only=True, out_indices=range(len(CHANNELS)))
        delattr(self.encoder.get_submodule("layer2"), "1")  # a quarter of the time, for little accuracy
        self.encoder.requires_grad_(False).eval()
        self.head = Head(bands)

    @classmethod
    def pretrained(cls, bands: int, rgb: tuple[int, int, int]) -> "Detector":
        detector = cls(bands, rgb)
        weights = load_file(folder_of(RESNET) / "model.safetensors")
        detector.encoder.load_state_dict({name: weights[name] for name in detector.encoder.state_dict()})
        return detector

    @classmethod
    def of(cls, model: Model) -> "Detector":
        detector = cls(len(model.card.bands), model.card.rgb)
        try:
            detector.load_state_dict({name: torch.tensor(model.weights[name]) for name in detector.state_dict()})
        except (KeyError, RuntimeError) as error:
            raise InputError("The model's weights don't fit its architecture; train a new model.") from error
        return detector

    def on(self, device: torch.device) -> "Detector":
        """Move to a device, in the layout that its convolutions are fastest in, ready to predict."""
        return self.to(device).to(memory_format=torch.channels_last).eval()

    def encode(self, dates: Tensor) -> list[Tensor]:
        rgb = torch.cat([dates[:, band : band + 1] for band in self.rgb], 1)  # indexing by a list exports slowly
        return self.encoder(imagenet(rgb).contiguous(memory_format=torch.channels_last))

    def forward(self, dates: Tensor) -> Tensor:
        return self.head(dates, self.encode(dates))
