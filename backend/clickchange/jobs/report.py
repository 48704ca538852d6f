"""`report`: one HTML file about a result, and its tables as CSV."""

from pathlib import Path
from typing import cast

from clickchange.output.staging import Staging, writing
from clickchange.reporting.accuracy.assessment import assess
from clickchange.reporting.accuracy.sample import read_sample
from clickchange.reporting.ground import divide_ground
from clickchange.reporting.making import making_of
from clickchange.reporting.page.rendering import render_page
from clickchange.reporting.result import open_result
from clickchange.reporting.tables import csv_files, make_tables, stage_tables
from clickchange.reporting.units import Units
from clickchange.settings import Settings
from clickchange.summary import Summary
from clickchange_training.progress import Report

USUAL_TITLE = "Change report"


def report(settings: Settings, progress: Report) -> Summary:
    output = cast(Path, settings.output)
    beside = tuple(csv_files(output).values()) if output.name else ()
    with open_result("report", settings, beside) as (pair, result), Staging() as staging:
        ground = divide_ground(result, pair, settings, progress)
        units = Units.of(ground.grid)
        making, notes = making_of(settings, pair, ground)
        assessment = assess(read_sample(settings.answers, ground.grid), ground, pair) if settings.answers else None
        tables = make_tables(ground, assessment)
        title = (settings.title or "").strip() or USUAL_TITLE
        page, page_notes = render_page(title, pair, ground, tables, assessment, making, progress)
        with writing(output):  # a file's name need not be valid text
            staging.path(output).write_text(page, encoding="utf-8", errors="replace")
        stage_tables(output, tables, units, staging)

    files = {"output": output, **{name: file for name, file in csv_files(output).items() if name in tables}}
    summary = Summary(files=files, polygons=len(ground.changes), notes=[*pair.notes, *notes, *page_notes])
    if ground.grid.map_crs is not None:
        summary.changed_m2, summary.not_observed_m2 = ground.totals["changed"], ground.totals["not observed"]
    if assessment is not None:
        summary.notes.append(assessment.sentence(units))
        if assessment.accuracy is not None:
            summary.scores = {name: round(100 * each.value, 2) for name, each in assessment.accuracy.shares.items()}
    return summary
