"""Which clicks go with which images."""

import shutil

import pytest
from clickchange_qgis.session.identity import find_work
from clickchange_qgis.session.styles import CHANGED
from clickchange_qgis.work.schema import CLICKS
from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsMapLayerStyle, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtTest import QTest


@pytest.fixture
def clicked(analyst, images, houses):
    analyst.open(*images)
    for house in houses[:2]:
        analyst.click(house)
    return analyst


def save_and_close(folder):
    assert QgsProject.instance().write(str(folder / "town.qgz"))
    QgsProject.instance().clear()


def test_a_project_brings_back_layers_clicks_and_settings_even_after_moving(clicked, folder):
    where = clicked.dock.clicks.run.where
    where.setCurrentText("The current view")
    where.activated.emit(where.currentIndex())
    layers = QgsProject.instance().count()
    save_and_close(folder)
    assert clicked.pair is None and clicked.dock.page is clicked.dock.images
    moved = folder.rename(folder.with_name("moved"))
    assert QgsProject.instance().read(str(moved / "town.qgz"))
    assert (clicked.pair.counts.changed, clicked.pair.choices.where) == (2, "view")
    assert (clicked.dock.page, QgsProject.instance().count()) == (clicked.dock.clicks, layers)
    assert clicked.dock.images.after.currentLayer() is clicked.pair.after
    QgsProject.instance().clear()
    clicked.open(moved / "before.tif", moved / "after.tif")
    assert clicked.pair.counts.changed == 2


def test_a_project_whose_work_is_gone_says_so(clicked, folder):
    work = clicked.pair.work.folder
    save_and_close(folder)
    shutil.rmtree(work)
    QgsProject.instance().read(str(folder / "town.qgz"))
    assert str(work) in clicked.notice


def test_a_pasted_style_does_not_make_a_layer_part_of_the_work(clicked, houses, town, folder):
    theirs = QgsProject.instance().addMapLayer(QgsVectorLayer(shutil.copy(town.clicks, folder), "survey"))
    style = QgsMapLayerStyle()
    style.readFromLayer(clicked.pair.layers.layer(CLICKS))
    style.writeToLayer(theirs)
    theirs.setReadOnly(False)
    assert theirs.startEditing() and theirs.deleteFeature(next(theirs.getFeatures()).id())
    clicked.click(houses[2])
    assert theirs.isModified()
    clicked.bench.session.close()
    assert QgsProject.instance().mapLayersByName("survey")


def test_removed_layers_leave_the_map_at_once(clicked, houses):
    def shows_a_click():
        picture, centre = clicked.canvas.grab().toImage(), clicked.pixel(houses[0])
        return CHANGED in {picture.pixelColor(centre.x() + step, centre.y() + 3).name() for step in range(-6, 7)}

    clicked.bench.comparison.set_enabled(False)
    clicked.wait(shows_a_click, 20)
    QTest.qWait(300)  # a redrawing that the clicks asked for must not hide the fault
    clicked.canvas.waitWhileRendering()
    clicked.pair.layers.remove()
    clicked.wait(lambda: not shows_a_click(), 10)


def test_a_filter_on_a_work_layer_returns_with_the_project(clicked, folder):
    clicked.pair.layers.layer(CLICKS).setSubsetString("fid = 1")
    save_and_close(folder)
    QgsProject.instance().read(str(folder / "town.qgz"))
    assert clicked.pair.layers.layer(CLICKS).featureCount() == 1


def test_another_nameless_crs_is_other_imagery(images):
    works = []
    for meridian in (15.1, 15.2):
        crs = QgsCoordinateReferenceSystem(f"PROJ:+proj=tmerc +lon_0={meridian} +datum=WGS84")
        layers = [QgsRasterLayer(str(image)) for image in images]
        for layer in layers:
            layer.setCrs(crs)
        works.append(find_work(*layers).path)
    assert works[0] != works[1]


def test_an_unsaved_project_loses_no_click(clicked, images):
    QgsProject.instance().clear()
    gdal.Open(str(images[1]), gdal.GA_Update).BuildOverviews("AVERAGE", [2])
    clicked.open(*images)
    assert clicked.pair.counts.changed == 2


def test_other_imagery_starts_without_clicks_and_offers_the_old_ones(clicked, images, folder):
    shutil.copy(images[1], folder / "later.tif")
    clicked.open(images[0], folder / "later.tif")
    assert (clicked.pair.counts.changed, clicked.pair.layers.layer(CLICKS)) == (0, None)
    clicked.press(clicked.dock.notice.offer)
    clicked.wait_idle()
    assert clicked.pair.counts.changed == 2
    clicked.press(clicked.dock.top.undo)
    clicked.open(*images)
    assert clicked.pair.counts.changed == 2


def test_a_file_overwritten_with_other_pixels_is_other_imagery(clicked, images, folder):
    save_and_close(folder)
    shutil.copy(images[0], images[1])
    QgsProject.instance().read(str(folder / "town.qgz"))
    assert (clicked.pair.counts.changed, clicked.pair.layers.layer(CLICKS)) == (0, None)
    assert "other images" in clicked.notice


def test_images_that_are_no_pair_get_a_sentence(analyst, images, folder):
    analyst.open(images[0], images[0])
    assert "same layer" in analyst.notice
    gdal.Translate(str(folder / "far.tif"), str(images[1]), outputBounds=(0, 100, 100, 0))
    analyst.open(images[0], folder / "far.tif")
    assert "do not overlap" in analyst.notice
    assert analyst.pair is None


def test_web_layers_are_opened_at_a_stated_extent_and_keep_credentials_out(analyst, images, folder):
    analyst.open(*images)
    tiles = [
        f"type=xyz&url={(folder / date).as_uri()}/%7Bz%7D/%7Bx%7D/%7By%7D.png&password=opensesame" for date in "ab"
    ]
    layers = [QgsProject.instance().addMapLayer(QgsRasterLayer(source, "tiles", "wms")) for source in tiles]
    analyst.choose(*layers)
    form = analyst.dock.images.web
    form.pixel_size.setValue(2)
    assert form.isVisible() and "pixels" in form.grid_size.text()
    analyst.press(analyst.dock.images.start)
    region, work = analyst.pair.region, analyst.pair.work
    assert region.pixel_size == 2
    assert region.extent.contains(analyst.canvas.center())
    save_and_close(folder)
    QgsProject.instance().read(str(folder / "town.qgz"))
    assert (analyst.pair.work.path, analyst.pair.region) == (work.path, region)
    assert not any(b"opensesame" in path.read_bytes() for path in work.folder.glob("work.gpkg*"))


def test_the_sample_opens_ready_to_run(analyst):
    analyst.press(analyst.dock.images.sample)
    analyst.wait_idle()
    assert "synthetic" in analyst.notice
    analyst.press(analyst.dock.notice.offer)
    analyst.wait_idle()
    assert analyst.pair.counts.changed >= 10
    assert analyst.dock.page is analyst.dock.clicks and analyst.dock.clicks.run.find.isEnabled()
