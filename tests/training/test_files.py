"""Model files, the cache and the pretrained weights."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file
from training.drawn import Pair, ground

from clickchange_training import cache, model, weights
from clickchange_training.errors import InputError
from clickchange_training.model import Card, Model

CARD = Card(("red", "green", "blue"), (0, 1, 2), scale=2, pixel_size=1, threshold=0.5, min_pixels=9)
MODEL = Model(CARD, {"weight": np.arange(99, dtype="float32")})


def test_a_model_comes_back_whole(tmp_path):
    MODEL.save(tmp_path / "m")
    loaded = Model.load(tmp_path / "m")
    assert loaded.card == CARD
    np.testing.assert_array_equal(loaded.weights["weight"], MODEL.weights["weight"])


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b[:-1] + b"\1", lambda b: b"", lambda b: b"PK" + b])
def test_a_damaged_model_is_refused(tmp_path, damage):
    MODEL.save(tmp_path / "m")
    (tmp_path / "m").write_bytes(damage((tmp_path / "m").read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        Model.load(tmp_path / "m")


def test_foreign_and_newer_models_are_refused(tmp_path, monkeypatch):
    save_file(MODEL.weights, tmp_path / "foreign")
    with pytest.raises(InputError, match="not a ClickChange model"):
        Model.load(tmp_path / "foreign")
    with monkeypatch.context() as patch:
        patch.setattr(model, "FORMAT_VERSION", model.FORMAT_VERSION + 1)
        MODEL.save(tmp_path / "newer")
    with pytest.raises(InputError, match="newer"):
        Model.load(tmp_path / "newer")


def test_a_model_keeps_its_pixel_size_and_its_bands():
    assert CARD.scale_for(Pair(*ground(8, 0), pixel_size=0.25)) == 4
    assert replace(CARD, pixel_size=None).scale_for(Pair(*ground(8, 0), pixel_size=0.25)) == 2
    with pytest.raises(InputError, match="red, green, blue, nir"):
        CARD.scale_for(Pair(*ground(8, 0, bands=4), pixel_size=1))


def test_the_cache_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setenv("CLICKCHANGE_CACHE", str(tmp_path))
    for key in "abc":
        cache.keep(key, {"x": np.zeros(1000, "uint8")})
    for path in (tmp_path / "arrays").iterdir():
        os.utime(path, (1, 1))
    cache.recall("a")
    cache.trim(1500)
    assert [cache.recall(key) is not None for key in "abc"] == [True, False, False]


def test_a_copied_folder_of_weights_serves_offline(tmp_path, monkeypatch):
    weights.copy_weights(tmp_path)
    monkeypatch.setenv("CLICKCHANGE_WEIGHTS", str(tmp_path))
    assert weights.folder_of(weights.SAM2).parent == tmp_path
    (weights.folder_of(weights.RESNET) / "model.safetensors").unlink()
    with pytest.raises(InputError, match="lacks resnet18"):
        weights.require_weights()


def test_cached_weights_need_no_network_and_missing_ones_say_so(tmp_path):
    weights.require_weights()
    command = [sys.executable, "-c", "from clickchange_training import weights; weights.require_weights()"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    assert subprocess.run(command, env=offline).returncode == 0
    empty = subprocess.run(command, env=offline | {"HF_HUB_CACHE": str(tmp_path)}, capture_output=True, text=True)
    assert "InputError: The weights of facebook/sam2.1-hiera-tiny could not be downloaded" in empty.stderr


def test_detection_on_the_cpu_imports_neither_torch_nor_telemetry():
    check = "import sys, clickchange_training.runtime.predict, clickchange_training.runtime.cpu; "
    check += "print([name for name in ('torch', 'openvino_telemetry') if sys.modules.get(name)])"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"
