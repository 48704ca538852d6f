"""`spotcheck`: a stratified random sample of places for the analyst to answer."""

from pathlib import Path
from typing import cast

from clickchange.output.staging import Staging
from clickchange.reporting.accuracy.sample import stage_sample
from clickchange.reporting.accuracy.strata import draw, stratify
from clickchange.reporting.ground import divide_ground
from clickchange.reporting.result import open_result
from clickchange.settings import Settings
from clickchange.summary import Summary
from clickchange_training.errors import InputError
from clickchange_training.progress import Progress, Report

USUAL_SIZE, FEWEST, MOST = 300, 30, 10_000


def spotcheck(settings: Settings, report: Report) -> Summary:
    source, output, size = cast(Path, settings.result), cast(Path, settings.output), settings.size or USUAL_SIZE
    if not FEWEST <= size <= MOST:
        raise InputError(f"--size can't be {size}; a spot check has {FEWEST} to {MOST:,} places.")
    with open_result("spotcheck", settings) as (pair, result), Staging() as staging:
        ground = divide_ground(result, pair, settings, report)
        report(Progress("Sampling", 0))
        strata = stratify(ground)
        if not strata:
            raise InputError(f"None of the ground of {source} was observed, so there is nothing to check.")
        stage_sample(
            output, draw(strata, ground.grid, size, settings.seed), strata, source.name, pair, ground.grid, staging
        )
        report(Progress("Sampling", 1))
    advice = (
        f"Drew {size:,} places. In the order of `sample_id`, set `answer` to 1 where the ground under the point "
        "changed and to 0 where it did not; then give the file to `report --answers`."
    )
    return Summary(files={"output": output}, notes=[*pair.notes, advice])
