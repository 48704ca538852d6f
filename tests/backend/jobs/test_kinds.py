"""In a town with construction, demolition and crop change, only the kind that was clicked is found."""

import geopandas
import pytest
import shapely

import clickchange
from clickchange.synthetic.scene import write_town


@pytest.fixture(scope="module")
def mixed_town(tmp_path_factory):
    return write_town(tmp_path_factory.mktemp("mixed"), size=640, crop_change=True)


@pytest.mark.parametrize("kind", ["construction", "demolition", "crop"])
def test_only_the_clicked_kind_is_found(mixed_town, kind, tmp_path):
    mixed_town.write_clicks(tmp_path / "clicks.geojson", [kind], per_kind=4)
    output = tmp_path / "changes.gpkg"
    clickchange.run(mixed_town.before, mixed_town.after, points=tmp_path / "clicks.geojson", steps=120, output=output)
    found = geopandas.read_file(output, layer="changes").union_all()
    truths = {name: shapely.union_all(polygons) for name, polygons in mixed_town.changes.items()}
    shares = {name: (found & truth).area / truth.area for name, truth in truths.items()}
    assert shares.pop(kind) > 0.7
    assert max(shares.values()) < 0.1
