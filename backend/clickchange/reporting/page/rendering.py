"""The page, from its template. Everything that is put into it is escaped."""

from datetime import date

import jinja2
import pandas as pd

from clickchange.imagery.pair import AlignedPair
from clickchange.reporting.accuracy.assessment import Assessment
from clickchange.reporting.ground import Ground
from clickchange.reporting.making import Lines, dates_of
from clickchange.reporting.page import charts, pictures
from clickchange.reporting.units import Units, counted, percent
from clickchange_training.progress import Report


def render_page(
    title: str,
    pair: AlignedPair,
    ground: Ground,
    tables: dict[str, pd.DataFrame],
    assessment: Assessment | None,
    making: list[Lines],
    report: Report,
) -> tuple[str, list[str]]:
    """The HTML, and notes."""
    units, transitions = Units.of(ground.grid), tables.get("transitions")
    overview = pictures.overview(pair, ground, charts.map_colours(ground, transitions), report)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": units.figure, "area": units.area, "percent": percent, "counted": counted}
    page = environment.get_template("report.html.jinja").render(
        title=title,
        today=date.today().isoformat(),
        dates=dates_of(pair, ground),
        unit=units.column,
        totals=ground.totals,
        count=len(ground.changes),
        candidates=any(job.get("method") == "candidates" for job in ground.result.jobs),
        assumed=ground.result.covered is None,
        review=tables["review"].set_index("status"),
        overview=overview,
        examples=pictures.examples(pair, ground, overview.view, report),
        colours={"changed": charts.CHANGED, "unchanged": "#8fb8a8", **pictures.HIDDEN_COLOURS},
        bars=charts.size_bars(ground, units) if transitions is None else charts.transition_bars(transitions),
        matrix=None if transitions is None else charts.matrix(transitions),
        transition_label=charts.transition_label,
        check=assessment,
        making=making,
    )
    slow = "The imagery takes too long to read whole, so the map shows none; give it overviews, as gdaladdo does."
    return page, [] if overview.backdrop else [slow]
