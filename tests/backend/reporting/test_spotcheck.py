import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from affine import Affine
from backend.fields import grid_of, write_features
from backend.reporting.plots import FRAME, HECTARES, SIDE, table, write_pair, write_result
from shapely import box

import clickchange
from clickchange.reporting.accuracy.estimates import estimate
from clickchange.reporting.accuracy.strata import Stratum, draw
from clickchange.vectors.grid import Grid
from clickchange_training.errors import InputError

MAPPED, TRUE, CLOUD = box(20, 20, 60, 60), box(30, 20, 80, 60), box(0, 150, 200, 200)


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    path = tmp_path_factory.mktemp("result") / "r.gpkg"
    return write_result(path, [MAPPED, box(100, 100, 140, 140)], [CLOUD], status=["accepted", "rejected"])


@pytest.fixture(scope="module")
def drawn(result, pair):
    return clickchange.spotcheck(result, **pair, size=600, output=result.with_name("s.gpkg")).files["output"]


@pytest.fixture
def sample(drawn):
    """Answered from the truth."""
    points = geopandas.read_file(drawn)
    return points.assign(answer=TRUE.contains(pixels_of(points)).astype(int))


def pixels_of(points):
    return grid_of((SIDE, SIDE)).to_pixels(points.geometry.to_numpy())


def judged(result, pair, sample, folder, name="s.gpkg", **settings):
    sample.to_file(folder / name)
    return clickchange.report(result, **pair, answers=folder / name, output=folder / f"{name}.html", **settings)


def covers(row, value):
    return row["low_95"] < value < row["high_95"] and row["estimate"] == pytest.approx(value, rel=0.25)


def test_strata_divide_the_observed_ground_and_are_shuffled(drawn):
    points = geopandas.read_file(drawn)
    assert points["answer"].isna().all() and list(points["sample_id"]) == list(range(1, 601))
    assert points.groupby("stratum")["stratum_m2"].first().sum() == pytest.approx(30_000 * HECTARES * 1e4, rel=1e-4)
    assert list(MAPPED.contains(pixels_of(points))) == list(points["stratum"] == "mapped")
    assert not CLOUD.contains(pixels_of(points)).any()
    assert points["stratum"][:30].nunique() == 3


def test_points_are_uniform_on_the_ground_not_in_pixels():
    grid = Grid(Affine(0.1, 0, 0, 0, -0.2, 80), "EPSG:4326", (SIDE, SIDE))  # from 80° to 40° north
    points = draw([Stratum("far", np.array([FRAME]), 1.0)], grid, 4000, seed=0)[0]
    top, middle, bottom = np.sin(np.radians([80, 60, 40]))
    assert (shapely.get_y(points) < SIDE / 2).mean() == pytest.approx((top - middle) / (top - bottom), abs=0.025)


def test_estimates_are_the_stratified_ones():
    accuracy = estimate(np.array([100.0, 900.0]), np.array([[[0, 0], [10, 40]], [[98, 2], [0, 0]]]), 100.0)
    assert [accuracy.area.value, accuracy.precision.value, accuracy.recall.value] == pytest.approx([98, 0.8, 80 / 98])


def test_intervals_keep_their_width_without_errors():
    accuracy = estimate(np.array([100.0, 900.0]), np.array([[[0, 0], [0, 50]], [[100, 0], [0, 0]]]), 100.0)
    assert accuracy.precision.low == pytest.approx(0.05 ** (1 / 50), abs=0.003)  # the mid-p limit
    assert accuracy.area.low < 100 and accuracy.area.high > 120
    assert accuracy.recall.low < 0.85 and accuracy.recall.high == 1


def test_intervals_cover_rare_missed_change():
    areas, shares, answers = np.array([5.0, 10, 85]), np.array([0.8, 0.06, 0.008]), np.array([70, 80, 150])
    covered = []
    for changed in np.random.default_rng(0).binomial(answers, shares, (100, 3)):
        counts = np.zeros((3, 2, 2), int)
        counts[[0, 1, 2], [1, 0, 0]] = np.column_stack([answers - changed, changed])
        area = estimate(areas, counts, areas[0]).area
        covered.append(area.low <= areas @ shares <= area.high)
    assert np.mean(covered) >= 0.92


def test_the_report_finds_the_truth_in_any_format(result, pair, sample, tmp_path):
    summary = judged(result, pair, sample, tmp_path)
    accuracy = table(summary, "accuracy")
    assert list(accuracy.index) == ["area_ha", "precision", "recall"]
    assert all(map(covers, accuracy.to_dict("records"), [2000 * HECTARES, 0.75, 0.6]))
    assert f"{summary.scores['recall']:.1f}%" in summary.files["output"].read_text(encoding="utf-8")

    worded = sample.assign(answer=sample["answer"].map({1: "Yes", 0: "no "})).to_crs(4326)[::-1]
    for name in ("s.shp", "s.geojson"):
        pd.testing.assert_frame_equal(table(judged(result, pair, worded, tmp_path, name), "accuracy"), accuracy)


def test_partly_answered_samples(result, pair, sample, tmp_path):
    sample["answer"] = sample["answer"].where(sample["sample_id"] <= 300)
    assert covers(table(judged(result, pair, sample, tmp_path), "accuracy").loc["area_ha"], 2000 * HECTARES)
    sample["answer"] = sample["answer"].where(sample["sample_id"] <= 8)
    summary = judged(result, pair, sample, tmp_path, "few.gpkg")
    assert "too few" in summary.notes[-1] and "accuracy" not in summary.files and not summary.scores


def test_a_revised_result_is_judged_with_the_recorded_strata(pair, sample, tmp_path):
    revised = write_result(tmp_path / "r.gpkg", [box(30, 20, 75, 70)], [CLOUD])
    accuracy = table(judged(revised, pair, sample, tmp_path), "accuracy").to_dict("index")
    truth = {"precision": 0.8, "recall": 0.9, "precision_at_draw": 0.75, "recall_at_draw": 0.6}
    assert all(covers(accuracy[name], value) for name, value in truth.items())


def test_a_result_without_changes_can_be_checked(pair, tmp_path):
    empty = write_result(tmp_path / "r.gpkg", [])
    clickchange.spotcheck(empty, **pair, size=30, output=tmp_path / "drawn.shp")
    accuracy = table(
        judged(empty, pair, geopandas.read_file(tmp_path / "drawn.shp").assign(answer=0), tmp_path), "accuracy"
    )
    assert list(accuracy.index) == ["area_ha"] and accuracy["high_95"].item() > 0.05


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda sample: sample.assign(answer="maybe"), "has the answer 'maybe'"),
        (lambda sample: sample.assign(spotcheck=2), "newer ClickChange"),
        (lambda sample: sample.drop(columns="spotcheck"), "not a spot check"),
        (lambda sample: pd.concat([sample, sample[:1]]), "points that were added"),
        (lambda sample: sample[sample["stratum"] != "near"], "all points of a stratum"),
    ],
)
def test_spoilt_samples_are_refused(result, pair, sample, tmp_path, spoil, words):
    with pytest.raises(InputError, match=words):
        judged(result, pair, spoil(sample), tmp_path)


def test_answers_about_other_ground_or_imagery_are_refused(result, pair, sample, tmp_path):
    with pytest.raises(InputError, match="other ground"):
        judged(result, pair, sample, tmp_path, area=write_features(tmp_path / "a.gpkg", [box(0, 0, 100, 100)]))
    with pytest.raises(InputError, match="another AFTER image"):
        judged(result, {**pair, "after": write_pair(tmp_path, seed=1)["after"]}, sample, tmp_path)


def test_answers_never_train(pair, sample, tmp_path):
    sample.to_file(tmp_path / "s.shp")
    with pytest.raises(InputError, match="is a spot check"):
        clickchange.train(*pair.values(), points=tmp_path / "s.shp", output=tmp_path / "m.safetensors")
