"""From captioned pictures to a captioner."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from clickchange_training import stored
from clickchange_training.captions.captioner import Captioner
from clickchange_training.captions.card import Card
from clickchange_training.captions.examples import PADDING, Example, Vocabulary, words_of
from clickchange_training.captions.looking import QUALITY, Look, look_at
from clickchange_training.errors import InputError
from clickchange_training.loop import Loop
from clickchange_training.networks.encoder import Encoder
from clickchange_training.networks.guide import Condenser, Guide
from clickchange_training.progress import Progress, Report, silent

CONDENSED_FROM = 128  # examples
GATED_FROM = 1000  # examples of each answer, at most
LEAST_OBSERVED = 0.5
STOCK_SHARE = 0.1
BATCH_SIZE, EPOCHS, FEWEST_STEPS, MOST_STEPS = 16, 7, 100, 8000
LEARNING_RATE = 3e-3
DECAY = 0.95  # of the moving average that is kept
SMOOTHING = 0.1

Batch = tuple[Tensor, Tensor]  # looks and tokens


class Seen(NamedTuple):
    sentences: list[str]
    side: int
    pixel_size: float | None


def learn_captions(
    examples: Iterable[Example],
    count: int,
    encoder: Encoder,
    *,
    steps: int | None = None,
    device: torch.device,
    seed: int = 0,
    report: Report = silent,
) -> tuple[Captioner, list[str]]:
    """`examples` are read once, in their order, which should be random; `count` is about how many they are."""
    seen: list[Seen] = []
    coming = _looks(examples, count, seen, Guide(encoder, QUALITY, device), device, report)
    first = list(islice(coming, CONDENSED_FROM))
    if len(first) < 2:
        raise InputError("Fewer than two captioned pictures hold imagery on both dates; check the files and nodata.")
    condenser = Condenser(encoder.width).fit(torch.stack([look.features for look in first]))
    looks = [look.condensed(condenser) for look in chain(first, coming)]
    said = [each.sentences for each in seen]
    usual = sorted(seen, key=lambda each: each.side * (each.pixel_size or 1))[len(seen) // 2]
    card = Card(encoder.name, Vocabulary.of(chain(*said)).words, stock_sentence(said), usual.side, usual.pixel_size)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        captioner = Captioner(card, encoder, condenser)
        fit(captioner, looks, said, steps, device, report)
    return captioner.cpu().eval(), [f"Captioned pictures learned from: {len(seen):,} of {count:,}."]


def _looks(
    examples: Iterable[Example], count: int, seen: list[Seen], guide: Guide, device: torch.device, report: Report
) -> Iterator[Look]:
    for done, each in enumerate(examples):
        report(Progress("Reading the pictures", done / count, f"{done + 1:,} of {count:,}"))
        look = look_at(each.source, each.box, 0, guide, device)
        if look.observed >= LEAST_OBSERVED:
            sentences = [" ".join(words_of(sentence)) for sentence in each.sentences]
            seen.append(Seen(sentences, max(each.box.width, each.box.height), each.source.pixel_size))
            yield look


def stock_sentence(said: Sequence[Sequence[str]]) -> str | None:
    """The sentence that many pictures, but not all, have word for word. Data sets say "no change" in this way."""
    sentence, count = Counter(chain(*map(dict.fromkeys, said))).most_common(1)[0]
    return sentence if max(STOCK_SHARE * len(said), 2) <= count < len(said) else None


def fit(
    captioner: Captioner,
    looks: Sequence[Tensor],
    said: Sequence[Sequence[str]],
    steps: int | None,
    device: torch.device,
    report: Report,
) -> None:
    """The gate learns from all pictures, and the decoder from those without the stock sentence.

    A decoder that learned both would nearly always find the stock sentence likelier than any one description.
    """
    telling = torch.tensor([captioner.card.stock not in each for each in said])
    if captioner.card.stock:
        both = torch.cat([side.nonzero()[:GATED_FROM, 0] for side in (telling, ~telling)])
        captioner.network.gate.fit(torch.stack([looks[each] for each in both.tolist()]), telling[both])
    lessons = [
        (look, torch.tensor(captioner.vocabulary.tokens(sentence)))
        for look, sentences in compress(zip(looks, said, strict=True), telling)
        for sentence in sentences
    ]
    steps = steps or int(np.clip(EPOCHS * len(lessons) / BATCH_SIZE, FEWEST_STEPS, MOST_STEPS))

    def prepare(size: int) -> Batch:
        pictures, sentences = zip(*(lessons[each] for each in draws.integers(len(lessons), size=size)), strict=True)
        padded = pad_sequence(list(sentences), batch_first=True, padding_value=PADDING)
        return torch.stack(pictures).to(device), padded.to(device)

    def loss(network: nn.Module, batch: Batch) -> Tensor:
        pictures, sentences = batch
        logits = network(pictures, sentences[:, :-1]).float().mT
        return functional.cross_entropy(logits, sentences[:, 1:], ignore_index=PADDING, label_smoothing=SMOOTHING)

    digest = stored.digest_of({"said": said}, {str(index): look.numpy() for index, look in enumerate(looks)})
    key = ("captioner", digest, torch.initial_seed(), device.type)
    network = captioner.network.to(device)
    loop = Loop(network, device, steps=steps, learning_rate=LEARNING_RATE, batch_size=BATCH_SIZE, decay=DECAY, key=key)
    draws = np.random.default_rng(torch.initial_seed())  # this rank's; the network's dropout takes torch's generator
    loop.train(prepare, loss, lambda done: report(Progress("Training", done)))
    network.load_state_dict(loop.teacher.state_dict())
    loop.finish()
