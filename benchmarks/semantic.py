"""From-to change: trained on wetland-a, applied to wetland-b.

    python benchmarks/semantic.py SCENES --work DIR [--trials 20-1 all masks] [--quality best]

Results are kept in DIR and reused, so empty it after changing the product.
"""

import argparse
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import rasterio
from scenes import Scene

import clickchange

CLASSES = ("water", "vegetation", "mudflat")  # by their codes, from 1
FIELDS = ["class_from", "class_to"]


def mapped(source, target, trial, quality, folder):
    model, changes = folder / "model.safetensors", folder / "changes.gpkg"
    if not changes.exists():
        folder.mkdir(parents=True, exist_ok=True)
        if trial == "masks":
            given = {"masks": source.folder / "truth-classes.tif", "classes": CLASSES}
        else:
            given = {"points": source.clicks(trial), "complete": trial == "all"}
        clickchange.train(*source.pair, output=model, quality=quality, overwrite=True, **given)
        clickchange.detect(*target.pair, model=model, output=changes)
    return changes


def recalls(target, polygons):
    """For each true transition, the share of its pixels that were given that transition."""
    with rasterio.open(target.folder / "truth-classes.tif") as raster:
        truth = raster.read()
    codes = polygons[FIELDS].map(lambda name: CLASSES.index(name) + 1).to_numpy()
    found = np.vstack([(0, 0), codes])[target.burn(polygons)].transpose(2, 0, 1)
    for earlier, later in np.unique(truth[:, truth.all(0)], axis=1).T:
        true = (truth[0] == earlier) & (truth[1] == later)
        name = f"{CLASSES[earlier - 1]} to {CLASSES[later - 1]} ({100 * true.sum() / truth.all(0).sum():.1f}%)"
        yield name, 100 * (found == truth).all(0)[true].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenes", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--trials", nargs="+", default=["20-1", "20-2", "20-3", "all", "masks"])
    parser.add_argument("--quality", default="fast")
    options = parser.parse_args()
    source, target = Scene(options.scenes / "wetland-a"), Scene(options.scenes / "wetland-b")
    with rasterio.open(source.folder / "truth-classes.tif") as raster:
        truth = raster.read()
    pairs, pixels = np.unique(truth[:, truth.all(0)], axis=1, return_counts=True)
    commonest = {field: CLASSES[code - 1] for field, code in zip(FIELDS, pairs[:, pixels.argmax()], strict=True)}
    rows = {}
    for trial in options.trials:
        changes = mapped(source, target, trial, options.quality, options.work / options.quality / trial)
        polygons = geopandas.read_file(changes, layer="changes")
        polygons.assign(**commonest).to_file(guessed := changes.with_name("commonest.geojson"))
        scores = {name: target.score(changes)[name] for name in ("fscd", "miou", "sek", "f1", "precision", "recall")}
        rows[trial] = scores | {"fscd, commonest": target.score(guessed)["fscd"]} | dict(recalls(target, polygons))
    print(pd.DataFrame(rows).round(1).to_string())


if __name__ == "__main__":
    main()
