import numpy as np
import pytest
import shapely
from backend.fields import blobs, grid_of, iou, painted, scene_on, traced
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio.features import rasterize
from shapely import box

from clickchange.polygons.changes import polygons_of
from clickchange.polygons.finishing import finish_changes
from clickchange.vectors.verdicts import Verdict

CLASSES = ("mud", "reed", "water")
MUD, REED, WATER = range(3)
SHAPE = (128, 128)
LAKE = box(10, 10, 118, 118)


def rows_of(probability, planes, side=64, scale=1, min_area=0.0, **changed):
    found = traced(probability, side, scale, min_area=min_area, planes=planes)
    grid = grid_of(tuple(round(length * scale) for length in probability.shape))
    return finish_changes(found, scene_on(grid, scale, min_area=min_area, classes=CLASSES, **changed))


def lake(*reeds, **settings):
    """Water that became mud, and reed in places."""
    later = rasterize(reeds, SHAPE, dtype="uint8") if reeds else np.zeros(SHAPE)
    return rows_of(painted([LAKE], SHAPE), np.stack([np.full(SHAPE, WATER), later]), **settings)


def click(x, y, class_to, outline=None, class_from="water"):
    return Verdict(x, y, True, outline, class_from=class_from, class_to=class_to)


def under(rows, verdict):
    (row,) = (row for row in rows if row.polygon.intersects(verdict.point))
    return row


def assert_fill_exactly(rows, whole):
    polygons, expected = polygons_of(rows), shapely.union_all(polygons_of(whole))
    assert all(each.is_valid and each.geom_type == "Polygon" for each in polygons)
    assert shapely.area(polygons).sum() == pytest.approx(expected.area, abs=1e-6)
    assert (shapely.union_all(polygons) ^ expected).area < 1e-6


@settings(derandomize=True, max_examples=8, deadline=None, database=None)
@given(st.integers(0, 10**6), st.sampled_from([1, 1.5, 2.3]), st.sampled_from([0, 12]), st.booleans())
def test_pieces_fill_the_binary_result_and_none_is_a_scrap(seed, scale, min_area, square):
    probability = blobs((90, 110), seed, 6)
    probability[blobs((90, 110), seed + 1) > 0.97] = np.nan
    planes = np.stack([blobs((90, 110), seed + k, 5) * 2.99 for k in (2, 3)])
    rows, whole = (rows_of(probability, each, 32, scale, min_area, square=square) for each in (planes, None))
    assert_fill_exactly(rows, whole)
    assert all(all(row.classes) for row in rows)
    one, other = shapely.STRtree(polygons_of(rows)).query(polygons_of(rows), "touches")
    neighbours = [(rows[i], rows[j]) for i, j in zip(one, other, strict=True)]
    for row, neighbour in [] if square else neighbours:
        if (row.polygon & neighbour.polygon).length:
            assert row.classes != neighbour.classes
            assert row.polygon.area * 0.25 >= min_area * 0.999


@pytest.mark.parametrize("side", [32, 64, 256])
def test_a_border_between_transitions_ignores_the_seams_and_has_no_stairs(side):
    reeds = shapely.Polygon([(0, 0), (128, 0), (0, 100)])
    rows = {row.classes: row.polygon for row in lake(reeds, side=side)}
    assert len(lake(reeds, side=side)) == len(rows) == 2
    assert iou(rows["water", "reed"], reeds & LAKE) > 0.98
    assert (rows["water", "reed"] & rows["water", "mud"]).length < 1.06 * (reeds.boundary & LAKE).length


def test_a_scrap_joins_its_neighbour_but_a_piece_that_only_tiles_cut_small_stays():
    rows = lake(box(20, 20, 26, 26), box(58, 58, 70, 70), min_area=100 * 0.25)
    (reeds,) = (row.polygon for row in rows if row.classes == ("water", "reed"))
    assert iou(reeds, box(58, 58, 70, 70)) > 0.9
    assert_fill_exactly(rows, lake())


def test_a_date_that_the_model_has_no_name_for_stays_empty():
    found = traced(painted([LAKE], SHAPE), planes=np.stack([np.zeros(SHAPE), np.ones(SHAPE)]))
    (row,) = finish_changes(found, scene_on(grid_of(SHAPE), classes=("", "mud")))
    assert row.classes == (None, "mud")


def test_each_piece_has_its_own_confidence():
    probability, planes = np.zeros(SHAPE, np.float32), np.zeros((2, *SHAPE))
    probability[10:40, 10:50], probability[10:40, 50:90], planes[1, :, 50:] = 0.6, 0.9, REED
    confidences = {row.classes[1]: row.confidence for row in rows_of(probability, planes)}
    assert confidences == pytest.approx({"mud": 0.6, "reed": 0.9}, abs=0.005)


def test_a_renamed_piece_joins_the_neighbour_that_it_now_agrees_with():
    (row,) = lake(box(0, 0, 50, 128), verdicts=[click(20, 20, "mud")])
    assert row.classes == ("water", "mud")


def test_a_click_with_a_small_outline_renames_only_that():
    verdict = click(30, 30, "reed", box(20, 20, 40, 40))
    rows = lake(verdicts=[verdict, click(90, 90, None)])
    assert under(rows, verdict).polygon.equals(verdict.shape)
    assert sorted(row.classes for row in rows) == [("water", "mud"), ("water", "reed")]


def test_accepting_or_rejecting_the_larger_piece_leaves_the_smaller():
    large = max(polygons_of(lake(box(0, 0, 30, 128))), key=shapely.area)
    for change, status in ((True, "accepted"), (False, "rejected")):
        rows = lake(box(0, 0, 30, 128), verdicts=[Verdict(70, 70, change, large, True, status, "ice", None)])
        assert [row.classes for row in rows] == [("water", "reed"), *([("ice", None)] if change else [])]


places = st.tuples(st.integers(0, 127), st.integers(0, 127))
names = st.sampled_from([None, "mud", "reed", "sand"])


@settings(derandomize=True, max_examples=20, deadline=None, database=None)
@given(
    st.integers(0, 999), st.booleans(), st.dictionaries(places, st.tuples(names, names, st.integers(0, 30)), max_size=9)
)
def test_the_polygon_under_every_click_has_her_classes(seed, classed_model, clicks):
    verdicts = [
        click(x + 0.3, y + 0.6, later, shapely.Point(x + 3, y).buffer(radius) or None, earlier)
        for (x, y), (earlier, later, radius) in clicks.items()
    ]
    planes = np.stack([blobs(SHAPE, seed + k, 12) * 1.99 for k in (1, 2)]) if classed_model else None
    rows = rows_of(blobs(SHAPE, seed, 8), planes, min_area=5, verdicts=verdicts)
    for verdict in verdicts:
        assert all(said in (None, got) for said, got in zip(verdict.classes, under(rows, verdict).classes, strict=True))
    assert_fill_exactly(rows, rows)


def test_rounding_between_two_zones_leaves_no_piece_without_area():
    probability = blobs((96, 96), 183, 3)
    probability[blobs((96, 96), 184) > 0.97] = np.nan
    planes = np.stack([blobs((96, 96), 185, 8), blobs((96, 96), 186, 2)]) * 1.99
    rows = rows_of(probability, planes, 32, 2.3, 12)
    assert shapely.area(polygons_of(rows)).min() > 1
    assert_fill_exactly(rows, rows_of(probability, None, 32, 2.3, 12))
