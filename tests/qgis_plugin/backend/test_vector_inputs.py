"""Snapshots hold what the user sees."""

from clickchange_qgis.backend.inputs import Preparation, VectorInput
from qgis.core import QgsFeature, QgsGeometry, QgsVectorLayer


def point(layer, x, change, fid=None):
    feature = QgsFeature(layer.fields())
    feature.setGeometry(QgsGeometry.fromWkt(f"POINT({x} 1)"))
    feature.setAttributes([fid, change])
    return feature


def test_unsaved_edits_and_the_filter_count_and_later_edits_do_not(folder, outcome):
    layer = QgsVectorLayer("Point?crs=EPSG:3035&field=fid:integer&field=change:integer", "clicks", "memory")
    layer.dataProvider().addFeatures([point(layer, x, change, fid=1) for x, change in ((1, 1), (2, 0), (3, 9), (4, 1))])
    layer.setSubsetString("change < 2")
    layer.startEditing()
    layer.deleteFeature(4)
    layer.addFeature(point(layer, 5, 0))
    item = VectorInput("points", layer, folder)
    layer.rollBack()
    snapshot = QgsVectorLayer(outcome(Preparation([item]))[1]["points"])
    assert snapshot.crs().authid() == "EPSG:3035"
    assert sorted((f.geometry().asPoint().x(), f["change"]) for f in snapshot.getFeatures()) == [(1, 1), (2, 0), (5, 0)]


def test_a_folder_that_can_not_be_written_is_named(folder, outcome):
    (folder / "file").write_text("")
    layer = QgsVectorLayer("Point?crs=EPSG:3035", "clicks", "memory")
    end, message = outcome(Preparation([VectorInput("points", layer, folder / "file" / "inside")]))
    assert end == "failed"
    assert "can't be written" in message
