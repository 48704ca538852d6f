import csv
from html.parser import HTMLParser

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from backend.commands import contents
from backend.fields import TRANSFORM, painted, write_features, write_probability
from backend.imagery.rasters import write
from backend.reporting.plots import FRAME, HECTARES, SIDE, table, write_pair, write_result
from pyproj import Geod, Transformer
from shapely import box

import clickchange
from clickchange.reporting.page import pictures
from clickchange.reporting.page.view import View
from clickchange.vectors.grid import Grid
from clickchange_training.errors import InputError
from clickchange_training.model import Card, Model
from clickchange_training.source import Box


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href") or name.startswith("on")]

    def handle_data(self, data):
        self.text += data


def pixels(summary):
    return pytest.approx(list(table(summary, "totals")["area_ha"] / HECTARES), abs=0.5)


def test_totals_count_all_ground_once(pair, tmp_path):
    changes = [box(10, 10, 30, 30), box(20, 10, 40, 30), box(50, 50, 60, 60), box(0, 170, 10, 190)]
    status = ["unreviewed", "edited", "rejected", "edited"]  # the last is half under cloud
    result = write_result(tmp_path / "r.gpkg", changes, [box(0, 180, 100, 200)], [box(0, 0, 100, 200)], status=status)
    summary = clickchange.report(result, **pair, output=tmp_path / "r.html")
    assert pixels(summary) == [800, 18_000 - 700, 2000 - 100, 20_000]
    assert list(table(summary, "review")["polygons"]) == [0, 2, 1, 1]
    assert summary.polygons == 3
    assert "3 of 4 polygons" in Page(summary.files["output"]).text

    area = write_features(tmp_path / "area.gpkg", [box(25, 0, 150, 100)])
    summary = clickchange.report(result, **pair, area=area, output=tmp_path / "part.html")
    assert pixels(summary) == [300, 7500 - 300, 0, 5000]


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
def test_a_job_on_a_part_leaves_the_rest_unexamined(pair, tmp_path, suffix):
    probability = painted([box(20, 20, 60, 60)], (SIDE, SIDE))
    probability[150:] = np.nan
    kept = write_probability(tmp_path / "p.tif", probability, area=box(0, 0, 100, 200))
    traced = clickchange.trace(kept, output=tmp_path / f"r{suffix}")
    summary = clickchange.report(traced.files["output"], **pair, output=tmp_path / "r.html")
    changed = traced.changed_m2 / 10_000 / HECTARES
    assert pixels(summary) == [changed, 15_000 - changed, 5000, 20_000]
    assert "Threshold0.50" in Page(summary.files["output"]).text


def test_nodata_is_not_unchanged_in_a_result_from_elsewhere(pair, tmp_path):
    with rasterio.open(pair["after"]) as raster:
        bands = raster.read()
    bands[:, :, 150:] = 0
    after = write(tmp_path / "after.tif", bands, TRANSFORM, raster.crs, nodata=0)
    result = write_features(tmp_path / "mine.shp", [box(10, 10, 20, 20)])
    summary = clickchange.report(result, before=pair["before"], after=after, output=tmp_path / "r.html")
    assert summary.not_observed_m2 == pytest.approx(10_000 / 4, rel=0.05)  # the pair distrusts the rim of nodata


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", Affine(1e-4, 0, 20, 0, -1e-4, 65)),
        ("EPSG:3857", Affine(2, 0, 1e6, 0, -2, 8e6)),
        ("EPSG:2263", Affine(3, 0, 1e6, 0, -3, 2e5)),
    ],
)
def test_hectares_and_scale_bar_are_true_in_any_crs(tmp_path, crs, transform):
    def on_globe(geometry):
        degrees = Transformer.from_crs(crs, 4326, always_xy=True).transform
        return shapely.transform(geometry, lambda x, y: degrees(*transform @ (x, y)), interleaved=False)

    change, globe = box(50, 50, 150, 100), Geod(ellps="WGS84")
    result = write_result(tmp_path / "r.gpkg", [change], transform=transform, crs=crs)
    summary = clickchange.report(result, **write_pair(tmp_path, transform, crs), output=tmp_path / "r.html")
    part, whole = (abs(globe.geometry_area_perimeter(on_globe(each))[0]) / 10_000 for each in (change, FRAME))
    assert list(table(summary, "totals")["area_ha"]) == pytest.approx([part, whole - part, 0, 0], rel=2e-3)
    share, label = View(Grid(transform, crs, (SIDE, SIDE)), Box(0, 0, SIDE, SIDE), 500).scale_bar()
    bar = shapely.LineString([(0, SIDE / 2), (share * SIDE, SIDE / 2)])
    assert globe.geometry_length(on_globe(bar)) == pytest.approx(float(label.removesuffix(" m")), rel=1e-3)


def test_names_stay_text_and_the_page_stands_alone(pair, tmp_path):
    names = ["<script>alert(1)</script>", "=1+1", "forêt;@x", '"><img src=x onerror=y>']
    changes = [box(20 * index, 0, 20 * index + 10, 10 + index) for index in range(4)]
    classes = {"class_from": ["Water ", "water", "water", None], "class_to": names}
    result = write_result(tmp_path / "<b>.gpkg", changes, **classes)
    summary = clickchange.report(result, **pair, title="<i>{{ 7 * 7 }}", output=tmp_path / "r.html")
    page = Page(summary.files["output"])
    assert all(name in page.text for name in [*names, "<i>{{ 7 * 7 }}", "<b>.gpkg", "after.tif"])
    assert not page.tags & {"script", "link", "b"}
    assert len(page.links) == 2 + 2 * len(changes) and all(link.startswith("data:image/") for link in page.links)
    assert "private-folder" not in page.text and tmp_path.name not in page.text

    transitions = summary.files["transitions"].read_text(encoding="utf-8")
    assert transitions.startswith("\ufeff")
    assert [row[:2] for row in csv.reader(transitions.splitlines()[1:])] == [
        ["", names[3]],
        ["water", "forêt;'@x"],
        ["water", "'=1+1"],
        ["water", names[0]],
    ]


def test_no_field_of_a_result_becomes_markup_or_a_formula(pair, tmp_path):
    said = {"change_id": "=<u>", "status": "+<u>", "date_from": "-<u>", "date_to": "@<u>", "class_to": "\uff1d<u>"}
    result = write_result(tmp_path / "r.gpkg", [box(0, 0, 9, 9)], **said)
    write_features(result, [FRAME], "covered", **{name: ["<u>"] for name in ("method", "before", "model", "version")})
    summary = clickchange.report(result, **pair, output=tmp_path / "r.html")
    page = Page(summary.files["output"])
    assert "u" not in page.tags and all(value in page.text for value in [*said.values(), "ClickChange <u>"])
    (row,) = csv.DictReader(summary.files["changes"].read_text(encoding="utf-8-sig").splitlines())
    assert {name: row[name] for name in said} == {name: f"'{value}" for name, value in said.items()}


def test_only_the_model_that_made_the_result_is_named(pair, tmp_path):
    card = Card(("red", "green", "blue"), (0, 1, 2), 1.0, 0.5, 0.5, 10.0)
    models = {name: Model(card, {"weight": np.full(1, index)}) for index, name in enumerate(("used", "other"))}
    result = write_result(tmp_path / "r.gpkg", [box(0, 0, 9, 9)])
    write_features(result, [FRAME], "covered", method=["candidates"], digest=[models["used"].digest[:12]])
    points = write_features(tmp_path / "clicks.gpkg", shapely.points([1, 5, 50], 5), change=[1, 1, 0])
    for name, model in models.items():
        model.save(file := tmp_path / f"{name}.safetensors")
        summary = clickchange.report(result, **pair, points=points, model=file, output=tmp_path / f"{name}.html")
        text = Page(summary.files["output"]).text
        assert (file.name in text) == (name == "used")
        assert "clicks.gpkg: 2 examples of change, 1 of no change" in text and "mere candidates" in text


def test_many_classes_fit_the_page_and_all_reach_the_csv(pair, tmp_path):
    changes = [box(10 * index, 0, 10 * index + 5, 10 + index) for index in range(20)]
    result = write_result(tmp_path / "r.gpkg", changes, class_from="soil", class_to=[f"crop {n}" for n in range(20)])
    summary = clickchange.report(result, **pair, output=tmp_path / "r.html")
    assert "(13 more classes)" in Page(summary.files["output"]).text
    assert table(summary, "transitions")["area_ha"].sum() == pytest.approx(summary.changed_m2 / 10_000, rel=1e-3)


@pytest.mark.parametrize(("unseen", "words"), [((), "No change was found"), ((FRAME,), "None of the ground")])
def test_an_empty_result(pair, tmp_path, unseen, words):
    summary = clickchange.report(write_result(tmp_path / "r.gpkg", [], unseen), **pair, output=tmp_path / "r.html")
    assert words in Page(summary.files["output"]).text


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_plain_pictures_are_measured_in_pixels(tmp_path):
    result = write_result(tmp_path / "r.gpkg", [box(10, 10, 30, 30)], transform=Affine.identity(), crs=None)
    summary = clickchange.report(result, **write_pair(tmp_path, Affine.identity(), None), output=tmp_path / "r.html")
    assert list(table(summary, "totals")["area_px"]) == [400, 39_600, 0, 0]
    assert summary.changed_m2 is None


def test_slow_imagery_leaves_the_map_without_a_backdrop(pair, tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "BACKDROP_SECONDS", -1)
    summary = clickchange.report(write_result(tmp_path / "r.gpkg", []), **pair, output=tmp_path / "r.html")
    assert len(Page(summary.files["output"]).links) == 1
    assert "overviews" in summary.notes[-1]


def test_tables_are_replaced_only_on_request_and_none_goes_stale(pair, tmp_path):
    result = write_result(tmp_path / "r.gpkg", [box(0, 0, 9, 9)])
    (tmp_path / "r_transitions.csv").write_text("earlier")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"r_transitions\.csv exists"):
        clickchange.report(result, **pair, output=tmp_path / "r.html")
    assert contents(tmp_path) == before
    clickchange.report(result, **pair, output=tmp_path / "r.html", overwrite=True)
    assert set(contents(tmp_path)) == {"r.gpkg", "r.html", "r_totals.csv", "r_review.csv", "r_changes.csv"}


def test_another_place_is_refused(pair, tmp_path):
    result = write_result(tmp_path / "r.gpkg", [box(900, 900, 910, 910)])
    with pytest.raises(InputError, match="lies on the imagery"):
        clickchange.report(result, **pair, output=tmp_path / "r.html")
