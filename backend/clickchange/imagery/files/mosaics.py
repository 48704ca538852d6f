"""GDAL's virtual mosaics: what an existing one is made of, and a new one over a set of files."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring  # nosec B405: parses GDAL's own output

import numpy as np
import shapely
from affine import Affine
from rasterio import DatasetReader
from rasterio.coords import BoundingBox
from rasterio.crs import CRS
from rasterio.dtypes import dtype_rev, typename_fwd
from rasterio.enums import MaskFlags

from clickchange_training.errors import InputError

Rectangle = tuple[float, float, float, float]  # x, y, width and height in pixels
_RECTANGLE = ("xOff", "yOff", "xSize", "ySize")
_PLAIN_COPY = {"SourceFilename", "SourceBand", "SourceProperties", "SrcRect", "DstRect"}


@dataclass(frozen=True)
class Piece:
    """One band of one file in a mosaic. It is `plain` if its values are copied to the same band unchanged."""

    location: str
    source: Rectangle | None
    target: Rectangle
    plain: bool


def pieces_of(dataset: DatasetReader) -> list[list[Piece]]:
    """Each band's pieces, in drawing order; nothing unless the dataset is a VRT made of pieces."""
    if dataset.driver != "VRT":
        return []
    bands = fromstring(dataset.tags(ns="xml:VRT")["xml:VRT"]).findall("VRTRasterBand")  # nosec B314
    pieces = [[_piece(each, band, dataset) for each in band if each.tag.endswith("Source")] for band in bands]
    return pieces if all(pieces) else []


def _piece(element: Element, band: Element, dataset: DatasetReader) -> Piece:
    location = element.findtext("SourceFilename", "")
    if element.find("SourceFilename[@relativeToVRT='1']") is not None:
        location = str(Path(dataset.name).parent / location)
    plain = {child.tag for child in element} <= _PLAIN_COPY and "subClass" not in band.attrib
    target = _rectangle(element.find("DstRect")) or (0, 0, dataset.width, dataset.height)
    same_band = element.findtext("SourceBand") == band.get("band")
    return Piece(location, _rectangle(element.find("SrcRect")), target, plain and same_band)


def _rectangle(element: Element | None) -> Rectangle | None:
    if element is None:
        return None
    x, y, width, height = (float(element.attrib[name]) for name in _RECTANGLE)
    return x, y, width, height


@dataclass(frozen=True)
class Tile:
    """The header of one file in a folder."""

    path: Path
    crs: CRS
    transform: Affine
    bounds: BoundingBox
    shape: tuple[int, int]
    dtype: str
    nodata: float | None
    masking: tuple[MaskFlags, ...]
    bands: tuple[tuple[str, str], ...]  # description and colour tag
    palette: tuple[tuple[int, ...], ...]

    @classmethod
    def of(cls, path: Path, dataset: DatasetReader, crs: CRS) -> "Tile":
        colours = [colour.name for colour in dataset.colorinterp]
        bands = tuple((text or "", colour) for text, colour in zip(dataset.descriptions, colours, strict=True))
        palette = tuple(dataset.colormap(1).values()) if colours[0] == "palette" else ()
        place = crs, dataset.transform, dataset.bounds, dataset.shape
        return cls(path, *place, dataset.dtypes[0], dataset.nodata, tuple(dataset.mask_flag_enums[0]), bands, palette)


@dataclass(frozen=True)
class Layer:
    """One band of a new mosaic: band `number` of each of `tiles`."""

    tiles: list[Tile]
    number: int
    description: str
    colour: str
    nodata: float | None


def mosaic_text(layers: list[Layer], folder: Path) -> str:
    """The VRT that joins the layers at their finest pixel size."""
    tiles = list({tile.path: tile for layer in layers for tile in layer.tiles}.values())
    for tile in tiles:
        if tile.transform.b or tile.transform.d or tile.transform.e >= 0:
            raise InputError(f"{tile.path} has no north-up georeference; give it one, or move it out of {folder}.")
        if tile.crs != tiles[0].crs:
            raise InputError(f"{tile.path} and {tiles[0].path.name} differ in CRS; reproject them to one CRS.")
    bounds = np.array([tile.bounds for tile in tiles])
    (left, bottom), (right, top) = bounds[:, :2].min(axis=0), bounds[:, 2:].max(axis=0)
    finest = min((tile.transform for tile in tiles), key=lambda transform: transform.a)
    transform = Affine(finest.a, 0, left, 0, finest.e, top)
    width, height = ~transform @ (right, bottom)
    root = Element("VRTDataset", rasterXSize=str(round(width)), rasterYSize=str(round(height)))
    if tiles[0].crs:
        SubElement(root, "SRS").text = tiles[0].crs.to_wkt()
    SubElement(root, "GeoTransform").text = ",".join(map(str, transform.to_gdal()))
    dtype = typename_fwd[dtype_rev[np.result_type(*{tile.dtype for tile in tiles}).name]]
    for number, layer in enumerate(layers, 1):
        _add_layer(SubElement(root, "VRTRasterBand", dataType=dtype, band=str(number)), layer, transform)
    return tostring(root, encoding="unicode")


def _add_layer(band: Element, layer: Layer, transform: Affine) -> None:
    SubElement(band, "Description").text = layer.description
    SubElement(band, "ColorInterp").text = layer.colour
    if layer.nodata is not None:
        SubElement(band, "NoDataValue").text = str(layer.nodata)
    if layer.tiles[0].palette:
        table = SubElement(band, "ColorTable")
        for entry in layer.tiles[0].palette:
            SubElement(table, "Entry", dict(zip(("c1", "c2", "c3", "c4"), map(str, entry), strict=True)))
    boxes = [shapely.box(*tile.bounds) for tile in layer.tiles]
    overlapping = shapely.union_all(boxes).area < 0.999 * shapely.area(boxes).sum()
    for tile in layer.tiles:
        see_through = _see_through(tile, layer, overlapping)
        source = SubElement(band, "ComplexSource" if see_through else "SimpleSource")
        SubElement(source, "SourceFilename", relativeToVRT="0").text = str(tile.path.absolute())
        SubElement(source, "SourceBand").text = str(layer.number)
        height, width = tile.shape
        x, y = ~transform @ (tile.bounds.left, tile.bounds.top)
        target = x, y, width * tile.transform.a / transform.a, height * tile.transform.e / transform.e
        for tag, rectangle in (("SrcRect", (0, 0, width, height)), ("DstRect", target)):
            SubElement(source, tag, {key: f"{value:.3f}" for key, value in zip(_RECTANGLE, rectangle, strict=True)})
        for tag, text in see_through.items():
            SubElement(source, tag).text = text


def _see_through(tile: Tile, layer: Layer, overlapping: bool) -> dict[str, str]:
    """What keeps a tile's empty part from hiding a neighbour, or from passing as imagery."""
    if tile.nodata is not None:
        return {"NODATA": str(tile.nodata)} if overlapping or tile.nodata != layer.nodata else {}
    if MaskFlags.per_dataset in tile.masking and (overlapping or MaskFlags.alpha not in tile.masking):
        return {"UseMaskBand": "true"}
    return {"NODATA": "0"} if overlapping else {}
