"""Every form of points file gives the same clicks, or a message that names the cause."""

import json
import zipfile

import geopandas
import pytest
import shapely
from affine import Affine
from backend.fields import UTM, grid_of

from clickchange import InputError
from clickchange.vectors.grid import Grid
from clickchange.vectors.reading import read_area
from clickchange.vectors.verdicts import read_verdicts

GRID = grid_of((200, 200))
CLICKS = [(10.5, 20.5, True), (100.25, 50.5, False), (150.5, 180.5, True)]


def table(crs=UTM, change=(1, 0, 1)):
    points = GRID.to_map(shapely.points([click[:2] for click in CLICKS]))
    return geopandas.GeoDataFrame({"change": list(change)}, geometry=points, crs=UTM).to_crs(crs)


def read(path, grid=GRID, observed=lambda x, y: True):
    verdicts, notes = read_verdicts(path, None, grid, observed)
    return [(*each.place, each.change) for each in verdicts], notes


def csv_text(header="x,y,change", row="{x},{y},{change}", crs=UTM):
    rows = [row.format(x=each.geometry.x, y=each.geometry.y, change=each.change) for each in table(crs).itertuples()]
    return "\n".join([header, *rows]) + "\n"


@pytest.mark.parametrize("crs", [UTM, "EPSG:4326", "EPSG:3857", "EPSG:32632"])
@pytest.mark.parametrize("name", ["p.gpkg", "p.shp", "p.geojson", "p.fgb"])
def test_any_format_in_any_crs(tmp_path, name, crs):
    table(crs).to_file(tmp_path / name)
    clicks, notes = read(tmp_path / name)
    assert (sorted(clicks), notes) == (CLICKS, [])


@pytest.mark.parametrize("crs", [UTM, "EPSG:4326"])
def test_a_shapefile_without_its_prj(tmp_path, crs):
    table(crs).to_file(tmp_path / "p.shp")
    (tmp_path / "p.prj").unlink()
    assert read(tmp_path / "p.shp")[0] == CLICKS


def test_a_zipped_shapefile(tmp_path):
    table().to_file(tmp_path / "p.shp")
    with zipfile.ZipFile(tmp_path / "clicks.zip", "w") as archive:
        for part in tmp_path.glob("p.*"):
            archive.write(part, part.name)
    assert read(tmp_path / "clicks.zip")[0] == CLICKS


def test_geojson_in_the_imagerys_crs_that_does_not_say_so(tmp_path):
    (tmp_path / "p.geojson").write_text(json.dumps(table().__geo_interface__))
    assert read(tmp_path / "p.geojson")[0] == CLICKS


def test_kml_with_folders_heights_and_a_path(tmp_path):
    marks = [
        f'<Placemark><ExtendedData><Data name="change"><value>{each.change}</value></Data></ExtendedData>'
        f"<Point><coordinates>{each.geometry.x},{each.geometry.y},412</coordinates></Point></Placemark>"
        for each in table("EPSG:4326").itertuples()
    ]
    marks.append("<Placemark><LineString><coordinates>15,47 15.1,47</coordinates></LineString></Placemark>")
    folders = "".join(f"<Folder><name>f{i}</name>{mark}</Folder>" for i, mark in enumerate(marks))
    (tmp_path / "p.kml").write_text(f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{folders}</Document></kml>')
    assert read(tmp_path / "p.kml") == (CLICKS, ["Points left out: 1 without a usable geometry."])


def test_a_geopackage_with_several_layers(tmp_path):
    path = tmp_path / "work.gpkg"
    table().assign(geometry=table().buffer(1)).to_file(path, layer="parcels")
    table().to_file(path, layer="mine")
    table()[:1].to_file(path, layer="suggestions")
    assert read(path)[0] == CLICKS
    table()[:2].to_file(path, layer="theirs")
    with pytest.raises(InputError, match=r"several layers of points \(mine, theirs\).*\|layername=mine"):
        read(path)
    assert read(tmp_path / "work.gpkg|layername=theirs")[0] == CLICKS[:2]
    with pytest.raises(InputError, match="no layer 'ours'"):
        read(tmp_path / "work.gpkg|layername=ours")


def test_what_cannot_be_used_is_counted(tmp_path):
    first, second, third = shapely.force_3d(table().geometry.to_numpy(), 400)
    far = shapely.Point(9e5, 5e6, 0)
    geometries = [shapely.MultiPoint([first, third]), second, first, None, shapely.Point(), far]
    geopandas.GeoDataFrame(geometry=geometries, crs=UTM).to_file(tmp_path / "p.gpkg")
    clicks, notes = read(tmp_path / "p.gpkg", observed=lambda x, y: y != 50.5)
    assert clicks == [CLICKS[0], CLICKS[2]]
    assert notes == ["Points left out: 1 outside the imagery, 2 without a usable geometry, 1 on nodata, 1 repeated."]


@pytest.mark.parametrize(
    "change",
    [(True, False, True), ("YES", "no", " Yes "), ("True", "FALSE", "t"), (1.0, 0.0, None), ("1,0", "0,00", "")],
)
def test_spellings_of_change(tmp_path, change):
    table(change=change).rename(columns={"change": "CHANGE"}).to_file(tmp_path / "p.gpkg")
    assert read(tmp_path / "p.gpkg")[0] == CLICKS


SPREADSHEETS = {
    "plain": csv_text().encode(),
    "degrees": csv_text("Latitude,Longitude,Change", "{y},{x},{change}", "EPSG:4326").encode(),
    "bom and crlf": csv_text().replace("\n", "\r\n").encode("utf-8-sig"),
    "semicolons and decimal commas": csv_text().replace(",", ";").replace(".", ",").encode(),
    "tabs": csv_text().replace(",", "\t").encode(),
    "quotes": csv_text('"X","Y","change"', '"{x}","{y}","{change}"').encode(),
    "spaces": csv_text().replace(",", ", ").encode(),
    "wkt": csv_text("WKT,change", "POINT ({x} {y}),{change}").encode(),
    "a windows code page": csv_text("Straße,easting,northing,change", "Müller,{x},{y},{change}").encode("cp1252"),
    "empty rows": (csv_text() + ",,\n\n").encode(),
}


@pytest.mark.parametrize("form", SPREADSHEETS)
def test_csv_as_spreadsheets_save_it(tmp_path, form):
    (tmp_path / "p.csv").write_bytes(SPREADSHEETS[form])
    assert read(tmp_path / "p.csv")[0] == CLICKS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (csv_text("a,b,change"), "no coordinates"),
        ("My clicks,,\n" + csv_text(), "first line must name the columns"),
        (csv_text(row="{y},{x},{change}", crs="EPSG:4326"), "x and y exchanged"),
        (csv_text(row="{x},{y},maybe"), "'maybe' in its field `change`"),
        (csv_text(row="500010,5299990,{change}"), "both as changed and as not changed"),
        (csv_text("x,y,change,Change", "{x},{y},1,0"), "same column twice"),
        (csv_text("WKT", '"LINESTRING ({x} {y}, 0 0)"'), "LineString features"),
        (csv_text(row='"{x:,}","{y:,}",{change}'), "thousands marks"),
        ("", "not a vector file"),
    ],
)
def test_ambiguity_names_its_cause(tmp_path, text, cause):
    (tmp_path / "p.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "p.csv")


def test_coordinates_that_fit_two_crs_are_refused(tmp_path):
    (tmp_path / "p.csv").write_text("x,y\n0.0001,0.0001\n")
    with pytest.raises(InputError, match="names no CRS"):
        read(tmp_path / "p.csv", Grid(Affine(1, 0, 0, 0, -1, 100), "EPSG:3857", (100, 100)))


@pytest.mark.parametrize("y", [20.5, -20.5])
def test_a_plain_picture_takes_rows_with_either_sign(tmp_path, y):
    (tmp_path / "p.geojson").write_text(shapely.to_geojson(shapely.Point(10.5, y)))
    assert read(tmp_path / "p.geojson", Grid(Affine.scale(1, -1), None, (200, 200)))[0] == CLICKS[:1]


def test_an_area_in_negative_rows_may_reach_the_top_of_a_plain_picture(tmp_path):
    (tmp_path / "a.geojson").write_text(shapely.to_geojson(shapely.box(0, -100, 200, 0)))
    assert read_area(tmp_path / "a.geojson", Grid(Affine.scale(1, -1), None, (200, 200))).bounds == (0, 0, 200, 100)


def test_outlines_are_repaired_and_absorb_the_clicks_that_agree(tmp_path):
    bow_tie = shapely.Polygon([(60, 60), (80, 80), (80, 60), (60, 80)])
    shapes = GRID.to_map([shapely.box(0, 0, 30, 30), shapely.box(140, 170, 160, 190), bow_tie])
    fields = {"status": ["edited", "rejected", None]}
    geopandas.GeoDataFrame(fields, geometry=shapes, crs=UTM).to_file(tmp_path / "o.gpkg")
    table().to_file(tmp_path / "p.gpkg")
    verdicts, _ = read_verdicts(tmp_path / "p.gpkg", tmp_path / "o.gpkg", GRID, lambda x, y: True)
    assert [(*each.place, each.change) for each in verdicts if not each.drawn] == CLICKS[1:]
    drawn = [(each.status, each.shape.area) for each in verdicts if each.drawn]
    assert drawn == [("edited", 900), ("rejected", 400), ("accepted", 100), ("accepted", 100)]


def test_a_list_as_the_value_of_change_is_refused(tmp_path):
    document = json.loads(table("EPSG:4326").to_json())
    for feature in document["features"]:
        feature["properties"]["change"] = [1, 0]
    (tmp_path / "p.geojson").write_text(json.dumps(document))
    with pytest.raises(InputError, match="in its field `change`"):
        read(tmp_path / "p.geojson")


def test_headings_may_be_written_as_words(tmp_path):
    (tmp_path / "p.csv").write_text(csv_text("x,y,Class From,class-to", "{x},{y},water,mud"))
    verdicts, _ = read_verdicts(tmp_path / "p.csv", None, GRID, lambda x, y: True)
    assert [each.classes for each in verdicts] == [("water", "mud")] * 3
