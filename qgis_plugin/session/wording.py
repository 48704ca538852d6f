"""Numbers and classes as the user reads them."""

from __future__ import annotations

from ..work.classes import Transition


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def transition_in_words(transition: Transition) -> str:
    return " → ".join(name or "?" for name in transition)


def area_in_words(square_metres: float) -> str:
    if square_metres < 100_000:
        return f"{square_metres:,.0f} m²"
    if square_metres < 10_000_000:
        return f"{square_metres / 10_000:,.1f} ha"
    return f"{square_metres / 1_000_000:,.1f} km²"


def time_in_words(seconds: float) -> str:
    if seconds < 55:
        return f"about {max(10, round(seconds / 10) * 10)} s"
    if seconds < 90 * 60:
        return f"about {round(seconds / 60)} min"
    return f"about {round(seconds / 3600):,} h"
