"""The verbs as functions.

Keyword arguments are the fields of `Settings`. `progress` is a function that gets `Progress` events, or True for
progress bars; by default they show when standard error is a terminal. Bad input raises `InputError`.
"""

from os import PathLike

from clickchange.console import progress_bars
from clickchange.jobs import execute
from clickchange.settings import Settings, parse_settings
from clickchange.summary import Summary
from clickchange.verbs import VERBS
from clickchange_training.errors import InputError
from clickchange_training.progress import Report, silent

File = str | PathLike[str]
Watcher = Report | bool | None


def run(before: File, after: File, *, progress: Watcher = None, **settings: object) -> Summary:
    """Learn from `points` and write every change of their kind to `output`."""
    return call("run", {"before": before, "after": after, **settings}, progress)


def label(before: File, after: File, *, progress: Watcher = None, **settings: object) -> Summary:
    """Write the outline of the object under each of `points` to `output`."""
    return call("label", {"before": before, "after": after, **settings}, progress)


def train(before: File, after: File | None = None, *, progress: Watcher = None, **settings: object) -> Summary:
    """Learn from `points`, `masks` or `captions`, or from a data set's folder alone, and save the model as `output`."""
    return call("train", {"before": before, "after": after, **settings}, progress)


def detect(before: File, after: File, *, progress: Watcher = None, **settings: object) -> Summary:
    """Write the changes that `model` finds to `output`; without a model, ranked candidates."""
    return call("detect", {"before": before, "after": after, **settings}, progress)


def trace(probability: File, *, progress: Watcher = None, **settings: object) -> Summary:
    """Write the polygons of a probability raster, kept by `run` or `detect`, to `output`."""
    return call("trace", {"probability": probability, **settings}, progress)


def evaluate(result: File, truth: File, *, progress: Watcher = None, **settings: object) -> Summary:
    """Score `result` against `truth`; see the summary's `scores`."""
    return call("evaluate", {"result": result, "truth": truth, **settings}, progress)


def distill(*rasters: File, progress: Watcher = None, **settings: object) -> Summary:
    """Teach an encoder to ignore light and weather in these rasters, and save it as `output`."""
    return call("distill", {"rasters": rasters, **settings}, progress)


def pretrain(*rasters: File, progress: Watcher = None, **settings: object) -> Summary:
    """Train on synthetic changes in these rasters, and save a model for `from_model` as `output`."""
    return call("pretrain", {"rasters": rasters, **settings}, progress)


def describe(result: File, *, progress: Watcher = None, **settings: object) -> Summary:
    """Write `result` to `output` with a `caption` for each polygon, or for each `window`."""
    return call("describe", {"result": result, **settings}, progress)


def spotcheck(result: File, *, progress: Watcher = None, **settings: object) -> Summary:
    """Write a stratified random sample of places to `output`, to be answered for `report`."""
    return call("spotcheck", {"result": result, **settings}, progress)


def report(result: File, *, progress: Watcher = None, **settings: object) -> Summary:
    """Write an HTML report on `result` to `output`, and its tables beside it."""
    return call("report", {"result": result, **settings}, progress)


def demo(output: File | None = None, *, progress: Watcher = None, **settings: object) -> Summary:
    """Generate a synthetic town in the folder `output` and take it from clicks to polygons."""
    return call("demo", {"output": output, **settings}, progress)


def sample(output: File, *, progress: Watcher = None, **settings: object) -> Summary:
    """Write the synthetic town's rasters, clicks and truth in the folder `output`."""
    return call("sample", {"output": output, **settings}, progress)


def call(verb: str, fields: dict[str, object], progress: Watcher) -> Summary:
    """Run any verb on a user's values."""
    for name in fields:
        if name in Settings.model_fields and name not in VERBS[verb].fields:
            raise InputError(f"`{verb}` has no use for `{name}`; leave it out.")
    settings = parse_settings(fields)
    if callable(progress):
        return execute(verb, settings, progress)
    if progress is False:
        return execute(verb, settings, silent)
    with progress_bars(always=bool(progress)) as bars:
        return execute(verb, settings, bars)
