"""A small per-pixel classifier that says where else the clicked kind of change may be, and how much of it there is.

It is too small to learn the clicked objects by heart, and each of its members leaves some clicks out, so that the
clicks can also measure it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from clickchange_training.fitting.places import Places
from clickchange_training.fitting.sample import Sample

STRIDE = 2
MEMBERS = 5
HIDDEN = 16
STEPS = 150
BATCH = 192
NEARER = 0.7
SHARE_OF_MOST = 0.68  # the clicks bound how much changed; the truth is usually about this far below
CLEAN_GAP = 3  # times the sum of both groups' deviations; real scenes gave at most 2.2


def _smooth(x: Tensor, side: int) -> Tensor:
    return functional.avg_pool2d(x, side, 1, side // 2, count_include_pad=False)


def describe(dates: Tensor, features: list[Tensor]) -> Tensor:
    """Per pixel at STRIDE, channels last: colour, texture and their change at two sizes, and feature distances."""
    grey = dates.mean(1, keepdim=True)
    texture = _smooth(functional.avg_pool2d((grey - _smooth(grey, 5)).abs(), STRIDE), 3)
    before, after = dates.chunk(2)
    difference = functional.avg_pool2d((after - before).abs(), STRIDE)
    colour = functional.avg_pool2d(dates, STRIDE)
    before, after = torch.cat([colour, _smooth(colour, 5), texture], 1).chunk(2)
    layers = [before, after, (after - before).abs(), _smooth(difference, 3), _smooth(difference, 5)]
    for level in features[1:]:
        before, after = level.float().chunk(2)
        distances = torch.stack([functional.cosine_similarity(before, after), (after - before).abs().mean(1)], 1)
        layers.append(functional.interpolate(distances, colour.shape[2:], mode="bilinear"))
    return torch.cat(layers, 1).permute(0, 2, 3, 1)


class _Members(nn.Module):
    def __init__(self, typical: Tensor) -> None:
        super().__init__()
        self.deviation, self.mean = torch.std_mean(typical, 0)
        self.hidden = nn.Linear(typical.shape[1], MEMBERS * HIDDEN)
        self.weights = nn.Parameter(0.1 * torch.randn(MEMBERS, HIDDEN))
        self.bias = nn.Parameter(torch.zeros(MEMBERS))

    def forward(self, pixels: Tensor) -> Tensor:
        hidden = self.hidden((pixels - self.mean) / (self.deviation + 0.01)).relu()
        return hidden @ torch.block_diag(*self.weights).T + self.bias


def probe(sample: Sample, described: Tensor) -> tuple[Tensor, float]:
    """A score for every pixel of the sample, and the share of the scene that changed."""
    anywhere = Places(sample.scattered, STRIDE)
    scene = described[anywhere.draw(12000)]
    picks = Places(sample.emphasis * (sample.changed > 0.5) * sample.valid, STRIDE, anywhere).draw(2000)
    owners = functional.max_pool2d(sample.owner, STRIDE)[picks].unique(return_inverse=True)[1]
    clicked, fold = described[picks], owners % MEMBERS
    left_in = ((fold[:, None] != torch.arange(MEMBERS, device=fold.device)) | (owners.max() < 2)).float()
    rejected = described[Places(sample.emphasis * (sample.rejected > 0.5), STRIDE, anywhere).draw(2000)]

    members = _Members(scene).to(described.device)
    optimiser = torch.optim.Adam(members.parameters(), weight_decay=0.01)
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = 0.02 * min(1, 2 - 2 * step / STEPS)
        i, j = torch.randint(len(clicked), (BATCH,)), torch.randint(len(scene), (BATCH,))
        yes, unknown, no = members(torch.cat([clicked[i], scene[j], rejected[i]])).chunk(3)
        loss = functional.softplus(-yes) * left_in[i] / left_in.mean()
        # Unclicked ground that looks very much like the clicks stops counting against them.
        loss = loss + functional.softplus(unknown).clamp(max=2 if step > 20 else torch.inf)
        loss = loss + 0.3 * bool(sample.rejected.any()) * functional.softplus(no)
        optimiser.zero_grad()
        loss.mean(0).sum().backward()
        optimiser.step()

    with torch.no_grad():
        scores = torch.stack([members(tile).mean(-1) for tile in described])
        most = _most(members(scene), members(clicked), fold, sample.thorough)
        share = _share(members(scene).mean(1), most)
    return functional.interpolate(scores[:, None], scale_factor=STRIDE, mode="bilinear")[:, 0], share


def like_rejections(sample: Sample, described: Tensor, among: Tensor) -> Tensor:
    """The pixels `among` these that look clearly more like something rejected than like any clicked change."""
    anywhere = Places(sample.scattered, STRIDE)
    spread = described[anywhere.draw(4000)].std(0) + 0.01
    cells = functional.max_pool2d(among.float(), STRIDE) > 0
    looks = described[cells] / spread

    def distance(masks: Tensor) -> Tensor:
        examples = described[Places(sample.emphasis * (masks > 0.5), STRIDE, anywhere).draw(400)] / spread
        return torch.cat([torch.cdist(part, examples).amin(1) for part in looks.split(20_000)])

    alike = cells.masked_scatter(cells, distance(sample.rejected) < NEARER * distance(sample.changed))
    return among & alike.repeat_interleave(STRIDE, 1).repeat_interleave(STRIDE, 2)


def _share(scores: Tensor, most: float) -> float:
    """Where the scene's scores fall into two clean groups near the bound, the upper one is the change."""
    ordered = scores.sort(descending=True).values

    def gap(share: float) -> float:
        upper, lower = ordered.tensor_split([round(share * len(ordered))])
        return float((upper.mean() - lower.mean()) / (upper.std() + lower.std()))

    cleanest = max(torch.linspace(SHARE_OF_MOST * most, min(1.5 * most, 0.98), 60).tolist(), key=gap)
    return cleanest if gap(cleanest) > CLEAN_GAP else SHARE_OF_MOST * most


def _most(scene: Tensor, clicked: Tensor, fold: Tensor, thorough: float) -> float:
    """If a share q of the scene outscores a share r of the clicks that were left out, at most q / r of it changed.

    Few clicks tell only the lower r reliably. Very many tell the higher too, where the odder kinds of change lie.
    """
    ranks = torch.searchsorted(scene.T.contiguous().sort().values, clicked.T.contiguous()).gather(0, fold[None])[0]
    outscoring = (1 - ranks / len(scene)).sort().values
    recall = torch.arange(1, len(outscoring) + 1, device=fold.device) / len(outscoring)
    told = (recall > 0.2 + 0.3 * thorough) & (recall < 0.65 + 0.25 * thorough)
    return float((outscoring / recall)[told].mean().clamp(1e-3, 0.95))
