"""Import and export."""

import tempfile
from pathlib import Path

import pytest
from clickchange_qgis.backend.errors import InputError
from clickchange_qgis.work import marks
from clickchange_qgis.work.export import check_target, export, replaced_by_export
from clickchange_qgis.work.geometry import reproject
from clickchange_qgis.work.geopackage import Database, Row, Table, connect
from clickchange_qgis.work.history import History
from clickchange_qgis.work.importing import MarkSource, carry_over
from clickchange_qgis.work.schema import CHANGES, COVERED, ERASED, IS_ACCEPTED, IS_KEPT, OUTLINES
from clickchange_qgis.work.snapshot import write_result
from clickchange_qgis.work.store import Work
from osgeo import ogr
from qgis.core import QgsFeature, QgsGeometry, QgsVectorLayer, edit


@pytest.fixture
def reviewed(work, history, deliver, box):
    deliver(box(0, 0), box(20, 0), box(40, 0))
    with history.step() as step:
        first, second, _ = step.rows(CHANGES)
        marks.judge(step, [first], "accepted")
        marks.judge(step, [second], "rejected")
    return work


def exported(work, path, which=IS_KEPT):
    with tempfile.TemporaryDirectory() as folder:
        return export(Path(write_result(work, Path(folder), work.rows(CHANGES, which))["result"]), work.crs, path)


def read_marks(layer, crs, footprint):
    return MarkSource(layer).read(crs, footprint)


def read(source):
    return [(f["change_id"], f["status"]) for f in QgsVectorLayer(str(source)).getFeatures()]


def memory_layer(kind, work, rows):
    layer = QgsVectorLayer(f"{kind}?crs=EPSG:4326&field=Change:string", "mine", "memory")
    layer.startEditing()  # unsaved edits count
    for geometry, change in rows:
        feature = QgsFeature(layer.fields())
        feature.setGeometry(reproject(geometry, work.crs, layer.crs()))
        feature.setAttributes([change])
        layer.addFeature(feature)
    return layer


def test_export_into_an_open_geopackage_keeps_its_layers_and_never_doubles(reviewed, folder, box):
    path, parcels = folder / "town.gpkg", Table("parcels", ogr.wkbMultiPolygon)
    with connect(path, "c") as database:
        database.create(parcels, reviewed.crs)
        database.put(parcels, Row(box(0, 0)))
    editing = QgsVectorLayer(f"{path}|layername=parcels")
    assert editing.startEditing()
    assert not replaced_by_export(path)
    assert exported(reviewed, path) == 2
    shown = QgsVectorLayer(f"{path}|layername=changes")
    assert [f["status"] for f in shown.getFeatures()] == ["accepted", "unreviewed"]
    assert replaced_by_export(path) == "“changes”, “not_observed” in town.gpkg"
    assert exported(reviewed, path, IS_ACCEPTED) == 1
    shown.reload()
    assert [(f["change_id"], f["status"]) for f in shown.getFeatures()] == [(1, "accepted")]
    assert len(list(editing.getFeatures())) == 1


def test_an_export_that_fails_halfway_keeps_the_earlier_one(reviewed, folder, monkeypatch):
    path, write = folder / "town.gpkg", Database.write

    def until_full(database, table, *arguments):
        if table.name == "not_observed" and database.dataset.GetDescription() == str(path):
            raise RuntimeError("disk full")
        write(database, table, *arguments)

    exported(reviewed, path)
    monkeypatch.setattr(Database, "write", until_full)
    with pytest.raises(InputError, match="disk full"):
        exported(reviewed, path, IS_ACCEPTED)
    assert read(f"{path}|layername=changes") == [(1, "accepted"), (2, "unreviewed")]


def test_an_export_leaves_no_layer_of_an_earlier_one(work, folder, box):
    path = folder / "town.gpkg"
    with connect(path, "c") as database:
        database.write(COVERED, work.crs, [Row(box(0, 0))])
    exported(work, path)
    assert replaced_by_export(path) == "“changes”, “not_observed” in town.gpkg"


@pytest.mark.parametrize("name", ["mine.gpkg", "mine.shp"])
def test_fields_that_the_user_adds_outlast_a_verdict_and_are_exported(name, work, history, deliver, folder, box):
    deliver(box(0, 0))
    with connect(work.path, "u") as database:
        for column in ("inspectors_note TEXT", "urgent BOOLEAN", "seen DATE"):
            database.query(f"ALTER TABLE changes ADD COLUMN {column}")
    layer = QgsVectorLayer(f"{work.path}|layername=changes")
    with edit(layer):
        for field, value in (("inspectors_note", "no permit"), ("urgent", True), ("seen", "2024-05-06")):
            layer.changeAttributeValue(1, layer.fields().indexOf(field), value)
    with history.step() as step:
        marks.judge(step, step.rows(CHANGES), "accepted")
    exported(work, folder / name)
    (feature,) = QgsVectorLayer(str(folder / name)).getFeatures()
    note, urgent, seen = feature.attributes()[-3:]
    assert (note, urgent, seen.toString("yyyy-MM-dd")) == ("no permit", 1, "2024-05-06")


def test_a_shapefile_is_replaced_with_all_its_parts(reviewed, folder):
    path = folder / "changés.shp"
    exported(reviewed, path)
    path.with_suffix(".qix").write_bytes(b"an index of the earlier features")
    exported(reviewed, path, IS_ACCEPTED)
    assert read(path) == [(1, "accepted")]
    assert {part.suffix for part in folder.glob("changés.*")} == {".shp", ".shx", ".dbf", ".prj", ".cpg"}
    assert QgsVectorLayer(str(path)).crs() == reviewed.crs


def test_no_changes_give_a_valid_empty_layer(work, folder):
    assert exported(work, folder / "none.gpkg") == 0
    layer = QgsVectorLayer(f"{folder / 'none.gpkg'}|layername=changes")
    assert (layer.isValid(), layer.featureCount()) == (True, 0)


def test_inputs_and_foreign_files_are_never_overwritten(reviewed, folder):
    mine, notes = folder / "mine.shp", folder / "notes.gpkg"
    for path in (mine, notes):
        path.write_bytes(b"mine")
    for path in (mine, reviewed.path):
        with pytest.raises(InputError, match="never overwritten"):
            check_target(path, [mine])
    with pytest.raises(InputError, match="could not be written"):
        exported(reviewed, notes)
    with pytest.raises(InputError, match="can't be written"):
        exported(reviewed, folder / "missing" / "changes.gpkg")
    assert notes.read_bytes() == b"mine"


def test_points_are_imported_from_any_crs_and_strays_are_counted(work, point, box):
    both = QgsGeometry.collectGeometry([point(1, 1), point(2, 2)])
    rows = [(both, "YES"), (point(3, 3), "False"), (point(4, 4), None), (point(900, 0), "1"), (QgsGeometry(), "1")]
    imported = read_marks(memory_layer("MultiPointZ", work, rows), work.crs, box(0, 0))
    assert sorted((round(m.point.distance(point(0, 0)) / 2**0.5), m.change) for m in imported.marks) == [
        (1, True),
        (2, True),
        (3, False),
        (4, True),
    ]
    assert imported.left_out == 2


def test_polygons_are_imported_as_outlines(work, box):
    (mark,) = read_marks(memory_layer("Polygon", work, [(box(1, 1, 4, 4), "0")]), work.crs, box(0, 0)).marks
    assert (mark.change, round(mark.outline.area()), mark.outline.contains(mark.point)) == (False, 16, True)


def test_what_was_drawn_or_deleted_by_hand_is_carried_over_to_other_images(reviewed, history, folder, point, box):
    with history.step() as step:
        marks.add_mark(step, marks.Mark(point(65, 5), True, box(60, 0)))
        step.add(OUTLINES, Row(box(80, 0, 12)))
        step.add(ERASED, Row(box(100, 0)))
    other = Work.create(folder / "other" / "work.gpkg", reviewed.crs)
    with History(other).step() as step:
        carry_over(step, reviewed, other.crs, box(0, 0, 200))
    counts = other.counts()
    assert (counts.changed, counts.accepted, counts.rejected, counts.unreviewed) == (1, 1, 1, 0)
    assert [(row.geometry.area(), row.values["click"]) for row in other.rows(OUTLINES)] == [(100, 1), (120, None)]
    assert len(other.rows(ERASED)) == 1


def test_an_unclear_change_value_is_named(work, point, box):
    with pytest.raises(InputError, match="“maybe”"):
        read_marks(memory_layer("Point", work, [(point(1, 1), "maybe")]), work.crs, box(0, 0))


def test_an_accuracy_sample_is_not_imported_as_clicks():
    with pytest.raises(InputError, match="accuracy sample"):
        MarkSource(QgsVectorLayer("Point?field=spotcheck:integer&field=answer:integer", "sample", "memory"))
