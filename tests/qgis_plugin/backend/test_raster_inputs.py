"""Rasters as QGIS shows them become files and settings that say the same."""

import os

import numpy as np
import pytest
from clickchange_qgis.backend.errors import InputError
from clickchange_qgis.backend.inputs import PairInput, Preparation, RasterInput, Region, identity
from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsProject, QgsRasterLayer, QgsRasterRange, QgsRectangle

PIXELS = np.random.default_rng(0).integers(0, 200, (4, 60, 80), dtype=np.uint8)
GRID = (500_000, 2, 0, 5_300_000, 0, -2)


@pytest.fixture
def raster(folder):
    def make(name, driver="GTiff", count=3):
        dataset = gdal.GetDriverByName("MEM").Create("", 80, 60, count)
        dataset.SetGeoTransform(GRID)
        dataset.SetProjection("EPSG:32633")
        dataset.WriteArray(PIXELS[:count].squeeze())
        gdal.Translate(str(folder / name), dataset, format=driver)
        return QgsRasterLayer(str(folder / name), name)

    return make


@pytest.fixture
def prepared(folder, outcome):
    def prepare(before, after, region=None):
        end, params = outcome(Preparation([PairInput(before, after, folder / "copies", region)]))
        assert end == "finished", params
        return params

    return prepare


def test_plain_files_are_passed_by_name_alone(raster, prepared, folder):
    before, after = raster("a.tif"), raster("b.png", "PNG")
    assert prepared(before, after) == {"before": str(folder / "a.tif"), "after": str(folder / "b.png")}
    assert identity(before) == str(folder / "a.tif")


def test_crs_nodata_and_bands_set_in_qgis_are_passed_on(raster, prepared):
    before, after = raster("a.tif"), raster("b.tif")
    before.setCrs(QgsCoordinateReferenceSystem("EPSG:25833"))
    before.renderer().setRedBand(3)
    before.renderer().setBlueBand(1)
    for band in (1, 2, 3):
        after.dataProvider().setUserNoDataValue(band, [QgsRasterRange(7, 7)])
    params = prepared(before, after)
    assert QgsCoordinateReferenceSystem.fromWkt(params["before_crs"]).authid() == "EPSG:25833"
    assert (params["before_bands"], params["after_bands"], params["after_nodata"]) == ([3, 2, 1], [1, 2, 3], 7)
    assert not {"after_crs", "before_nodata"} & set(params)


def test_a_range_of_nodata_is_applied_in_a_copy(raster, prepared):
    before = raster("a.tif", count=1)
    before.dataProvider().setUserNoDataValue(1, [QgsRasterRange(0, 50)])
    copy = gdal.Open(prepared(before, raster("b.tif", count=1))["before"])
    assert np.array_equal(copy.GetRasterBand(1).GetMaskBand().ReadAsArray() > 0, PIXELS[0] > 50)


def test_another_format_is_copied_pixel_for_pixel_and_once(raster, prepared, folder):
    before, after = raster("a.pix", "PCIDSK", count=4), raster("b.tif")
    path = prepared(before, after)["before"]
    copy = gdal.Open(path)
    assert (copy.GetDriver().ShortName, copy.GetGeoTransform()) == ("GTiff", GRID)
    assert np.array_equal(copy.ReadAsArray(), PIXELS)
    assert copy.GetRasterBand(4).GetColorInterpretation() != gdal.GCI_AlphaBand
    (file,) = (folder / "copies").iterdir()
    written = file.stat().st_mtime_ns
    assert prepared(before, after)["before"] == path
    assert file.stat().st_mtime_ns == written


@pytest.mark.parametrize("source", ["GPKG:{}/a.gpkg:a", "{}/mosaic.vrt"])
def test_a_copy_does_not_outlive_a_change_to_a_file_behind_the_layer(source, raster, prepared, folder):
    gdal.BuildVRT(str(folder / "mosaic.vrt"), [raster("a.gpkg", "GPKG").source()]).FlushCache()
    before, after = QgsRasterLayer(source.format(folder)), raster("b.tif")
    first = prepared(before, after)["before"]
    assert prepared(before, after)["before"] == first
    os.utime(folder / "a.gpkg", (1e9, 1e9))
    assert prepared(before, after)["before"] != first


def test_a_plain_picture_is_copied_to_where_qgis_draws_it_with_its_palette(folder, prepared):
    picture, palette = gdal.GetDriverByName("MEM").Create("", 80, 60), gdal.ColorTable()
    palette.CreateColorRamp(0, (255, 0, 0), 255, (0, 0, 255))
    picture.GetRasterBand(1).SetColorTable(palette)
    picture.WriteArray(PIXELS[0])
    gdal.Translate(str(folder / "plain.png"), picture)
    layer = QgsRasterLayer(str(folder / "plain.png"))
    copy = gdal.Open(prepared(layer, layer)["after"])
    assert (copy.GetGeoTransform(), copy.GetProjection()) == ((0, 1, 0, 0, 0, -1), "")
    assert np.array_equal(copy.ReadAsArray(), PIXELS[0])
    assert copy.GetRasterBand(1).GetColorTable().GetColorEntry(255) == (0, 0, 255, 255)


def test_a_region_cuts_a_copy_on_the_native_grid(raster, prepared):
    before = raster("a.pix", "PCIDSK")
    region = Region(QgsRectangle(500_021, 5_299_941, 500_059, 5_299_989), before.crs(), 0.5)
    copy = gdal.Open(prepared(before, raster("b.tif"), region)["before"])
    assert copy.GetGeoTransform() == (500_020, 2, 0, 5_299_990, 0, -2)
    assert np.array_equal(copy.ReadAsArray(), PIXELS[:3, 5:30, 10:30])


@pytest.mark.parametrize(("part", "driver", "copied"), [("a.tif", "GTiff", False), ("a.pix", "PCIDSK", True)])
def test_a_vrt_is_as_readable_as_its_parts(part, driver, copied, raster, prepared, folder):
    gdal.BuildVRT(str(folder / "mosaic.vrt"), [raster(part, driver).source()]).FlushCache()
    params = prepared(QgsRasterLayer(str(folder / "mosaic.vrt")), raster("b.tif"))
    assert params["before"].endswith(".tif" if copied else ".vrt")


def test_the_layer_may_be_removed_once_the_input_is_made(raster, folder, outcome):
    layer = QgsProject.instance().addMapLayer(raster("a.pix", "PCIDSK"))
    item = RasterInput("mask", layer, folder)
    QgsProject.instance().removeAllMapLayers()
    assert np.array_equal(gdal.Open(outcome(Preparation([item]))[1]["mask"]).ReadAsArray(), PIXELS[:3])


def test_a_broken_layer_and_an_extent_beside_the_layer_are_refused(raster, folder):
    good = raster("a.pix", "PCIDSK")
    with pytest.raises(InputError, match="can't read the layer “gone”"):
        PairInput(QgsRasterLayer(str(folder / "gone.tif"), "gone"), good, folder)
    with pytest.raises(InputError, match="does not reach the chosen extent"):
        PairInput(good, good, folder, Region(QgsRectangle(0, 0, 9, 9), good.crs(), 1))
