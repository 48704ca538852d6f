"""Bands get the same names and order however a file holds them."""

import numpy as np
import pytest
from affine import Affine
from backend.imagery.rasters import SIZE, difference, whole, write

from clickchange.imagery.spectrum.names import names_from_labels, names_from_wavelengths
from clickchange.synthetic.scene import TRANSFORM
from clickchange_training.errors import InputError

RGB = ("red", "green", "blue")
SIX = (*RGB, "nir", "swir1", "swir2")
SENTINEL = ["B1", "B2", "B3", "B4", "B5", "B6", "B7", "B8", "B8A", "B9", "B10", "B11", "B12"]


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["B2", "B3", "B4", "B8"], ["blue", "green", "red", "nir"]),
        (["B04", "B03", "B02"], ["red", "green", "blue"]),
        (["B4, central wavelength 665 nm", "B8A", "QA60"], ["red", "nir2", "unused"]),
        (["SR_B2", "SR_B3", "SR_B4", "SR_B5", "SR_B6"], ["blue", "green", "red", "nir", "swir1"]),
        (["SR_B1", "SR_B2", "SR_B3", "SR_B4", "SR_B5", "SR_B7"], ["blue", "green", "red", "nir", "swir1", "swir2"]),
        (["LT05_L1TP_B3", "LT05_L1TP_B4"], ["red", "nir"]),
        (["HLS.L30.T33.B04", "HLS.L30.T33.B05"], ["red", "nir"]),
        (["Red Edge", "Near-Infrared", "Coastal Blue", "R"], ["rededge1", "nir", "coastal", "red"]),
        (["Sigma0_VH_db", "Sigma0_VV_db", "angle"], ["vh", "vv", "unused"]),
        (["b1", "b2", "b3", "b4"], [None] * 4),
        (["Band 1", ""], [None] * 2),
    ],
)
def test_labels(labels, names):
    assert names_from_labels(labels) == names


def test_sentinel_2s_wavelengths_give_the_names_of_its_labels():
    micrometres = [0.443, 0.492, 0.56, 0.665, 0.704, 0.74, 0.783, 0.833, 0.865, 0.945, 1.374, 1.614, 2.202]
    assert names_from_wavelengths(micrometres) == names_from_labels(SENTINEL)


@pytest.mark.parametrize(
    ("order", "first_names"),
    [([0, 1, 2, 1], (*RGB, "nir")), ([0, 1, 2, 1, 0], (*RGB, "band 4", "band 5")), ([2, 1, 0, 1, 0, 0], SIX),
     ([1, 2, 1, 0, *[1] * 9], (*SIX, "coastal"))],
)  # fmt: skip
def test_unnamed_bands_are_read_by_convention_and_the_note_says_so(scene, clean, order, first_names):
    with scene.open(**scene.write_both(lambda bands: bands[order].astype("uint16"))) as pair:
        assert len(pair.bands) == len(order) and pair.bands[: len(first_names)] == first_names
        assert difference(whole(pair), clean) < 0.02
    assert f"red = {order.index(0) + 1}" in pair.notes[0] and "--bands" in pair.notes[0]


def test_thirteen_bands_against_three_keep_the_three(scene, clean):
    with scene.open(**scene.write("after", scene.after[[1, 2, 1, 0, *[1] * 9]], names=SENTINEL)) as pair:
        assert pair.bands == RGB and difference(whole(pair), clean) < 0.002
    assert "Left out of AFTER" in pair.notes[0] and "swir1" in pair.notes[0]


def test_one_band_against_colour_is_compared_in_gray(scene):
    gray = scene.write_both(lambda bands: bands.mean(axis=0, keepdims=True))
    with scene.open(before=gray["before"]) as pair:
        assert (pair.bands, pair.rgb) == (("gray",), (0, 0, 0))
        assert difference(whole(pair), scene.read(**gray)) < 0.002


def test_chosen_bands_override_the_files_names(scene, clean):
    with scene.open(bands=(3, 2, 1)) as pair:
        assert pair.bands == RGB
        assert np.allclose(whole(pair).after[::-1], clean.after, atol=0.01)


@pytest.mark.parametrize("names", [("VV", "VH"), None])
def test_radar_reads_the_same_in_linear_units_and_in_decibels(scene, names):
    def decibels(bands):
        return (bands[:2].astype("float32") / 8 - 30) + np.random.default_rng(0).normal(0, 1, (SIZE, SIZE))

    settings = scene.write_both(decibels, names=("VV", "VH"))
    expected = scene.read(**settings)
    with scene.open(**settings | scene.write("after", 10 ** (decibels(scene.after) / 10), names=names)) as pair:
        assert (pair.bands, pair.rgb) == (("vv", "vh"), (0, 1, 0))
        assert difference(whole(pair), expected) < 0.002


def test_one_skewed_date_is_not_taken_for_radar(scene):
    land = scene.after[1:2] / np.float32(400)
    flood = np.where(np.arange(SIZE) < 0.7 * SIZE, np.float32(0.005), land)
    patch = scene.read(**scene.write("before", land), **scene.write("after", flood))
    assert np.abs(patch.after - patch.before)[..., -100:].mean() < 0.03


def test_radar_against_optical_is_refused(scene):
    with pytest.raises(InputError, match="no band in common"):
        scene.open(**scene.write("after", scene.after[:2], names=("VV", "VH")))


def test_a_sentinel_2_product_folder(scene, clean):
    def put(folder, name, band, coarser=1):
        path = scene.folder / "S2.SAFE/GRANULE/L2A" / folder / f"{name}.jp2"
        options = {"driver": "JP2OpenJPEG", "reversible": "yes", "quality": 100}
        write(path, band[None, ::coarser, ::coarser], TRANSFORM @ Affine.scale(coarser), **options)

    red, green, blue = scene.after.astype("uint16") * 15 + 1000
    classes = np.full((SIZE, SIZE), 4, "uint8")
    classes[:40, :60] = 9
    for name, band in {"B02": blue, "B03": green, "B04": red}.items():
        put("IMG_DATA/R10m", f"T33TWN_20240620T100031_{name}_10m", band)
    for name, band in {"B04": blue, "B11": red, "AOT": red, "SCL": classes}.items():
        put("IMG_DATA/R20m", f"T33TWN_20240620T100031_{name}_20m", band, 2)
    put("QI_DATA", "MSK_DETFOO_B02", classes)
    with scene.open(after=scene.folder / "S2.SAFE") as pair:
        patch = whole(pair)
    assert np.array_equal(patch.valid, classes == 4) and difference(patch, clean) < 0.02
    assert pair.notes == ["Left out of AFTER, because the other date lacks them: swir1."]
    assert str(pair.dates[1]) == "2024-06-20"


def test_landsat_folders_of_two_satellites(scene, clean):
    flags = np.full((1, SIZE, SIZE), 21824, "uint16")
    flags[:, -30:] = 22280
    products = {"before": ("LT05_L2SP_19990704", (3, 2, 1, 4)), "after": ("LC09_L2SP_20240620", (4, 3, 2, 5))}
    for role, (product, numbers) in products.items():
        for number, band in zip(numbers, getattr(scene, role)[[0, 1, 2, 1]], strict=True):
            write(
                scene.folder / role / f"{product}_SR_B{number}.TIF", band[None].astype("uint16") * 40 + 7273, nodata=0
            )
        write(scene.folder / role / f"{product}_QA_PIXEL.TIF", flags, nodata=1)
        write(scene.folder / role / f"{product}_QA_RADSAT.TIF", flags * 0)
    with scene.open(before=scene.folder / "before", after=scene.folder / "after") as pair:
        patch = whole(pair)
    assert pair.bands == (*RGB, "nir") and not pair.notes
    assert np.array_equal(patch.valid, flags[0] == 21824) and difference(patch, clean) < 0.02
