import numpy as np
import pytest
from huggingface_hub.utils import httpx
from safetensors.numpy import save

from clickchange_training import weights
from clickchange_training.errors import InputError


def test_weights_that_were_cut_short_on_their_way_to_an_offline_site_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("CLICKCHANGE_WEIGHTS", str(tmp_path))
    folder, content = tmp_path / weights.SAM2.name, save({"weight": np.ones(100)})
    folder.mkdir()
    (folder / "config.json").write_text("{}")
    (folder / "model.safetensors").write_bytes(content)
    assert weights.folder_of(weights.SAM2) == folder
    (folder / "model.safetensors").write_bytes(content[:-1])
    with pytest.raises(InputError, match="or part of it"):
        weights.folder_of(weights.SAM2)


def test_a_proxy_that_refuses_the_download_is_a_sentence(monkeypatch):
    def refused(*_, **__):
        raise httpx.ProxyError("407 Proxy Authentication Required")

    monkeypatch.delenv("CLICKCHANGE_WEIGHTS", raising=False)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", refused)
    with pytest.raises(InputError, match="could not be downloaded"):
        weights.require_weights()
