import numpy as np
import pytest
import shapely
from backend.fields import blobs, iou, painted, traced
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio.features import rasterize
from shapely import affinity

seeded = settings(derandomize=True, max_examples=25, deadline=None, database=None)
shapes = st.tuples(st.integers(1, 150), st.integers(1, 150))
seeds = st.integers(0, 10**6)
thresholds = st.floats(0.1, 0.9)


def by_position(result):
    order = np.lexsort(shapely.get_coordinates(shapely.centroid(result.changes)).round(3).T)
    return result.changes[order], result.confidences[order]


@seeded
@given(shapes, seeds, thresholds, st.sampled_from([0.6, 3.0]), st.sampled_from([32, 64]))
def test_the_tiling_leaves_no_trace_in_the_polygons(shape, seed, threshold, size, side):
    probability = blobs(shape, seed, size)
    probability[blobs(shape, seed + 1) > 0.95] = np.nan
    tiled, whole = (traced(probability, each, threshold=threshold) for each in (side, 256))
    assert shapely.is_valid(tiled.changes).all()
    assert len(tiled.changes) == len(whole.changes)
    assert np.sort(tiled.confidences) == pytest.approx(np.sort(whole.confidences))
    assert shapely.area(tiled.unseen).sum() == pytest.approx(shapely.area(whole.unseen).sum(), rel=0.05, abs=2)
    assert not len(whole.changes) or iou(tiled.changes, whole.changes) > 0.93


@seeded
@given(shapes, seeds, thresholds)
def test_polygons_hold_the_pixels_above_the_threshold(shape, seed, threshold):
    probability = blobs(shape, seed)
    changes = traced(probability, 32, threshold=threshold).changes
    inside = rasterize(changes, shape, dtype="uint8").astype(bool) if len(changes) else np.zeros(shape, bool)
    assert (inside != (probability > threshold)).sum() <= 0.025 * inside.size + 2


def test_an_object_across_four_tiles_is_one_polygon_with_its_hole():
    ring = shapely.Point(64, 64).buffer(30) - shapely.Point(64, 64).buffer(8) - shapely.Point(50, 50).buffer(4)
    (polygon,) = traced(painted([ring], (128, 128))).changes
    assert polygon.is_valid
    assert len(polygon.interiors) == 2
    assert iou(polygon, ring) > 0.97


def test_a_coarse_grid_gives_outlines_finer_than_its_pixels_and_no_stairs():
    house = affinity.rotate(shapely.box(40, 50, 80, 74), 27)
    (polygon,) = traced(painted([house], (128, 128), scale=2), scale=2).changes
    assert iou(polygon, house) > 0.95
    assert len(polygon.exterior.coords) <= 20


def test_houses_one_working_pixel_apart_stay_separate():
    houses = [shapely.box(20 + 22 * i, 20, 40 + 22 * i, 40) for i in range(4)]
    assert len(traced(painted(houses, (64, 128), scale=2, blur=0.4), scale=2).changes) == 4


@pytest.mark.parametrize("threshold", [0.1, 0.9])
def test_change_reaches_the_very_edge_and_no_further(threshold):
    (polygon,) = traced(np.ones((70, 130), np.float32), scale=1.5, threshold=threshold).changes
    assert polygon.equals(shapely.box(0, 0, 195, 105))


@pytest.mark.parametrize("threshold", [0.05, 0.5])
def test_nodata_is_unseen_and_never_change(threshold):
    probability = np.ones((100, 200), np.float32)
    probability[:, 70:] = np.nan
    result = traced(probability, threshold=threshold)
    assert result.changes[0].bounds[2] == pytest.approx(70, abs=0.01)
    assert shapely.union_all(result.unseen).equals(shapely.box(70, 0, 200, 100))


def test_confidence_is_the_mean_probability_even_across_seams():
    probability = np.zeros((128, 128), np.float32)
    probability[10:20, 54:64], probability[10:20, 64:74], probability[90:100, 90:100] = 0.6, 1.0, 0.7
    assert by_position(traced(probability))[1] == pytest.approx([0.8, 0.7], abs=0.003)


def test_the_smallest_area_applies_to_whole_objects_not_to_their_pieces():
    probability = painted([shapely.box(58, 58, 70, 70), shapely.box(10, 10, 16, 16)], (128, 128))
    (polygon,) = traced(probability, min_area=100 * 0.25).changes
    assert polygon.contains(shapely.Point(64, 64))


@seeded
@given(seeds, st.integers(0, 250), st.integers(0, 250))
def test_part_of_the_area_gives_the_same_polygons_there(seed, x, y):
    probability, area = blobs((300, 300), seed), shapely.Point(x, y).buffer(45)
    part, full = (traced(probability, threshold=0.8, area=each).changes for each in (area, None))
    assert iou(shapely.intersection(part, area), shapely.intersection(full, area)) > 0.97
    inside = [{each.normalize().wkb for each in result if area.contains(each)} for result in (part, full)]
    assert inside[0] == inside[1]
