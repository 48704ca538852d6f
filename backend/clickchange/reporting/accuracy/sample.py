"""The spot check's file. Every row holds all that is needed of the design, so that it survives any format."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from clickchange.output.layers import stage_layers
from clickchange.output.staging import Staging
from clickchange.reporting.accuracy.strata import Stratum
from clickchange.reporting.result import text
from clickchange.vectors.grid import Grid
from clickchange.vectors.layers import SPOTCHECK, layer_types, split_layer
from clickchange.vectors.reading import read_placed
from clickchange.vectors.verdicts import says_changed
from clickchange_training.errors import InputError
from clickchange_training.source import Box, PixelSource

FORMAT_VERSION = 1
SEEN = ["seen_from", "seen_to"]
_NUMBERS = (SPOTCHECK, "sample_id", "stratum_m2", "strata", "drawn", *SEEN)


@dataclass(frozen=True)
class Sample:
    """`rows` have the file's fields, `point` in pixels, and `answer` as 1, 0 or NaN; `areas` are by stratum."""

    source: Path
    rows: pd.DataFrame
    areas: pd.Series


def stage_sample(
    target: Path,
    drawn: tuple[NDArray[Any], NDArray[np.intp]],
    strata: list[Stratum],
    judged: str,
    pair: PixelSource,
    grid: Grid,
    staging: Staging,
) -> None:
    """`drawn` are the points and the index of each one's stratum; `judged` is the result's file name."""
    points, homes = drawn
    fields = {
        "sample_id": np.arange(1, len(points) + 1, dtype=np.int32),
        "answer": pd.array([None] * len(points), "Int32"),
        SPOTCHECK: np.int32(FORMAT_VERSION),
        "drawn": np.int32(len(points)),
        "judged": judged,
        **dict(zip(SEEN, brightness(pair, points).round(4).T, strict=True)),
        "strata": np.int32(len(strata)),
        "stratum": [strata[home].name for home in homes],
        "stratum_m2": [round(strata[home].area, 4) for home in homes],
    }
    table = geopandas.GeoDataFrame(fields, geometry=grid.to_map(points), crs=grid.map_crs)
    stage_layers(target, {SPOTCHECK: table}, "Point", staging)


def brightness(pair: PixelSource, points: NDArray[Any]) -> NDArray[np.float64]:
    """Of both dates around each point. It tells whether answers are about this imagery, whatever its files' names."""
    places = shapely.get_coordinates(points).astype(int).tolist()
    seen = np.zeros((len(places), 2))
    for index in np.argsort([y for _, y in places]):  # neighbours share the file's blocks
        x, y = places[index]
        patch = pair.read(Box(x, y, 1, 1).grown(2))
        seen[index] = [np.clip(date[list(pair.rgb)], 0, 1).mean() for date in (patch.before, patch.after)]
    return seen


def read_sample(source: Path, grid: Grid) -> Sample:
    file, layer = split_layer(source)
    if layer is None and SPOTCHECK in layer_types(file):
        source = Path(f"{file}|layername={SPOTCHECK}")
    placed = read_placed(source, "points", grid, (*_NUMBERS, "stratum", "answer"), everywhere=True)
    rows = pd.DataFrame({name: _numbers(placed.fields[name]) for name in _NUMBERS})
    if rows[SPOTCHECK].isna().all():
        raise InputError(f"{file} is not a spot check; draw one with `spotcheck`, and fill its field `answer`.")
    if rows[SPOTCHECK].max() > FORMAT_VERSION:
        raise InputError(f"{file} was made by a newer ClickChange; upgrade ClickChange to use it.")
    rows["stratum"] = [text(value) for value in placed.fields["stratum"]]
    designs = rows[["stratum", "stratum_m2", "strata", "drawn"]].drop_duplicates()
    if rows.isna().any(axis=None) or rows["sample_id"].duplicated().any() or designs["stratum"].duplicated().any():
        raise InputError(f"{file} has points that were added or fields that were altered; edit only `answer`.")
    if len(designs) != designs["strata"].max():
        raise InputError(f"{file} has lost all points of a stratum; keep unanswered points, with an empty `answer`.")
    rows["answer"] = [_answer(value, file) for value in placed.fields["answer"]]
    return Sample(file, rows.assign(point=placed.geometries), designs.groupby("stratum")["stratum_m2"].first())


def _numbers(column: NDArray[Any]) -> NDArray[np.float64]:
    """A CSV file's are text, perhaps with decimal commas."""
    return pd.to_numeric(np.array([text(value).replace(",", ".") for value in column], object), errors="coerce")


def _answer(value: object, source: Path) -> float:
    if not text(value):
        return np.nan
    try:
        return float(says_changed(value, None, source))
    except InputError:
        raise InputError(
            f"{source} has the answer {value!r}; use 1 for changed, 0 for not, or leave it empty."
        ) from None
