"""What the Review page says about each list and each place."""

from __future__ import annotations

from dataclasses import dataclass

from ..session.wording import area_in_words, counted
from ..work.geopackage import Row, Table
from ..work.schema import CANDIDATES, CHANGES, CHECKS, SUGGESTIONS, UNREVIEWED
from ..work.store import Counts


@dataclass(frozen=True)
class Words:
    ending: str
    advice: str
    empty: str = "This list is empty."
    yes: str = "Changed"
    no: str = "Not changed"


_IMPROVE = "That was the last one.\nImprove learns from your answers."
WORDS = {
    CHANGES.name: Words(
        _IMPROVE,
        "Accept keeps this very shape. Skip a scrap of a real change, and click that change instead.",
        yes="Accept",
        no="Reject",
    ),
    SUGGESTIONS.name: Words(_IMPROVE, "Did the spot under the cross change, in the way that you map?"),
    CANDIDATES.name: Words(
        "That was the last one.\nYour answers are now clicks.",
        "A guess from how the images differ, not a result. Your answer becomes a click. Skip a wrong outline.",
        "Press Suggest changes on the Click page.",
    ),
    CHECKS.name: Words(
        "That was the last one.\nThe report works out the accuracy.",
        "Did the very spot under the cross change, in the way that you map? Skip it only if you can't tell. "
        "The result is hidden meanwhile, and these answers teach no model.",
        "Press Check accuracy on the Export page.",
    ),
}


def particulars(table: Table, place: Row) -> list[str]:
    """A point of the accuracy check gives away nothing but the user's own answer."""
    if table is CHECKS:
        return {1: ["you said changed"], 0: ["you said not changed"]}.get(place.values["answer"], [])
    status, confidence, area = (place.values.get(name) for name in ("status", "confidence", "area_m2"))
    state = f"{confidence:.0%} sure" if status == UNREVIEWED and confidence is not None else status
    return [*filter(None, (state, area and area_in_words(area)))]


def tally(table: Table, counts: Counts) -> str:
    if table is CHECKS:
        return f"{counts.answered_checks:,} of {counts.checks:,} answered"
    if table is SUGGESTIONS:
        return f"{counted(counts.suggestions, 'question')} to go"
    if table is CANDIDATES:
        return f"{counted(counts.changed, 'change')} clicked; about 20 are enough"
    return f"{counts.accepted:,} accepted · {counts.rejected:,} rejected · {counts.unreviewed:,} to go"
