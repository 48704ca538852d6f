"""A result's files, read back onto a grid."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from clickchange.imagery.pair import AlignedPair, open_pair
from clickchange.output.checks import check_crs, check_outputs
from clickchange.output.layers import files_of
from clickchange.output.results import FORMAT
from clickchange.settings import Settings
from clickchange.vectors.classes import CLASS_FIELDS, one_spelling
from clickchange.vectors.grid import Grid
from clickchange.vectors.layers import RESULT_LAYERS, layer_types, read_layers, split_layer
from clickchange.vectors.reading import read_placed
from clickchange.vectors.verdicts import says_changed
from clickchange_training.errors import InputError

TRANSITION = list(CLASS_FIELDS)
_FIELDS = ("change", "status", "change_id", "confidence", "date_from", "date_to", *TRANSITION)
_JOB_FIELDS = (
    *("format", "version", "method", "before", "after", "model", "digest", "quality"),
    *("clicks_yes", "clicks_no", "threshold", "min_area"),
)


@dataclass(frozen=True)
class Result:
    """Geometries are in the grid's pixels.

    `features` has a row for each feature with a polygon, indexed by its place in the layer: `shape`, `kept` (not
    rejected) and the usual fields, with "" for missing text. `covered` is None if the result does not
    record it; `jobs` are the distinct records of how it was made.
    """

    grid: Grid
    features: pd.DataFrame
    unseen: shapely.Geometry
    covered: shapely.Geometry | None
    jobs: list[dict[str, Any]]

    @property
    def kept(self) -> pd.DataFrame:
        return self.features[self.features["kept"]]


def companion(source: Path, name: str) -> Path | None:
    """Where a further layer of a result is, if it has that layer."""
    file = split_layer(source)[0]
    if file.suffix.lower() == ".gpkg":
        return Path(f"{file}|layername={name}") if name in layer_types(file) else None
    beside = files_of(file, RESULT_LAYERS)[RESULT_LAYERS.index(name)]
    return beside if beside.exists() else None


@contextmanager
def open_result(verb: str, settings: Settings, beside: tuple[Path, ...] = ()) -> Iterator[tuple[AlignedPair, Result]]:
    """A result on its pair's grid. The verb's outputs, and the files `beside` them, are checked first."""
    check_outputs(verb, settings, beside=beside)
    source = cast(Path, settings.result)
    with open_pair(settings) as pair:
        grid = Grid(pair.transform, pair.crs, pair.shape)
        check_crs(check_outputs(verb, settings, pair.files), grid)
        result = read_result(source, grid)
        shapes = result.features["shape"].to_numpy()
        if len(shapes) and not shapely.intersects(grid.frame, shapes).any():
            raise InputError(f"No polygon of {source} lies on the imagery; give the pair that it was made from.")
        yield pair, result


def read_result(source: Path, grid: Grid) -> Result:
    placed = read_placed(source, "polygons", grid, _FIELDS, everywhere=True)
    rows, first, owners = np.unique(placed.rows, return_index=True, return_inverse=True)
    fields = {name: column[first] for name, column in placed.fields.items()}
    kept = [says_changed(*verdict, source) for verdict in zip(fields["change"], fields["status"], strict=True)]
    classes = one_spelling(zip(*(fields[name] for name in TRANSITION), strict=True))
    features = pd.DataFrame(
        {
            "shape": _joined(placed.geometries, owners) if len(rows) < len(owners) else placed.geometries,
            "kept": np.array(kept, bool),
            "status": [text(value).lower() for value in fields["status"]],
            "change_id": [text(value) or str(row + 1) for row, value in zip(rows, fields["change_id"], strict=True)],
            "confidence": pd.to_numeric(fields["confidence"], errors="coerce"),
            **{name: [text(value)[:10] for value in fields[name]] for name in ("date_from", "date_to")},
            **{name: [pair[side] or "" for pair in classes] for side, name in enumerate(TRANSITION)},
        },
        index=rows,
    )
    unseen, covered = (companion(source, name) for name in RESULT_LAYERS[1:])
    jobs = _jobs(covered) if covered else []
    return Result(grid, features, _region(unseen, grid), _region(covered, grid) if jobs else None, jobs)


def text(value: object) -> str:
    """A field's value. A whole number has no decimals, though a column with gaps is read as floats."""
    if pd.isna(value):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).strip()


def _joined(polygons: NDArray[Any], owners: NDArray[np.intp]) -> NDArray[Any]:
    parts, inner = shapely.get_parts(polygons, return_index=True)
    return shapely.multipolygons(parts, indices=owners[inner], out=np.full(owners.max() + 1, shapely.MultiPolygon()))


def _region(source: Path | None, grid: Grid) -> shapely.Geometry:
    polygons = read_placed(source, "polygons", grid, everywhere=True).geometries if source else ()
    return shapely.disjoint_subset_union_all(polygons) if len(polygons) else shapely.MultiPolygon()


def _jobs(source: Path) -> list[dict[str, Any]]:
    table = pd.DataFrame(read_layers(source, "polygons", _JOB_FIELDS).fields).drop_duplicates()
    if (pd.to_numeric(table["format"], errors="coerce") > FORMAT).any():
        raise InputError(f"{split_layer(source)[0]} was made by a newer ClickChange; upgrade ClickChange to use it.")
    return [{name: value for name, value in row.items() if text(value)} for row in table.to_dict("records")]
