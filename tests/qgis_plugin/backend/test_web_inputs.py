"""XYZ, WMS and WMTS layers from a loopback server."""

import base64
import json
import math
import threading
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from clickchange_qgis.backend.errors import InputError
from clickchange_qgis.backend.inputs import PairInput, Preparation, Region, identity, needs_region
from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsDataSourceUri, QgsProject, QgsRasterLayer, QgsRectangle
from qgis.PyQt.QtCore import QBuffer
from qgis.PyQt.QtGui import QColor, QImage

MERCATOR = QgsCoordinateReferenceSystem("EPSG:3857")
TILE = 2 * math.pi * 6378137 / 2**17  # the side of a tile at zoom 17
FOUR_TILES = Region(QgsRectangle(-TILE, -TILE, TILE, TILE), MERCATOR, TILE / 256)
LOGIN = "Basic " + base64.b64encode(b"ana:open-sesame").decode()
PNG = ("Content-Type", "image/png")


def png(colour, width=256, height=256):
    image, buffer = QImage(width, height, QImage.Format.Format_RGB32), QBuffer()
    image.fill(QColor(*colour))
    image.save(buffer, "PNG")
    return bytes(buffer.data())


def xyz(address, path):
    uri = QgsDataSourceUri()
    url = f"{address}/{path}/{{z}}/{{x}}/{{y}}.png?key=open-sesame"
    for name, value in {"type": "xyz", "url": url, "zmax": "17", "username": "ana", "password": "open-sesame"}.items():
        uri.setParam(name, value)
    return QgsRasterLayer(bytes(uri.encodedUri()).decode(), path, "wms")


@pytest.fixture
def tiles(serve):
    """Eastern tiles are red and western ones green. Under /holed/ the north-eastern ones are missing."""

    def answer(request):
        name, zoom, x, y = Path(urlsplit(request.path).path).with_suffix("").parts[1:]
        east, north = int(x) >= 2 ** (int(zoom) - 1), int(y) < 2 ** (int(zoom) - 1)
        if request.headers["Authorization"] != LOGIN or name == "nothing" or (name == "holed" and east and north):
            return 404, b""
        return 200, png((200, 30, 10) if east else (20, 180, 40)), PNG

    return serve(answer)


def test_tiles_are_copied_and_a_missing_one_is_nodata(tiles, folder, outcome, in_backend):
    before, after = xyz(tiles, "holed"), xyz(tiles, "whole")
    preparation = Preparation([PairInput(before, after, folder, FOUR_TILES)])
    end, params = outcome(preparation)
    assert end == "finished", params
    whole = gdal.Open(params["after"]).ReadAsArray()
    assert whole.shape == (4, 512, 512)
    assert (whole[:, 100, 400].tolist(), whole[:, 400, 100].tolist()) == ([200, 30, 10, 255], [20, 180, 40, 255])
    valid = in_backend(
        "import sys, json; from clickchange.imagery.pair import open_pair; from clickchange.settings import Settings;"
        "from clickchange_training.source import Box; pair = open_pair(Settings(**json.loads(sys.argv[1])));"
        "print(json.dumps(pair.read(Box(0, 0, 512, 512)).valid[128::256, 128::256].tolist()))",
        json.dumps(params),
    )
    assert json.loads(valid) == [[True, False], [True, True]]
    assert [note for note in preparation.notes if "not observed" in note] == [
        "Parts of “holed” could not be fetched and count as not observed."
    ]
    written = b"".join(file.name.encode() + file.read_bytes() for file in folder.iterdir())
    assert "sesame" not in f"{params} {preparation.notes} {identity(before)} {written}"
    assert identity(before) != identity(after)


def test_a_web_layer_keeps_its_identity_in_a_saved_project(tiles, folder):
    project = QgsProject.instance()
    first = identity(project.addMapLayer(xyz(tiles, "whole")))
    assert project.write(str(folder / "a.qgs"))
    assert project.read(str(folder / "a.qgs"))
    assert identity(project.mapLayersByName("whole")[0]) == first


def test_a_service_that_gives_nothing_is_named(tiles, folder, outcome):
    end, message = outcome(Preparation([PairInput(xyz(tiles, "nothing"), xyz(tiles, "whole"), folder, FOUR_TILES)]))
    assert end == "failed"
    assert "“nothing”" in message
    assert "sesame" not in message
    assert not list(folder.iterdir())


def test_beside_a_file_a_web_layer_gets_its_extent_and_ground_pixel_size(tiles, town, folder, outcome):
    params = outcome(Preparation([PairInput(xyz(tiles, "whole"), QgsRasterLayer(str(town.after)), folder)]))[1]
    assert params["after"] == str(town.after)
    copy = gdal.Open(params["before"])
    assert copy.GetGeoTransform()[1] == pytest.approx(0.5 / math.cos(math.radians(47.85)), rel=0.01)
    assert 256 <= copy.RasterXSize <= 260


def test_two_web_layers_need_a_region_of_a_sane_size(tiles, folder):
    layer = xyz(tiles, "whole")
    assert needs_region(layer)
    with pytest.raises(InputError, match="state an extent and a pixel size"):
        PairInput(layer, layer, folder)
    with pytest.raises(InputError, match="choose a smaller extent"):
        PairInput(layer, layer, folder, Region(QgsRectangle(0, 0, 1e5, 1e5), MERCATOR, 0.5))


def test_cancel_does_not_wait_for_a_slow_server(serve, folder, wait_until):
    asked, released = threading.Event(), threading.Event()

    def answer(request):
        asked.set()
        released.wait(30)
        return 404, b""

    layer, stopped = xyz(serve(answer), "slow"), []
    preparation = Preparation([PairInput(layer, layer, folder, FOUR_TILES)])
    preparation.stopped.connect(lambda: stopped.append(True))
    preparation.start()
    wait_until(asked.is_set, 20)
    preparation.cancel()
    wait_until(lambda: stopped, 2)
    released.set()
    assert not list(folder.iterdir())


def test_wms_is_copied(serve, folder, outcome):
    def answer(request):
        query = {name.upper(): value[0] for name, value in parse_qs(urlsplit(request.path).query).items()}
        if query["REQUEST"] == "GetMap":
            return 200, png((5, 6, 7), int(query["WIDTH"]), int(query["HEIGHT"])), PNG
        capabilities = f"""<WMS_Capabilities version="1.3.0" xmlns:xlink="http://www.w3.org/1999/xlink"><Capability>
            <Request><GetMap><Format>image/png</Format><DCPType><HTTP><Get><OnlineResource xlink:href="{address}/?"/>
            </Get></HTTP></DCPType></GetMap></Request><Layer><Name>ortho</Name><CRS>EPSG:3857</CRS>
            <BoundingBox CRS="EPSG:3857" minx="-900" miny="-900" maxx="900" maxy="900"/></Layer>
            </Capability></WMS_Capabilities>"""
        return 200, capabilities.encode(), ("Content-Type", "text/xml")

    address = serve(answer)
    layer = QgsRasterLayer(f"url={address}/&layers=ortho&styles=&format=image/png&crs=EPSG:3857", "ortho", "wms")
    region = Region(QgsRectangle(0, 0, 200, 100), MERCATOR, 2)
    pixels = gdal.Open(outcome(Preparation([PairInput(layer, layer, folder, region)]))[1]["before"]).ReadAsArray()
    assert np.array_equal(pixels, np.broadcast_to(np.reshape([5, 6, 7, 255], (4, 1, 1)), (4, 50, 100)))


def test_wmts_is_copied_with_its_missing_tile_transparent(serve, folder, outcome):
    def answer(request):
        if request.path.endswith(".png"):
            return (200, png((5, 6, 7)), PNG) if request.path.endswith("/0.png") else (404, b"")
        capabilities = f"""<Capabilities xmlns:ows="http://www.opengis.net/ows/1.1" version="1.0.0"><Contents>
            <Layer><ows:Identifier>ortho</ows:Identifier><Style><ows:Identifier>plain</ows:Identifier></Style>
            <Format>image/png</Format><TileMatrixSetLink><TileMatrixSet>set</TileMatrixSet></TileMatrixSetLink>
            <ResourceURL format="image/png" resourceType="tile" template="{address}/{{TileRow}}/{{TileCol}}.png"/>
            </Layer><TileMatrixSet><ows:Identifier>set</ows:Identifier><ows:SupportedCRS>EPSG:3857</ows:SupportedCRS>
            <TileMatrix><ows:Identifier>0</ows:Identifier><ScaleDenominator>{1 / 0.00028}</ScaleDenominator>
            <TopLeftCorner>0 256</TopLeftCorner><TileWidth>256</TileWidth><TileHeight>256</TileHeight>
            <MatrixWidth>2</MatrixWidth><MatrixHeight>1</MatrixHeight></TileMatrix></TileMatrixSet>
            </Contents></Capabilities>"""
        return 200, capabilities.encode(), ("Content-Type", "text/xml")

    address = serve(answer)
    choice = "layers=ortho&styles=plain&format=image/png&crs=EPSG:3857&tileMatrixSet=set"
    layer = QgsRasterLayer(f"{choice}&url={address}/WMTSCapabilities.xml", "ortho", "wms")
    region = Region(QgsRectangle(0, 0, 512, 256), MERCATOR, 1)
    pixels = gdal.Open(outcome(Preparation([PairInput(layer, layer, folder, region)]))[1]["before"]).ReadAsArray()
    assert (pixels.shape, pixels[:, 99, 99].tolist(), pixels[3, 99, 400]) == ((4, 256, 512), [5, 6, 7, 255], 0)
