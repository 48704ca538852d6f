"""The detector of both qualities: a frozen Siamese ResNet-18 for shape and texture, under a head that learns."""

import timm
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from clickchange_training.errors import InputError
from clickchange_training.model import Model
from clickchange_training.networks.guide import Condenser
from clickchange_training.networks.head import CHANNELS, Head, Logits
from clickchange_training.networks.pixels import imagenet
from clickchange_training.weights import RESNET, folder_of


class Trunk(nn.Module):
    """A cut ResNet-18, which keeps its ImageNet weights: twenty objects are too few to improve them."""

    def __init__(self, rgb: tuple[int, int, int]) -> None:
        super().__init__()
        self.rgb = list(rgb)
        self.resnet = timm.create_model("resnet18", features_only=True, out_indices=range(len(CHANNELS)))
        delattr(self.resnet.get_submodule("layer2"), "1")  # a quarter of the time, for little accuracy
        self.requires_grad_(False).eval()

    def forward(self, dates: Tensor) -> list[Tensor]:
        rgb = torch.cat([dates[:, band : band + 1] for band in self.rgb], 1)  # indexing by a list exports slowly
        return self.resnet(imagenet(rgb).contiguous(memory_format=torch.channels_last))


class Detector(nn.Module):
    """Takes N pairs as 2N images, all earlier dates first, with sides that are multiples of 8.

    `best` has a `guide_width`, and also takes the guide's features of those images, at stride 8.
    """

    def __init__(self, bands: int, rgb: tuple[int, int, int], classes: int = 0, guide_width: int | None = None) -> None:
        super().__init__()
        self.trunk = Trunk(rgb)
        self.head = Head(bands, classes, gated=bool(guide_width))
        self.condenser = Condenser(guide_width) if guide_width else None

    @classmethod
    def of(cls, model: Model) -> "Detector":
        width = len(model.weights["condenser.centre"]) if model.card.quality == "best" else None
        detector = cls(len(model.card.bands), model.card.rgb, len(model.card.classes), width)
        try:
            detector.load_state_dict({name: torch.tensor(model.weights[name]) for name in detector.state_dict()})
        except (KeyError, RuntimeError) as error:
            raise InputError("The model's weights don't fit its architecture; train a new model.") from error
        return detector

    def start_from(self, model: Model | None, classes: tuple[str, ...]) -> "Detector":
        """Take an earlier model's weights, but for a class head that named other classes; or else ImageNet's."""
        if model is None:
            weights = load_file(folder_of(RESNET) / "model.safetensors")
            self.trunk.resnet.load_state_dict({name: weights[name] for name in self.trunk.resnet.state_dict()})
            return self
        own, renamed = self.state_dict(), model.card.classes != classes
        for name, tensor in Detector.of(model).state_dict().items():
            if name in own and own[name].shape == tensor.shape and not (renamed and name.startswith("head.classes")):
                own[name].copy_(tensor)
        return self

    def on(self, device: torch.device) -> "Detector":
        """Move to a device, in the layout that its convolutions are fastest in, ready to predict."""
        for module in self.to(device).modules():
            if isinstance(module, nn.Conv2d):
                module.to(memory_format=torch.channels_last)
        return self.eval()

    def forward(self, dates: Tensor, guided: Tensor | None = None) -> Logits:
        return self.head(dates, self.trunk(dates), self.condenser(guided) if self.condenser else None)
