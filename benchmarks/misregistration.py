"""What a shift between the dates costs in F1. The target is at most 2 points for 5 px.

    python benchmarks/misregistration.py SCENE [--model MODEL]

SCENE is a folder with before.tif, after.tif, truth.tif and clicks-20-1.geojson. BEFORE is moved off its place and the
whole job is run again; with a model, only the detection is.
"""

import argparse
import tempfile
from pathlib import Path

import rasterio
import rasterio.shutil
from affine import Affine

import clickchange

SHIFTS = ((0, 0), (5, 0), (-3, 4), (21, -21))  # pixels right and down
TARGET = 2.0


def moved(raster: Path, shift: tuple[int, int], copy: Path) -> Path:
    rasterio.shutil.copy(raster.absolute(), copy, "VRT")
    with rasterio.open(copy, "r+") as virtual:
        virtual.transform = virtual.transform @ Affine.translation(*shift)
    return copy


def score(scene: Path, shift: tuple[int, int], model: Path | None) -> tuple[float, list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        dates = moved(scene / "before.tif", shift, Path(folder, "before.vrt")), scene / "after.tif"
        output = Path(folder, "changes.gpkg")
        if model:
            summary = clickchange.detect(*dates, model=model, output=output)
        else:
            summary = clickchange.run(*dates, points=scene / "clicks-20-1.geojson", output=output)
        f1 = clickchange.evaluate(output, scene / "truth.tif").scores["f1"]
    return f1, [note for note in summary.notes if "misaligned" in note]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scene", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    scores = {}
    for shift in SHIFTS:
        scores[shift], notes = score(arguments.scene, shift, arguments.model)
        cost = scores[0, 0] - scores[shift]
        verdict = "met" if cost <= TARGET else "MISSED"
        print(f"shift {shift}: F1 {scores[shift]:.1f}, cost {cost:.1f} ({verdict}).", *notes, flush=True)


if __name__ == "__main__":
    main()
