"""The one interface to all perturbations, for distillation, pretraining and training alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from clickchange_training.perturbation import air, camera, relighting, seasons
from clickchange_training.perturbation.editing import Editor
from clickchange_training.perturbation.kinds import KINDS
from clickchange_training.perturbation.view import Surface, View
from clickchange_training.source import Box, PixelSource

EFFECTS: dict[str, Callable[[Tensor, View], Tensor]] = {
    "season": seasons.season,
    "snow": seasons.snow,
    "relight": relighting.relight,
    "cloud-shadow": air.cloud_shadow,
    "cloud": air.cloud,
    "haze": air.haze,
    "blur": camera.blur,
    "stretch": camera.stretch,
    "saturation": camera.saturation,
    "noise": camera.noise,
}
MOST_AT_ONCE = 3
VEILS = ("snow", "cloud", "haze")  # an image gets one at most: together they would hide the ground


@dataclass(frozen=True)
class Weather:
    """`editor` names an InstructPix2Pix pipeline, which acts before the `kinds`."""

    kinds: tuple[str, ...] = KINDS
    surface: Surface | None = None
    editor: str | None = None

    def __repr__(self) -> str:
        """It goes into cache keys, so it changes with the surface's and the editor's files."""
        return f"Weather{self.kinds, self.surface, self._editor and self._editor.version}"

    @cached_property
    def _editor(self) -> Editor | None:
        return Editor(self.editor) if self.editor else None

    @property
    def calm(self) -> bool:
        """Whether it leaves every image as it is."""
        return not self.kinds and not self.editor

    @property
    def notes(self) -> list[str]:
        """What the user should know of the work so far."""
        return self._editor.notes if self._editor else []

    @torch.no_grad()
    def __call__(self, images: Tensor, source: PixelSource, boxes: Sequence[Box], scale: float) -> Tensor:
        """A few random kinds on each of N x bands x H x W, which show `boxes` as `source.read` gave them.

        Nodata stays 0.
        """
        with torch.autocast(images.device.type, enabled=False):
            result = self._editor(images, source.rgb) if self._editor else images.clone()
            for kind, chosen in zip(self.kinds, self._drawn(len(images)), strict=True):
                if rows := chosen.nonzero()[:, 0].tolist():
                    view = View(source, [boxes[row] for row in rows], scale, self.surface)
                    result[rows] = EFFECTS[kind](result[rows], view)
        return result * images.any(1, keepdim=True)

    def _drawn(self, count: int) -> Tensor:
        """Kinds x images: which acts on which."""
        ranks = torch.rand(len(self.kinds), count).argsort(0)
        chosen = ranks <= torch.randint(MOST_AT_ONCE, (count,))
        if veils := [index for index, kind in enumerate(self.kinds) if kind in VEILS]:
            chosen[veils] &= ranks[veils] == ranks[veils].amin(0)
        return chosen
