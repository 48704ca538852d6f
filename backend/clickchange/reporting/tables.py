"""The report's tables, and their CSV files."""

import re
from dataclasses import astuple
from pathlib import Path

import pandas as pd
import shapely

from clickchange.output.staging import Staging, writing
from clickchange.reporting.accuracy.assessment import Assessment
from clickchange.reporting.accuracy.estimates import Accuracy
from clickchange.reporting.ground import Ground
from clickchange.reporting.result import TRANSITION
from clickchange.reporting.units import Units
from clickchange.vectors.grid import WGS84, projected

TABLES = ("totals", "review", "transitions", "changes", "accuracy")
_REVIEWED = ("accepted", "edited")
# Where a spreadsheet would start a formula. Where lists are separated by semicolons, each of those starts a cell.
# East Asian versions take the signs' full-width forms too.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def csv_files(page: Path) -> dict[str, Path]:
    return {name: page.with_name(f"{page.stem}_{name}.csv") for name in TABLES}


def make_tables(ground: Ground, assessment: Assessment | None) -> dict[str, pd.DataFrame]:
    """Those that have something to say. A column `area` is in the units of `grid.areas`."""
    totals = pd.DataFrame(ground.totals.items(), columns=["ground", "area"])
    tables = {
        "totals": totals.assign(share=totals["area"] / totals["area"].sum()),
        "review": _review(ground),
        "changes": _changes(ground),
    }
    if ground.changes[TRANSITION].ne("").any(axis=None):
        sums = ground.changes.groupby(TRANSITION, as_index=False)["area"].agg(polygons="count", area="sum")
        tables["transitions"] = sums.sort_values("area", ascending=False)
    if assessment is not None and assessment.accuracy is not None:
        tables["accuracy"] = _accuracy(assessment.accuracy, assessment.at_draw, Units.of(ground.grid))
    return tables


def stage_tables(page: Path, tables: dict[str, pd.DataFrame], units: Units, staging: Staging) -> None:
    """A table that an earlier report of this name had, and this one lacks, is removed."""
    for name, file in csv_files(page).items():
        if name not in tables:
            staging.path(file, lambda staged, target: target.unlink(missing_ok=True))
            continue
        table = tables[name].copy()
        if "area" in table:
            table["area"] = units.tabled(table["area"])
        for column in table.select_dtypes(exclude="number"):
            table[column] = [_FORMULA.sub("'", cell) for cell in table[column]]
        with writing(file):  # Excel takes a file for UTF-8 only if it has the byte order mark
            table.rename(columns={"area": f"area_{units.column}"}).to_csv(
                staging.path(file), index=False, encoding="utf-8-sig", float_format="%.6f"
            )


def _review(ground: Ground) -> pd.DataFrame:
    changes, features = ground.changes, ground.result.features
    status = changes["status"].where(changes["status"].isin(_REVIEWED), "unreviewed")
    rows = [
        (name, (status == name).sum(), changes["area"][status == name].sum()) for name in (*_REVIEWED, "unreviewed")
    ]
    rejected = features["shape"][~features["kept"]].to_numpy()
    shapely.prepare(ground.scope)
    rejected = shapely.intersection(rejected[shapely.intersects(ground.scope, rejected)], ground.scope)
    return pd.DataFrame(
        [*rows, ("rejected", len(rejected), ground.area(rejected))], columns=["status", "polygons", "area"]
    )


def _changes(ground: Ground) -> pd.DataFrame:
    changes, grid = ground.changes, ground.grid
    table = changes[["change_id", "area", "status", "confidence", *TRANSITION, "date_from", "date_to"]].copy()
    points = grid.to_map(shapely.point_on_surface(changes["shape"].to_numpy()))
    if grid.map_crs is not None and grid.on_earth:
        table[["longitude", "latitude"]] = shapely.get_coordinates(projected(points, grid.map_crs, WGS84))
    else:
        table[["x", "y"]] = shapely.get_coordinates(points)
    return table


def _accuracy(accuracy: Accuracy, at_draw: Accuracy | None, units: Units) -> pd.DataFrame:
    earlier = {f"{name}_at_draw": each for name, each in at_draw.shares.items()} if at_draw else {}
    rows = [
        (f"area_{units.column}", *map(units.tabled, astuple(accuracy.area))),
        *((name, *astuple(each)) for name, each in (accuracy.shares | earlier).items()),
    ]
    return pd.DataFrame(rows, columns=["measure", "estimate", "low_95", "high_95"])
