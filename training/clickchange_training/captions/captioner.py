"""A trained captioner, and its file, which holds the encoder too."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor, nn

from clickchange_training import stored
from clickchange_training.captions.card import CAPTIONER_FILE, Card
from clickchange_training.captions.examples import Vocabulary
from clickchange_training.captions.looking import QUALITY, look_at
from clickchange_training.captions.network import Network
from clickchange_training.captions.search import beam_search
from clickchange_training.networks.encoder import Encoder
from clickchange_training.networks.guide import Condenser, Guide
from clickchange_training.progress import Progress, Report, silent
from clickchange_training.source import Box, PixelSource


class Captioner(nn.Module):
    def __init__(self, card: Card, encoder: Encoder, condenser: Condenser) -> None:
        super().__init__()
        self.card, self.encoder, self.condenser = card, encoder, condenser
        self.vocabulary = Vocabulary(card.words)
        self.network = Network(len(self.vocabulary))

    @classmethod
    def of(cls, facts: stored.Card, weights: stored.Weights) -> "Captioner":
        """From what `stored.read` gives."""
        card = Card(**{**facts, "words": tuple(facts["words"])})
        encoder = Encoder(card.backbone)
        captioner = cls(card, encoder, Condenser(encoder.width))
        captioner.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return captioner.eval()

    def save(self, path: Path) -> None:
        weights = {name: tensor.cpu().contiguous().numpy() for name, tensor in self.state_dict().items()}
        stored.write(path, *CAPTIONER_FILE, asdict(self.card), weights)

    def describe(
        self, source: PixelSource, boxes: Sequence[Box], device: torch.device, report: Report = silent
    ) -> list[str]:
        """A sentence for each box of native pixels. A small box is shown no closer than the training pictures were."""
        guide, sentences = Guide(self.encoder, QUALITY, device), []
        for done, box in enumerate(boxes):
            report(Progress("Captioning", done / len(boxes), f"{done + 1:,} of {len(boxes):,}"))
            look = look_at(source, box, self.card.side_on(source), guide, device)
            sentences.append(self.sentence(look.condensed(self.condenser)))
        report(Progress("Captioning", 1))
        return sentences

    @torch.inference_mode()
    def sentence(self, look: Tensor) -> str:
        """For one condensed look."""
        if self.card.stock and self.network.gate(look[None]).item() < 0:
            return self.card.stock
        memory = self.network.read(look[None])
        words = beam_search(lambda said: self.network.continuations(memory.expand(len(said), -1, -1), said)[:, -1])
        return self.vocabulary.sentence(words)
