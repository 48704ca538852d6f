import pytest
from clickchange_qgis.work import marks
from clickchange_qgis.work.queue import LARGEST, SUGGESTION_LIST, Queue, Selection
from clickchange_qgis.work.results import take_hand_edits
from clickchange_qgis.work.schema import CHANGES, NOT_OBSERVED
from qgis.core import QgsFeature, QgsVectorLayer, QgsVectorLayerEditUtils, edit


def test_verdicts_survive_a_new_run_and_the_rest_is_replaced(history, deliver, statuses, box):
    deliver(box(0, 0), box(20, 0), box(40, 0))
    with history.step() as step:
        first, second, _ = step.rows(CHANGES)
        marks.judge(step, [first], "accepted")
        marks.judge(step, [second], "rejected")
    deliver(box(-1, -1, 12, 12), box(21, 0), box(60, 0, 5))
    assert statuses() == [("accepted", 100), ("rejected", 100), ("unreviewed", 50)]


def test_a_new_find_that_touches_a_reviewed_polygon_is_kept(history, deliver, statuses, box):
    deliver(box(0, 0))
    with history.step() as step:
        marks.judge(step, step.rows(CHANGES), "accepted")
    deliver(box(0, 0, 25))
    assert statuses() == [("accepted", 100), ("unreviewed", 150)]


def test_hand_edits_survive_a_new_run(work, deliver, statuses, box):
    found = [box(0, 0, 20), box(30, 0), box(50, 0)]
    deliver(*found)
    layer = QgsVectorLayer(f"{work.path}|layername=changes")
    reshaped, deleted, annotated = sorted(layer.allFeatureIds())
    with edit(layer):
        layer.changeGeometry(reshaped, box(0, 0, 6))
        layer.deleteFeature(deleted)
        layer.changeAttributeValue(annotated, layer.fields().indexOf("status"), "accepted")
        drawn = QgsFeature(layer.fields())
        drawn.setGeometry(box(70, 0, 7))
        layer.addFeature(drawn)
    take_hand_edits(work)
    deliver(*found)
    assert statuses() == [("edited", 60), ("accepted", 100), ("edited", 70)]
    assert work.counts().changed_m2 == pytest.approx(230, rel=0.002)


def test_polygons_merged_by_hand_survive_a_new_run_with_their_new_area(work, deliver, statuses, box):
    found = [box(0, 0), box(10, 0)]
    deliver(*found)
    layer = QgsVectorLayer(f"{work.path}|layername=changes")
    with edit(layer):  # as "Merge Selected Features" does, which writes the first one's attributes after the shape
        QgsVectorLayerEditUtils(layer).mergeFeatures(1, [1, 2], layer.getFeature(1).attributes(), box(0, 0, 20))
    take_hand_edits(work)
    deliver(*found)
    assert statuses() == [("edited", 200)]
    assert work.counts().changed_m2 == pytest.approx(200, rel=0.002)


def test_a_status_typed_by_hand_counts_in_any_case_and_a_rejection_outlasts_reshaping(work, deliver, statuses, box):
    deliver(box(0, 0), box(20, 0))
    layer = QgsVectorLayer(f"{work.path}|layername=changes")
    status = layer.fields().indexOf("status")
    with edit(layer):
        layer.changeAttributeValue(1, status, " Rejected")
        layer.changeAttributeValue(2, status, None)
    with edit(layer):
        layer.changeGeometry(1, box(0, 0, 6))
    layer.startEditing()
    layer.changeAttributeValue(2, status, "no")
    assert not layer.commitChanges()
    assert "unreviewed, accepted, edited or rejected" in str(layer.commitErrors())
    assert statuses() == [("rejected", 60), ("unreviewed", 100)]


def test_a_run_on_an_area_leaves_the_rest_alone(work, deliver, statuses, box):
    deliver(box(0, 0), box(20, 0, 20), box(50, 0), unseen=[box(0, 20, 60)])
    deliver(box(70, 0, 5), area=box(30, -5, 100, 100))
    assert statuses() == [("unreviewed", 100), ("unreviewed", 100), ("unreviewed", 50)]
    assert [row.geometry.area() for row in work.rows(NOT_OBSERVED)] == [300]


def test_the_queue_sorts_and_filters(work, deliver, box):
    deliver(box(0, 0, 5), box(20, 0, 15), box(40, 0, 10))
    assert Queue(work, Selection()).fids == [1, 2, 3]
    assert Queue(work, Selection(order=LARGEST)).fids == [2, 3, 1]
    assert Queue(work, Selection(confidence=(0.5, 1), min_area=120)).fids == [2]
    assert Queue(work, SUGGESTION_LIST).current() is None


def test_the_queue_passes_over_replaced_polygons_in_a_few_reads(work, history, deliver, box, monkeypatch):
    deliver(*(box(20 * n, 0) for n in range(50)))
    queue, reads, reading = Queue(work, Selection()), [], work.reading
    with history.step() as step:
        marks.judge(step, step.rows(CHANGES, "fid IN (2, 40)"), "accepted")
    deliver()
    monkeypatch.setattr(work, "reading", lambda: reads.append(1) or reading())
    seen = []
    for move in (queue.back, queue.forward, queue.forward, queue.back, queue.back):
        move()
        seen.append((row := queue.current()) and row.fid)
    assert seen == [2, 40, None, 40, 2]
    assert len(reads) < 20


def test_thousands_are_accepted_in_one_step_and_survive(work, history, deliver, box):
    found = [box(20 * (n % 50), 20 * (n // 50)) for n in range(2000)]
    deliver(*found)
    with history.step() as step:
        marks.judge(step, step.rows(CHANGES), "accepted")
    deliver(*found)
    assert (work.counts().accepted, work.counts().unreviewed) == (2000, 0)
    history.undo()
    assert (work.counts().accepted, work.counts().unreviewed) == (0, 2000)
