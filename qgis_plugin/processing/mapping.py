"""The algorithms that draw change polygons."""

from typing import ClassVar

from . import kinds as k
from . import parameters as p
from .base import VerbAlgorithm


class _Mapping(VerbAlgorithm):
    section = "Map change"
    figures: ClassVar = p.TOTALS


class Run(_Mapping):
    """Maps every change of the kind that you clicked: Train and Detect in one step.

    Click some twenty changes, and mark look-alikes with change = 0. Unclicked ground counts as unknown unless you say
    that every change has been clicked. The two images may differ in CRS, pixel size and extent; nodata on either date
    is never change.

    Each polygon has its area in square metres and a confidence, and class_from and class_to if the clicks have them.
    """

    verb, title = "run", "Run"

    def parameters(self) -> list[k.Parameter]:
        inputs = [*p.imagery(), *p.clicks(), *p.completeness(), *p.learning(), *p.tracing()]
        model = k.file_out("Model", name="SAVE_MODEL")
        return [*inputs, k.features_out("Changes"), model, p.probability_out(), p.suggestions_out()]


class Detect(_Mapping):
    """Maps change with a saved model.

    The two images may differ in CRS, pixel size and extent; nodata on either date is never change. If clicks or
    outlines are given, each clicked change is in the result and no rejected one is.

    With a Dask scheduler in the ClickChange settings, the tiles are shared among its workers.
    """

    verb, title = "detect", "Detect"

    def parameters(self) -> list[k.Parameter]:
        model = k.file("MODEL", "Model", "One saved by Train, by Run or from the ClickChange panel.", optional=False)
        inputs = [*p.imagery(), model, *p.clicks(), *p.tracing(), p.device()]
        return [*inputs, k.features_out("Changes"), p.probability_out()]


class Suggest(_Mapping):
    """Suggests likely changes without clicks or a model.

    The candidates come from how the two images differ, so they are of every kind and some are wrong. Their confidence
    only ranks them. Keep those that you want, and give them to Run as outlines.
    """

    verb, variant, title = "detect", "suggest", "Suggest changes"
    figures: ClassVar = {"polygons": "Candidates"}

    def parameters(self) -> list[k.Parameter]:
        inputs = [*p.imagery(), *p.tracing(), p.encoder(), p.device()]
        return [*inputs, k.features_out("Suggested, not a result"), p.probability_out("Score")]


class OutlinePoints(_Mapping):
    """Outlines the changed object under each point.

    SAM 2 proposes outlines on both dates, and the one that best fits a change is kept. Nothing is trained, and changes
    without a point are not looked for: use Run for that.
    """

    verb, title = "label", "Outline points"
    figures: ClassVar = {"polygons": "Polygons"}

    def parameters(self) -> list[k.Parameter]:
        return [*p.imagery(), *p.clicks(required=True), p.square(), p.device(), k.features_out("Outlined changes")]


ALGORITHMS = (Run, Detect, Suggest, OutlinePoints)
