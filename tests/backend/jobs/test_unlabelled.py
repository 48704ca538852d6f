"""`distill` and `pretrain`, which need no clicks."""

import pytest
from backend.commands import contents

import clickchange
from clickchange_training.model import Model
from clickchange_training.networks.encoder import Encoder


def test_a_best_starter_holds_an_encoder_distilled_on_the_rasters(singles, tmp_path, monkeypatch):
    tiny = Encoder("test_vit", depth=6)
    published, output = tiny.digest, tmp_path / "m.safetensors"
    monkeypatch.setattr(Encoder, "pretrained", lambda name: tiny)
    monkeypatch.setattr("clickchange_training.distillation.EFFORT", {"cpu": (2, 1, 4)})
    summary = clickchange.pretrain(singles / "corner.tif", quality="best", steps=2, device="cpu", output=output)
    model = Model.load(output)
    assert (model.card.starter, model.card.quality, summary.quality) == (True, "best", "best")
    assert Encoder.in_model(model).digest == tiny.digest != published


def test_a_wrong_backbone_is_refused_before_any_pair_is_made(singles, tmp_path):
    events, settings = [], {"quality": "best", "backbone": "no_such_vit", "output": tmp_path / "m.safetensors"}
    with pytest.raises(clickchange.InputError, match="no network"):
        clickchange.pretrain(singles / "corner.tif", progress=events.append, **settings)
    assert {event.stage for event in events} <= {"Opening the imagery"}


@pytest.mark.parametrize(
    ("verb", "rasters", "settings", "cause"),
    [
        ("distill", ["nowhere.tif"], {}, "does not exist"),
        ("distill", ["void.tif"], {}, "void.tif shows no ground"),
        ("distill", ["corner.tif"], {"perturbations": "hail"}, "choose from"),
        ("distill", ["corner.tif"], {"perturbations": "none"}, "perturbations alone"),
        ("distill", ["corner.tif"], {"perturbations": "haze", "surface": "dsm.tif"}, "only relighting"),
        ("distill", ["corner.tif"], {"editor": "."}, "InstructPix2Pix"),
        ("distill", ["corner.tif"], {"backbone": "no_such_vit"}, "no network"),
        ("distill", ["corner.safetensors"], {"output": "corner.safetensors", "overwrite": True}, "is an input"),
        ("pretrain", ["corner.tif"], {"output": "corner.safetensors"}, "add --overwrite"),
        ("pretrain", ["corner.tif", "grey.tif"], {}, "one set of bands"),
        ("pretrain", ["corner.tif"], {"backbone": "test_vit"}, "add --quality best"),
        ("pretrain", ["corner.tif"], {"quality": "best", "encoder": "grey.tif"}, "grey.tif"),
    ],
)
def test_bad_input_is_named_and_touches_no_file(singles, monkeypatch, verb, rasters, settings, cause):
    monkeypatch.chdir(singles)
    before = contents(singles)
    with pytest.raises(clickchange.InputError, match=cause):
        getattr(clickchange, verb)(*rasters, **{"output": "new.safetensors"} | settings)
    assert contents(singles) == before
