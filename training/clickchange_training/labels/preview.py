"""Outlines under the cursor: a view is encoded once, and then each prompt is quick."""

from collections.abc import Sequence

from clickchange_training.devices import choose_device
from clickchange_training.labels.candidates import DATES, Candidate, Point, Window
from clickchange_training.labels.ranking import like
from clickchange_training.labels.sam import load_sam
from clickchange_training.source import Box, PixelSource

SIDE = 576  # larger is sharper, but slower than the cursor on two cores
CLOSEST_SCALE = 1 / 4


class View:
    """Both dates of a box of native pixels, encoded."""

    def __init__(self, source: PixelSource, box: Box, device: str = "auto") -> None:
        self.box = box
        scale = max(max(box.width, box.height) / SIDE, CLOSEST_SCALE)
        square = Box.around((box.x + box.width / 2) / scale, (box.y + box.height / 2) / scale, SIDE)
        self._window = Window(source, load_sam(SIDE, choose_device(device)[0]), square, scale)
        for date in DATES:
            self._window.embedding(date)

    def candidates(self, points: Sequence[Point], sizes: Sequence[float] = ()) -> list[Candidate]:
        """The outlines that these points could mean, best first. `sizes` are those of earlier outlines, in pixels."""
        if not any(include for _, _, include in points):
            return []
        found = [candidate for date in DATES for candidate in self._window.candidates(points, date)]
        return like(found, sizes)
