import pytest
import shapely
from backend.fields import blobs, traced
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import box

from clickchange.polygons.changes import Change, separated
from clickchange.polygons.corrections import Rules, corrected
from clickchange.vectors.verdicts import Verdict

HOUSE, NEIGHBOUR, FLOOD = box(0, 0, 20, 20), box(22, 0, 42, 20), box(0, 0, 900, 900)


def result(polygons, *verdicts):
    return corrected([Change(each, 0.8) for each in polygons], list(verdicts), Rules(1, 10, lambda polygon: polygon))


def shapes(polygons, *verdicts):
    return [change.polygon for change in result(polygons, *verdicts)]


def drawn(shape, change):
    return Verdict(shape.centroid.x, shape.centroid.y, change, shape, True, "accepted" if change else "rejected")


def test_a_covered_click_changes_nothing():
    assert result([HOUSE], Verdict(5, 5, True, box(0, 0, 30, 30))) == [Change(HOUSE, 0.8)]


def test_a_missed_click_gets_its_outline_once():
    (row,) = result([], Verdict(5, 5, True, HOUSE), Verdict(9, 9, True, HOUSE))
    assert row.polygon.equals(HOUSE)
    assert (row.confidence, row.status) == (1.0, "unreviewed")


def test_a_missed_click_without_an_outline_gets_a_small_shape():
    (spot,) = shapes([], Verdict(5, 5, True))
    assert spot.contains(shapely.Point(5, 5))
    assert 10 <= spot.area < 100


def test_an_added_outline_takes_in_its_detected_half_but_not_the_neighbour():
    neighbour, house = shapes([box(10, 0, 20, 20), NEIGHBOUR], Verdict(3, 3, True, box(0, 0, 23, 20)))
    assert neighbour == NEIGHBOUR
    assert house.equals(box(0, 0, 22, 20))


def test_an_added_outline_stays_off_nodata():
    (row,) = corrected([], [Verdict(5, 5, True, HOUSE)], Rules(1, 10, lambda each: each, [box(10, -9, 99, 99)]))
    assert row.polygon.equals(box(0, 0, 10, 20))


def test_an_accepted_outline_replaces_its_detection_as_drawn():
    rows = result([HOUSE.buffer(1), NEIGHBOUR], drawn(HOUSE, True))
    assert rows == [Change(NEIGHBOUR, 0.8), Change(HOUSE, 1.0, "accepted")]


def test_outlines_of_one_object_become_one_row():
    outlines = [HOUSE, box(1, 0, 21, 20), box(0, 2, 20, 22)]
    (row,) = result([], *(drawn(each, True) for each in outlines))
    assert row.polygon.equals(shapely.union_all(outlines)) and row.status == "accepted"


def test_outlines_of_neighbours_or_of_other_classes_stay_apart_and_share_no_ground():
    shed, neighbour = box(5, 5, 10, 10), box(19, 0, 49, 20)
    house = drawn(HOUSE, True).classed((None, "house"))
    rows = result([], house, drawn(shed, True).classed((None, "shed")), drawn(neighbour, True))
    assert [(row.classes[1], row.polygon.area) for row in rows] == [("house", 375), ("shed", 25), (None, 580)]


@pytest.mark.parametrize("no", [drawn(HOUSE, False), Verdict(5, 5, False, HOUSE), Verdict(5, 5, False)])
def test_a_rejected_object_goes_altogether_though_it_has_grown(no):
    assert shapes([HOUSE.buffer(1.5), NEIGHBOUR], no) == [NEIGHBOUR]


@pytest.mark.parametrize("outline", [None, box(440, 440, 460, 460)])
def test_one_no_only_cuts_a_hole_in_a_huge_polygon(outline):
    (flood,) = shapes([FLOOD], Verdict(450, 450, False, outline))
    assert not flood.intersects(shapely.Point(450, 450))
    assert flood.area > 0.99 * FLOOD.area


def test_a_no_whose_outline_is_the_whole_flood_does_not_delete_it():
    (flood,) = shapes([FLOOD], Verdict(880, 880, False, FLOOD), Verdict(300, 300, True))
    assert flood.area > 0.95 * FLOOD.area


def test_a_no_whose_outline_is_a_whole_street_spares_the_other_houses():
    assert shapes([HOUSE, NEIGHBOUR], Verdict(5, 5, False, box(-9, -9, 99, 39))) == [NEIGHBOUR]


def test_rejecting_one_of_two_joined_houses_keeps_the_clicked_one():
    (house,) = shapes([box(0, 0, 42, 20)], Verdict(5, 10, True), Verdict(30, 10, False))
    assert house.contains(shapely.Point(5, 10))
    assert not house.intersects(shapely.Point(30, 10))


places = st.tuples(st.integers(0, 99), st.integers(0, 99))


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.integers(0, 999), st.dictionaries(places, st.tuples(st.booleans(), st.integers(0, 30)), max_size=12))
def test_every_click_is_obeyed_whatever_the_outlines(seed, clicks):
    verdicts = [
        Verdict(x + 0.3, y + 0.6, change, shapely.Point(x + 3, y).buffer(radius) or None)
        for (x, y), (change, radius) in clicks.items()
    ]
    found = separated([Change(each, 1) for each in traced(blobs((100, 100), seed)).changes])
    polygons = shapes([each.polygon for each in found], *verdicts)
    union = shapely.union_all(polygons)
    assert [union.intersects(each.point) for each in verdicts] == [each.change for each in verdicts]
    assert all(each.is_valid and each.geom_type == "Polygon" for each in polygons)
    assert sum(each.area for each in polygons) == pytest.approx(union.area)
