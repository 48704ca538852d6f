"""One module per verb, each with a function of that name. A module is imported only when its verb is called."""

import time
from importlib import import_module

from clickchange.settings import Settings, option_name
from clickchange.summary import Summary
from clickchange.verbs import VERBS
from clickchange_training.errors import InputError
from clickchange_training.progress import Report


def execute(verb: str, settings: Settings, report: Report) -> Summary:
    """Do a job. Fields that don't concern the verb are ignored; bad input is refused before any long work."""
    started = time.perf_counter()
    if verb not in VERBS:
        raise InputError(f"There is no verb {verb!r}; use one of {', '.join(VERBS)}.")
    spec = VERBS[verb]
    for name in (*spec.arguments, *spec.required):
        if getattr(settings, name) is None and name not in spec.optional:
            shown = name.upper() if name in spec.arguments else option_name(name)
            raise InputError(f"`{verb}` needs {shown}; name that file.")
    own = Settings(**{name: getattr(settings, name) for name in settings.model_fields_set & {*spec.fields}})
    summary: Summary = getattr(import_module(f"{__name__}.{verb}"), verb)(own, report)
    summary.notes = list(dict.fromkeys(summary.notes))
    summary.seconds = time.perf_counter() - started
    return summary
