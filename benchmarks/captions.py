"""The learned captioner, trained on one scene's captions and tested on another's, beside two baselines.

python benchmarks/captions.py SCENES --work DIR [--train levir-b --test levir-a] [--encoder FILE] [--seeds 0 1]

Needs pycocoevalcap, whose BLEU and CIDEr scorers are pure Python: pip install --no-deps pycocoevalcap
"""

import argparse
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import torch
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from scenes import Scene

import clickchange
from clickchange.captions.windows import on_pair, read_windows
from clickchange.imagery.pair import open_pair
from clickchange.jobs.captioning import learned_captions
from clickchange.settings import Settings
from clickchange_training.captions.examples import words_of
from clickchange_training.captions.looking import QUALITY, look_at
from clickchange_training.networks.encoder import Encoder
from clickchange_training.networks.guide import Guide
from clickchange_training.progress import silent

CPU = torch.device("cpu")
NO_CHANGE = {  # LEVIR-CC gives every unchanged pair these five
    "there is no difference",
    "the two scenes seem identical",
    "the scene is the same as before",
    "no change has occurred",
    "almost nothing has changed",
}


def plain(sentence: str) -> str:
    return " ".join(words_of(sentence))


def scores(said: list[str], references: list[list[str]]) -> list[float]:
    """BLEU-4 and CIDEr over all windows, the same over the changed ones, and how often "changed or not" is right."""
    changed = np.array([NO_CHANGE.isdisjoint(each) for each in references])
    figures = []
    for chosen in (range(len(said)), np.flatnonzero(changed)):
        truth, found = {i: references[i] for i in chosen}, {i: [said[i]] for i in chosen}
        with redirect_stdout(None):
            figures += [Bleu(4).compute_score(truth, found)[0][3], Cider().compute_score(truth, found)[0]]
    figures.append(np.mean(changed == [each not in NO_CHANGE for each in said]))
    return [100 * each for each in figures]


def signatures(features: torch.Tensor) -> torch.Tensor:
    """What the nearest window is found by: the mean difference of the dates' features, and its mean size."""
    change = features[..., 1, :, :, :].float() - features[..., 0, :, :, :].float()
    return torch.cat([change.mean((-1, -2)), change.abs().mean((-1, -2))], -1)


def baselines(taught: list[list[str]], known: torch.Tensor, asked: torch.Tensor) -> dict[str, list[str]]:
    commonest = Counter(sentence for each in taught for sentence in each).most_common(1)[0][0]
    nearest = torch.cdist(asked, known).argmin(1).tolist()
    return {
        "The commonest caption": [commonest] * len(asked),
        "The nearest training window's first caption": [taught[each][0] for each in nearest],
    }


def show(name: str, said: list[str], references: list[list[str]]) -> None:
    print("", name, *(f"{each:.1f}" for each in scores(said, references)), "", sep=" | ", flush=True)


def survey(scene: Scene, pair, guide: Guide):
    """The boxes, sentences and signatures of a scene's windows."""
    file = scene.folder / "captions.jsonl"
    examples = on_pair(read_windows(file), pair, file)
    looks = torch.stack([signatures(look_at(pair, each.box, 0, guide, CPU).features) for each in examples])
    return [each.box for each in examples], [list(map(plain, each.sentences)) for each in examples], looks


def opened(scene: Scene):
    return open_pair(Settings(before=scene.pair[0], after=scene.pair[1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--train", default="levir-b")
    parser.add_argument("--test", default="levir-a")
    parser.add_argument("--encoder", type=Path)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    train, test = Scene(options.folder / options.train), Scene(options.folder / options.test)
    guide = Guide(Encoder.load(options.encoder) if options.encoder else Encoder.pretrained(), QUALITY, CPU)
    with opened(train) as pair:
        _, taught, known = survey(train, pair, guide)
    with opened(test) as pair:
        boxes, references, asked = survey(test, pair, guide)
        print("| | BLEU-4 | CIDEr | BLEU-4, changed | CIDEr, changed | Changed or not |")
        for name, said in baselines(taught, known, asked).items():
            show(name, said, references)
        for seed in options.seeds:
            model = options.work / f"captioner-{seed}.safetensors"
            settings = {"captions": train.folder / "captions.jsonl", "encoder": options.encoder, "seed": seed}
            clickchange.train(*train.pair, output=model, device="cpu", overwrite=True, **settings)
            said = [plain(each) for each in learned_captions(model, pair, boxes, "cpu", silent)]
            model.with_suffix(".txt").write_text("\n".join(said), encoding="utf-8")
            show(f"The captioner, seed {seed}", said, references)


if __name__ == "__main__":
    main()
