"""The parameters that several algorithms have."""

from __future__ import annotations

from qgis.core import (
    QgsProcessingParameterExtent,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterRasterDestination,
)

from . import kinds as k
from .kinds import DECIMAL, INTEGER, POINTS, POLYGONS, Parameter, advanced

PERTURBATIONS = ("season", "snow", "relight", "cloud-shadow", "cloud", "haze", "blur", "stretch", "saturation", "noise")
TOTALS = {"polygons": "Polygons", "changed_m2": "Changed area (m²)", "not_observed_m2": "Area not observed (m²)"}


def imagery(optional: bool = False) -> list[Parameter]:
    mask = k.polygons_or_raster("MASK", "Ground to ignore", "Polygons, or a raster's non-zeros, such as clouds.")
    return [
        k.raster("BEFORE", "Before", "The earlier image.", optional),
        k.raster("AFTER", "After", "The later image; results take its CRS.", optional),
        *advanced(mask, *_web_layers()),
    ]


def rasters() -> list[Parameter]:
    layers = QgsProcessingParameterMultipleLayers("RASTERS", "Images", k.RASTER)
    bands = k.text("BANDS", "Bands", "Their numbers, red, green and blue first: 4,3,2. By default all.")
    return [k.explained(layers, "Your own imagery, of any dates and places."), *advanced(bands, *_web_layers())]


def clicks(required: bool = False) -> list[Parameter]:
    fields = "The field change is 1 for a change and 0 for none; class_from and class_to name the land cover."
    return [
        k.features("POINTS", "Clicks", POINTS, f"One point on each example. {fields} All are optional.", not required),
        k.features("OUTLINES", "Outlines", POLYGONS, "Polygons to take as they are, with the same fields."),
    ]


def completeness() -> list[Parameter]:
    everywhere = "Otherwise unclicked ground counts as unknown, not as unchanged."
    inside = "Inside these, unclicked ground counts as unchanged."
    return [
        k.switch("COMPLETE", "Every change has been clicked", everywhere),
        k.features("COMPLETE_AREAS", "Areas in which every change has been clicked", POLYGONS, inside),
    ]


def learning() -> list[Parameter]:
    start = k.file("FROM_MODEL", "Model to start from", "One from Pretrain, or any saved model of the same quality.")
    return [quality(), *advanced(start), encoder(), *weather(), *training()]


def quality() -> Parameter:
    meaning = "best takes minutes on a CPU, and is trained to ignore light, shadow and weather."
    return k.choice("QUALITY", "Quality", ("fast", "best"), meaning)


def encoder() -> Parameter:
    return advanced(k.file("ENCODER", "Distilled encoder", "One from Distill, which spares distilling anew."))[0]


def weather() -> list[Parameter]:
    kinds, editor = (*PERTURBATIONS, "none"), "Its name or folder. It needs the backend's extra for InstructPix2Pix."
    return advanced(
        k.choice("PERTURBATIONS", "Light and weather to train against", kinds, "By default all.", several=True),
        k.raster("SURFACE", "Surface model", "Heights in metres, to cast shadows from. By default estimated.", True),
        k.text("EDITOR", "InstructPix2Pix pipeline", editor),
        k.text("BACKBONE", "Vision transformer to distil", "By its name in timm. By default DINOv2-S."),
    )


def training() -> list[Parameter]:
    steps = k.number("STEPS", "Training steps", INTEGER, "By default chosen to suit the inputs.", minValue=1)
    return [*advanced(steps), seed(), device()]


def seed() -> Parameter:
    return advanced(k.number("SEED", "Seed", INTEGER, "The same seed on the same CPU repeats a result.", minValue=0))[0]


def device() -> Parameter:
    return advanced(k.choice("DEVICE", "Device", ("auto", "cpu", "cuda", "mps"), "Where the networks run."))[0]


def classes() -> Parameter:
    return k.text("CLASSES", "Class names", "Those of the raster's codes 1, 2 and so on: water,vegetation.")


def area() -> Parameter:
    return k.features("AREA", "Limit to area", POLYGONS, "Only ground inside these polygons counts.")


def square() -> Parameter:
    return k.switch("SQUARE", "Square the outlines", "Suits buildings.")


def tracing() -> list[Parameter]:
    cut = "The probability above which ground counts as changed. By default chosen for you."
    return [
        area(),
        k.number("THRESHOLD", "Threshold", DECIMAL, cut, minValue=0.001, maxValue=0.999),
        k.number("MIN_AREA", "Smallest area (m²)", DECIMAL, "By default chosen for you.", minValue=0),
        square(),
    ]


def result() -> Parameter:
    return k.features("RESULT", "Result", POLYGONS, "Change polygons; rejected ones count as no change.", False)


def probability_out(title: str = "Probability of change") -> Parameter:
    return QgsProcessingParameterRasterDestination("PROBABILITY", title, None, True, False)


def suggestions_out() -> Parameter:
    return k.features_out("Places worth a click", POINTS, "SUGGESTIONS")


def _web_layers() -> list[Parameter]:
    extent = QgsProcessingParameterExtent("EXTENT", "Extent to fetch from web layers", optional=True)
    size = "On the ground. By default that of the other date, or 0.5 m."
    return [
        k.explained(extent, "Needed when every image is an XYZ, WMS or WMTS layer."),
        k.number("PIXEL_SIZE", "Pixel size to fetch (m)", DECIMAL, size, minValue=0.001),
    ]
