import numpy as np
import pytest
import shapely
from affine import Affine
from pyproj import Geod

from clickchange.vectors.grid import WGS84, Grid, projected
from clickchange.vectors.shapes import from_shape, to_shape

GRIDS = {
    "utm": (Affine(10, 0, 200_000, 0, -10, 5_300_000), "EPSG:32633"),
    "rotated": (Affine.translation(5e5, 53e5) @ Affine.rotation(30) @ Affine.scale(2), "EPSG:32633"),
    "degrees": (Affine(1e-4, 0, 10, 0, -1e-4, 65), "EPSG:4326"),
    "antimeridian": (Affine(1e-4, 0, 179.95, 0, -1e-4, -17), "EPSG:4326"),
    "web mercator": (Affine(1, 0, 1e6, 0, -1, 8.4e6), "EPSG:3857"),
    "us feet": (Affine(2, 0, 6.5e6, 0, -2, 1.9e6), "EPSG:2229"),
    "pole": (Affine(10, 0, -5000, 0, -10, 5000), "EPSG:3031"),
    "with heights": (Affine(1, 0, 155_000, 0, -1, 463_000), "EPSG:7415"),
}


@pytest.mark.parametrize("name", GRIDS)
def test_areas_are_true_square_metres(name):
    grid, polygon = Grid(*GRIDS[name], (1000, 1000)), shapely.box(100, 100, 900, 700)
    degrees = projected(grid.to_map(polygon.segmentize(5)), grid.map_crs, WGS84)
    (area,) = grid.areas([polygon])
    assert area == pytest.approx(abs(Geod(ellps="WGS84").geometry_area_perimeter(degrees)[0]), rel=1e-4)
    assert abs(grid.ground_axes.determinant) == pytest.approx(area / polygon.area, rel=1e-3)


def test_a_site_grid_is_measured_in_its_own_unit():
    grid = Grid(Affine.scale(2, -2), 'LOCAL_CS["site",UNIT["foot",0.3048]]', (100, 100))
    assert grid.areas([shapely.box(0, 0, 10, 10) - shapely.box(1, 1, 7, 7)]) == pytest.approx([(16 * 0.3048) ** 2])


def test_shapes_keep_holes_and_islands():
    geometry = (shapely.box(0, 0, 9, 9) - shapely.box(2, 2, 7, 7)) | shapely.box(4, 4, 5, 5)
    assert from_shape(to_shape(geometry)).equals(geometry)
    assert from_shape((np.zeros((2, 2)),)).is_empty
