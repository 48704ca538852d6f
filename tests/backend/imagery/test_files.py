"""Pictures, mosaics, dates, very large rasters, and input that is refused."""

import subprocess
import sys

import numpy as np
import pytest
import rasterio
from affine import Affine
from backend.imagery.rasters import SIZE, difference, whole, write, write_jpeg_tiff, write_vrt
from backend.imagery.variants import copied, quarters
from rasterio.env import get_gdal_config

from clickchange.imagery.files.source import Source
from clickchange.synthetic.scene import TRANSFORM
from clickchange_training.errors import InputError
from clickchange_training.source import Box


def test_two_plain_pictures_work_in_pixel_coordinates(scene, clean):
    with scene.open(**scene.write_both(lambda bands: bands, None, None, suffix=".png", driver="PNG")) as pair:
        assert (pair.crs, pair.pixel_size, pair.transform) == (None, None, Affine.identity())
        assert difference(whole(pair), clean) < 0.002
    assert "pixel coordinates" in pair.notes[0]


def test_world_files_align_two_pictures_that_have_no_crs(scene):
    before = scene.write("before", scene.before[:, 50:], TRANSFORM @ Affine.translation(0, 50), None)
    pair = scene.open(**before, **scene.write("after", scene.after, TRANSFORM, None))
    assert (pair.crs, pair.shape, pair.shift) == (None, (SIZE - 50, SIZE), None)


def test_a_site_grid_has_a_pixel_size(scene):
    site = 'LOCAL_CS["site",UNIT["foot",0.3048]]'
    assert scene.open(**scene.write_both(lambda bands: bands, TRANSFORM, site)).pixel_size == pytest.approx(0.1524)


def test_a_small_image_is_found_in_one_of_the_whole_world(scene):
    world = np.random.default_rng(0).integers(1, 250, (3, 180, 360), "uint8")
    pair = scene.open(**scene.write("before", world, Affine(1, 0, -180, 0, -1, 90), "EPSG:4326"))
    assert pair.shape == (SIZE, SIZE) and whole(pair).valid.all()


@pytest.mark.parametrize("empty", [{}, {"nodata": 0}])
def test_the_empty_part_of_a_tile_does_not_hide_its_neighbour(scene, clean, empty):
    right = scene.after[:, :, 150:] * (np.arange(150, SIZE) >= 200)
    write(scene.folder / "tiles/a.tif", scene.after[:, :, :220], **empty)
    write(scene.folder / "tiles/b.tif", right, TRANSFORM @ Affine.translation(150, 0), **empty)
    patch = scene.read(after=scene.folder / "tiles")
    assert patch.valid.all() and difference(patch, clean) < 0.002


def test_names_with_signs_that_mean_something_in_urls_and_xml(scene, clean):
    folder = scene.folder / "Zürich #1 & 50% <new>!"
    after = write(folder / "a?b.tif", scene.after)
    for path in (after, folder):
        assert difference(scene.read(after=path), clean) < 0.002


def test_a_missing_tile_is_not_observed(scene):
    tiles = quarters(scene)
    tiles[-1][0].unlink()
    valid = scene.read(after=tiles[0][0].parent).valid
    assert not valid[SIZE // 2 :, SIZE // 2 :].any() and valid.mean() > 0.74


def test_jpeg_tiles_decode_as_gdal_decodes_them(scene):
    pieces = [(file, x + 7, y + 3, side - 20) for file, x, y, side in quarters(scene, write_jpeg_tiff)]
    path = write_vrt(scene.folder / "mosaic.vrt", SIZE, pieces)
    source = Source(path)
    assert source._jpeg is not None
    with rasterio.open(path) as mosaic:
        expected = mosaic.read([3, 1], window=((2, 380), (5, 370))).astype(int)
    assert np.abs(source.read([3, 1], Box(5, 2, 365, 378)) - expected).mean() < 1


@pytest.mark.parametrize(
    ("name", "tags"),
    [
        ("a.tif", {"ACQUISITION_DATE": "2025-03-01"}),
        ("a.tif", {"PRODUCT_START_TIME": "2025-03-01T10:00:31Z"}),
        ("ortho_20250301.tif", {}),
    ],
)
def test_swapped_dates_get_a_warning(scene, name, tags):
    pair = scene.open(before=write(scene.folder / name, scene.before, tags=tags))
    assert [str(date) for date in pair.dates] == ["2025-03-01", "2024-06-20"]
    assert "swapped" in pair.notes[-1]


def test_a_files_time_stamp_warns_but_is_not_taken_for_the_date(scene):
    before = scene.write("before", scene.before, tags={"TIFFTAG_DATETIME": "2025:03:01 10:00:00"})
    pair = scene.open(**before, **scene.write("after", scene.after, tags={"TIFFTAG_DATETIME": "2020:03:01 10:00:00"}))
    assert pair.dates == (None, None) and "swapped" in pair.notes[-1]


def test_gdals_cache_is_bounded_while_a_pair_is_open(scene):
    with rasterio.Env(GDAL_CACHEMAX=5 << 30):
        with scene.open():
            assert get_gdal_config("GDAL_CACHEMAX") < 1 << 30
        assert get_gdal_config("GDAL_CACHEMAX") == 5 << 30


def test_the_cache_grows_to_hold_the_strips_under_a_row_of_windows(scene):
    wide = write_vrt(scene.folder / "wide.vrt", 40_000, [(write(scene.folder / "strips.tif", scene.after), 0, 0, SIZE)])
    with scene.open(before=wide, after=wide) as pair:
        for scale in (1.5, 4):
            pair.read(Box(0, 0, 8, 768), scale)
            strips = 2 * 3 * 40_000 * 768 * scale
            assert strips < get_gdal_config("GDAL_CACHEMAX") < 1.3 * strips


def test_a_wide_pair_is_normalised_alike_in_strips_and_in_tiles(scene):
    def pixels(name, **layout):
        dates = {date: np.tile(getattr(scene, date), 12) for date in ("before", "after")}
        files = {date: write(scene.folder / f"{name}-{date}.tif", bands, **layout) for date, bands in dates.items()}
        with scene.open(**files) as pair:
            return pair.read(Box(0, 0, 64, 64)).before

    np.testing.assert_array_equal(pixels("strips"), pixels("tiles", tiled=True))


SPARSE = """
import resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
from clickchange.imagery.pair import open_pair
from clickchange.settings import Settings
from clickchange_training.source import Box
start = time.process_time()
pair = open_pair(Settings(before=sys.argv[1], after=sys.argv[2]))
empty = sum(pair.read(Box(2048 * i, 0, 1024, 1024), 2).valid.sum() for i in range(50))
town = pair.read(Box(200_000, 123_456, 384, 384))
print(pair.shape[0], empty, town.valid.mean(), town.after.mean(), time.process_time() - start)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_a_huge_sparse_mosaic_opens_at_once_in_4_gb(scene, clean):
    mosaics = [
        write_vrt(scene.folder / f"{role}.vrt", 260_000, [(file, 200_000, 123_456, SIZE)])
        for role, file in scene.files.items()
    ]
    printed = subprocess.run([sys.executable, "-c", SPARSE, *mosaics], capture_output=True, text=True, check=True)
    side, empty, valid, mean, seconds = map(float, printed.stdout.split())
    assert (side, empty) == (260_000, 0) and valid > 0.97
    assert mean == pytest.approx(clean.after.mean(), abs=0.03)
    assert seconds < 3


def cut_short(make):
    def variant(s):
        settings = make(s)
        path = next(iter(settings.values()))
        path = max(path.iterdir()) if path.is_dir() else path
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
        return settings

    return variant


def text_file(s):
    (s.folder / "notes.tif").write_text("not a picture")
    return {"after": s.folder / "notes.tif"}


def folder_of(*tiles):
    def variant(s):
        for index, (bands, x, crs) in enumerate(tiles):
            write(s.folder / "in" / f"{index}.tif", s.after[:bands], TRANSFORM @ Affine.translation(x, 0), crs)
        return {"after": s.folder / "in"}

    return variant


def plain(s, role, bands):
    return s.write(role, bands, None, None)


REFUSED = {
    "missing": (lambda s: {"before": s.folder / "gone.tif"}, "gone.tif does not exist"),
    "not a raster": (text_file, "notes.tif is damaged or is not a raster"),
    "short TIFF": (cut_short(lambda s: s.write("after", s.after)), "damaged"),
    "short JPEG TIFF": (cut_short(lambda s: {"after": write_jpeg_tiff(s.folder / "a.tif", s.after)}), "damaged"),
    "short COG": (cut_short(copied("COG", ".tif", blocksize=128)), "cut short"),
    "short PNG": (cut_short(copied("PNG", ".png")), "cut short"),
    "short JPEG": (cut_short(copied("JPEG", ".jpg")), "cut short"),
    "short JPEG 2000": (cut_short(copied("JP2OpenJPEG", ".jp2")), "damaged"),
    "short ENVI": (cut_short(copied("ENVI", ".dat")), "cut short"),
    "short tile": (cut_short(lambda s: {"after": quarters(s)[0][0].parent}), r"192_192.tif is .*damaged"),
    "VRT without its file": (
        lambda s: {"after": write_vrt(s.folder / "a.vrt", SIZE, [(s.folder / "gone.tif", 0, 0, SIZE)])},
        "gone.tif, which is missing",
    ),
    "no overlap": (lambda s: s.write("after", s.after, TRANSFORM @ Affine.translation(SIZE, 0)), "do not overlap"),
    "other side of the world": (lambda s: s.write("after", s.after, TRANSFORM, "EPSG:32703"), "do not overlap"),
    "CRS on one date": (lambda s: s.write("before", s.before, TRANSFORM, None), "BEFORE has no CRS.*--before-crs"),
    "one plain picture": (lambda s: plain(s, "after", s.after), "AFTER has no CRS or georeference"),
    "plain pictures of two sizes": (
        lambda s: plain(s, "before", s.before) | plain(s, "after", s.after[:, 1:]),
        "differ in size",
    ),
    "unknown CRS": (lambda s: {"after_crs": "UTM-ish"}, "'UTM-ish' does not name a CRS"),
    "metres taken for degrees": (lambda s: {"after_crs": "EPSG:4326"}, "off the globe in its CRS 'WGS 84'"),
    "ENVI's header": (
        lambda s: {role: file.with_suffix(".hdr") for role, file in copied("ENVI", ".dat")(s).items()},
        "only a raster's header",
    ),
    "no such band": (lambda s: {"bands": (4, 3, 2)}, "BEFORE has 3 band"),
    "too many bands": (lambda s: s.write_both(lambda bands: np.tile(bands, (11, 1, 1))), "limit is 32"),
    "complex": (lambda s: s.write("after", s.after.astype("complex64")), "complex numbers"),
    "all nodata": (lambda s: s.write("after", s.after * 0), "No ground was found"),
    "empty folder": (lambda s: {"after": s.folder}, "holds no rasters"),
    "two dates in a folder": (folder_of((3, 0, "EPSG:32633"), (3, 2, "EPSG:32633")), "several images"),
    "tiles in two CRS": (folder_of((3, 0, "EPSG:32633"), (3, SIZE, "EPSG:32632")), "differ in CRS"),
    "unlike tiles": (folder_of((3, 0, "EPSG:32633"), (2, SIZE, "EPSG:32633")), "differ in bands"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_bad_input_is_refused_on_opening_with_cause_and_remedy(scene, case):
    make, message = REFUSED[case]
    with pytest.raises(InputError, match=message) as refusal:
        scene.open(**make(scene))
    assert "; " in str(refusal.value) and "\n" not in str(refusal.value)
