"""`pretrain`: from single-date imagery to a model that `--from-model` can start from."""

from collections.abc import Sequence

from clickchange.imagery.pair import AlignedPair
from clickchange.imagery.singles import open_rasters
from clickchange.jobs.inputs import open_model
from clickchange.jobs.learning import method_for, stage_model
from clickchange.output.checks import check_outputs
from clickchange.output.staging import Staging
from clickchange.ranks import is_leader
from clickchange.settings import Settings
from clickchange.summary import Summary
from clickchange_training.errors import InputError
from clickchange_training.progress import Report
from clickchange_training.weights import require_weights


def pretrain(settings: Settings, report: Report) -> Summary:
    if settings.quality != "best" and (settings.encoder or settings.backbone):
        raise InputError("Only the best detector holds an encoder; add --quality best, or name no encoder or backbone.")
    outputs = check_outputs("pretrain", settings)
    open_model(settings)
    with open_rasters(settings, report) as (rasters, notes):
        _check_bands(rasters)
        require_weights()
        with method_for(settings, *rasters, weather=True) as method:
            from clickchange_training.pretraining import starter

            learned = starter.pretrain(
                rasters, method, steps=settings.steps, device=settings.device, seed=settings.seed, report=report
            )
    if not is_leader():
        return Summary()
    with Staging() as staging:
        stage_model(learned.model, outputs["output"], staging)
    return Summary(files=outputs, quality=settings.quality, notes=[*notes, *learned.notes])


def _check_bands(rasters: Sequence[AlignedPair]) -> None:
    for other in rasters:
        if other.bands != rasters[0].bands:
            first, second = (f"{each.files[0]} has {', '.join(each.bands)}" for each in (rasters[0], other))
            raise InputError(f"A model has one set of bands, but {first} and {second}; choose some with --bands.")
