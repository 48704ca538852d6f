"""What distillation does to the encoder's features on real pairs.

    python benchmarks/features.py SCENES [--encoder FILE]

Without --encoder, one is distilled at the defaults from both dates of levir-b. Each scene is judged on the same
windows before and after: half of them around true changes, half anywhere. MSE, cosine and CKA compare the two dates
on patches with no change in them. The AUC is that of cosine distance, for mostly changed patches against those.
"""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np
import torch
from scenes import Scene
from scipy.stats import mannwhitneyu
from torch.nn import functional

import clickchange
from clickchange.imagery.pair import open_pair
from clickchange.settings import Settings
from clickchange_training.distillation import features_of
from clickchange_training.networks.encoder import Encoder
from clickchange_training.networks.guide import STRIDE
from clickchange_training.perturbation.windows import usual_scale
from clickchange_training.source import Box

SCENES = ("levir-b", "levir-a", "szada", "lasvegas")
DISTILLED_ON = "levir-b"
SIDE = 128


def crops(scene, count):
    """Both dates as 2 x N x 3 x SIDE x SIDE, and the share of each of their patches that changed."""
    rng, pictures, shares = np.random.default_rng(0), [], []
    with open_pair(Settings(before=scene.pair[0], after=scene.pair[1])) as pair:
        scale = usual_scale(pair)
        truth = cv2.resize(
            scene.truth.astype("float32"), None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA
        )
        centres = [*rng.choice(np.argwhere(truth > 0.5), count // 2), *rng.integers(truth.shape, size=(count // 2, 2))]
        for top, left in np.clip(np.array(centres) - SIDE // 2, 0, np.array(truth.shape) - SIDE).tolist():
            patch = pair.read(Box(left, top, SIDE, SIDE), scale)
            pictures.append([date[list(pair.rgb)] for date in (patch.before, patch.after)])
            shares.append(np.where(patch.valid, truth[top : top + SIDE, left : left + SIDE], np.nan))
    changed = functional.avg_pool2d(torch.tensor(np.array(shares)), STRIDE)
    return torch.tensor(np.array(pictures)).transpose(0, 1), changed.flatten()


def cka(first, second):
    first, second = first - first.mean(0), second - second.mean(0)
    return (first.T @ second).norm() ** 2 / (first.T @ first).norm() / (second.T @ second).norm()


@torch.no_grad()
def measure(encoder, dates, changed):
    before, after = (features_of(encoder, date).movedim(1, 3).flatten(0, 2) for date in dates)
    cosine, same, different = functional.cosine_similarity(before, after), changed == 0, changed > 0.5
    auc = mannwhitneyu(cosine[same], cosine[different]).statistic / same.sum() / different.sum()
    return functional.mse_loss(before[same], after[same]), cosine[same].mean(), cka(before[same], after[same]), auc


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenes", type=Path)
    parser.add_argument("--encoder", type=Path)
    parser.add_argument("--windows", type=int, default=32, help="for each scene")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        file = arguments.encoder or Path(folder, "encoder.safetensors")
        if not arguments.encoder:
            clickchange.distill(Scene(arguments.scenes / DISTILLED_ON).pair, output=file, device="cpu")
        distilled = Encoder.load(file)
    encoders = Encoder.pretrained(distilled.name), distilled
    print("| Published → distilled | MSE | Cosine | CKA | AUC |\n|---|---|---|---|---|")
    for name in SCENES:
        shown = crops(Scene(arguments.scenes / name), arguments.windows)
        columns = zip(*(measure(encoder, *shown) for encoder in encoders), strict=True)
        print(f"| {name} |", " | ".join(f"{first:.3f} → {second:.3f}" for first, second in columns), "|", flush=True)


if __name__ == "__main__":
    main()
