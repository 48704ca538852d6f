"""The verbs, and the settings that each one takes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Verb:
    """All names are fields of `Settings`. `writes` are the options that name files to write.

    The `optional` ones among the arguments may be left out.
    """

    help: str
    arguments: tuple[str, ...]
    options: tuple[str, ...]
    writes: tuple[str, ...] = ("output",)
    required: tuple[str, ...] = ("output",)
    optional: tuple[str, ...] = ()

    @property
    def fields(self) -> tuple[str, ...]:
        return (*self.arguments, *self.writes, *self.options, *(("overwrite",) if self.writes else ()))


_PAIR = ("before", "after")
IMAGERY = ("bands", "before_bands", "after_bands", "before_crs", "after_crs", "before_nodata", "after_nodata", "mask")
_CLICKS = ("points", "outlines")
_WEATHER = ("backbone", "perturbations", "surface", "editor")
_LEARNING = ("complete", "complete_areas", "from_model", "quality", "encoder", *_WEATHER, "steps", "seed")
_TRACING = ("area", "threshold", "min_area", "square")

VERBS = {
    "demo": Verb(
        "Generate a synthetic town and take it from clicks to polygons.", (), ("steps", "seed", "device"), required=()
    ),
    "sample": Verb("Generate the synthetic town and its clicks, to try the other verbs on.", (), ("seed",)),
    "run": Verb(
        "Learn from clicks and map every change of their kind: label, train and detect.",
        _PAIR,
        (*_CLICKS, *_LEARNING, *_TRACING, "device", "scheduler", *IMAGERY),
        writes=("output", "save_model", "probability", "suggestions"),
    ),
    "label": Verb("Outline the object under each click.", _PAIR, (*_CLICKS, "square", "device", *IMAGERY)),
    "train": Verb(
        "Learn from clicks, masks, captions or a data set's folder, and save the model.",
        _PAIR,
        (*_CLICKS, "masks", "classes", "captions", *_LEARNING, "device", *IMAGERY),
        writes=("output", "suggestions"),
        optional=("after",),
    ),
    "detect": Verb(
        "Map change with a saved model, or without one suggest ranked candidates.",
        _PAIR,
        ("model", "encoder", *_CLICKS, *_TRACING, "quality", "device", "scheduler", *IMAGERY),
        writes=("output", "probability"),
    ),
    "trace": Verb("Turn a kept probability raster into polygons again.", ("probability",), (*_CLICKS, *_TRACING)),
    "evaluate": Verb(
        "Score change polygons against the truth.", ("result", "truth"), ("area", "classes"), writes=(), required=()
    ),
    "distill": Verb(
        "Teach an encoder, without labels, to ignore light and weather in your imagery.",
        ("rasters",),
        (*_WEATHER, "steps", "seed", "device", "bands"),
    ),
    "pretrain": Verb(
        "Make a starting model from synthetic changes in single-date imagery.",
        ("rasters",),
        ("quality", "encoder", *_WEATHER, "steps", "seed", "device", "bands"),
    ),
    "describe": Verb(
        "Say in a sentence what changed in each polygon or window.",
        ("result",),
        ("window", "model", *_PAIR, "area", "device", *IMAGERY),
    ),
    "spotcheck": Verb(
        "Draw a stratified random sample of places, whose answers measure a result's accuracy.",
        ("result",),
        (*_PAIR, "size", "seed", "area", *IMAGERY),
        required=("output", *_PAIR),
    ),
    "report": Verb(
        "Write a result's map, totals and accuracy as one HTML file, and its tables as CSV.",
        ("result",),
        (*_PAIR, *_CLICKS, "model", "answers", "title", "area", *IMAGERY),
        required=("output", *_PAIR),
    ),
}
