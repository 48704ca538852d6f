"""Previews with the real SAM2, asked in a CRS that is not the imagery's."""

import pytest
import shapely
from pyproj import Transformer

from clickchange.synthetic.scene import CRS, write_town
from clickchange.worker.previews import Previews
from clickchange_training.errors import InputError


def test_the_outline_under_a_point_comes_back_in_the_callers_crs(tmp_path):
    town = write_town(tmp_path, 256)
    to_degrees = Transformer.from_crs(CRS, 4326, always_xy=True).transform
    house = shapely.transform(town.changes["construction"][0], to_degrees, interleaved=False)
    pair = {"before": str(town.before), "after": str(town.after), "crs": "EPSG:4326", "device": "cpu"}
    previews = Previews()
    view = previews.encode(pair | {"extent": house.buffer(0.002).bounds})["view"]

    found = previews.outline({"view": view, "points": [[house.centroid.x, house.centroid.y, True]]})["candidates"]
    best = shapely.from_wkt(found[0]["wkt"])
    assert (best & house).area / (best | house).area > 0.6
    assert found[0]["date"] in ("before", "after")

    assert previews.outline({"view": view, "points": [[0, 0, True]]}) == {"candidates": []}
    with pytest.raises(InputError, match="no longer encoded"):
        previews.outline({"view": "another", "points": []})
    with pytest.raises(InputError, match="shows none of the imagery"):
        previews.encode(pair | {"extent": (14, 40, 15, 41)})
