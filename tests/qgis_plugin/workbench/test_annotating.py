import pytest
from clickchange_qgis.work.schema import CLICKS, COMPLETE_AREAS
from osgeo import gdal
from qgis.core import QgsGeometry, QgsPointXY, QgsProject, QgsSettings, QgsVectorLayer
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtWidgets import QMenu

CONTROL = Qt.KeyboardModifier.ControlModifier


def counts(analyst):
    return analyst.pair.counts.changed, analyst.pair.counts.unchanged


def test_clicks_land_where_they_are_made_with_three_crs_in_play(analyst, images, houses, folder):
    gdal.Warp(str(folder / "degrees.tif"), str(images[0]), dstSRS="EPSG:4326")
    analyst.open(folder / "degrees.tif", images[1])
    analyst.click(houses[0])
    (click,) = analyst.pair.work.rows(CLICKS)
    assert click.geometry.distance(houses[0]) < 0.5


def test_keys_switch_tools_undo_and_delete(analyst, images, houses):
    analyst.open(*images)
    analyst.click(houses[0])
    analyst.key(Qt.Key.Key_2)
    analyst.click(houses[1])
    analyst.click(houses[2])
    assert counts(analyst) == (1, 2)
    analyst.key(Qt.Key.Key_Z, CONTROL)
    assert counts(analyst) == (1, 1)
    analyst.key(Qt.Key.Key_Y, CONTROL)
    analyst.hover(houses[1])
    analyst.key(Qt.Key.Key_Delete)
    assert counts(analyst) == (1, 1)
    analyst.key(Qt.Key.Key_3)
    analyst.click(houses[0])
    assert counts(analyst) == (0, 1)
    assert not analyst.dock.clicks.run.find.isEnabled()


def test_a_drag_pans_and_a_click_off_the_images_is_refused(analyst, images):
    analyst.open(*images)
    centre = analyst.canvas.center()
    analyst.drag(analyst.canvas.viewport(), QPoint(100, 300), QPoint(300, 0))
    assert analyst.canvas.center().x() < centre.x()
    box = analyst.pair.footprint.boundingBox()
    analyst.click(QgsGeometry.fromPointXY(QgsPointXY(box.xMinimum() - 10, box.center().y())))
    assert counts(analyst) == (0, 0)
    assert "not on both images" in analyst.notice


def test_a_complete_area_is_drawn_by_its_corners(analyst, images, houses):
    analyst.open(*images)
    analyst.key(Qt.Key.Key_4)
    for corner in houses[:3]:
        analyst.click(corner)
    analyst.click(houses[0], button=Qt.MouseButton.RightButton)
    (area,) = analyst.pair.work.rows(COMPLETE_AREAS)
    assert area.geometry.area() == pytest.approx(QgsGeometry.collectGeometry(houses[:3]).convexHull().area(), rel=0.1)
    assert analyst.bench.click_tool.isActive()


def test_a_project_layer_is_imported_in_one_step(analyst, images, houses, town):
    QgsProject.instance().addMapLayer(QgsVectorLayer(str(town.clicks), "survey"))
    analyst.open(*images)
    analyst.press(analyst.dock.clicks.importer)
    menu = analyst.dock.clicks.findChild(QMenu)
    assert [action.text() for action in menu.actions()] == ["survey", "", "From a file…"]
    menu.actions()[0].trigger()
    menu.close()
    analyst.wait_idle()
    assert counts(analyst) == (len(houses), 0)
    analyst.press(analyst.dock.top.undo)
    assert counts(analyst) == (0, 0)


def test_swipe_and_flicker_show_the_right_date_whatever_the_layer_order(analyst, folder):
    for name, colour in (("blue", (0, 0, 255)), ("red", (255, 0, 0))):
        raster = gdal.GetDriverByName("GTiff").Create(str(folder / f"{name}.tif"), 64, 32, 3)
        raster.SetProjection("EPSG:32633")
        raster.SetGeoTransform((500_000, 1, 0, 5_000_000, 0, -1))
        for band, value in enumerate(colour, 1):
            raster.GetRasterBand(band).Fill(value)
        del raster
    analyst.open(folder / "red.tif", folder / "blue.tif")

    def sees(*colours):
        def look():
            picture = analyst.canvas.grab().toImage()
            return [picture.pixelColor(round(x * picture.width()), picture.height() // 2).name() for x in (0.3, 0.7)]

        return analyst.wait(lambda: look() == [{"red": "#ff0000", "blue": "#0000ff"}[name] for name in colours], 20)

    assert sees("red", "blue")
    divider = analyst.bench.comparison.divider
    analyst.drag(divider, divider.rect().center(), QPoint(-round(0.3 * analyst.canvas.width()), 0))
    assert sees("blue", "blue")
    analyst.key(Qt.Key.Key_F)
    assert sees("red", "red")
    analyst.key(Qt.Key.Key_F)
    assert sees("blue", "blue")


def test_without_a_backend_the_dock_offers_the_installer(analyst):
    analyst.plugin.unload()
    QgsSettings().remove("clickchange/python")
    analyst.load()
    assert analyst.dock.installer.isVisible()
    assert not analyst.dock.tabs.isVisible() and not analyst.dock.back.isVisible()


def test_plain_pictures_take_clicks_in_pixel_coordinates(analyst, images):
    for image in images:
        gdal.Translate(str(image.with_suffix(".png")), str(image))
        image.with_suffix(".png.aux.xml").unlink()
    analyst.open(*(image.with_suffix(".png") for image in images))
    place = QgsGeometry.fromPointXY(QgsPointXY(40, -200))
    analyst.click(place)
    assert not analyst.pair.crs.isValid()
    assert analyst.pair.work.rows(CLICKS)[0].geometry.distance(place) < 1
