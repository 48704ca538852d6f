"""The verbs, and the settings that each one takes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Verb:
    """All names are fields of `Settings`. `writes` are the options that name files to write."""

    help: str
    arguments: tuple[str, ...]
    options: tuple[str, ...]
    writes: tuple[str, ...] = ("output",)
    required: tuple[str, ...] = ("output",)

    @property
    def fields(self) -> tuple[str, ...]:
        return (*self.arguments, *self.writes, *self.options, *(("overwrite",) if self.writes else ()))


_PAIR = ("before", "after")
_IMAGERY = ("bands", "before_bands", "after_bands", "before_crs", "after_crs", "before_nodata", "after_nodata", "mask")
_CLICKS = ("points", "outlines")
_LEARNING = ("complete", "complete_areas", "from_model", "quality", "steps", "seed")
_TRACING = ("area", "threshold", "min_area", "square")

VERBS = {
    "demo": Verb(
        "Generate a synthetic town and take it from clicks to polygons.", (), ("steps", "seed", "device"), required=()
    ),
    "sample": Verb("Generate the synthetic town and its clicks, to try the other verbs on.", (), ("seed",)),
    "run": Verb(
        "Learn from clicks and map every change of their kind: label, train and detect.",
        _PAIR,
        (*_CLICKS, *_LEARNING, *_TRACING, "device", "scheduler", *_IMAGERY),
        writes=("output", "save_model", "probability", "suggestions"),
    ),
    "label": Verb("Outline the object under each click.", _PAIR, (*_CLICKS, "square", "device", *_IMAGERY)),
    "train": Verb(
        "Learn from clicks and save the model.",
        _PAIR,
        (*_CLICKS, *_LEARNING, "device", *_IMAGERY),
        writes=("output", "suggestions"),
    ),
    "detect": Verb(
        "Map change with a saved model.",
        _PAIR,
        ("model", *_CLICKS, *_TRACING, "quality", "device", "scheduler", *_IMAGERY),
        writes=("output", "probability"),
        required=("output", "model"),
    ),
    "trace": Verb("Turn a kept probability raster into polygons again.", ("probability",), (*_CLICKS, *_TRACING)),
    "evaluate": Verb(
        "Score change polygons against the truth.", ("result", "truth"), ("area",), writes=(), required=()
    ),
}
