"""What a person at a terminal sees: progress bars and the summary."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from clickchange.ranks import is_leader
from clickchange.summary import Summary
from clickchange_training.progress import Progress, Report, silent

_SCORES = {"f1": "F1", "iou": "IoU", "object_f1": "Object F1", "miou": "mIoU", "oa": "OA", "sek": "SeK"}


@contextmanager
def progress_bars(always: bool) -> Iterator[Report]:
    """One bar per stage on standard error. Where that is no terminal: if `always`, a line per quarter of a stage."""
    if not is_leader():
        yield silent
    elif sys.stderr.isatty():
        with _live_bars() as report:
            yield report
    else:
        yield _log_lines() if always else silent


@contextmanager
def _live_bars() -> Iterator[Report]:
    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        progress.TextColumn("{task.fields[message]}", markup=False),
        console=Console(stderr=True),
    )
    tasks: dict[str, progress.TaskID] = {}

    def report(event: Progress) -> None:
        if event.stage not in tasks:
            tasks[event.stage] = bars.add_task(event.stage, total=1.0, message="")
        bars.update(tasks[event.stage], completed=event.fraction, message=event.message)

    with bars:
        yield report


def _log_lines() -> Report:
    shown: set[tuple[str, int]] = set()

    def report(event: Progress) -> None:
        step = (event.stage, int(event.fraction * 4))
        if step not in shown:
            shown.add(step)
            print(f"{event.stage} {event.fraction:4.0%} {event.message}".rstrip(), file=sys.stderr)

    return report


def summary_text(summary: Summary) -> str:
    """The summary as lines for a person."""
    lines = list(summary.notes)
    if summary.polygons is not None:
        lines.append(f"Polygons: {summary.polygons:,}")
    if summary.changed_m2 is not None:
        lines.append(f"Changed: {summary.changed_m2:,.0f} m²")
    if summary.not_observed_m2:
        lines.append(f"Not observed: {summary.not_observed_m2:,.0f} m²")
    if summary.threshold is not None:
        lines.append(f"Threshold: {summary.threshold:.2f}")
    lines += [f"{_SCORES.get(name, name.capitalize())}: {value:.2f}" for name, value in summary.scores.items()]
    lines += [f"Wrote {path}" for path in summary.files.values()]
    return "\n".join([*lines, f"Done in {summary.seconds:.1f} s."])
