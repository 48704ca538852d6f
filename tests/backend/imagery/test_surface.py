"""Surface models, and rasters read without a pair."""

import numpy as np
import pytest
from affine import Affine
from backend.imagery.rasters import SIZE, difference, whole, write, write_projected

from clickchange import InputError
from clickchange.imagery import singles
from clickchange.imagery.pair import open_single
from clickchange.imagery.surface import weather_for
from clickchange.settings import Settings
from clickchange.synthetic.scene import TRANSFORM
from clickchange_training.progress import silent
from clickchange_training.source import Box, Patch

BOX = Box(40, 20, 100, 100)  # at scale 2
HILL = (200 + 30 * np.outer(np.sin(np.arange(SIZE) / 50), np.cos(np.arange(SIZE) / 70)))[None].astype("float32")
WANTED = HILL[0, 40:240, 80:280].reshape(100, 2, 100, 2).mean((1, 3))


def heights(scene, surface, box=BOX):
    with scene.open() as pair, weather_for(Settings(surface=surface), pair) as weather:
        return weather.surface.heights(pair, box, 2)


@pytest.mark.parametrize(
    "saved",
    [
        lambda path: write(path, HILL),
        lambda path: write(path, HILL[:, 1::3, 1::3], TRANSFORM @ Affine.scale(3)),
        lambda path: write(path, HILL.round().astype("int16")),
        lambda path: write(path, HILL, Affine.identity(), None),
        lambda path: write_projected(path, HILL, "EPSG:4326"),
        lambda path: write_projected(path, HILL / 0.3048, "+proj=utm +zone=32 +datum=WGS84 +units=ft"),
    ],
    ids=["on the grid", "coarser", "whole metres", "a plain picture", "in degrees", "in feet"],
)
def test_a_surface_gives_the_same_metres_however_it_is_stored(scene, saved):
    assert heights(scene, saved(scene.folder / "dsm.tif")) == pytest.approx(WANTED, abs=0.6)


@pytest.mark.parametrize(("value", "declared"), [(0, 0), (-9999, None), (np.nan, None), (3e38, None)])
def test_gaps_in_a_surface_are_unknown(scene, value, declared):
    gappy = HILL.copy()
    gappy[:, 100:120, 100:120] = value
    found = heights(scene, surface := write(scene.folder / "dsm.tif", gappy, nodata=declared))
    assert np.isnan(found[30:40, 10:20]).all()
    assert np.isnan(found).sum() == 100
    assert heights(scene, surface, Box(-500, 0, 64, 64)) is None


def test_a_surface_that_cannot_serve_is_refused(scene):
    far = write(scene.folder / "far.tif", HILL, TRANSFORM @ Affine.translation(9000, 0))
    plain = write(scene.folder / "plain.tif", HILL[:, :99], Affine.identity(), None)
    for surface, cause in (
        (far, "none of the imagery"),
        (plain, "not georeferenced"),
        (scene.files["after"], "3 bands"),
    ):
        with pytest.raises(InputError, match=cause):
            heights(scene, surface)


def test_a_date_alone_is_normalised_nearly_as_in_its_pair(town, clean):
    with open_single(town.before, None) as before, open_single(town.after, None) as after:
        assert difference(Patch(whole(before).after, whole(after).after, clean.valid), clean) < 0.05


def test_of_very_many_rasters_some_are_drawn_whatever_their_order(scene, monkeypatch):
    monkeypatch.setattr(singles, "MOST_RASTERS", 2)
    paths = [write(scene.folder / f"{i}.tif", scene.after[:, 64 * i : 64 * i + 64, :64]) for i in range(4)]

    def opened(rasters):
        with singles.open_rasters(Settings(rasters=rasters), silent) as (sources, notes):
            return [source.fingerprint for source in sources], notes

    assert opened(paths) == opened(paths[::-1] + paths)
    assert len(opened(paths)[0]) == 2
    assert "2 of the 4" in opened(paths)[1][0]
