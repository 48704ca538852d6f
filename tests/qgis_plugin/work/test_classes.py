"""From and to: names, the polygons and clicks that have them, and their style."""

import json

import pytest
from clickchange_qgis.backend.errors import InputError
from clickchange_qgis.session import styles
from clickchange_qgis.work import classes, marks
from clickchange_qgis.work.classes import Transition, add_classes, rename_class
from clickchange_qgis.work.importing import MarkSource
from clickchange_qgis.work.marks import Mark
from clickchange_qgis.work.results import take_hand_edits
from clickchange_qgis.work.schema import CHANGES, CLICKS
from clickchange_qgis.work.snapshot import write_clicks
from clickchange_qgis.work.spelling import class_key, spelled
from qgis.core import QgsExpression, QgsFeature, QgsRenderContext, QgsVectorLayer, edit


def names(work):
    with work.reading() as database:
        return classes.class_names(database)


def held(work, table):
    return [tuple(Transition.of(row)) for row in work.rows(table)]


def told(work, folder, **how):
    folder.mkdir()
    features = (
        feature for path in write_clicks(work, folder, **how).values() for feature in QgsVectorLayer(path).getFeatures()
    )
    return [(feature["class_from"] or None, feature["class_to"] or None) for feature in features]


def test_names_follow_the_backends_rule(in_backend):
    texts = [
        "Water ",
        " bare\t\xa0soil",
        "\uff37ater",
        "Fore\u0302t",
        "STRASSE",
        "stra\xdfe",
        "wa\u200bter",
        "2,0",
        "N/A",
        "",
    ]
    code = (
        "import json, sys; from clickchange.vectors.classes import *; texts = json.loads(sys.argv[1]); "
        "print(json.dumps([[[class_name(t), class_key(t)] for t in texts], MOST_CLASSES, LONGEST_NAME]))"
    )
    ours = [[[spelled(text), class_key(text)] for text in texts], classes.MOST_CLASSES, classes.LONGEST_NAME]
    assert ours == json.loads(in_backend(code, json.dumps(texts)))


def test_imported_points_keep_their_classes_in_one_spelling(work, history, point, box):
    layer = QgsVectorLayer("Point?crs=EPSG:32633&field=CLASS_FROM:string&field=class_to:string", "mine", "memory")
    for number, values in enumerate([["Water ", "field"], ["water", None], [None, None]], 1):
        feature = QgsFeature(layer.fields())
        feature.setGeometry(point(number, number))
        feature.setAttributes(values)
        layer.dataProvider().addFeature(feature)
    with history.step() as step:
        MarkSource(layer).read(work.crs, box(0, 0)).add_to(step)
    assert (names(work), work.counts().changed) == (["field", "Water"], 3)
    assert held(work, CLICKS) == [("Water", "field"), ("Water", None), (None, None)]
    history.undo()
    with pytest.raises(InputError, match="more than 32 classes"), history.step() as step:
        add_classes(step, map(str, range(1000)))
    assert names(work) == []


def test_a_renamed_class_stays_renamed_when_the_result_is_traced_again(work, history, deliver, folder, point, box):
    deliver(box(0, 0), classes=("water", "field"))
    with history.step() as step:
        rename_class(step, "water", "lake")
        rename_class(step, "field", "")
        add_classes(step, ["Water"])
        marks.add_mark(step, Mark(point(50, 5), True, None, Transition("Water", "lake")))
    (for_trace,) = told(work, folder / "trace", retracing=True)
    assert told(work, folder / "run") == [("Water", "lake")]
    for returned, expected in ((("water", "field"), ("lake", None)), (for_trace, ("Water", "lake"))):
        deliver(box(0, 0), classes=returned, retraced=True)
        assert held(work, CHANGES) == [expected]
    history.forget_replaced()
    assert not history.done  # undoing the renaming would bring back a polygon that has been replaced


def test_merging_classes_can_be_undone(work, history, deliver, box):
    deliver(box(0, 0), classes=("pond", "water"))
    with history.step() as step:
        assert rename_class(step, "pond", " WATER") == "water"
    assert (names(work), held(work, CHANGES)) == (["water"], [("water", "water")])
    history.undo()
    assert (names(work), held(work, CHANGES)) == (["pond", "water"], [("pond", "water")])


def test_the_users_classes_beat_the_models_and_go_back_to_training(work, history, deliver, folder, point, box):
    found = [box(0, 0), box(20, 0), box(40, 0), box(60, 0)]
    deliver(*found, classes=("a", "b"))
    with history.step() as step:
        marks.add_mark(step, Mark(point(5, 5), True, None, Transition("b", "a")))
        marks.add_mark(step, Mark(point(85, 5), True, box(80, 0)))
        first, second, third, _ = step.rows(CHANGES)
        marks.judge(step, [first], "accepted")
        marks.classify(step, second, Transition("a", "a"))
        marks.judge(step, [third], "rejected")
        marks.relabel(step, point(88, 8), 1, Transition("b", "b"))
    deliver(*found, classes=("a", "b"))
    assert held(work, CHANGES) == [("b", "a"), ("a", "a"), ("a", "b"), ("a", "b")]
    assert told(work, folder / "run") == [("b", "b"), ("b", "a"), ("a", "a"), (None, None)]


def test_a_class_typed_into_the_table_lasts(work, deliver, box):
    deliver(box(0, 0), classes=("water", "field"))
    layer = QgsVectorLayer(f"{work.path}|layername=changes")
    with edit(layer):
        layer.changeAttributeValue(1, layer.fields().indexOf("class_to"), "Water ")
    take_hand_edits(work)
    deliver(box(0, 0), classes=("water", "field"))
    assert (held(work, CHANGES), work.counts().accepted) == ([("water", "water")], 1)


def test_names_stay_text_in_the_style(work, deliver, box):
    awkward = Transition("""it's "<b>" [% 1+1 %]""", None)
    deliver(box(0, 0), classes=awkward)
    layer = QgsVectorLayer(f"{work.path}|layername=changes")
    layer.setRenderer(styles.changes())
    styles.follow_transitions(layer, [awkward])
    category, _ = layer.renderer().categories()  # which owns its symbol
    colour = category.symbol().color()
    styles.follow_transitions(layer, [Transition("a", "b"), awkward])
    renderer, context = layer.renderer(), QgsRenderContext()
    context.setExpressionContext(layer.createExpressionContext())
    context.expressionContext().setFeature(feature := layer.getFeature(1))
    renderer.startRender(context, layer.fields())
    assert renderer.originalSymbolForFeature(feature, context).color() == colour
    renderer.stopRender(context)
    labels = [QgsExpression.replaceExpressionText(category.label(), None) for category in renderer.categories()]
    assert [label.replace("\u2060", "") for label in labels] == ["a → b", f"{awkward[0]} → ?", "No class"]
