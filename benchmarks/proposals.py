"""`detect` without a model on real scenes: F1, and how many of the twenty best-ranked candidates are real changes.

python benchmarks/proposals.py SCENES --work DIR [--scenes levir-a lasvegas] [--encoder FILE]
"""

import argparse
import time
from pathlib import Path

import geopandas
import numpy as np
from scenes import Scene
from scipy import ndimage

import clickchange

SCENES = ("levir-a", "levir-b", "szada", "lasvegas", "dubai", "flood-a")
TOP = 20


def top_of_ranking(scene: Scene, result: Path) -> tuple[int, int]:
    """How many of the best lie mostly on true change, and how many overlap one true object with IoU above 0.5."""
    numbers = scene.burn(geopandas.read_file(result, layer="changes").nlargest(TOP, "confidence"))
    objects, _ = ndimage.label(scene.truth, np.ones((3, 3)))
    sizes = np.bincount(objects.ravel())
    real = matched = 0
    for number in range(1, numbers.max() + 1):
        shared = np.bincount(objects[numbers == number], minlength=len(sizes))
        real += shared[1:].sum() > shared[0]
        matched += (shared / (shared.sum() + sizes - shared))[1:].max() > 0.5
    return real, matched


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--scenes", nargs="+", default=SCENES)
    parser.add_argument("--encoder", type=Path)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    print(f"| Scene | F1 | Precision | Recall | Polygons | Top {TOP}: real | Top {TOP}: one object | Core-seconds |")
    for name in options.scenes:
        scene, result = Scene(options.folder / name), options.work / f"{name}.gpkg"
        started = time.process_time()
        summary = clickchange.detect(*scene.pair, output=result, encoder=options.encoder, overwrite=True)
        seconds = time.process_time() - started
        scores = scene.score(result)
        figures = [f"{scores[key]:.1f}" for key in ("f1", "precision", "recall")]
        print("", name, *figures, summary.polygons, *top_of_ranking(scene, result), round(seconds), "", sep=" | ")


if __name__ == "__main__":
    main()
