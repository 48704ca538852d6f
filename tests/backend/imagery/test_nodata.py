"""What was not seen is invalid, and what is merely dark or bright is not."""

import json

import cv2
import numpy as np
import pytest
import shapely
from affine import Affine
from backend.fields import write_features
from backend.imagery.rasters import SIZE, difference, whole, write, write_jpeg_tiff
from rasterio.warp import transform_geom

from clickchange.synthetic.scene import CRS, TRANSFORM
from clickchange_training.source import Box

ROWS, COLUMNS = np.indices((SIZE, SIZE))
CORNER = ROWS + 2 * COLUMNS < 300
PATCH = (abs(ROWS - 229.5) < 30) & (abs(COLUMNS - 219.5) < 40)


def filled(bands, value, dtype="uint8", where=CORNER):
    return np.where(where, np.array(value, dtype), bands.astype(dtype))


def beside(mask, pixels):
    return cv2.dilate(mask.view("uint8"), np.ones((2 * pixels + 1,) * 2, "uint8")) > 0


def with_alpha(bands, **options):
    return np.vstack([bands, (~CORNER)[None] * np.uint8(255)]), options


WAYS = {
    "declared 0": lambda bands: (filled(bands, 0), {"nodata": 0}),
    "declared 255": lambda bands: (filled(bands, 255), {"nodata": 255}),
    "declared 65535": lambda bands: (filled(bands, 65535, "uint16"), {"nodata": 65535}),
    "declared -9999": lambda bands: (filled(bands, -9999, "float32"), {"nodata": -9999}),
    "undeclared -9999": lambda bands: (filled(bands, -9999, "int16"), {}),
    "lowest float64": lambda bands: (filled(bands, np.finfo(float).min, float), {"nodata": np.finfo(float).min}),
    "NaN": lambda bands: (filled(bands, np.nan, "float32"), {}),
    "alpha": lambda bands: with_alpha(bands, photometric="rgb", alpha="yes"),
    "untagged alpha": with_alpha,
    "mask band": lambda bands: (bands, {"mask": ~CORNER}),
    "one value for each band": lambda bands: (filled(bands, 7), {"tags": {"NODATA_VALUES": "7 7 7"}}),
    "black collar": lambda bands: (filled(bands, 0), {}),
    "black collar in 16 bits": lambda bands: (filled(bands, 0, "uint16"), {}),
    "white collar": lambda bands: (filled(bands, 255), {}),
}


@pytest.mark.parametrize("way", WAYS)
def test_nodata_is_invalid_and_leaves_the_stretch_alone(scene, clean, way):
    bands, options = WAYS[way](scene.after)
    patch = scene.read(**scene.write("after", bands, **options))
    assert len(patch.after) == 3
    assert not patch.valid[CORNER].any() and patch.valid[~beside(CORNER, 3)].all()
    assert not patch.before[:, CORNER].any() and not patch.after[:, CORNER].any()
    assert difference(patch, clean) < 0.02


def test_each_date_may_have_its_own_nodata(scene):
    before = scene.write("before", filled(scene.before, np.nan, "float32", PATCH))
    after = scene.write("after", filled(scene.after, 7)) | {"after_nodata": 7}
    assert np.array_equal(scene.read(**before, **after).valid, ~(CORNER | PATCH))


@pytest.mark.parametrize("value", [0, 255])
def test_the_rim_that_jpeg_leaves_on_a_collar_is_invalid_too(scene, clean, value):
    patch = scene.read(after=write_jpeg_tiff(scene.folder / "after.tif", filled(scene.after, value)))
    assert not patch.valid[CORNER].any() and patch.valid[~beside(CORNER, 20)].all()
    assert difference(patch, clean, patch.valid & beside(CORNER, 5)) < 0.06


@pytest.mark.parametrize("value", [0, 255])
def test_a_thin_collar_is_found(scene, value):
    rim = (np.minimum(ROWS, COLUMNS) < 3) | (np.maximum(ROWS, COLUMNS) >= SIZE - 2)
    patch = scene.read(**scene.write("before", filled(scene.before, value, where=rim)))
    assert not patch.valid[rim].any() and patch.valid[~beside(rim, 2)].all()


def test_a_black_hole_in_a_mosaic_is_invalid(scene):
    assert not scene.read(**scene.write("after", filled(scene.after, 0, where=PATCH))).valid[PATCH].any()


@pytest.mark.parametrize("scale", [0.5, 1.5, 2, 3, 9])
def test_nodata_never_bleeds_into_a_resampled_pixel(scene, scale):
    bright = filled(scene.before + 1e6, -9999, "float32")
    with scene.open(**scene.write("before", bright, TRANSFORM @ Affine.translation(0.3, 0.3))) as pair:
        patch = pair.read(Box(0, 0, int(SIZE / scale), int(SIZE / scale)), scale)
    assert 0.75 < patch.valid.mean() < 1 - CORNER.mean() + 0.01
    assert np.abs(patch.before[:, patch.valid] - 0.5).max() < 1.5  # a thousandth of a fill value would be far more


def test_dark_water_is_data_even_at_the_edge_and_with_one_band_at_nodata(scene):
    water = np.random.default_rng(0).integers(1, 4, scene.after.shape, "uint8") * np.uint8([0, 1, 1])[:, None, None]
    assert scene.read(**scene.write("after", np.where(CORNER, water, scene.after), nodata=0)).valid.all()


def test_black_shadows_are_data(scene):
    shadows = (ROWS % 64 > 50) & (ROWS % 64 < 60) & (COLUMNS % 64 > 20) & (COLUMNS % 64 < 50)
    assert scene.read(**scene.write("after", filled(scene.after, 0, where=shadows))).valid.all()


@pytest.mark.parametrize("collar", [False, True])
def test_a_pure_white_roof_is_data(scene, collar):
    white = PATCH | (CORNER & collar)
    assert scene.read(**scene.write("after", filled(scene.after, 255, where=white))).valid[PATCH].all()


def test_infrared_tagged_as_alpha_is_data(scene):
    def with_infrared(bands):
        return np.vstack([bands, bands[1:2] * ~PATCH])

    before = scene.write("before", with_infrared(scene.before), photometric="rgb", alpha="yes")
    with scene.open(**before, **scene.write("after", with_infrared(scene.after))) as pair:
        assert pair.bands == ("red", "green", "blue", "nir")
        assert whole(pair).valid.all()


@pytest.mark.parametrize(
    ("name", "clear", "hidden"),
    [("SCL", (4, 5, 6, 11), (0, 1, 3, 8, 9, 10)), ("QA_PIXEL", (21824, 21952, 30048), (1, 21762, 22280, 23888, 54596))],
)
def test_a_quality_band_hides_cloud_and_is_no_spectral_band(scene, name, clear, hidden):
    flags = np.where(PATCH, np.take(hidden, COLUMNS, mode="wrap"), np.take(clear, COLUMNS, mode="wrap"))

    def with_flags(bands):
        return np.vstack([bands, flags[None]]).astype("uint16")

    with scene.open(**scene.write_both(with_flags, names=("red", "green", "blue", name))) as pair:
        assert pair.bands == ("red", "green", "blue")
        assert np.array_equal(whole(pair).valid, ~PATCH)


def polygon_mask(folder):
    box = shapely.box(*TRANSFORM @ (180, 260), *TRANSFORM @ (260, 200))
    path = folder / "mask.geojson"
    path.write_text(json.dumps(dict(transform_geom(CRS, "EPSG:4326", box))))
    return path


MASKS = {
    "polygons": polygon_mask,
    "raster": lambda folder: write(folder / "mask.tif", PATCH[None].astype("uint8"), nodata=0),
    "plain picture": lambda folder: write(folder / "mask.png", PATCH[None] * np.uint8(255), None, None, driver="PNG"),
    "small coarse raster": lambda folder: write(
        folder / "mask.tif", np.ones((1, 3, 4), "uint8"), TRANSFORM @ Affine(20, 0, 180, 0, 20, 200)
    ),
}


@pytest.mark.parametrize("kind", MASKS)
def test_the_users_mask_hides_its_ground(scene, kind):
    mask = MASKS[kind](scene.folder)
    with scene.open(mask=mask) as pair:
        assert np.array_equal(whole(pair).valid, ~PATCH)
        assert np.array_equal(pair.read(Box(50, 60, 100, 100), 2).valid, ~PATCH[120:320:2, 100:300:2])
        assert not pair.notes


def test_a_mask_may_be_a_named_layer_and_the_fingerprint_follows_its_polygons(scene):
    file, digests = scene.folder / "work.gpkg", []
    for layer, right in (("cloud", 260), ("copy", 260), ("shifted", 260.6)):
        write_features(file, [shapely.box(180, 200, right, 260)], layer)
        with scene.open(mask=f"{file}|layername={layer}") as pair:
            assert not whole(pair).valid[PATCH].any()
            digests.append(pair.fingerprint)
    assert digests[0] == digests[1] != digests[2]


def test_a_mask_of_another_place_gets_a_note(scene):
    mask = write(scene.folder / "mask.tif", PATCH[None].astype("uint8"), TRANSFORM @ Affine.translation(5000, 0))
    assert "hides none" in scene.open(mask=mask).notes[0]


def test_the_footprint_takes_in_ground_that_only_one_date_shows(scene):
    pair = scene.open(**scene.write("before", scene.before[:, :, 100:], TRANSFORM @ Affine.translation(100, 0)))
    assert pair.shape == (SIZE, SIZE - 100)
    assert pair.footprint().area == pytest.approx((SIZE * 0.5) ** 2)
