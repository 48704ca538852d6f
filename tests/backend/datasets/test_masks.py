import cv2
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from backend.fields import TRANSFORM, UTM, grid_of, iou
from rasterio.features import rasterize

from clickchange import InputError
from clickchange.datasets.masks import read_masks
from clickchange.settings import Settings

GRID = grid_of((100, 120))
HOUSES = [shapely.box(10, 10, 40, 30), shapely.box(60, 50, 90, 80)]
MASK = rasterize(HOUSES, GRID.shape, dtype="uint8")


def write(path, values, transform=TRANSFORM, **profile):
    bands = values.reshape(-1, *values.shape[-2:])
    with rasterio.open(path, "w", "GTiff", *bands.shape[::-1], UTM, transform, bands.dtype, **profile) as raster:
        raster.write(bands)
    return path


@pytest.fixture
def read(tmp_path):
    after = write(tmp_path / "after.tif", MASK)

    def read(masks, known=(), **settings):
        if isinstance(masks, np.ndarray):
            masks = write(tmp_path / "masks.tif", masks)
        return read_masks(Settings(after=after, masks=masks, **settings), GRID, [], known)

    return read


def picture(path, values, *options):
    cv2.imwrite(str(path), values, options)
    return path


FORMS = {
    "0 and 1": lambda at: write(at / "m.tif", MASK),
    "0 as nodata": lambda at: write(at / "m.tif", MASK * 255, nodata=0),
    "1 and 2": lambda at: write(at / "m.tif", MASK + 1),
    "ids": lambda at: write(at / "m.tif", rasterize(zip(HOUSES, (7, 900), strict=True), GRID.shape, dtype="uint16")),
    "soft": lambda at: write(at / "m.tif", MASK * np.float32(0.8) + 0.1),
    "finer and wider": lambda at: write(
        at / "m.tif", np.pad(np.kron(MASK, np.ones((2, 2), "u1")), 50), TRANSFORM @ Affine(0.5, 0, -25, 0, 0.5, -25)
    ),
    "JPEG": lambda at: picture(at / "m.jpg", MASK * 255, cv2.IMWRITE_JPEG_QUALITY, 40),
    "one bit": lambda at: picture(at / "m.png", MASK * 255, cv2.IMWRITE_PNG_BILEVEL, 1),
    "red on black, with alpha": lambda at: picture(at / "m.png", np.dstack([0 * MASK, 0 * MASK, MASK, MASK | 1]) * 255),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_mask_gives_the_same_outlines(read, tmp_path, form):
    verdicts, complete = read(FORMS[form](tmp_path))
    assert len(verdicts) == 2
    assert iou([each.shape for each in verdicts], HOUSES) > 0.98
    assert all(each.drawn and each.change and each.shape.contains(each.point) for each in verdicts)
    assert complete.area == pytest.approx(GRID.frame.area)


@pytest.mark.parametrize(("dtype", "fill", "nodata"), [("u1", 9, 9), ("u1", 255, None), ("f4", np.nan, None)])
def test_nodata_and_ground_past_the_mask_are_unknown(read, tmp_path, dtype, fill, nodata):
    values = MASK[:, :100].astype(dtype)
    values[40:] = fill
    verdicts, complete = read(write(tmp_path / "m.tif", values, nodata=nodata))
    assert len(verdicts) == 1
    assert complete.equals(shapely.box(0, 0, 100, 40))


@pytest.mark.parametrize("unchanged", [0, 1])
def test_255_among_small_codes_is_unknown(read, unchanged):
    values = np.where(MASK, 2, unchanged).astype("u1")
    values[90:] = 255
    verdicts, complete = read(values)
    assert iou([each.shape for each in verdicts], HOUSES) > 0.98
    assert complete.equals(shapely.box(0, 0, 120, 90))


def test_two_bands_are_the_classes_of_the_dates(read):
    codes = np.stack([MASK, MASK * 2])
    codes[1, 50:80, 75:90], codes[0, 10:30] = 3, 0
    verdicts, _ = read(codes, known=["Water"], classes="water,mud, reed")
    assert sorted(each.classes for each in verdicts if each.class_from) == [
        ("Water", "mud"),
        ("Water", "reed"),
    ]
    assert [each.classes for each in verdicts if not each.class_from] == [(None, "mud")]
    assert {each.class_to for each in read(codes)[0]} == {"2", "3"}
    assert len(read(codes, classes="water,land,Land")[0]) == 2


def test_two_full_land_cover_maps_change_where_they_differ(read):
    verdicts, _ = read(np.stack([MASK * 0 + 1, MASK + 1]), classes="grass,house")
    assert [each.classes for each in verdicts] == [("grass", "house")] * 2


def test_bad_masks_are_named(read, tmp_path):
    for masks, settings, cause in [
        (MASK * 0, {}, "marks no change"),
        (MASK, {"classes": "a,b"}, "has one mask of change"),
        (np.stack([MASK, MASK * 3]), {"classes": "a,b"}, "class code 3, and only 1 to 2 have names"),
        (np.stack([MASK, MASK * 3]), {"classes": "a,,b"}, "empty name"),
        (picture(tmp_path / "m.png", MASK[:90]), {}, "has 120 x 90 pixels"),
        (write(tmp_path / "far.tif", MASK, TRANSFORM @ Affine.translation(999, 0)), {}, "does not lie on the imagery"),
    ]:
        with pytest.raises(InputError, match=cause):
            read(masks, **settings)
