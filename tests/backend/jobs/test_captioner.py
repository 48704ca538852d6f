"""The captioner, from files of captions to sentences, on a small untrained encoder."""

import json

import cv2
import geopandas
import numpy as np
import pytest
import shapely
import torch
from training.drawn import ground

import clickchange
from clickchange.imagery.pair import open_pair
from clickchange.jobs.captioning import learned_captions
from clickchange.settings import Settings
from clickchange_training.errors import InputError
from clickchange_training.networks.encoder import Encoder
from clickchange_training.progress import silent
from clickchange_training.source import Box

SIDE, ACROSS = 64, 4
KINDS = [("Nothing has changed.", None), ("A red roof was built.", (1, 0, 0)), ("A pond was dug.", (0, 0, 1))]
BOXES = [Box(x * SIDE, y * SIDE, SIDE, SIDE) for y in range(ACROSS) for x in range(ACROSS)]


def write_scene(folder, seed):
    """Gives both files and each window's sentence."""
    dates, sentences = ground(SIDE * ACROSS, seed), []
    for box, kind in zip(BOXES, np.random.default_rng(seed).permutation(len(BOXES)) % 3, strict=True):
        sentence, colour = KINDS[kind]
        sentences.append(sentence)
        if colour:
            dates[1][box.y + 20 : box.y + 44, box.x + 20 : box.x + 44] = colour
    files = folder / f"before{seed}.png", folder / f"after{seed}.png"
    for file, date in zip(files, dates, strict=True):
        cv2.imwrite(str(file), (10 + 235 * date.clip(0, 1)).astype("uint8")[..., ::-1])
    return files, sentences


def line(box, *sentences):
    return json.dumps({"row": box.y, "col": box.x, "size": box.width, "captions": sentences})


def described(model, files, boxes):
    with open_pair(Settings(before=files[0], after=files[1])) as pair:
        return learned_captions(model, pair, boxes, "cpu", silent)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    torch.manual_seed(0)
    file = tmp_path_factory.mktemp("encoder") / "encoder.safetensors"
    Encoder("test_vit").save(file)
    return file


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene"), 0)


@pytest.mark.filterwarnings("ignore:.crs. was not provided")
def test_a_scene_teaches_sentences_that_hold_on_another(scene, encoder, tmp_path):
    captions, model = tmp_path / "captions.jsonl", tmp_path / "captioner.safetensors"
    captions.write_text("\r\n".join(map(line, BOXES, scene[1])) + "\r\n\r\n", encoding="utf-8-sig")
    clickchange.train(*scene[0], captions=captions, encoder=encoder, steps=60, device="cpu", output=model)
    files, sentences = write_scene(tmp_path, 1)
    assert described(model, files, BOXES) == sentences
    roof = BOXES[sentences.index(KINDS[1][0])]
    assert described(model, files, [roof.grown(-12), Box(roof.x + 4, roof.y + 20, 8, 24)]) == [KINDS[1][0], KINDS[0][0]]
    result, windows = tmp_path / "changes.gpkg", tmp_path / "windows.gpkg"
    geopandas.GeoSeries([shapely.box(10, -30, 30, -10)]).to_file(result, layer="changes")
    clickchange.describe(result, before=files[0], after=files[1], model=model, window=SIDE, output=windows)
    assert sorted(geopandas.read_file(windows).caption) == sorted(sentences)
    with pytest.raises(InputError, match="is a ClickChange encoder"):
        described(encoder, files, BOXES)


def test_a_levir_cc_folder_teaches_its_training_split(scene, encoder, tmp_path):
    root, entries = tmp_path / "data" / "Levir-CC-dataset", []
    for number, (box, sentence) in enumerate(zip(BOXES[:4], scene[1], strict=False)):
        split = "train" if number else "test"
        entries.append({"filename": f"{number}.png", "split": split, "sentences": [{"raw": f" {sentence[:-1]} ."}]})
        for date, file in zip("AB", scene[0], strict=True):
            (folder := root / "images" / split / date).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(folder / f"{number}.png"), cv2.imread(str(file))[: box.bottom, box.x : box.right])
    (root / "LevirCCcaptions.json").write_text(json.dumps({"images": entries}))
    settings = {"encoder": encoder, "steps": 2, "device": "cpu", "output": tmp_path / "model.safetensors"}
    assert "Captioned pictures learned from: 3 of 3." in clickchange.train(root.parent, **settings).notes

    with pytest.raises(InputError, match="leave out --quality"):
        clickchange.train(root, overwrite=True, quality="best", **settings)
    (root / "images" / "train" / "B" / "2.png").unlink()
    with pytest.raises(InputError, match=r"2\.png is missing"):
        clickchange.train(root, overwrite=True, **settings)
    entries[1]["filename"] = "../../test/A/0.png"
    (root / "LevirCCcaptions.json").write_text(json.dumps({"images": entries}))
    with pytest.raises(InputError, match=r"images\.1\.filename"):
        clickchange.train(root, overwrite=True, **settings)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("", "has 1 captioned pictures"),
        ("{", "Line 2 .*Invalid JSON"),
        ('{"row": 0, "size": 64, "captions": ["a"]}', "Line 2 .*col: Field required"),
        (line(BOXES[1], " . "), "a caption needs 1 to"),
        (line(Box(9000, 0, 64, 64), "far away"), "col 9000 .* lies off the ground"),
    ],
)
def test_bad_captions_are_refused(scene, tmp_path, second, message):
    captions = tmp_path / "captions.jsonl"
    captions.write_text(f"{line(BOXES[0], 'a road')}\n{second}")
    with pytest.raises(InputError, match=message):
        clickchange.train(*scene[0], captions=captions, output=tmp_path / "model.safetensors")
    assert list(tmp_path.iterdir()) == [captions]
