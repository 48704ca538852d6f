"""A job's inputs, opened and checked before any long work."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import shapely

from clickchange.datasets.masks import read_masks
from clickchange.detection.cluster import connect
from clickchange.detection.limits import CLUSTER_PIXELS, LOCAL_PIXELS, check_size
from clickchange.imagery.pair import AlignedPair, open_pair
from clickchange.output.checks import check_crs, check_outputs
from clickchange.settings import Settings
from clickchange.summary import Summary
from clickchange.vectors.classes import classes_in
from clickchange.vectors.grid import Grid
from clickchange.vectors.reading import read_area
from clickchange.vectors.verdicts import Verdict, read_verdicts
from clickchange.verbs import VERBS
from clickchange_training import stored, weights
from clickchange_training.errors import InputError
from clickchange_training.model import ENCODER_FILE, Model
from clickchange_training.source import Box


@dataclass(frozen=True)
class Inputs:
    """Geometries are in native pixels. `model` is the one to apply, or to continue from; `client` is Dask's."""

    settings: Settings
    outputs: dict[str, Path]
    pair: AlignedPair
    grid: Grid
    verdicts: list[Verdict]
    area: shapely.Geometry | None
    complete_area: shapely.Geometry | None
    model: Model | None
    client: Any
    notes: list[str]

    @property
    def dates(self) -> tuple[str | None, str | None]:
        before, after = (date.isoformat() if date else None for date in self.pair.dates)
        return before, after

    def concluded(self, summary: Summary) -> Summary:
        """The summary with the job's files, and with the notes on its inputs first."""
        return summary.model_copy(
            update={"files": self.outputs, "notes": [*self.pair.notes, *self.notes, *summary.notes]}
        )


@contextmanager
def open_inputs(verb: str, settings: Settings) -> Iterator[Inputs]:
    """For the verbs that read a pair. The cheapest checks come first."""
    learns = verb != "detect"
    if learns and not (settings.points or settings.outlines or settings.masks):
        raise InputError(f"`{verb}` needs clicks; give a file of points on changes with --points.")
    if not learns and settings.scheduler and not settings.model:
        raise InputError("Candidates are found on this machine only; leave out --scheduler, or give a --model.")
    check_outputs(verb, settings)
    model = open_model(settings)
    quality = model.card.quality if model else "fast"
    if not learns and "quality" in settings.model_fields_set and settings.quality != quality:
        raise InputError(f"--quality {settings.quality} needs a --model of that quality; give one, or leave it out.")
    known = model.card.classes if model else ()
    with open_pair(settings) as pair, ExitStack() as stack:
        outputs = check_outputs(verb, settings, pair.files)
        grid = Grid(pair.transform, pair.crs, pair.shape)
        check_crs(outputs, grid)
        area = read_area(settings.area, grid) if settings.area else None
        if "area" in VERBS[verb].options:
            check_size(grid, area, CLUSTER_PIXELS if settings.scheduler else LOCAL_PIXELS)
        complete_area = read_area(settings.complete_areas, grid, required=False) if settings.complete_areas else None

        def observed(x: float, y: float) -> bool:
            pixel = Box(min(int(x), pair.shape[1] - 1), min(int(y), pair.shape[0] - 1), 1, 1)
            return bool(pair.read(pixel).valid.all())

        verdicts, notes = read_verdicts(settings.points, settings.outlines, grid, observed, known)
        if settings.masks:
            outlines, labelled = read_masks(settings, grid, notes, known)
            verdicts += outlines
            complete_area = labelled if complete_area is None else labelled | complete_area
            classes_in((each.classes for each in verdicts), f"{settings.masks} with the clicks")
        if learns and not any(verdict.change for verdict in verdicts):
            raise _no_clicks(settings, notes)
        if complete_area is not None and complete_area.is_empty:
            notes.append(f"No polygon of {settings.complete_areas} lies on the imagery, so no area counts as complete.")
        if model is not None:
            model.card.scale_for(pair)
        client = stack.enter_context(connect(settings.scheduler)) if settings.scheduler else None
        if learns:
            weights.require_weights()
        yield Inputs(settings, outputs, pair, grid, verdicts, area, complete_area, model, client, notes)


def open_model(settings: Settings) -> Model | None:
    """The model to apply or to continue from. The encoder's file is checked too, before torch is loaded."""
    if settings.encoder:
        if settings.model or settings.backbone:
            raise InputError(f"--encoder can't go with {'--model' if settings.model else '--backbone'}; leave one out.")
        stored.read(settings.encoder, *ENCODER_FILE)
    file = settings.model or settings.from_model
    return Model.load(file) if file else None


def _no_clicks(settings: Settings, notes: list[str]) -> InputError:
    source = settings.points or settings.outlines
    if notes:
        why = "; ".join(note[0].lower() + note[1:-1] for note in notes)
        return InputError(f"{source} marks no change on the imagery ({why}); check its coordinates and CRS.")
    return InputError(f"{source} marks no change; add at least one point on something that changed.")
