"""Accuracy from 20 clicks and after rounds of corrections by simulated users.

    python benchmarks/accuracy.py SCENES --work DIR [--scenes A B] [--clicks 20-1] [--users errors random]

Results are kept in DIR and reused, so empty it after changing the product.
"""

import argparse
import json
from functools import partial
from pathlib import Path

import cv2
import geopandas
import numpy as np
import pandas as pd
import rasterio
from scenes import Scene
from scipy import ndimage, stats

import clickchange

ROUNDS, ANSWERS = 3, 10
SIX = ["levir-a", "levir-b", "szada", "lasvegas", "dubai", "flood-a"]


def largest_errors(scene, folder, rng):
    """The deepest point of each of the largest missed or false areas. Slivers along edges don't join them up."""
    found = scene.burn(geopandas.read_file(folder / "changes.gpkg", layer="changes")) > 0
    errors = []
    for wrong in (found & ~scene.truth, scene.truth & ~found):
        wrong = cv2.morphologyEx(wrong.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        _, parts, facts, _ = cv2.connectedComponentsWithStats(wrong, connectivity=4)
        for part in np.argsort(-facts[1:, 4])[:ANSWERS] + 1:
            x, y, width, height, area = facts[part]
            depth = ndimage.distance_transform_edt(np.pad(parts[y : y + height, x : x + width] == part, 1))
            row, column = np.unravel_index(depth.argmax(), depth.shape)
            errors.append((area, y + row - 1, x + column - 1))
    return [place for _, *place in sorted(errors, reverse=True)[:ANSWERS]]


def suggestions(scene, folder, rng):
    points = geopandas.read_file(folder / "suggestions.gpkg").to_crs(scene.grid.crs).geometry
    return np.transpose(rasterio.transform.rowcol(scene.grid.transform, points.x, points.y))


def random_places(scene, folder, rng):
    return rng.integers(scene.truth.shape, size=(ANSWERS, 2))


USERS = {"errors": largest_errors, "suggestions": suggestions, "random": random_places}


def attempt(scene, folder, clicks, earlier=None, *, quality, outlined):
    """Run on the clicks that `clicks()` gives, or on their outlines, unless that was done before."""
    record, points = folder / "scores.json", folder / "clicks.gpkg"
    if not record.exists():
        folder.mkdir(parents=True, exist_ok=True)
        clicks().to_file(points)
        given = {"points": points}
        if outlined:
            given = {"outlines": folder / "outlines.gpkg"}
            clickchange.label(*scene.pair, points=points, output=given["outlines"], overwrite=True)
        summary = clickchange.run(
            *scene.pair,
            **given,
            output=folder / "changes.gpkg",
            save_model=folder / "model.safetensors",
            suggestions=folder / "suggestions.gpkg",
            from_model=earlier and earlier / "model.safetensors",
            quality=quality,
            overwrite=True,
        )
        scores = scene.score(folder / "changes.gpkg", points) | {"confidence_auc": confidence_auc(scene, folder)}
        record.write_text(json.dumps(scores | {"seconds": summary.seconds}))
        print(folder, record.read_text(), flush=True)
    return json.loads(record.read_text())


def confidence_auc(scene, folder):
    """How often a polygon that is mostly true has a higher confidence than one that is not."""
    polygons = geopandas.read_file(folder / "changes.gpkg", layer="changes")
    numbers = scene.burn(polygons).ravel()
    inside, whole = (np.bincount(numbers, w, len(polygons) + 1)[1:] for w in (scene.truth.ravel(), None))
    true, false = polygons.confidence[inside > whole / 2], polygons.confidence[inside <= whole / 2]
    return 100 * stats.mannwhitneyu(true, false).statistic / len(true) / len(false) if len(true) * len(false) else None


def colour_difference(scene):
    """F1 of the length of the difference of the standardised bands, cut by Otsu's method."""
    dates = []
    for path in scene.pair:
        with rasterio.open(path) as raster:
            dates.append(stats.zscore(raster.read(out_dtype="float32"), axis=(1, 2)))
    length = cv2.normalize(np.linalg.norm(dates[1] - dates[0], axis=0), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    found = cv2.threshold(length, 0, 1, cv2.THRESH_OTSU)[1] > 0
    return 200 * (found & scene.truth).sum() / (found.sum() + scene.truth.sum())


def trials(scene, name, work, users, poor, attempt):
    def read(path):
        return geopandas.read_file(path).to_crs(scene.grid.crs)

    first, given = work / "start", read(scene.clicks(name))
    yield "20 clicks", attempt(scene, first, lambda: given)
    for user in users:
        earlier = first
        for number in range(1, ROUNDS + 1):

            def corrected(earlier=earlier, user=user, number=number):
                places = USERS[user](scene, earlier, np.random.default_rng(number))
                return pd.concat([read(earlier / "clicks.gpkg"), scene.answers(places)], ignore_index=True)

            scores = attempt(scene, work / f"{user}-{number}", corrected, earlier)
            earlier = work / f"{user}-{number}"
        yield f"{ROUNDS} rounds: {user}", scores
    if "wrong" in poor:
        wrong = scene.answers(np.random.default_rng(0).choice(np.argwhere(~scene.truth), 2)).assign(change=1)
        yield "2 of 20 wrong", attempt(scene, work / "wrong", lambda: pd.concat([wrong, given[2:]], ignore_index=True))
    for count in (int(each) for each in poor if each != "wrong"):
        yield f"first {count}", attempt(scene, work / f"first-{count}", lambda count=count: given[:count])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--scenes", nargs="+", default=SIX)
    parser.add_argument("--clicks", nargs="+", default=["20-1", "20-2", "20-3"])
    parser.add_argument("--users", nargs="*", default=["errors"], choices=list(USERS))
    parser.add_argument("--poor", nargs="*", default=[], choices=["wrong", "1", "3"], help="two wrong, or few, clicks")
    parser.add_argument("--quality", default="fast", help="give each quality a --work of its own")
    parser.add_argument("--outlined", action="store_true", help="accept each first outline, as in the plugin's dock")
    options = parser.parse_args()
    rows, run = [], partial(attempt, quality=options.quality, outlined=options.outlined)
    for name in options.scenes:
        scene = Scene(options.folder / name)
        rows.append({"scene": name, "trial": "colour difference", "f1": colour_difference(scene)})
        for clicks in options.clicks:
            found = trials(scene, clicks, options.work / name / clicks, options.users, options.poor, run)
            rows += [{"scene": name, "trial": trial, **scores} for trial, scores in found]
    table = pd.DataFrame(rows)
    means = [(measure, "mean") for measure in ("f1_unclicked", "object_f1", "confidence_auc", "seconds")]
    for measure, how in [("f1", "mean"), ("f1", "min"), ("f1", "max"), *means]:
        pivot = table.pivot_table(measure, "trial", "scene", how, sort=False)
        print(f"\n{measure}, {how}\n{pivot.round(1).to_string()}")


if __name__ == "__main__":
    main()
