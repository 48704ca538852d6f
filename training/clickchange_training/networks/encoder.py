"""The vision transformer that says what is on the ground: DINOv2 or any other of timm's, as published or distilled."""

from pathlib import Path
from typing import Any, cast

import timm
import torch
from torch import Tensor, nn

from clickchange_training import stored
from clickchange_training.errors import InputError
from clickchange_training.model import ENCODER, ENCODER_FILE, Model
from clickchange_training.networks.pixels import standardised
from clickchange_training.weights import DINOV2, Pretrained, folder_of


class Encoder(nn.Module):
    """Takes N RGB pictures, normalised as a `Patch` is, whose sides are multiples of `patch`.

    Gives N x `width` features for each patch.
    """

    vit: Any

    def __init__(self, name: str, **source: Any) -> None:
        super().__init__()
        self.name = name
        _configuration(name)
        refusal = InputError(f"{name} is not a plain vision transformer; choose one such as {DINOV2.name}.")
        try:
            self.vit = cast(Any, timm.create_model(name, num_classes=0, dynamic_img_size=True, **source))
            self.patch: int = self.vit.patch_embed.patch_size[0]
        except (AttributeError, TypeError) as error:
            raise refusal from error
        self.width: int = self.vit.embed_dim
        self.requires_grad_(False).eval()

    @classmethod
    def pretrained(cls, name: str | None = None) -> "Encoder":
        name = name or DINOV2.name
        if not (repository := _configuration(name).hf_hub_id):
            raise InputError(f"timm has no weights for {name}; choose a name such as {DINOV2.name}.")
        weights = DINOV2 if repository == DINOV2.repository else Pretrained(repository, "main")
        file = str(folder_of(weights) / "model.safetensors")
        return cls(name, pretrained=True, pretrained_cfg_overlay={"file": file, "custom_load": False})

    @classmethod
    def of(cls, name: str, arrays: stored.Weights) -> "Encoder":
        """The encoder whose `arrays()` these are."""
        with torch.random.fork_rng(devices=[]):
            encoder = cls(name)
        try:
            encoder.load_state_dict({key: torch.tensor(array) for key, array in arrays.items()})
        except RuntimeError as error:
            raise InputError(f"The stored weights don't fit {name}; distil or train anew.") from error
        return encoder

    @classmethod
    def in_model(cls, model: Model) -> "Encoder":
        arrays = {name.removeprefix(ENCODER): each for name, each in model.weights.items() if name.startswith(ENCODER)}
        return cls.of(str(model.card.backbone), arrays)

    @classmethod
    def load(cls, path: Path) -> "Encoder":
        card, arrays = stored.read(path, *ENCODER_FILE)
        return cls.of(card["backbone"], arrays)

    def save(self, path: Path) -> None:
        stored.write(path, *ENCODER_FILE, {"backbone": self.name}, self.arrays())

    def arrays(self) -> stored.Weights:
        return {key: tensor.cpu().contiguous().numpy() for key, tensor in self.state_dict().items()}

    @property
    def digest(self) -> str:
        return stored.digest_of({"backbone": self.name}, self.arrays())

    def forward(self, rgb: Tensor) -> Tensor:
        pictures = standardised(rgb, self.vit.pretrained_cfg["mean"], self.vit.pretrained_cfg["std"])
        return self.vit.forward_intermediates(pictures, indices=1, norm=True, intermediates_only=True)[0]


def _configuration(name: str) -> Any:
    """Only names in timm's own registry are taken: others could have timm fetch and unpickle a file."""
    try:
        configuration = timm.models.get_pretrained_cfg(name, allow_unregistered=False)
    except RuntimeError as error:
        raise InputError(f"timm has no network {name}; choose a name such as {DINOV2.name}.") from error
    return configuration
