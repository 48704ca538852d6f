"""What the user has said: clicks and drawn outlines, read from her files."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import shapely

from clickchange.vectors.classes import CLASS_FIELDS, Transition, classes_in, completed, contradict, one_spelling
from clickchange.vectors.grid import Grid
from clickchange.vectors.layers import SPOTCHECK, Kind
from clickchange.vectors.reading import read_placed
from clickchange_training.errors import InputError

VERDICT_FIELDS = ("change", "status")
_YES = ("1", "true", "t", "yes", "y", "")
_NO = ("0", "false", "f", "no", "n")
_BOTH_WAYS = "both as changed and as not changed"

Observed = Callable[[float, float], bool]


@dataclass(frozen=True)
class Verdict:
    """A place that did or did not change, in native pixels.

    `shape` is the user's own if `drawn`; otherwise it is the outline found for her click, if any.
    """

    x: float
    y: float
    change: bool
    shape: shapely.Geometry | None = None
    drawn: bool = False
    status: str = "unreviewed"
    class_from: str | None = None
    class_to: str | None = None

    @property
    def classes(self) -> Transition:
        return self.class_from, self.class_to

    def classed(self, classes: Transition) -> "Verdict":
        return replace(self, class_from=classes[0], class_to=classes[1])

    @property
    def point(self) -> shapely.Point:
        return shapely.Point(self.x, self.y)

    @property
    def place(self) -> tuple[float, float]:
        """Equal for clicks on one spot, whatever CRS they came in."""
        return round(self.x, 2), round(self.y, 2)


def read_verdicts(
    points: Path | None, outlines: Path | None, grid: Grid, observed: Observed, classes: Iterable[str] = ()
) -> tuple[list[Verdict], list[str]]:
    """The usable verdicts, and notes that count the others. Classes are spelt as in `classes`, a model's, if there.

    A click in an outline that says the same is dropped, and gives the outline the classes that it lacks.
    """
    drawn, outline_counts = _read(outlines, "polygons", grid)
    clicks, click_counts = _read(points, "points", grid)
    spelt = one_spelling((each.classes for each in (*drawn, *clicks)), classes)
    classes_in(spelt, " with ".join(str(source) for source in (points, outlines) if source))
    verdicts = [verdict.classed(pair) for verdict, pair in zip((*drawn, *clicks), spelt, strict=True)]
    distinct_drawn = _distinct(verdicts[: len(drawn)], outlines, grid)
    distinct_clicks = _distinct(verdicts[len(drawn) :], points, grid)
    usable = [click for click in distinct_clicks if observed(click.x, click.y)]
    outline_counts["repeated"] = len(drawn) - len(distinct_drawn)
    click_counts |= {"on nodata": len(distinct_clicks) - len(usable), "repeated": len(clicks) - len(distinct_clicks)}
    notes = _left_out("Outlines", outline_counts) + _left_out("Points", click_counts)
    return _together(usable, distinct_drawn), notes


def says_changed(change: object, status: object, source: Path) -> bool:
    """Whether a feature with these values of `change` and `status` marks a change."""
    word = _word(change)
    if word not in _YES + _NO:
        raise InputError(f"{source} has {change!r} in its field `change`; use 1 or 0, true or false, yes or no.")
    return word in _YES and _word(status) != "rejected"


def _word(value: object) -> str:
    """Lower-case text; whole numbers lose the decimals that a spreadsheet gave them."""
    word = "" if pd.isna(value) is True else str(value).strip().lower()
    whole, _, decimals = word.replace(",", ".").partition(".")
    return whole if whole and not decimals.strip("0") else word


def _read(source: Path | None, kind: Kind, grid: Grid) -> tuple[list[Verdict], dict[str, int]]:
    """A verdict for each feature on the image, and how many others there were, by reason."""
    if source is None:
        return [], {}
    placed = read_placed(source, kind, grid, (SPOTCHECK, *VERDICT_FIELDS, *CLASS_FIELDS))
    marks, *columns = placed.fields.values()
    if not pd.isna(marks).all():
        raise InputError(
            f"{source} is a spot check, whose answers must not train the model that they judge; give your clicks."
        )
    verdicts = []
    for geometry, change, status, *classes in zip(placed.geometries, *columns, strict=True):
        changed = says_changed(change, status, source)
        if kind == "points":
            verdict = Verdict(geometry.x, geometry.y, changed)
        else:
            inside = geometry.intersection(grid.frame).point_on_surface()
            kept_status = "rejected" if not changed else "edited" if _word(status) == "edited" else "accepted"
            verdict = Verdict(inside.x, inside.y, changed, geometry, True, kept_status)
        verdicts.append(verdict.classed((classes[0], classes[1])) if changed else verdict)
    return verdicts, {"outside the imagery": placed.off_image, "without a usable geometry": placed.unusable}


def _distinct(verdicts: list[Verdict], source: Path | None, grid: Grid) -> list[Verdict]:
    """One for each place or outline. Repeats that disagree are refused."""
    kept: dict[object, Verdict] = {}
    for verdict in verdicts:
        key = verdict.place if verdict.shape is None else (verdict.shape.normalize().wkb, verdict.change)
        first = kept.setdefault(key, verdict)
        if first.change != verdict.change or contradict(first.classes, verdict.classes):
            where = grid.to_map(verdict.point)
            how = "with two different classes" if first.change == verdict.change else _BOTH_WAYS
            raise InputError(f"{source} marks the place {where.x:.10g}, {where.y:.10g} {how}; remove one of the two.")
        kept[key] = first.classed(completed(first.classes, verdict.classes))
    return list(kept.values())


def _together(clicks: list[Verdict], drawn: list[Verdict]) -> list[Verdict]:
    tree = shapely.STRtree([verdict.shape for verdict in drawn])
    alone, drawn = [], list(drawn)
    for click in clicks:
        homes = [index for index in tree.query(click.point, "intersects") if drawn[index].change == click.change]
        for index in homes:
            drawn[index] = drawn[index].classed(completed(drawn[index].classes, click.classes))
        if not homes:
            alone.append(click)
    return [*alone, *drawn]


def _left_out(what: str, counts: dict[str, int]) -> list[str]:
    reasons = [f"{count} {reason}" for reason, count in counts.items() if count]
    return [f"{what} left out: {', '.join(reasons)}."] if reasons else []
