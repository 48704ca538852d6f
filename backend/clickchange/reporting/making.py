"""How a result was made, as labelled lines. They name files, but never the folders that these lie in."""

from importlib.metadata import version
from pathlib import Path, PureWindowsPath
from typing import Any

from clickchange.imagery.pair import AlignedPair
from clickchange.reporting.ground import Ground
from clickchange.reporting.result import text
from clickchange.reporting.units import Units, counted
from clickchange.settings import Settings
from clickchange.vectors.layers import split_layer
from clickchange.vectors.verdicts import read_verdicts
from clickchange_training.model import Model

Lines = list[tuple[str, str]]
_METHODS = {
    "run": "Learned from the analyst's clicks, then applied to the imagery",
    "detect": "A saved model, applied to the imagery",
    "trace": "Traced from a kept probability raster",
    "label": "Outlines of the clicked objects only; no other change was looked for",
    "candidates": "Candidates ranked without any clicks or model",
}
_LISTED_JOBS = 5


def dates_of(pair: AlignedPair, ground: Ground) -> list[str]:
    """The imagery's own, or else the one that the polygons agree on; "" if unknown."""
    recorded = (set(ground.result.features[name]) - {""} for name in ("date_from", "date_to"))
    return [
        date.isoformat() if date else said.pop() if len(said) == 1 else ""
        for date, said in zip(pair.dates, recorded, strict=True)
    ]


def making_of(settings: Settings, pair: AlignedPair, ground: Ground) -> tuple[list[Lines], list[str]]:
    """Groups of lines: the inputs, then each job that the result records. Also notes."""
    grid, jobs, notes = ground.grid, ground.result.jobs, list[str]()
    lines: Lines = []
    for role, date in zip(("before", "after"), dates_of(pair, ground), strict=True):
        recorded = {PureWindowsPath(text(job[role])).name for job in jobs if role in job}
        name = ", ".join(sorted(recorded)) or _name(getattr(settings, role))
        lines.append((f"{role.capitalize()} image", f"{name}, taken on {date}" if date else name))
    pixel = f" of {pair.pixel_size:.3g} m" if pair.pixel_size else ""
    lines.append(("Imagery", f"{grid.shape[1]:,} by {grid.shape[0]:,} pixels{pixel}; bands {', '.join(pair.bands)}"))
    lines.append(("Coordinate system", grid.map_crs.name if grid.map_crs else "None, so areas are in pixels"))
    files = {"Result": settings.result, "Area": settings.area, "Mask": settings.mask, "Spot check": settings.answers}
    lines += [(label, _name(file)) for label, file in files.items() if file]
    if settings.points or settings.outlines:
        verdicts = read_verdicts(settings.points, settings.outlines, grid, lambda x, y: True)[0]
        yes = sum(each.change for each in verdicts)
        names = [_name(file) for file in (settings.points, settings.outlines) if file]
        lines.append(("Clicks and outlines", f"{' and '.join(names)}: {_clicks(yes, len(verdicts) - yes)}"))
    if settings.model:
        model, digests = Model.load(settings.model), [text(job["digest"]) for job in jobs if "digest" in job]
        if digests and not any(map(model.digest.startswith, digests)):
            notes.append(f"The result was not made with {settings.model}, so the report does not name that model.")
        else:
            lines.append(("Model file", _model(settings.model, model)))
    lines.append(("Report", f"Written by ClickChange {version('clickchange')}"))
    groups = [lines, *(_job(job, Units.of(grid)) for job in jobs[-_LISTED_JOBS:])]
    if len(jobs) > _LISTED_JOBS:
        groups.append([("Earlier jobs", f"{len(jobs) - _LISTED_JOBS:,} more, listed in the result's layer covered")])
    return groups, notes


def _name(source: Path) -> str:
    file, layer = split_layer(source)
    return file.absolute().name + (f", layer {layer}" if layer else "")


def _clicks(yes: int, no: int) -> str:
    return f"{counted(yes, 'example')} of change, {no:,} of no change"


def _model(file: Path, model: Model) -> str:
    card = model.card
    classes = f"; classes {', '.join(card.classes)}" if card.classes else ""
    return f"{file.name}: quality {card.quality} ({card.architecture}), checksum {model.digest[:12]}{classes}"


def _job(job: dict[str, Any], units: Units) -> Lines:
    said = {name: text(value) for name, value in job.items()}
    labels = {"model": "", "quality": "quality ", "digest": "checksum "}
    lines = {
        "Method": _METHODS.get(said.get("method", ""), said.get("method", "")),
        "Model": ", ".join(label + PureWindowsPath(said[name]).name for name, label in labels.items() if name in said),
        "Made with": f"ClickChange {said['version']}" if "version" in said else "",
    }
    numbers = {name: value for name, value in job.items() if isinstance(value, int | float)}
    if numbers.get("clicks_yes") or numbers.get("clicks_no"):
        lines["Clicks"] = _clicks(int(numbers.get("clicks_yes", 0)), int(numbers.get("clicks_no", 0)))
    if "threshold" in numbers:
        lines["Threshold"] = f"{numbers['threshold']:.2f}"
    if numbers.get("min_area"):
        lines["Smallest change"] = units.area(numbers["min_area"])
    return [(label, value) for label, value in lines.items() if value]
