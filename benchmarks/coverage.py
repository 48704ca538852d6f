"""How often a spot check's 95% intervals cover the truth, and how wide they are. The target is near 95%.

    python benchmarks/coverage.py SCENE RESULT [--later RESULT] [--samples 1000]

SCENE is a folder with before.tif, after.tif and truth.tif. Each sample is drawn by the product's sampler, answered
from the truth and given to the product's estimator. With --later, the same answers also judge a later result.
"""

import argparse
import tempfile
from collections import defaultdict
from dataclasses import astuple
from pathlib import Path

import numpy as np
import shapely
from rasterio.features import shapes
from scenes import Scene

from clickchange.evaluation.vector import vector_overlaps
from clickchange.jobs.spotcheck import USUAL_SIZE
from clickchange.reporting.accuracy.assessment import FEWEST_ANSWERS, is_mapped, tally
from clickchange.reporting.accuracy.estimates import estimate
from clickchange.reporting.accuracy.strata import draw, stratify
from clickchange.reporting.ground import Ground, divide_ground
from clickchange.reporting.result import open_result
from clickchange.settings import Settings
from clickchange_training.progress import silent


def ground_of(scene: Scene, result: Path) -> Ground:
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(
            result=result, before=scene.pair[0], after=scene.pair[1], output=Path(folder, "unused.gpkg")
        )
        with open_result("spotcheck", settings) as (pair, opened):
            return divide_ground(opened, pair, settings, silent)


def true_values(scene: Scene, ground: Ground) -> dict[str, float]:
    """From exact overlaps with the truth's pixels, on observed ground."""
    objects = [shapely.geometry.shape(shape) for shape, _ in shapes(scene.truth.view(np.uint8), scene.truth)]
    overlaps = vector_overlaps(ground.mapped, shapely.intersection(objects, ground.observed), ground.grid)
    area, hits = overlaps.true.sum(), overlaps.shared_total
    return {"area": area, "precision": hits / overlaps.found_total, "recall": hits / area}


def wald(areas: np.ndarray, counts: np.ndarray) -> tuple[float, float, float]:
    """The textbook interval for the area, to compare with."""
    answers = counts.sum(axis=(1, 2))
    shares = counts[..., 1].sum(axis=1) / answers
    area, margin = areas @ shares, 1.96 * np.sqrt(areas**2 @ (shares * (1 - shares) / (answers - 1)))
    return area, area - margin, area + margin


def simulate(scene: Scene, ground: Ground, later: Ground | None, samples: int) -> dict[tuple[str, str], list]:
    """For each case and measure, each sample's true value, estimate, lower and upper limit."""
    strata = stratify(ground)
    areas = np.array([stratum.area for stratum in strata])
    cases = {"all answered": (ground, USUAL_SIZE), "a third answered": (ground, USUAL_SIZE // 3)}
    cases |= {"later result": (later, USUAL_SIZE)} if later else {}
    facts = {case: (true_values(scene, each), each.area(each.mapped)) for case, (each, _) in cases.items()}
    outcomes = defaultdict(list)
    for seed in range(samples):
        points, homes = draw(strata, ground.grid, USUAL_SIZE, seed)
        columns, rows = shapely.get_coordinates(points).astype(int).T
        for case, (judged, count) in cases.items():
            truth, mapped_area = facts[case]
            mapped = is_mapped(points[:count], judged.mapped)
            counts = tally(len(strata), homes[:count], mapped, scene.truth[rows, columns][:count])
            if counts.sum(axis=(1, 2)).min() >= FEWEST_ANSWERS:
                accuracy = estimate(areas, counts, mapped_area)
                for name, each in {"area": accuracy.area, **accuracy.shares}.items():
                    outcomes[case, name].append((truth[name], *astuple(each)))
                outcomes[case, "area, Wald"].append((truth["area"], *wald(areas, counts)))
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scene", type=Path)
    parser.add_argument("result", type=Path)
    parser.add_argument("--later", type=Path)
    parser.add_argument("--samples", type=int, default=1000)
    arguments = parser.parse_args()
    scene = Scene(arguments.scene)
    later = ground_of(scene, arguments.later) if arguments.later else None
    outcomes = simulate(scene, ground_of(scene, arguments.result), later, arguments.samples)
    print("Width and bias are in percent of the true area, or in points of precision and recall.")
    for (case, name), rows in outcomes.items():
        truth, value, low, high = np.transpose(rows)
        unit = truth if name.startswith("area") else 1
        covered = np.mean((low <= truth) & (truth <= high))
        width, bias = 100 * np.median((high - low) / unit), 100 * np.mean((value - truth) / unit)
        print(f"{case:17} {name:11} covered {covered:6.1%} of {len(rows)}, median width {width:5.1f}, bias {bias:+.1f}")


if __name__ == "__main__":
    main()
