"""Window arithmetic: a pixel's value depends on its place and the scale, and on nothing else."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from backend.imagery.rasters import SIZE, whole, write_jpeg_tiff, write_projected
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from clickchange.imagery import pair as pair_module
from clickchange.imagery.resampling import Pixels, covering, read_padded, read_scaled
from clickchange_training.source import Box

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
boxes = st.builds(Box, st.integers(-40, 200), st.integers(-40, 200), st.integers(1, 70), st.integers(1, 70))
scales = st.sampled_from([0.25, 0.5, 1, 1.5, 2, 3, 4, 8, 16]) | st.floats(0.2, 12)


@seeded
@given(boxes, scales)
def test_a_covering_box_covers_with_no_pixel_to_spare(box, scale):
    cover = covering(box, scale)
    assert cover.x * scale <= box.x + 1e-6 and (cover.x + 1) * scale > box.x
    assert cover.bottom * scale >= box.bottom - 1e-6 and (cover.bottom - 1) * scale < box.bottom


@seeded
@given(boxes, scales, st.integers(-9, 9))
def test_each_pixel_is_taken_at_its_centre(box, scale, origin):
    def coordinates(window, step):
        ys, xs = np.mgrid[window.y : window.bottom : step, window.x : window.right : step] + step / 2
        return Pixels(np.float32([xs, ys]), None)

    xs, ys = read_scaled(coordinates, box, scale, (origin, 0)).values
    rows, columns = np.mgrid[box.y : box.bottom, box.x : box.right] + 0.5
    assert np.abs(xs - origin - columns * scale).max() < 0.04 * max(scale, 1)
    assert np.abs(ys - rows * scale).max() < 0.04 * max(scale, 1)


@seeded
@given(boxes, st.integers(0, 5))
def test_padding_repeats_the_edge_and_never_reads_past_it(box, margin):
    frame, image = Box(0, 0, 150, 90), np.arange(150 * 90).reshape(1, 90, 150)

    def read(part, step):
        assert part.clipped(frame) == part and not part.empty
        return Pixels(image[:, *part.within(frame)], None)

    pixels = read_padded(read, box, 1, frame, margin)
    rows, columns = np.arange(box.y, box.bottom).clip(0, 89), np.arange(box.x, box.right).clip(0, 149)
    assert box.clipped(frame).empty if pixels is None else np.array_equal(pixels.values, image[:, rows][..., columns])


@pytest.fixture(params=["aligned", "reprojected"])
def collared(scene, request):
    rows, columns = np.indices((SIZE, SIZE))
    after = write_jpeg_tiff(scene.folder / "after.tif", scene.after * (rows + 3 * columns > 260))
    before = scene.files["before"]
    if request.param == "reprojected":
        before = write_projected(scene.folder / "before.tif", scene.before, "EPSG:32632")
    with scene.open(before=before, after=after) as pair:
        yield pair


@settings(seeded, max_examples=60)
@given(st.floats(-0.1, 1), st.floats(-0.1, 1), scales, st.integers(1, 60))
def test_a_pixel_does_not_depend_on_the_window(collared, x, y, scale, margin):
    box = Box(int(x * SIZE / scale), int(y * SIZE / scale), 37, 21)
    part, around = collared.read(box, scale), collared.read(box.grown(margin), scale)
    at = (..., *box.within(box.grown(margin)))
    assert np.array_equal(part.valid, around.valid[at])
    for date in ("before", "after"):  # interpolation may round to the next stored value
        assert np.abs(getattr(part, date) - getattr(around, date)[at]).max() < 0.02


def test_threads_and_a_pickled_copy_read_the_same(collared):
    windows = [Box(x, y, 90, 90) for x in range(0, SIZE, 96) for y in range(0, SIZE, 96)]
    copy = pickle.loads(pickle.dumps(collared))
    with ThreadPoolExecutor(4) as pool:
        patches = list(pool.map(copy.read, windows))
    assert copy.fingerprint == collared.fingerprint
    for window, patch in zip(windows, patches, strict=True):
        assert np.array_equal(patch.before, collared.read(window).before)


def test_a_window_too_large_to_read_at_once_is_the_same(scene, clean, monkeypatch):
    monkeypatch.setattr(pair_module, "READ_BYTES", 50_000)
    assert np.array_equal(scene.read().after, clean.after)


def test_a_coarser_scale_averages(scene, clean):
    coarse = scene.open().read(Box(0, 0, SIZE // 3, SIZE // 3), 3)
    assert np.abs(coarse.after - clean.after.reshape(3, SIZE // 3, 3, -1, 3).mean(axis=(2, 4))).max() < 0.01


@pytest.mark.parametrize("shape", [(100, 700), (513, 513), (20, 31), (1, 5)])
def test_any_size_is_valid_to_its_very_edge_and_no_further(scene, shape):
    height, width = shape
    with scene.open(**scene.write_both(lambda bands: np.tile(bands, (2, 2))[:, :height, :width])) as pair:
        assert pair.shape == shape and whole(pair).valid.all()
        for scale in (0.5, 1.5, 2, 4):
            inside = Box(0, 0, math.ceil(width / scale), math.ceil(height / scale))
            valid = pair.read(inside.grown(5), scale).valid
            assert valid[5:-5, 5:-5].all() and valid.sum() == inside.width * inside.height


def test_the_fingerprint_follows_files_and_settings(scene):
    files = scene.write_both(lambda bands: bands)
    first = scene.open(**files).fingerprint
    assert scene.open(**files).fingerprint == first
    assert scene.open(**files, bands=(3, 2, 1)).fingerprint != first
    assert scene.open(**files, after_nodata=3).fingerprint != first
    scene.after[0, 0, 0] += 1
    assert scene.open(**files | scene.write("after", scene.after)).fingerprint != first
