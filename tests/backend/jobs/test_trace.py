import json
import subprocess
import sys

import numpy as np
import pytest
import rasterio
import shapely
from backend.fields import TRANSFORM, grid_of, painted, read_changes, write_features, write_probability

import clickchange
from clickchange import InputError
from clickchange.vectors.verdicts import Verdict

GRID = grid_of((256, 256))
SURE, FAINT, MISSED, FALSE = (shapely.box(x, 100, x + 30, 130) for x in (10, 70, 130, 190))
PROBABILITY = painted([SURE, FALSE], GRID.shape, 2) + 0.4 * painted([FAINT], GRID.shape, 2)
VERDICTS = [Verdict(145, 115, True, MISSED), Verdict(205, 115, False, FALSE)]


@pytest.fixture
def kept(tmp_path):
    return write_probability(tmp_path / "p.tif", PROBABILITY, scale=2, verdicts=VERDICTS)


def found(kept, **settings):
    output = kept.with_name("c.gpkg")
    clickchange.trace(kept, output=output, overwrite=True, **settings)
    union = GRID.to_pixels(read_changes(output).union_all())
    return [each for each in (SURE, FAINT, MISSED, FALSE) if (union & each).area > 0.8 * each.area]


def test_the_raster_holds_probabilities_on_the_working_grid(kept):
    with rasterio.open(kept) as raster:
        assert (raster.res, raster.bounds.left, raster.bounds.top) == ((1, 1), TRANSFORM.c, TRANSFORM.f)
        assert raster.read(1) == pytest.approx(PROBABILITY, abs=0.002)


def test_another_threshold_keeps_the_users_word(kept):
    assert found(kept) == [SURE, MISSED]
    assert found(kept, threshold=0.2) == [SURE, FAINT, MISSED]


def test_new_points_replace_the_old_and_known_ones_keep_their_outlines(kept, tmp_path):
    points = write_features(tmp_path / "points.shp", shapely.points([(145, 115), (20, 110)]), change=[1, 0])
    assert found(kept, points=points) == [MISSED, FALSE]


def test_the_area_clips_detections_but_not_what_the_user_drew(kept, tmp_path):
    area = write_features(tmp_path / "area.gpkg", [shapely.box(20, 0, 80, 256)])
    outlines = write_features(tmp_path / "outlines.gpkg", [FAINT, MISSED])
    clickchange.trace(kept, output=tmp_path / "c.gpkg", area=area, outlines=outlines, square=True)
    rows = read_changes(tmp_path / "c.gpkg").set_index("status").geometry
    assert GRID.to_pixels(rows["accepted"]).equals(FAINT)
    assert GRID.to_pixels(rows["unreviewed"]).bounds == pytest.approx((20, 100, 40, 130), abs=0.5)


def test_a_raster_of_one_area_is_traced_there_only(tmp_path):
    kept = write_probability(tmp_path / "p.tif", PROBABILITY, scale=2, area=shapely.box(180, 90, 230, 140))
    assert found(kept) == [FALSE]
    with pytest.raises(InputError, match="does not cover"):
        found(kept, area=write_features(tmp_path / "area.gpkg", [SURE]))


def test_a_newer_foreign_or_truncated_raster_is_refused(kept, tmp_path):
    whole = kept.read_bytes()
    with rasterio.open(kept, "r+") as raster:
        raster.update_tags(ns="CLICKCHANGE", scene=json.dumps({"format": 99}))
    with pytest.raises(InputError, match="newer ClickChange"):
        found(kept)
    with rasterio.open(kept, "w", "GTiff", 8, 8, 1, transform=TRANSFORM, dtype="float32") as raster:
        raster.write(np.ones((1, 8, 8), "float32"))
    for content in (kept.read_bytes(), whole[: len(whole) // 2]):
        kept.write_bytes(content)
        with pytest.raises(InputError, match="damaged or not ClickChange's"):
            found(kept)


def test_trace_loads_no_network_library(kept):
    code = (
        "import sys, clickchange; clickchange.trace(sys.argv[1], output=sys.argv[2]);"
        "print({'torch', 'openvino'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, kept, kept.with_name("c.shp")], text=True) == "set()\n"
