"""What a stored captioner says about itself."""

from dataclasses import dataclass

from clickchange_training.source import PixelSource

CAPTIONER_FILE = ("captioner", 1)  # its kind and format version


@dataclass(frozen=True)
class Card:
    backbone: str
    words: tuple[str, ...]
    stock: str | None  # what the training captions say when there is nothing to tell
    side: float  # of a usual training picture, in its native pixels
    pixel_size: float | None  # of those, in metres

    def side_on(self, source: PixelSource) -> float:
        """The side, in the source's native pixels, of the ground that a training picture showed."""
        if self.pixel_size is None or source.pixel_size is None:
            return self.side
        return self.side * self.pixel_size / source.pixel_size
