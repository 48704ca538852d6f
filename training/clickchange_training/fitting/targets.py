"""The labels that training aims at, and how a teacher's predictions refresh them."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from clickchange_training.fitting.kind import Kind
from clickchange_training.fitting.kinship import Kinship
from clickchange_training.fitting.sample import UNKNOWN, Sample

UNCLICKED_WEIGHT = 0.15  # of the first round's "no" on unclicked ground
RIM_WEIGHT = 0.5  # of the "no" just outside an outline
EDGE_WEIGHT = 0.3  # of the "no" just outside a teacher's find
FIND_WEIGHT = 0.5  # of a teacher's find
OUTLINE_SAY = 0.7  # an outline's say against the teacher's
PROBE_SAY = 0.5  # the probe's say against the teacher's, on ground


def _grown(mask: Tensor, pixels: int) -> Tensor:
    grown = mask.float()
    for kernel in ((2 * pixels + 1, 1), (1, 2 * pixels + 1)):
        grown = functional.max_pool2d(grown, kernel, 1, (kernel[0] // 2, kernel[1] // 2))
    return grown > 0


def _cut(logits: Tensor, where: Tensor, share: float) -> Tensor:
    """The logit that a `share` of the pixels in `where` exceed."""
    values = logits[where]
    return values[:: 1 + len(values) // 100_000].quantile(min(max(1 - share, 0), 1))


class Targets:
    """Soft `labels` and `weights` for every pixel of the sample.

    Unclicked ground is not taken as unchanged. For ground, the probe's scores label it from the start. For things it
    starts as a faint "no", which the clicked objects outweigh wherever it looks like them.
    """

    def __init__(
        self, sample: Sample, kind: Kind, scores: Tensor, kin: Kinship | None, share: float, continued: bool
    ) -> None:
        self._continued = continued
        self.kin = kin.logits if kin else None
        self.strays = kin.strays & (not continued) if kin else torch.zeros_like(scores, dtype=torch.bool)
        self._sample, self._kind, self._share = sample, kind, share
        self._scattered = sample.scattered > 0
        self.hint = 2 * (scores - _cut(scores, self._scattered, share))
        complete = sample.complete > 0
        # SAM2 is right about things. On ground, it is believed near the click, and where the probe agrees.
        believed = (sample.nearness > 0.25) | (kind.shaped > 0.5) | complete
        self._inside = (sample.changed > 0.3) & (believed | (self.hint > -1))
        self._rejected = (sample.rejected > 0.5) & believed
        self._rim = _grown(sample.changed > 0.5, 3) & ~self._inside
        self._sure = (sample.nearness > 0.6) | self._rejected | (complete & ~self._rim & ~self._inside)
        self._given = sample.changed * ~self._rejected
        self._known = self._inside | self._rejected | complete

        self._belief = torch.where(self._known, self._given, kind.mix(1, 0) * self.hint.sigmoid())
        self.labels = self._belief
        doubted = torch.maximum(0.5 * (-2 - self.hint).sigmoid(), RIM_WEIGHT * self._rim).clamp(min=UNCLICKED_WEIGHT)
        self.weights = torch.where(self._known, 1.0, kind.mix(1, 0) + kind.shaped * doubted)
        if kin and 1:
            doubted = torch.maximum(0.7 * (-2 - self.kin).sigmoid(), RIM_WEIGHT * self._rim).clamp(min=0.03)
            self.weights = torch.where(self._known, 1.0, kind.mix(1, 0) + kind.shaped * doubted)
        self.weights = self.weights * ~self.strays
        self.doubt = torch.zeros_like(self.labels)
        self.classes = sample.classes.where((self._inside & ~self._rejected)[:, None], UNKNOWN)

    def offset(self, logits: Tensor) -> float:
        """What to subtract from a teacher's logits.

        Training shows more change than the scene has. So things are made as large as the clicked ones were
        outlined, and ground is brought towards the share of the scene that the probe estimated.
        """
        around = (self._rim | self._inside) & (self._sample.valid > 0)
        if not around.any():
            return 0.0
        outlined = float((self._given[around] > 0.5).float().mean())
        as_outlined = float(_cut(logits, around, 0.94 * outlined).clamp(-2, 2))
        if bool((self._sample.complete > 0).all()):
            return as_outlined
        own = float((logits[self._scattered] > 0).float().mean())
        as_estimated = float(_cut(logits, self._scattered, self._share**0.7 * max(own, 1e-4) ** 0.3))
        if self._continued:  # corrections are odd objects; the earlier model's share steadies what they say
            return self._kind.mix(as_estimated, (as_estimated + as_outlined) / 2)
        if self.kin is not None and 0:
            as_kin = float(_cut(logits, self._scattered, 0.85 * float((self.kin[self._scattered] > 0).float().mean())))
            return self._kind.mix(as_estimated, as_outlined + 0 * (as_kin - as_outlined))
        return self._kind.mix(as_estimated, as_outlined - 1 * self._by_heart(logits, as_outlined))

    def _by_heart(self, logits: Tensor, cut: float) -> float:
        """How far to lower the cut for a network that knows the clicked objects by heart.

        It then scores them far above its other finds, which are left with only a faint core. Where the other finds
        are few, they are more likely false than faint.
        """
        in_plane = np.pad(ndimage.generate_binary_structure(2, 1)[None], ((1, 1), (0, 0), (0, 0)))
        values = logits[:, ::2, ::2].cpu().numpy()
        finds, count = ndimage.label(values > cut - 1, in_plane)
        peaks = np.array(ndimage.maximum(values, finds, np.arange(1, count + 1)))
        clicked = np.bincount(finds[self._inside[:, ::2, ::2].cpu().numpy()], minlength=count + 1)[1:] > 0
        others = ~clicked & (np.bincount(finds.ravel())[1:] > (self._kind.small / 6) ** 2)
        if not 0 < 2 * clicked.sum() < others.sum():
            return 0.0
        gap = np.median(peaks[clicked]) - np.median(peaks[others])
        return float(np.clip(1.3 * (gap - 4.2), 0, 3.5))

    def refresh(self, logits: Tensor, rate: float) -> None:
        """Move the labels a fraction `rate` of the way to a teacher's calibrated logits."""
        kind = self._kind
        found = torch.lerp(logits, self.hint, kind.mix(PROBE_SAY, 0))
        if self.kin is not None:
            found = found + 0.5 * self.kin.clamp(-4, 2)
        found = found.sigmoid() * self._sample.valid
        self._belief = torch.lerp(self._belief, found, rate)
        # In and beside a clicked object, teacher and outline have a say each; where they differ, the pixel is unsure.
        say = torch.where(self._known, OUTLINE_SAY, self._rim * kind.mix(0, RIM_WEIGHT))
        self.labels = torch.where(self._sure, self._given, torch.lerp(self._belief, self._given, say))
        # A teacher's own edges would shrink round by round, so edges are learned from the clicked objects.
        edge = _grown(self.labels > 0.7, 2) & (self.labels < 0.5) & ~self._rim & ~self._known
        self.weights = torch.where(edge, kind.mix(1, EDGE_WEIGHT), 1.0)
        self.weights = torch.where((self.labels > 0.5) & ~self._known, kind.mix(1, FIND_WEIGHT), self.weights)
        self.weights = self.weights * ~self.strays
        self.doubt = found * (self.labels < 0.4)
