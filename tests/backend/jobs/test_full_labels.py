"""`train` on a mask and on a data set's folder."""

import shutil

import pytest

import clickchange
from clickchange.synthetic.scene import CLASSES
from clickchange_training.model import Model
from clickchange_training.networks.encoder import Encoder


def test_a_mask_of_classes_trains_a_best_model_that_detects(town, tmp_path):
    model, changes = tmp_path / "model.safetensors", tmp_path / "changes.gpkg"
    Encoder("test_vit").save(encoder := tmp_path / "encoder.safetensors")
    truth = town.write_class_truth(tmp_path / "classes.tif")
    settings = {"masks": truth, "classes": CLASSES, "quality": "best", "encoder": encoder, "steps": 60}
    clickchange.train(town.before, town.after, output=model, device="cpu", **settings)
    assert clickchange.detect(town.before, town.after, model=model, output=changes, device="cpu").quality == "best"
    assert clickchange.evaluate(changes, truth, classes=CLASSES).scores["fscd"] > 60


def test_a_folder_trains_a_model(town, tmp_path):
    for name, file in (("A", town.before), ("B", town.after), ("label", town.truth)):
        (tmp_path / "set" / name).mkdir(parents=True)
        shutil.copyfile(file, tmp_path / "set" / name / "1.tif")
    summary = clickchange.train(tmp_path / "set", output=tmp_path / "model.safetensors", steps=2, device="cpu")
    assert Model.load(summary.files["output"]).card.bands[0] == "red"
    assert summary.notes[0].startswith("Pairs used")


def test_clicks_need_both_dates(town, tmp_path):
    with pytest.raises(clickchange.InputError, match="needs AFTER"):
        clickchange.train(town.before, points=town.clicks, output=tmp_path / "model.safetensors")
