"""What the parts of `--quality best` are worth.

    python benchmarks/robustness.py SCENES --work DIR transfer [--quality fast]
    python benchmarks/robustness.py SCENES --work DIR alarms
    python benchmarks/robustness.py SCENES --work DIR parts

`transfer` trains on all clicks of levir-train, and detects on levir-a and levir-b. `parts` varies perturbation,
distillation, pretraining and the number of clicks on the busiest 1536 px square of levir-b. `alarms` gives its
20-click models that square's later date twice, the first copy perturbed, so that all they find is false.
Results are kept in DIR and reused, so empty it after changing the product.
"""

import argparse
import itertools
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import rasterio
from rasterio.windows import Window
from scenes import Scene
from scipy.ndimage import uniform_filter
from unseen_weather import KINDS

import clickchange
from clickchange_training.networks.encoder import Encoder

SIDE, STEPS = 1536, 250
CELLS = list(itertools.product((False, True), repeat=2))  # perturbed, distilled


def made(verb, *inputs, output, **settings):
    if not output.exists():
        print(output, f"{verb(*inputs, output=output, overwrite=True, **settings).seconds:.0f} s", flush=True)
    return output


def transfer(scenes, work, quality):
    source = Scene(scenes / "levir-train")
    given = {"points": source.clicks("all"), "complete": True, "quality": quality}
    model = made(clickchange.train, *source.pair, output=work / f"{quality}.safetensors", **given)
    for name in ("levir-a", "levir-b"):
        scene = Scene(scenes / name)
        changes = made(clickchange.detect, *scene.pair, model=model, output=work / f"{quality}-{name}.gpkg")
        print(name, scene.score(changes), flush=True)


def busiest_square(scenes, work):
    whole = Scene(scenes / "levir-b")
    busy = uniform_filter(whole.truth[::16, ::16].astype(float), SIDE // 16, mode="constant")
    top, left = np.clip(16 * np.array(np.unravel_index(busy.argmax(), busy.shape)) - SIDE // 2, 0, 4096 - SIDE).tolist()
    square = whole.crop(Window(left, top, SIDE, SIDE), work / "square")
    if not square.clicks("5").exists():
        west, south, east, north = square.grid.bounds
        clicks = geopandas.read_file(whole.clicks("all")).to_crs(square.grid.crs).cx[west:east, south:north]
        for count in (20, 5):
            clicks.sample(frac=1, random_state=0)[:count].to_file(square.clicks(str(count)))
    return square


def trained(square, work, perturbed, distilled, clicks="20", pretrained=False):
    """The paths of a model and of its result."""
    encoder = made(clickchange.distill, *square.pair, output=work / "distilled.safetensors")
    given = {"quality": "best", "encoder": encoder, "steps": STEPS}
    if pretrained:
        given["from_model"] = made(clickchange.pretrain, square.pair[1], output=work / "starter.safetensors", **given)
    if not distilled:
        given["encoder"] = work / "published.safetensors"
        if not given["encoder"].exists():
            Encoder.pretrained().save(given["encoder"])
    model = work / f"{perturbed:d}{distilled:d}{pretrained:d}-{clicks}.safetensors"
    given |= {"points": square.clicks(clicks), "save_model": model, "perturbations": None if perturbed else "none"}
    return model, made(clickchange.run, *square.pair, output=model.with_suffix(".gpkg"), **given)


def parts(square, work):
    rows = {}
    for pretrained, clicks, cell in itertools.product((False, True), ("20", "5"), CELLS):
        changes = trained(square, work, *cell, clicks, pretrained)[1]
        rows.setdefault(f"{clicks} clicks{', pretrained' * pretrained}", {})[cell] = square.score(changes)["f1"]
    return rows


def alarms(square, work):
    rows = {"F1 on the real pair": {cell: square.score(trained(square, work, *cell)[1])["f1"] for cell in CELLS}}
    for kind in KINDS:
        with rasterio.open(square.pair[1]) as raster:
            image, profile = kind(raster.read().transpose(1, 2, 0).copy(), np.random.default_rng(0)), raster.profile
        with rasterio.open(earlier := work / f"{kind.__name__}.tif", "w", **profile) as raster:
            raster.write(image.clip(1, 254).astype("uint8").transpose(2, 0, 1))
        for cell in CELLS:
            model = trained(square, work, *cell)[0]
            output = work / f"{model.stem}-{kind.__name__}.gpkg"
            found = geopandas.read_file(
                made(clickchange.detect, earlier, square.pair[1], model=model, output=output), layer="changes"
            )
            rows.setdefault(f"{kind.__name__}, m²", {})[cell] = found.area_m2.sum()
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenes", type=Path)
    parser.add_argument("what", choices=["transfer", "alarms", "parts"])
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--quality", default="best")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    if options.what == "transfer":
        transfer(options.scenes, options.work, options.quality)
    else:
        rows = {"alarms": alarms, "parts": parts}[options.what](
            busiest_square(options.scenes, options.work), options.work
        )
        print(pd.DataFrame(rows).rename_axis(["perturbed", "distilled"]).round(1).to_string())


if __name__ == "__main__":
    main()
