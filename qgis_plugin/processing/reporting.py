"""The algorithms that say what a result holds, and how good it is."""

from typing import Any, ClassVar

from . import kinds as k
from . import parameters as p
from .base import VerbAlgorithm

_ACCURACY = {"precision": "Precision", "recall": "Recall"}


class _Reporting(VerbAlgorithm):
    section = "Describe and check"


class Describe(_Reporting):
    """Says in a sentence what changed in each polygon, or in each window.

    The field caption states only what was measured: area, place, size and classes. With a captioner it is that
    network's sentence instead. Windows and a captioner need both images.
    """

    verb, title = "describe", "Describe"

    def layer_name(self, settings: dict[str, Any]) -> str:
        return "windows" if "window" in settings else "changes"

    def parameters(self) -> list[k.Parameter]:
        window = k.number("WINDOW", "Window (pixels)", k.INTEGER, "Describe squares of this side instead.", minValue=16)
        captioner = k.file("MODEL", "Captioner", "One from Train a captioner.")
        inputs = [p.result(), *p.imagery(optional=True), window, captioner, *k.advanced(p.area()), p.device()]
        return [*inputs, k.features_out("Described")]


class SpotCheck(_Reporting):
    """Draws a stratified random sample of places, whose answers measure a result's accuracy.

    Hide the result. Then, in the order of sample_id, set each point's answer to 1 if the ground under it changed and
    to 0 if not, and give the layer to Report. Training refuses these points.
    """

    verb, title = "spotcheck", "Draw an accuracy sample"

    def layer_name(self, settings: dict[str, Any]) -> str:
        return "spotcheck"

    def parameters(self) -> list[k.Parameter]:
        size = k.number("SIZE", "Places", k.INTEGER, "Four times as many halve the margin of error.", minValue=1)
        return [p.result(), *p.imagery(), size, p.area(), p.seed(), k.features_out("Places to answer", k.POINTS)]


class Report(_Reporting):
    """Writes a result's map, totals and pictures as one HTML file, and its tables beside it as CSV.

    With an answered accuracy sample it also gives precision, recall and the corrected area of change, with 95%
    intervals. The clicks and the model only tell how the result was made.
    """

    verb, title = "report", "Report"
    figures: ClassVar = p.TOTALS | _ACCURACY

    def parameters(self) -> list[k.Parameter]:
        return [
            p.result(),
            *p.imagery(),
            k.features("ANSWERS", "Accuracy sample", k.POINTS, "From Draw an accuracy sample, with your answers."),
            k.text("TITLE", "Title", "The report's heading."),
            p.area(),
            *k.advanced(*p.clicks(), k.file("MODEL", "Model", "The one that made the result.")),
            k.file_out("Report", "HTML files (*.html)"),
        ]


class Evaluate(_Reporting):
    """Scores change polygons against the truth.

    Precision, recall, F1 and IoU compare areas, and object F1 whole objects; all are in percent. The truth is a
    layer of polygons, or a raster whose non-zero pixels are change.

    If both have classes, there are also Fscd, mIoU, OA and SeK. A raster then holds each date's class codes in a band.
    """

    verb, title = "evaluate", "Evaluate"
    figures: ClassVar = _ACCURACY | {
        "f1": "F1",
        "iou": "IoU",
        "object_f1": "Object F1",
        "fscd": "Fscd",
        "miou": "mIoU",
        "oa": "OA",
        "sek": "SeK",
    }

    def parameters(self) -> list[k.Parameter]:
        truth = k.polygons_or_raster("TRUTH", "Truth", "True change: polygons, or a raster's non-zeros.", False)
        return [p.result(), truth, p.classes(), p.area()]


ALGORITHMS = (Describe, SpotCheck, Report, Evaluate)
