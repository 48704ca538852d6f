"""The model file: one safetensors file that describes itself. Nothing is unpickled, and torch is not needed."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from clickchange_training.errors import InputError
from clickchange_training.source import PixelSource

FORMAT_VERSION = 1
ARCHITECTURE = "siamese-resnet18"
NORMALISATION = "stable-percentiles"
GRAPH, GRAPH_WEIGHTS = "graph", "graph.weights"  # the same network as OpenVINO's IR, in bytes


@dataclass(frozen=True)
class Card:
    """What is needed to apply the weights."""

    bands: tuple[str, ...]
    rgb: tuple[int, int, int]
    scale: float  # native pixels per working pixel, on the pair that it was trained on
    pixel_size: float | None  # of a working pixel, in metres
    threshold: float
    min_pixels: float  # the smallest object, in working pixels
    separation: float = 0.0  # how strongly neighbouring objects are kept apart
    architecture: str = ARCHITECTURE
    normalisation: str = NORMALISATION
    classes: tuple[str, ...] = ()

    def scale_for(self, source: PixelSource) -> float:
        """The scale at which the source has this model's pixel size."""
        if source.bands != self.bands:
            raise InputError(
                f"The model was trained on the bands {', '.join(self.bands)}, but this pair has "
                f"{', '.join(source.bands)}; choose the same bands with --bands, or train a model on this pair."
            )
        if self.pixel_size is None or source.pixel_size is None:
            return self.scale
        scale = self.pixel_size / source.pixel_size
        halves = round(2 * scale) / 2  # these read fastest, and a few percent of size change nothing
        return halves if abs(halves - scale) < 0.03 * scale else scale


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    weights: dict[str, np.ndarray]

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps(asdict(self.card), sort_keys=True).encode())
        for name in sorted(self.weights):
            digest.update(name.encode() + self.weights[name].tobytes())
        return digest.hexdigest()

    def save(self, path: Path) -> None:
        about = {"format_version": FORMAT_VERSION, "card": asdict(self.card), "digest": self.digest}
        Path(path).write_bytes(save(self.weights, {"clickchange": json.dumps(about)}))

    @classmethod
    def load(cls, path: Path) -> "Model":
        refusal = InputError(f"{path} is damaged or is not a ClickChange model; choose another or train a new one.")
        try:
            with safe_open(path, "numpy") as file:
                about = json.loads(file.metadata()["clickchange"])
                if about["format_version"] > FORMAT_VERSION:
                    raise InputError(f"{path} was made by a newer ClickChange; upgrade ClickChange to use it.")
                weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
            fields = about["card"]
            card = Card(**fields | {name: tuple(fields[name]) for name in ("bands", "rgb", "classes")})
            model, digest = cls(card, weights), about["digest"]
        except OSError as error:
            raise InputError(f"The model {path} can't be read; check that the path names a model file.") from error
        except (SafetensorError, AttributeError, KeyError, TypeError, ValueError) as error:
            raise refusal from error
        if model.digest != digest:
            raise refusal
        if (card.architecture, card.normalisation) != (ARCHITECTURE, NORMALISATION):
            raise InputError(f"{path} holds a {card.architecture} model that this ClickChange lacks; upgrade it.")
        return model
