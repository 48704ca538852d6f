import numpy as np
import pytest
import shapely
from backend.fields import grid_of
from hypothesis import given, settings
from hypothesis import strategies as st

from clickchange import InputError
from clickchange.detection.limits import check_size
from clickchange.detection.tiles import STRIDE, plan_tiles, window

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
shapes = st.tuples(st.integers(1, 500), st.integers(1, 500))
scales = st.sampled_from([0.5, 1.0, 1.37, 2.0, 4.0])
sides = st.sampled_from([64, 96, 256])
fractions = st.floats(0, 1)


def coverage(tiling, part):
    counts = np.zeros((tiling.image.height, tiling.image.width), int)
    for tile in tiling.tiles:
        counts[getattr(tile, part).within(tiling.image)] += 1
    return counts


@seeded
@given(shapes, scales, sides)
def test_tiles_cover_every_pixel_once_in_reading_order(shape, scale, side):
    tiling = plan_tiles(shape, scale, side, None)
    assert (coverage(tiling, "core") == 1).all()
    assert all(tile.wanted == tile.core for tile in tiling.tiles)
    corners = [(tile.core.y, tile.core.x) for tile in tiling.tiles]
    assert corners == sorted(corners)


@seeded
@given(shapes, scales, sides, st.lists(st.tuples(fractions, fractions), min_size=1, max_size=3))
def test_an_area_is_covered_by_cells_of_the_full_tiling(shape, scale, side, centres):
    area = shapely.union_all([shapely.Point(x * shape[1], y * shape[0]).buffer(9) for x, y in centres])
    tiling = plan_tiles(shape, scale, side, area)
    rows, columns = np.indices((tiling.image.height, tiling.image.width))
    near = shapely.intersects_xy(area.buffer(8 * scale), (columns + 0.5) * scale, (rows + 0.5) * scale)
    assert (coverage(tiling, "wanted")[near] == 1).all()
    assert coverage(tiling, "core").max() == 1
    for core in (tile.core for tile in tiling.tiles):
        assert (core.x // side, core.y // side) == ((core.right - 1) // side, (core.bottom - 1) // side)


@seeded
@given(shapes, scales, sides, st.sampled_from([0, 32, 48]))
def test_windows_hold_their_margin_and_keep_the_networks_stride(shape, scale, side, margin):
    tiling = plan_tiles(shape, scale, side, None)
    for tile in tiling.tiles:
        box, needed = window(tile.wanted, margin, tiling.image), tile.wanted.grown(margin).clipped(tiling.image)
        assert needed.clipped(box) == needed
        assert {box.x % STRIDE, box.y % STRIDE, box.width % STRIDE, box.height % STRIDE} == {0}


def test_far_apart_areas_on_a_huge_raster_take_few_small_tiles():
    area = shapely.box(100, 100, 300, 300) | shapely.box(259_000, 259_000, 259_200, 259_200)
    tiling = plan_tiles((260_000, 260_000), 2, 1024, area)
    assert sum(tile.wanted.width * tile.wanted.height for tile in tiling.tiles) < 2 * 224**2


def test_a_job_past_the_limit_is_refused_with_its_estimate():
    grid = grid_of((260_000, 260_000))
    with pytest.raises(InputError, match=r"67\.6 Gpx, about 3\.8 hours.*--area"):
        check_size(grid, None)
    check_size(grid, shapely.box(0, 0, 5000, 5000))
