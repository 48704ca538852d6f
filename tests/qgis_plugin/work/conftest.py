import pytest
from clickchange_qgis.work.classes import Transition
from clickchange_qgis.work.geopackage import Row, connect
from clickchange_qgis.work.history import History
from clickchange_qgis.work.results import take_result
from clickchange_qgis.work.schema import CHANGES, NOT_OBSERVED
from clickchange_qgis.work.store import Work
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsPointXY, QgsRectangle

EAST, NORTH = 500_000, 5_000_000


@pytest.fixture
def box():
    """`box(x, y, width, height)` in metres from a corner in UTM zone 33."""

    def make(x, y, width=10, height=10):
        return QgsGeometry.fromRect(QgsRectangle(EAST + x, NORTH + y, EAST + x + width, NORTH + y + height))

    return make


@pytest.fixture
def point():
    return lambda x, y: QgsGeometry.fromPointXY(QgsPointXY(EAST + x, NORTH + y))


@pytest.fixture
def work(folder):
    return Work.create(folder / "work" / "work.gpkg", QgsCoordinateReferenceSystem("EPSG:32633"))


@pytest.fixture
def history(work):
    return History(work)


@pytest.fixture
def deliver(work, folder):
    """`deliver(*polygons)` hands the work a result file; confidence rises with the order."""

    def take(*polygons, area=None, unseen=(), classes=(None, None), retraced=False):
        path = folder / "result.gpkg"
        path.unlink(missing_ok=True)
        with connect(path, "c") as database, database.transaction():
            for table, shapes in ((CHANGES, polygons), (NOT_OBSERVED, unseen)):
                database.create(table, work.crs)
                for number, shape in enumerate(shapes, 1):
                    values = {"confidence": number / (len(shapes) + 1), "area_m2": shape.area()}
                    database.put(table, Transition(*classes).onto(Row(shape, values)))
        take_result(work, path, area, {}, {}, retraced)

    return take


@pytest.fixture
def statuses(work):
    """The polygons' statuses and areas, from west to east."""

    def read():
        rows = sorted(work.rows(CHANGES), key=lambda row: row.geometry.boundingBox().xMinimum())
        return [(row.values["status"], round(row.geometry.area())) for row in rows]

    return read
