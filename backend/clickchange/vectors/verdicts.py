"""What the user has said: clicks and drawn outlines, read from her files."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import shapely

from clickchange.vectors.grid import Grid
from clickchange.vectors.reading import Placed, read_placed
from clickchange_training.errors import InputError

VERDICT_FIELDS = ("change", "status")
_YES = ("1", "true", "t", "yes", "y", "")
_NO = ("0", "false", "f", "no", "n")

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

    @property
    def point(self) -> shapely.Point:
        return shapely.Point(self.x, self.y)

    @property
    def place(self) -> tuple[float, float]:
        """Equal for clicks on one spot, whatever CRS they came in."""
        return round(self.x, 2), round(self.y, 2)


def read_verdicts(
    points: Path | None, outlines: Path | None, grid: Grid, observed: Observed
) -> tuple[list[Verdict], list[str]]:
    """The usable verdicts, and notes that count the others. A click in an outline that says the same is dropped."""
    notes: list[str] = []
    drawn = _read_outlines(outlines, grid, notes) if outlines else []
    clicks = _read_clicks(points, grid, observed, notes) if points else []
    tree = shapely.STRtree([verdict.shape for verdict in drawn])
    alone = [c for c in clicks if all(drawn[i].change != c.change for i in tree.query(c.point, "intersects"))]
    return [*alone, *drawn], notes


def says_changed(change: object, status: object, source: Path) -> bool:
    """Whether a feature with these values of `change` and `status` marks a change."""
    word = _word(change)
    if word not in _YES + _NO:
        raise InputError(f"{source} has {change!r} in its field `change`; use 1 or 0, true or false, yes or no.")
    return word in _YES and _word(status) != "rejected"


def _word(value: object) -> str:
    """Lower-case text; whole numbers lose the decimals that a spreadsheet gave them."""
    word = "" if pd.isna(value) else str(value).strip().lower()
    whole, _, decimals = word.replace(",", ".").partition(".")
    return whole if whole and not decimals.strip("0") else word


def _read_clicks(source: Path, grid: Grid, observed: Observed, notes: list[str]) -> list[Verdict]:
    placed = read_placed(source, "points", grid, VERDICT_FIELDS)
    clicks: dict[tuple[float, float], Verdict] = {}
    for point, change, status in zip(placed.geometries, *placed.fields.values(), strict=True):
        click = Verdict(point.x, point.y, says_changed(change, status, source))
        if clicks.setdefault(click.place, click).change != click.change:
            where = grid.to_map(point)
            raise InputError(
                f"{source} marks the place {where.x:.10g}, {where.y:.10g} both as changed and as not changed; "
                "remove one of the two points."
            )
    usable = [click for click in clicks.values() if observed(click.x, click.y)]
    left_out = {"on nodata": len(clicks) - len(usable), "repeated": len(placed.geometries) - len(clicks)}
    notes += _left_out("Points", placed, left_out)
    return usable


def _read_outlines(source: Path, grid: Grid, notes: list[str]) -> list[Verdict]:
    placed = read_placed(source, "polygons", grid, VERDICT_FIELDS)
    verdicts: dict[tuple[bytes, bool], Verdict] = {}
    for shape, change, status in zip(placed.geometries, *placed.fields.values(), strict=True):
        inside = shape.intersection(grid.frame).point_on_surface()
        changed = says_changed(change, status, source)
        kept_status = "rejected" if not changed else "edited" if _word(status) == "edited" else "accepted"
        verdicts[shape.normalize().wkb, changed] = Verdict(inside.x, inside.y, changed, shape, True, kept_status)
    notes += _left_out("Outlines", placed, {"repeated": len(placed.geometries) - len(verdicts)})
    return list(verdicts.values())


def _left_out(what: str, placed: Placed, more: dict[str, int]) -> list[str]:
    counts = {"outside the imagery": placed.off_image, "without a usable geometry": placed.unusable, **more}
    reasons = [f"{count} {reason}" for reason, count in counts.items() if count]
    return [f"{what} left out: {', '.join(reasons)}."] if reasons else []
