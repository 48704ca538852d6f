"""The point-supervised paper's setting, with every object clicked: its headline figures, and its ablations.

    python benchmarks/ablation.py SCENES label       `label` on levir-a
    python benchmarks/ablation.py SCENES transfer    `train --complete` on levir-b, and `detect` on levir-a
    python benchmarks/ablation.py SCENES parts       each part of the method, on a crop

`parts` trains on the lower left quarter of levir-a and tests on the lower right quarter.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import geopandas
import numpy as np
import torch
from rasterio.windows import Window
from scenes import Scene

import clickchange
from clickchange.imagery.pair import open_pair
from clickchange.settings import Settings
from clickchange_training.fitting.recipe import Recipe
from clickchange_training.learning import train
from clickchange_training.runtime.separation import separated
from clickchange_training.source import Box
from clickchange_training.supervision import Click, Supervision

FULL = Recipe(steps=250)
VARIANTS = {
    "labels alone": replace(FULL, refine=False, refreshes=0),
    "+ refinement": replace(FULL, refreshes=1),
    "+ self-training": replace(FULL, refine=False, refreshes=5),
    "both": FULL,
    "both, without ranking": replace(FULL, ranking=False),
    "both, without weights": replace(FULL, uncertainty=False),
    "both, without EMA": replace(FULL, moving_average=False),
    "both, refresh every 25 steps": replace(FULL, refreshes=9),
    "both, refresh every 83 steps": replace(FULL, refreshes=2),
}


def label(scenes, folder):
    scene, outlines = Scene(scenes / "levir-a"), folder / "outlines.geojson"
    clickchange.label(*scene.pair, points=scene.clicks("all"), output=outlines)
    print(scene.score(outlines))


def transfer(scenes, folder):
    a, b = Scene(scenes / "levir-a"), Scene(scenes / "levir-b")
    model, changes = folder / "model.safetensors", folder / "changes.gpkg"
    clickchange.train(*b.pair, points=b.clicks("all"), complete=True, output=model)
    clickchange.detect(*a.pair, model=model, output=changes)
    print(a.score(changes))


def f1(found, truth):
    return 200 * (found * truth).sum() / (found.sum() + truth.sum())


def crop(scene, window, folder):
    """The pair and the truth of a window."""
    part = scene.crop(window, folder)
    return open_pair(Settings(before=part.pair[0], after=part.pair[1])), part.truth.astype(np.float32)


def parts(scenes, folder):
    scene = Scene(scenes / "levir-a")
    side = len(scene.truth) // 2
    pair, truth = crop(scene, Window(0, side, side, side), folder / "train")
    test_pair, test_truth = crop(scene, Window(side, side, side, side), folder / "test")
    points = geopandas.read_file(scene.clicks("all")).to_crs(pair.crs).geometry
    places = [~pair.transform * (point.x, point.y) for point in points]
    clicks = tuple(Click(x, y) for x, y in places if Box(0, 0, side, side).holds(x, y))
    print(len(clicks), "clicks")
    for name, recipe in VARIANTS.items():
        trained = train(pair, Supervision(clicks, complete=True), torch.device("cpu"), recipe=recipe)
        scale, sample = trained.kind.scale, trained.sample
        working = cv2.resize(truth, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)
        padded = np.pad(working, (0, 1))
        true = np.stack(
            [padded[box.y : box.bottom, box.x : box.right] for box in sample.boxes[sample.first_scattered :]]
        )
        labels = [each[sample.first_scattered :].numpy() for each in trained.fitted.labels]
        stages = [f"{f1(each > 0.5, true):.1f} / {np.abs(each - true).mean():.4f}" for each in labels]

        patch = test_pair.read(Box(0, 0, *[8 * int(np.ceil(side / scale / 8))] * 2), scale)
        with torch.no_grad():
            logits = trained.detector.eval()(torch.from_numpy(np.stack([patch.before, patch.after])))["change"][
                0
            ].numpy()
        found = cv2.resize(np.tanh(separated(logits, trained.kind.separation) / 2), None, fx=scale, fy=scale)
        print(f"{name}: test F1 {f1(found[:side, :side] > 0, test_truth):.1f}; label F1 / MAE", stages, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenes", type=Path)
    parser.add_argument("what", choices=["label", "transfer", "parts"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        {"label": label, "transfer": transfer, "parts": parts}[options.what](options.scenes, Path(folder))


if __name__ == "__main__":
    main()
