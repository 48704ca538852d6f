"""The labels that training aims at, and how a teacher's predictions refresh them."""

import cv2
import numpy as np
import torch
from torch import Tensor

from clickchange_training.fitting.kind import Kind
from clickchange_training.fitting.kinship import Kinship
from clickchange_training.fitting.painting import UNKNOWN
from clickchange_training.fitting.sample import Sample

UNCLICKED_WEIGHT = 0.15  # of the first round's "no" on unclicked ground
RIM_WEIGHT = 0.5  # of the "no" just outside an outline
EDGE_WEIGHT = 0.3  # of the "no" just outside a teacher's find
FIND_WEIGHT = 0.5  # of a teacher's find
OUTLINE_SAY = 0.7  # an outline's say against the teacher's
PROBE_SAY = 0.2  # the probe's say against the teacher's, on ground
KIN_SAY = 0.8  # the say of kinship's share against the outlines' size, in the cut for things
MOST_LIFT = 10


def _highest(maps: Tensor, pixels: int) -> Tensor:
    """The largest value within that many pixels."""
    square = np.ones((2 * pixels + 1,) * 2, np.uint8)
    return torch.from_numpy(np.stack([cv2.dilate(each, square) for each in maps.cpu().numpy()])).to(maps.device)


def _grown(mask: Tensor, pixels: int) -> Tensor:
    return _highest(mask.byte(), pixels) > 0


def _cut(logits: Tensor, where: Tensor, share: float) -> float:
    """The logit that a `share` of the pixels in `where` exceed."""
    values = logits[where]
    return float(values[:: 1 + len(values) // 100_000].quantile(min(max(1 - share, 0), 1)))


class Targets:
    """Soft `labels` and `weights`, and the known `classes`, for every pixel of the sample.

    Unclicked ground is not taken as unchanged. For ground, the probe's scores label it from the start. For things it
    starts as a faint "no", which the clicked objects outweigh wherever it looks like them.
    """

    def __init__(
        self, sample: Sample, kind: Kind, scores: Tensor, share: float, kin: Kinship | None, continued: bool
    ) -> None:
        self._sample, self._kind, self._share, self._kin, self._continued = sample, kind, share, kin, continued
        self._scattered = sample.scattered > 0
        self.hint = 2 * (scores - _cut(scores, self._scattered, share))
        complete = (sample.complete == 1) | ((sample.complete > 0) & (self.hint < -2) & (sample.changed < 0.3))
        self.heeded = (sample.valid > 0) & ~_grown(kin.strays, 3) if kin else sample.valid > 0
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
        doubted = (0.5 * (-2 - self.hint).sigmoid()).clamp(min=UNCLICKED_WEIGHT)
        if kin:
            doubted = doubted * (1 - 0.9 * kin.need * kin.logits.sigmoid())
        doubted = torch.maximum(doubted, RIM_WEIGHT * self._rim)
        self.weights = torch.where(self._known, 1.0, kind.mix(1, 0) + kind.shaped * doubted) * self.heeded
        self.doubt = torch.zeros_like(self.labels)
        self.classes = sample.classes.where((self._inside & ~self._rejected)[:, None], UNKNOWN)

    def calibrated(self, logits: Tensor) -> tuple[Tensor, float]:
        """A teacher's logits as labels are to take them, and the one offset to subtract that comes nearest to that.

        Training shows more change than the scene has, so ground is brought towards the share that the probe estimated,
        and things are made as large as the clicked ones were outlined.
        """
        around = (self._rim | self._inside) & self.heeded
        if not around.any():
            return logits, 0.0
        outlined = float((self._given[around] > 0.5).float().mean())
        offset = min(max(_cut(logits, around, 0.94 * outlined), -2), 2)
        if self._sample.all_known:
            return logits - offset, offset
        own = float((logits[self._scattered] > 0).float().mean())
        as_estimated = _cut(logits, self._scattered, self._share**0.7 * max(own, 1e-4) ** 0.3)
        if self._continued:  # corrections are odd objects; the earlier model's share steadies what they say
            offset = (as_estimated + offset) / 2
        lift, usual = self._lift(logits - offset, self._kin) if self._kin else (0.0, 0.0)
        offset = self._kind.mix(as_estimated, offset)
        return logits - offset + self._kind.shaped * lift, offset - self._kind.shaped * usual

    def _lift(self, logits: Tensor, kin: Kinship) -> tuple[Tensor, float]:
        """What kinship adds to each logit, and what it usually adds to the cut of a find.

        A network that knows the clicked things by heart finds the others only faintly. Those are raised until they
        cover about as much as their kin. A clear find is not, or it would grow into kinship's blur.
        """
        peaks = _highest(logits, int(self._kind.typical / 2))
        room = (peaks[self._inside & self.heeded].median() - peaks).clamp(min=0)
        lower = max(KIN_SAY, kin.need) * min(max(-_cut(logits, self._scattered, kin.share), 0), MOST_LIFT)
        lift = torch.minimum(lower + (1 + kin.need) / 2 * kin.logits.clamp(-4, 1 + kin.need), room)
        found = self._scattered & (logits + lift > 0)
        return lift, float(room.clamp(max=lower)[found].sum() / found.sum().clamp(min=1))

    def disregard(self, pixels: Tensor) -> None:
        """Until the next refresh, these teach nothing, unless the user has spoken of them."""
        self.weights = self.weights * (self._known | ~pixels)

    def refresh(self, logits: Tensor, rate: float) -> None:
        """Move the labels a fraction `rate` of the way to a teacher's calibrated logits."""
        kind = self._kind
        found = torch.lerp(logits, self.hint, kind.mix(PROBE_SAY, 0)).sigmoid() * self._sample.valid
        self._belief = torch.lerp(self._belief, found, rate)
        # In and beside a clicked object, teacher and outline have a say each; where they differ, the pixel is unsure.
        say = torch.where(self._known, OUTLINE_SAY, self._rim * kind.mix(0, RIM_WEIGHT))
        self.labels = torch.where(self._sure, self._given, torch.lerp(self._belief, self._given, say))
        # A teacher's own edges would shrink round by round, so edges are learned from the clicked objects.
        edge = _grown(self.labels > 0.7, 2) & (self.labels < 0.5) & ~self._rim & ~self._known
        weights = torch.where(edge, kind.mix(1, EDGE_WEIGHT), 1.0)
        self.weights = torch.where((self.labels > 0.5) & ~self._known, kind.mix(1, FIND_WEIGHT), weights) * self.heeded
        self.doubt = found * (self.labels < 0.4)
