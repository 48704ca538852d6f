import os

import numpy as np
import pytest

from clickchange.detection import resume
from clickchange.detection.levels import pack
from clickchange.detection.resume import TileStore
from clickchange_training.source import Box

BOX, OTHER = Box(0, 0, 32, 32), Box(32, 0, 32, 32)
LEVELS = np.random.default_rng(0).integers(0, 255, (32, 32), np.uint8)
PACKED = pack(LEVELS)


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("CLICKCHANGE_CACHE", str(tmp_path))
    return tmp_path / "resume"


def test_tiles_come_back_only_to_the_same_job():
    TileStore("raster", "model").save(BOX, PACKED)
    assert (TileStore("raster", "model").load(BOX) == LEVELS).all()
    assert TileStore("raster", "another model").load(BOX) is None


def test_class_planes_come_back_with_their_levels():
    planes = np.stack([LEVELS, LEVELS % 3, LEVELS % 5])
    TileStore("job").save(BOX, pack(planes))
    assert np.array_equal(TileStore("job").load(BOX), planes)


def test_a_damaged_tile_is_computed_again(root):
    TileStore("job").save(BOX, PACKED)
    (file,) = root.glob("*/*")
    file.write_bytes(PACKED[:-9])
    assert TileStore("job").load(BOX) is None


def test_a_store_that_cannot_be_written_does_not_stop_the_job(root):
    root.write_text("in the way")
    store = TileStore("job")
    store.save(BOX, PACKED)
    assert store.load(BOX) is None


def test_one_jobs_state_is_bounded(monkeypatch):
    monkeypatch.setattr(resume, "JOB_BYTES", len(PACKED))
    TileStore("job").save(BOX, PACKED)
    store = TileStore("job")
    store.save(OTHER, PACKED)
    assert (store.load(BOX) is None, store.load(OTHER) is None) == (False, True)


def test_abandoned_state_goes_by_age_and_by_size(root, monkeypatch):
    TileStore("old").save(BOX, PACKED)
    os.utime(next(root.iterdir()), (0, 0))
    for job in ("one", "two"):
        TileStore(job).save(BOX, PACKED)
    assert len(list(root.iterdir())) == 2
    monkeypatch.setattr(resume, "OTHERS_BYTES", len(PACKED))
    TileStore("three")
    assert len(list(root.iterdir())) == 1
