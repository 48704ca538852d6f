"""The same ground, saved in the ways that users have it. Each variant gives the settings that differ."""

import cv2
import numpy as np
import rasterio
import rasterio.shutil
from affine import Affine
from backend.imagery.rasters import SIZE, warped, write, write_jpeg_tiff, write_projected, write_vrt
from rasterio.control import GroundControlPoint

from clickchange.synthetic.scene import CRS, TRANSFORM

NO_CODE = "+proj=tmerc +lat_0=47 +lon_0=14 +k=1 +x_0=1000 +y_0=2000 +ellps=WGS84 +units=m"
US_FEET = "+proj=utm +zone=33 +datum=WGS84 +units=us-ft"
HALF = SIZE // 2


def projected(role, crs):
    return lambda s: {role: write_projected(s.folder / "projected.tif", getattr(s, role), crs)}


def regridded(role, change, side):
    transform = TRANSFORM @ change
    return lambda s: s.write(role, warped(getattr(s, role), transform, (side, side)), transform)


def south_up(role):
    return lambda s: s.write(role, getattr(s, role)[:, ::-1], TRANSFORM @ Affine(1, 0, 0, 0, -1, SIZE))


def turned(role):
    return regridded(role, Affine.rotation(20, (HALF, HALF)) @ Affine.translation(-64, -64), SIZE + 128)


def control_points(role):
    def variant(s):
        transform = TRANSFORM @ Affine.rotation(-90, (HALF, HALF))
        places = [(x, y) for x in (0, HALF, SIZE) for y in (0, HALF, SIZE)]
        points = [GroundControlPoint(y, x, *transform @ (x, y)) for x, y in places]
        return s.write(role, warped(getattr(s, role), transform, (SIZE, SIZE)), None, gcps=points)

    return variant


def copied(driver, suffix, **options):
    def variant(s):
        rasterio.shutil.copy(s.files["before"], s.folder / f"before{suffix}", driver, **options)
        return {"before": s.folder / f"before{suffix}"}

    return variant


def with_world_file(driver, suffix, **options):
    def variant(s):
        settings = copied(driver, suffix, worldfile="yes", **options)(s)
        (s.folder / f"before{suffix}.aux.xml").unlink()
        (s.folder / "before.prj").write_text(rasterio.CRS.from_string(CRS).to_wkt(version="WKT1_ESRI"))
        return settings

    return variant


def quarters(s, writer=write):
    places = [(x, y) for x in (0, HALF) for y in (0, HALF)]
    return [
        (writer(s.folder / "tiles" / f"{x}_{y}.tif", part, TRANSFORM @ Affine.translation(x, y)), x, y, HALF)
        for x, y in places
        for part in [s.after[:, y : y + HALF, x : x + HALF]]
    ]


def by_wavelength(s):
    settings = s.write("before", s.before[::-1])
    with rasterio.open(settings["before"], "r+") as raster:
        for number, nanometres in enumerate((490, 560, 665), 1):
            raster.update_tags(number, wavelength=nanometres)
    return settings


def band_files(s):
    for name, band in zip(("B04", "B03", "B02"), s.after, strict=True):
        write(s.folder / "bands" / f"T33TWN_20240620T100031_{name}_10m.tif", band[None].astype("uint16") * 20 + 1000)
    return {"after": s.folder / "bands"}


def palette(s):
    colours = s.before.reshape(3, -1).T
    cells, indices, counts = np.unique(colours // 8 @ (1, 32, 1024), return_inverse=True, return_counts=True)
    table = np.array([np.bincount(indices, band) / counts for band in colours.T]).T.round().astype(int)
    settings = s.write("before", indices.reshape(1, SIZE, SIZE).astype("uint16"), photometric="palette")
    with rasterio.open(settings["before"], "r+") as raster:
        raster.write_colormap(1, {index: (*table[index], 255) for index in range(len(cells))})
    return settings


def displaced(bands, x, y):
    """The picture with its ground moved right by `x` and down by `y`, which may vary from pixel to pixel."""
    rows, columns = np.indices(bands.shape[1:])
    places = (columns - x).astype("float32"), (rows - y).astype("float32")
    return np.stack([cv2.remap(band, *places, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT) for band in bands])


def in_frame(value, dtype="uint8", **options):
    """AFTER with a wide margin of one value."""

    def variant(s):
        bands = np.pad(s.after.astype(dtype), ((0, 0), (60, 30), (45, 70)), constant_values=value)
        return s.write("after", bands, TRANSFORM @ Affine.translation(-45, -60), **options)

    return variant


EXACT = {
    "uint16 against uint8": lambda s: s.write("after", s.after.astype("uint16") * 257),
    "11 bits in 16": lambda s: s.write_both(lambda bands: bands.astype("uint16") * 8),
    "int32": lambda s: s.write("before", s.before.astype("int32") * 1000),
    "float reflectance": lambda s: s.write("before", s.before.astype("float32") / 850),
    "float64": lambda s: s.write("after", s.after / 255),
    "offset of 1000 on one date": lambda s: (
        s.write("before", s.before.astype("uint16") * 12) | s.write("after", s.after.astype("uint16") * 12 + 1000)
    ),
    "south-up before": south_up("before"),
    "south-up after": south_up("after"),
    "control points before": control_points("before"),
    "control points after": control_points("after"),
    "blue first by colour tags": lambda s: s.write("before", s.before[::-1], colours=("blue", "green", "red")),
    "blue first by names": lambda s: s.write("after", s.after[::-1], names=("Blue", "Green", "Red"), photometric="rgb"),
    "blue first by wavelengths": by_wavelength,
    "blue first by setting": lambda s: s.write("before", s.before[::-1]) | {"before_bands": (3, 2, 1)},
    "four bands against three": lambda s: s.write("after", s.after[[0, 1, 2, 1]]),
    "opaque alpha": lambda s: s.write("after", np.vstack([s.after, s.after[:1] | 255]), photometric="rgb", alpha="yes"),
    "striped": lambda s: s.write_both(lambda bands: bands, compress="lzw", blockysize=1),
    "COG": copied("COG", ".tif", blocksize=128),
    "JPEG 2000": copied("JP2OpenJPEG", ".jp2", reversible="yes", quality=100),
    "ENVI": copied("ENVI", ".dat"),
    "PNG with a world file": with_world_file("PNG", ".png"),
    "VRT mosaic": lambda s: {"after": write_vrt(s.folder / "after.vrt", SIZE, quarters(s))},
    "folder of tiles": lambda s: {"after": quarters(s)[0][0].parent},
    "folder of bands": band_files,
    "CRS by setting": lambda s: s.write("before", s.before, TRANSFORM, "EPSG:32601") | {"before_crs": CRS},
    "frame of declared nodata": in_frame(-9999, "int16", nodata=-9999),
    "frame of NaN": in_frame(np.nan, "float32"),
}
# The same pixels or nearly so, but normalised from a little less ground, or after lossy compression.
CLOSE = {
    "black collar": in_frame(0),
    "white collar": in_frame(255),
    "smaller extent": lambda s: s.write("before", s.before[:, 9:-6, 14:], TRANSFORM @ Affine.translation(14, 9)),
    "shifted by 5 px": lambda s: s.write("before", displaced(s.before, 4, -3)),
    "palette": palette,
    "JPEG with a world file": with_world_file("JPEG", ".jpg", quality=95),
    "JPEG-compressed tiles": lambda s: {"after": quarters(s, write_jpeg_tiff)[0][0].parent},
}
RESAMPLED = {
    "before in the next UTM zone": projected("before", "EPSG:32632"),
    "after in the next UTM zone": projected("after", "EPSG:32634"),
    "before in degrees": projected("before", "EPSG:4326"),
    "after in degrees": projected("after", "EPSG:4326"),
    "after in US feet": projected("after", US_FEET),
    "after in Web Mercator": projected("after", "EPSG:3857"),
    "before in a CRS with no code": projected("before", NO_CODE),
    "coarser before": regridded("before", Affine.scale(1.5), SIZE * 2 // 3),
    "finer before": regridded("before", Affine.scale(1 / 3), SIZE * 3),
    "finer after": regridded("after", Affine.scale(0.6), SIZE * 5 // 3),
    "origin off by part of a pixel": regridded("before", Affine.translation(0.4, 0.5), SIZE - 1),
    "rotated before": turned("before"),
    "rotated after": turned("after"),
}
