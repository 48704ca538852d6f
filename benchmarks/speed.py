"""Time every verb through the CLI, Python and the plugin's worker, and print ratios to an eager ResNet-18.

    python benchmarks/speed.py                                   every row, on a generated town
    python benchmarks/speed.py --list
    python benchmarks/speed.py --scene DIR --work DIR detect-large-cli 'run-*-cli' preview

"small" is the scene, "large" a VRT of 16 copies of it and "huge" one of 64: 17, 268 and 1,074 Mpx for a scene of
4096 px. Every row starts a fresh process with an empty cache, except the corrections, which get the cache of the
first round. Peak memory can't read lower than this script's own, about 0.2 GB.
"""

import argparse
import os
import shutil
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

import shapely
from speed_callers import CALLERS, PROGRAM, Timing, Worker, baseline, through_cli, timed
from speed_inputs import Inputs, Scene

LARGE, HUGE = 16, 64
SIZES: dict[str, Callable[[Inputs], Scene]] = {
    "small": lambda inputs: inputs.small,
    "large": lambda inputs: inputs.mosaic(LARGE),
}
HUGE_FORMS = {"huge": Inputs.mosaic, "striped": Inputs.striped, "reprojected": Inputs.reprojected}
TARGETS = {
    "help": "≤ 0.5 s",
    "bad-input": "≤ 2 s",
    "run-small-*": "≤ 60 s",
    "best-small-*": "≤ 1,200 s",
    "distill-*": "≤ 300 s",
    "run-large-*": "≤ 120 s",
    "detect-large-*": "≥ 10 Mpx/s, ≥ 6 times the baseline",
    **{f"detect-{form}-cli": "≤ 2 GB" for form in HUGE_FORMS},
    "correction": "≤ 15 s",
    "current-view": "≤ 8 s",
    "preview: first outline": "≤ 1.5 s",
    "preview: later outlines": "≤ 0.08 s",
}

Fields = dict[str, Any]
Row = Callable[[Inputs, Path], Timing | dict[str, Timing]]  # gets an empty scratch folder


def _learning(scene: Scene, inputs: Inputs) -> Fields:
    return {**scene.pair, "points": scene.points}


def _reading(scene: Scene, inputs: Inputs) -> Fields:
    return {**scene.pair, "result": _detected(scene, inputs)["output"]}


def _unlabelled(scene: Scene, inputs: Inputs) -> Fields:
    return {"rasters": [scene.after]}


# By name: the verb, its output, and its other fields.
JOBS: dict[str, tuple[str, str | None, Callable[[Scene, Inputs], Fields]]] = {
    "run": ("run", "changes.gpkg", _learning),
    "best": ("run", "changes.gpkg", lambda *given: _learning(*given) | {"quality": "best"}),
    "label": ("label", "outlines.gpkg", _learning),
    "train": ("train", "model.safetensors", _learning),
    "detect": ("detect", "changes.gpkg", lambda scene, inputs: scene.pair | {"model": inputs.first_run()["model"]}),
    "candidates": ("detect", "candidates.gpkg", lambda scene, inputs: scene.pair),
    "trace": ("trace", "changes.gpkg", lambda *given: {"probability": _detected(*given)["probability"]}),
    "evaluate": ("evaluate", None, lambda *given: {"result": _detected(*given)["output"], "truth": given[0].truth}),
    "describe": ("describe", "described.gpkg", _reading),
    "spotcheck": ("spotcheck", "sample.gpkg", _reading),
    "report": ("report", "report.html", _reading),
    "distill": ("distill", "encoder.safetensors", _unlabelled),
    "pretrain": ("pretrain", "model.safetensors", _unlabelled),
}
BOUNDED = ("label", "train", "spotcheck", "distill", "pretrain")  # their cost does not follow the raster


def job_row(job: str, choose: Callable[[Inputs], Scene], caller: str, inputs: Inputs, scratch: Path) -> Timing:
    (verb, output, given), scene = JOBS[job], choose(inputs)
    fields = given(scene, inputs) | ({"output": scratch / output} if output else {})
    timing = CALLERS[caller](verb, fields, scratch / "cache")
    return timing if job in BOUNDED else replace(timing, megapixels=scene.megapixels)


def _detected(scene: Scene, inputs: Inputs) -> dict[str, Path]:
    """The files of an untimed detection."""
    stem = inputs.folder / f"detected-{scene.after.stem}"
    files = {"output": stem.with_suffix(".gpkg"), "probability": stem.with_suffix(".tif")}
    if not files["probability"].exists():
        through_cli("detect", {**scene.pair, **files, "model": inputs.first_run()["model"]}, inputs.folder / "cache")
    return files


def town_row(verb: str, caller: str, inputs: Inputs, scratch: Path) -> Timing:
    return CALLERS[caller](verb, {"output": scratch / "town"}, scratch / "cache")


def correction(view_only: bool, inputs: Inputs, scratch: Path) -> Timing:
    """Ten more clicks from the first model, as the plugin asks: in a worker that has already loaded its libraries."""
    first = inputs.first_run()
    names = {
        "output": "changes.gpkg",
        "save_model": "model.safetensors",
        "probability": "p.tif",
        "suggestions": "s.gpkg",
    }
    fields = {**inputs.small.pair, "points": inputs.corrections(), "from_model": first["model"]}
    fields |= {field: scratch / name for field, name in names.items()}
    if view_only:
        fields["area"] = scratch / "view.gpkg"
        inputs.views(1).to_file(fields["area"])
    with Worker.started(shutil.copytree(first["cache"], scratch / "cache")) as worker:
        worker.call("warm", {})
        seconds, summary = worker.seconds("run", fields)
    return Timing(seconds, worker.gigabytes, polygons=summary["polygons"])


def preview(inputs: Inputs, scratch: Path) -> dict[str, Timing]:
    """Medians over four views. The worker's first view, which loads SAM2, is given apart."""
    views, firsts, later = inputs.views(5), [], []
    with Worker.started(scratch / "cache") as worker:
        for view in views:
            asked = {**inputs.small.pair, "extent": view.bounds, "crs": views.crs.to_wkt()}
            encoding, encoded = worker.seconds("preview.encode", asked)
            path = shapely.get_coordinates(view.centroid.buffer(view.length / 200, quad_segs=2))
            hovers = [worker.seconds("preview.outline", {**encoded, "points": [[x, y, True]]})[0] for x, y in path]
            firsts.append(encoding + hovers[0])
            later += hovers[1:]
    return {
        "preview: first view of a session": Timing(firsts[0], worker.gigabytes),
        "preview: first outline": Timing(statistics.median(firsts[1:])),
        "preview: later outlines": Timing(statistics.median(later)),
    }


def bad_input(inputs: Inputs, scratch: Path) -> Timing:
    """A point off the imagery, which only the last of the checks can find."""
    (scratch / "far.csv").write_text("lon,lat\n0,0\n")
    arguments = ["run", *inputs.small.pair.values(), "--points", scratch / "far.csv", "-o", scratch / "changes.gpkg"]
    return timed([*PROGRAM, *arguments], scratch, exit_code=2)[0]


ROWS: dict[str, Row] = {
    "help": lambda inputs, scratch: timed([*PROGRAM, "--help"], scratch)[0],
    "bad-input": bad_input,
    "doctor": lambda inputs, scratch: timed([*PROGRAM, "doctor"], scratch)[0],
    "preview": preview,
    "correction": partial(correction, False),
    "current-view": partial(correction, True),
    **{f"{verb}-{caller}": partial(town_row, verb, caller) for verb in ("sample", "demo") for caller in CALLERS},
    **{
        f"{job}-{size}-{caller}": partial(job_row, job, choose, caller)
        for job in JOBS
        for size, choose in SIZES.items()
        if size == "small" or job not in ("best", "candidates")  # large ones would take hours on a CPU
        for caller in CALLERS
    },
    **{
        f"detect-{form}-cli": partial(job_row, "detect", partial(make, copies=HUGE), "cli")
        for form, make in HUGE_FORMS.items()
    },
}


def line(name: str, timing: Timing, reference: float) -> str:
    rate = timing.megapixels and timing.megapixels / timing.seconds
    figures = (
        (timing.seconds, ".2f"),
        (timing.megapixels, ",.0f"),
        (rate, ".1f"),
        (rate and rate / reference, ".1f"),
        (timing.gigabytes, ".2f"),
        (timing.polygons, ","),
    )
    target = next((target for pattern, target in TARGETS.items() if fnmatch(name, pattern)), "")
    cells = ["" if value is None else format(value, style) for value, style in figures]
    return f"| {' | '.join([name, *cells, target])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", default=["*"], help="names of rows, with * as a wildcard")
    parser.add_argument("--scene", type=Path, help="a folder with before.tif, after.tif, truth.tif and the clicks")
    parser.add_argument("--clicks", default="clicks-20-1.geojson", help="the clicks' file in that folder")
    parser.add_argument("--size", type=int, default=4096, help="the side of the generated town, without --scene")
    parser.add_argument("--work", type=Path, help="keep the mosaics and the model of this scene here, and reuse them")
    parser.add_argument("--list", action="store_true", help="print the names of the rows")
    arguments = parser.parse_args()
    for pattern in arguments.rows:
        if not any(fnmatch(name, pattern) for name in ROWS):
            parser.error(f"no row matches {pattern}; see --list")
    names = [name for name in ROWS if any(fnmatch(name, pattern) for pattern in arguments.rows)]
    if arguments.list:
        print("\n".join(names))
        return
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.work or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        inputs, reference = Inputs(folder, arguments.scene, arguments.clicks, arguments.size), baseline()
        print(f"Baseline: {reference:.2f} Mpx/s on {os.cpu_count()} cores\n")
        print("| Row | s | Mpx | Mpx/s | Ratio to baseline | Peak GB | Polygons | Target |\n" + "|---" * 8 + "|")
        for name in names:
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                result = ROWS[name](inputs, Path(scratch))
            for label, timing in (result if isinstance(result, dict) else {name: result}).items():
                print(line(label, timing, reference), flush=True)


if __name__ == "__main__":
    main()
