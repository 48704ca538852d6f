import numpy as np
import pytest
import shapely
from affine import Affine
from backend.fields import blobs, iou, painted, traced
from shapely import affinity

from clickchange.polygons.changes import Change, merged, same_object, separated
from clickchange.polygons.squaring import squared
from clickchange.vectors.grid import Grid, moved

BOX = shapely.box(34, 44, 94, 84)
BUILDINGS = {"box": BOX, "ell": BOX - shapely.box(64, 64, 99, 99), "court": BOX - shapely.box(49, 56, 79, 72)}


def cosines(polygon):
    edges = np.diff(shapely.get_coordinates(polygon.exterior), axis=0)
    edges /= np.linalg.norm(edges, axis=1, keepdims=True)
    return np.abs((edges * np.roll(edges, 1, axis=0)).sum(axis=1))


@pytest.mark.parametrize("angle", [0, 17, 45, 70])
@pytest.mark.parametrize("name", BUILDINGS)
def test_a_rounded_building_gets_its_corners_back(name, angle):
    building = affinity.rotate(BUILDINGS[name], angle)
    (rounded,) = traced(painted([building], (128, 128), scale=2, blur=1.2), scale=2).changes
    result = squared(rounded, Affine.identity(), 2)
    assert shapely.get_num_coordinates(result) == shapely.get_num_coordinates(building)
    assert cosines(result).max() < 1e-6
    assert iou(result, building) > 0.92


def test_angles_are_right_on_the_ground_where_pixels_are_not_square():
    axes = Grid(Affine(1e-5, 0, 10, 0, -1e-5, 60), "EPSG:4326", (100, 100)).ground_axes
    building = moved(affinity.rotate(BOX, 30).buffer(-3).buffer(3), ~axes)
    assert cosines(moved(squared(building, axes, 1), axes)).max() < 1e-6


def test_any_blob_stays_valid_and_near_itself():
    for polygon in traced(blobs((200, 200), 1, 2.0)).changes:
        result = squared(polygon, Affine.identity(), 1)
        assert result.is_valid
        assert iou(result, polygon) >= 0.7


def test_overlaps_are_counted_once():
    rows = separated([Change(shapely.box(0, 0, 10, 10), 1), Change(shapely.box(8, 0, 13, 10), 1)])
    assert [row.polygon.area for row in rows] == [80, 50]


def test_outlines_of_one_object_merge_and_neighbours_do_not():
    boxes = [shapely.box(x, 0, x + 10, 10) for x in (0, 2, 11)]
    rows = merged(
        [Change(box, score) for box, score in zip(boxes, (0.5, 0.9, 0.7), strict=True)],
        lambda one, other: same_object(one.polygon, other.polygon),
    )
    assert [(row.polygon.area, row.confidence) for row in rows] == [(120, 0.9), (100, 0.7)]
