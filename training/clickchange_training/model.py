"""A trained detector as it is stored: its card and its weights."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from clickchange_training import stored
from clickchange_training.errors import InputError
from clickchange_training.source import PixelSource

FORMAT_VERSION = 1
ENCODER_FILE = ("encoder", 1)  # its kind and format version
ARCHITECTURES = {"fast": "siamese-resnet18", "best": "gated-x3d"}  # by quality
NORMALISATION = "stable-percentiles"
ENCODER = "encoder."  # begins the names of the weights of a `best` model's encoder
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
    architecture: str = ARCHITECTURES["fast"]
    normalisation: str = NORMALISATION
    classes: tuple[str, ...] = ()
    transitions: tuple[tuple[int, int], ...] = ()  # the pairs of classes that were clicked
    backbone: str | None = None  # timm's name for the encoder of a `best` model
    starter: bool = False  # pretrained on synthetic change: it has learned no scene, and settles no scale

    @property
    def quality(self) -> str:
        return next(quality for quality, name in ARCHITECTURES.items() if name == self.architecture)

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
    weights: stored.Weights

    @cached_property
    def digest(self) -> str:
        return stored.digest_of(asdict(self.card), self.weights)

    def save(self, path: Path) -> None:
        stored.write(path, "model", FORMAT_VERSION, asdict(self.card), self.weights)

    @classmethod
    def load(cls, path: Path) -> "Model":
        fields, weights = stored.read(path, "model", FORMAT_VERSION)
        if fields["architecture"] not in ARCHITECTURES.values() or fields["normalisation"] != NORMALISATION:
            raise InputError(f"{path} holds a {fields['architecture']} model that this ClickChange lacks; upgrade it.")
        return cls(Card(**{name: _frozen(value) for name, value in fields.items()}), weights)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
