"""The real InstructPix2Pix code, on a tiny pipeline with random weights."""

import shutil

import diffusers
import numpy as np
import pytest
import torch
import transformers
from training.drawn import Pair, ground, mask_of, squares

from clickchange_training.errors import InputError
from clickchange_training.perturbation import editing
from clickchange_training.perturbation.pipelines import find_pipeline, load_pipeline
from clickchange_training.perturbation.weather import Weather
from clickchange_training.source import Box

BOX = Box(0, 0, 128, 128)
HOUSES = squares(128, 16, 4)


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipeline")
    sizes = {"block_out_channels": (8, 8), "norm_num_groups": 4, "layers_per_block": 1}
    words = {word: index for index, word in enumerate(["<|startoftext|>", "<|endoftext|>", *"abcdefghiklmnorstuvwyz"])}
    text = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "num_hidden_layers": 1}
    diffusers.StableDiffusionInstructPix2PixPipeline(
        unet=diffusers.UNet2DConditionModel(
            sample_size=16,
            in_channels=8,
            down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
            up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
            cross_attention_dim=8,
            attention_head_dim=2,
            **sizes,
        ),
        vae=diffusers.AutoencoderKL(
            down_block_types=("DownEncoderBlock2D",) * 2, up_block_types=("UpDecoderBlock2D",) * 2, **sizes
        ),
        text_encoder=transformers.CLIPTextModel(
            transformers.CLIPTextConfig(vocab_size=len(words), bos_token_id=0, eos_token_id=1, **text)
        ),
        tokenizer=transformers.CLIPTokenizer(vocab=words, merges=[], model_max_length=77),
        scheduler=diffusers.EulerAncestralDiscreteScheduler(),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    ).save_pretrained(folder)
    return str(folder)


@pytest.fixture(autouse=True)
def every_window_is_edited(monkeypatch, tmp_path):
    monkeypatch.setitem(editing.EFFORT, "cpu", (1, 2, 0.5))
    monkeypatch.setenv("CLICKCHANGE_CACHE", str(tmp_path / "cache"))


def village(houses=HOUSES):
    picture = ground(128, 0, 4)[0]
    picture[mask_of(128, houses, 16)] = 0.9
    source = Pair(picture, picture, 0.5)
    return source, torch.from_numpy(source.read(BOX).after[None])


def test_an_edit_that_invents_ground_is_thrown_out_and_never_made_twice(pipeline, monkeypatch):
    source, clean = village()
    weather = Weather((), editor=pipeline)
    assert torch.equal(weather(clean, source, [BOX], 1), clean)
    assert "1 edits; 1 moved" in weather.notes[0]

    monkeypatch.setattr(editing, "load_pipeline", lambda *_: pytest.fail("the edit was not cached"))
    monkeypatch.setattr(editing, "same_ground", lambda *_: True)
    edited = Weather((), editor=pipeline)(clean, source, [BOX], 1)
    assert (edited - clean)[:, :3].abs().mean() > 0.02
    assert torch.equal(edited[:, 3], clean[:, 3])


def test_fog_keeps_the_ground_but_one_house_more_or_fewer_or_a_shift_does_not():
    photo, fewer = village()[1][0, :3], village(HOUSES[1:])[1][0, :3]
    assert editing.same_ground(photo, 0.4 * photo + torch.linspace(0.3, 0.5, 128))
    assert not editing.same_ground(photo, fewer)
    assert not editing.same_ground(fewer, photo)
    assert not editing.same_ground(photo, photo.roll(5, 2))
    assert not editing.same_ground(photo, torch.zeros_like(photo))


def test_what_is_no_such_pipeline_is_named(pipeline, tmp_path):
    with pytest.raises(InputError, match="could not be read"):
        find_pipeline(str(tmp_path))
    (tmp_path / "model_index.json").write_text('{"_class_name": "StableDiffusionPipeline"}')
    with pytest.raises(InputError, match="another kind"):
        find_pipeline(str(tmp_path))
    copy = shutil.copytree(pipeline, tmp_path / "copy")
    whole = find_pipeline(str(copy))
    next(copy.glob("unet/*.safetensors")).write_bytes(np.zeros(9).tobytes())
    assert find_pipeline(str(copy)) != whole
    with pytest.raises(InputError, match="whole safetensors"):
        load_pipeline(str(copy), "cpu")
