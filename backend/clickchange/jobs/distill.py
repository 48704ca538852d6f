"""`distill`: from unlabelled imagery to an encoder that ignores light and weather."""

from clickchange.imagery.singles import open_rasters
from clickchange.imagery.surface import weather_for
from clickchange.output.checks import check_outputs
from clickchange.output.staging import Staging, writing
from clickchange.ranks import is_leader
from clickchange.settings import Settings
from clickchange.summary import Summary
from clickchange_training.errors import InputError
from clickchange_training.perturbation.kinds import kinds_named
from clickchange_training.progress import Report


def distill(settings: Settings, report: Report) -> Summary:
    if not kinds_named(settings.perturbations) and not settings.editor:
        raise InputError("Distillation learns from perturbations alone; name some with --perturbations.")
    outputs = check_outputs("distill", settings)
    with open_rasters(settings, report) as (rasters, notes), weather_for(settings, *rasters) as weather:
        from clickchange_training import distillation
        from clickchange_training.devices import choose_device
        from clickchange_training.networks.encoder import Encoder

        device, fallback = choose_device(settings.device)
        encoder = Encoder.pretrained(settings.backbone)
        published = encoder.digest
        distillation.distill(
            encoder, rasters, weather, steps=settings.steps, device=device, seed=settings.seed, report=report
        )
    if not is_leader():
        return Summary()
    if encoder.digest == published:
        notes.append("Distillation made the encoder worse at telling places apart, so the published one was saved.")
    with Staging() as staging, writing(outputs["output"]):
        encoder.save(staging.path(outputs["output"]))
    return Summary(files=outputs, notes=[*notes, *fallback, *weather.notes])
