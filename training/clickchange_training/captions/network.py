"""The captioner's network: a gate that says whether there is anything to tell, and a decoder that tells it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from clickchange_training.captions.examples import LONGEST
from clickchange_training.captions.gate import Gate
from clickchange_training.networks.guide import CONDENSED

WIDTH, HEADS, LAYERS = 96, 4, 2
PLACES = 4  # the decoder reads this many places along a side
DROPOUT = 0.2


class Network(nn.Module):
    """`looks` are N x (2 CONDENSED + 1) x GRID x GRID, as `Look.condensed` gives them."""

    def __init__(self, tokens: int) -> None:
        super().__init__()
        self.gate = Gate()
        self.reader = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(2 * CONDENSED + 2, WIDTH), nn.GELU())
        self.places = nn.Parameter(0.3 * torch.randn(PLACES**2, WIDTH))
        self.words = nn.Embedding(tokens, WIDTH)
        self.positions = nn.Parameter(0.3 * torch.randn(LONGEST + 1, WIDTH))
        layer = nn.TransformerDecoderLayer(WIDTH, HEADS, 2 * WIDTH, DROPOUT, batch_first=True, norm_first=True)
        self.decoder = nn.TransformerDecoder(layer, LAYERS, nn.LayerNorm(WIDTH))
        self.head = nn.Linear(WIDTH, tokens)

    def forward(self, looks: Tensor, tokens: Tensor) -> Tensor:
        """The logits of the word after each token."""
        return self.continuations(self.read(looks), tokens)

    def read(self, looks: Tensor) -> Tensor:
        """What the decoder attends to."""
        before, after, distance = looks.float().split(CONDENSED, 1)
        planes = torch.cat([before, after - before, distance, self.gate.evidence(looks).sigmoid()[:, None]], 1)
        patches = self.reader(functional.avg_pool2d(planes, 2).movedim(1, 3)).movedim(3, 1)
        return functional.adaptive_avg_pool2d(patches, PLACES).flatten(2).mT + self.places

    def continuations(self, memory: Tensor, tokens: Tensor) -> Tensor:
        length = tokens.shape[1]
        mask = nn.Transformer.generate_square_subsequent_mask(length, tokens.device)
        return self.head(self.decoder(self.words(tokens) + self.positions[:length], memory, mask, tgt_is_causal=True))
