"""`distill` and `pretrain`, which need no clicks."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import rasterio
from backend.commands import contents
from backend.imagery.rasters import write

import clickchange
from clickchange_training.encoder import Encoder
from clickchange_training.model import Model

TWO_RANKS = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
TWO_RANKS += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "-m", "clickchange"]


@pytest.fixture(scope="module")
def folder(town, tmp_path_factory):
    folder = tmp_path_factory.mktemp("singles")
    with rasterio.open(town.after) as after:
        pixels = after.read()[:, :160, :160]
    shutil.copy(write(folder / "corner.tif", pixels), folder / "corner.safetensors")
    write(folder / "grey.tif", pixels[:1])
    write(folder / "dsm.tif", pixels[:1].astype("float32") / 20)
    write(folder / "void.tif", np.zeros_like(pixels))
    return folder


def under_torchrun(output, *arguments):
    options = ["--steps", "2", "--device", "cpu", "-o", output, "--json"]
    printed = subprocess.check_output([*TWO_RANKS, *arguments, *options], text=True)
    assert json.loads(printed)["files"] == {"output": str(output)}
    assert list(output.parent.iterdir()) == [output]
    return output


def test_two_ranks_distil_rasters_of_unlike_bands_and_one_writes(folder, tmp_path):
    rasters = folder / "corner.tif", folder / "grey.tif"
    output = under_torchrun(tmp_path / "e.safetensors", "distill", *rasters, "--surface", folder / "dsm.tif")
    assert Encoder.load(output).digest != Encoder.pretrained().digest


def test_two_ranks_pretrain_and_one_writes(folder, tmp_path):
    card = Model.load(under_torchrun(tmp_path / "m.safetensors", "pretrain", folder / "corner.tif")).card
    assert (card.starter, card.quality, card.bands) == (True, "fast", ("red", "green", "blue"))
    assert card.pixel_size == pytest.approx(0.75, rel=0.01)


def test_a_best_starter_holds_an_encoder_distilled_on_the_rasters(folder, tmp_path, monkeypatch):
    tiny = Encoder("test_vit", depth=6)
    published, output = tiny.digest, tmp_path / "m.safetensors"
    monkeypatch.setattr(Encoder, "pretrained", lambda name: tiny)
    monkeypatch.setattr("clickchange_training.distillation.EFFORT", {"cpu": (2, 1, 4)})
    clickchange.pretrain(folder / "corner.tif", quality="best", steps=2, device="cpu", output=output)
    model = Model.load(output)
    assert (model.card.starter, model.card.quality) == (True, "best")
    assert Encoder.in_model(model).digest == tiny.digest != published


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
def test_bad_input_is_named_and_touches_no_file(folder, monkeypatch, verb, rasters, settings, cause):
    monkeypatch.chdir(folder)
    before = contents(folder)
    with pytest.raises(clickchange.InputError, match=cause):
        getattr(clickchange, verb)(*rasters, **{"output": "new.safetensors"} | settings)
    assert contents(folder) == before
