"""The five algorithms."""

from typing import ClassVar

from . import parameters as p
from .base import VerbAlgorithm

_TOTALS = {"polygons": "Polygons", "changed_m2": "Changed area (m²)", "not_observed_m2": "Area not observed (m²)"}


class OutlinePoints(VerbAlgorithm):
    """Outlines the changed object under each point.

    SAM 2 proposes outlines on both dates, and the one that best fits a change is kept. Nothing is trained, and changes
    without a point are not looked for: use Run for that.
    """

    verb, title = "label", "Outline points"
    figures: ClassVar = {"polygons": "Polygons"}

    def parameters(self) -> list[p.Parameter]:
        return [*p.imagery(), *p.clicks(required=True), p.square(), p.polygons_out("Outlined changes")]


class Train(VerbAlgorithm):
    """Learns a kind of change from clicks and saves the model.

    Click some twenty changes of the kind that you want, and mark look-alikes with change = 0. Unclicked ground counts
    as unknown unless you say that every change has been clicked.

    Detect applies the model to this pair or to another with the same bands.
    """

    verb, title = "train", "Train"

    def parameters(self) -> list[p.Parameter]:
        return [*p.imagery(), *p.clicks(), *p.learning(), p.model_out("OUTPUT", False), p.suggestions_out()]


class Detect(VerbAlgorithm):
    """Maps change with a saved model.

    The two images may differ in CRS, pixel size and extent; nodata on either date is never change. If clicks or
    outlines are given, each clicked change is in the result and no rejected one is.

    With a Dask scheduler in the ClickChange settings, the tiles are shared among its workers.
    """

    verb, title = "detect", "Detect"
    figures: ClassVar = _TOTALS

    def parameters(self) -> list[p.Parameter]:
        return [*p.imagery(), p.model(), *p.clicks(), *p.tracing(), p.polygons_out("Changes"), p.probability_out()]


class Run(VerbAlgorithm):
    """Maps every change of the kind that you clicked: Train and Detect in one step.

    Click some twenty changes, and mark look-alikes with change = 0. Unclicked ground counts as unknown unless you say
    that every change has been clicked. The two images may differ in CRS, pixel size and extent; nodata on either date
    is never change.

    Each polygon has its area in square metres and a confidence.
    """

    verb, title = "run", "Run"
    figures: ClassVar = _TOTALS

    def parameters(self) -> list[p.Parameter]:
        outputs = [p.polygons_out("Changes"), p.model_out("SAVE_MODEL", True), p.probability_out(), p.suggestions_out()]
        return [*p.imagery(), *p.clicks(), *p.learning(), *p.tracing(), *outputs]


class Evaluate(VerbAlgorithm):
    """Scores change polygons against the truth.

    Precision, recall, F1 and IoU compare areas, and object F1 whole objects; all are in percent. The truth is a
    layer of polygons, or a raster whose non-zero pixels are change.
    """

    verb, title = "evaluate", "Evaluate"
    figures: ClassVar = {
        "precision": "Precision",
        "recall": "Recall",
        "f1": "F1",
        "iou": "IoU",
        "object_f1": "Object F1",
    }

    def parameters(self) -> list[p.Parameter]:
        return [*p.comparison(), p.area()]
