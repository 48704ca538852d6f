"""The tables of a work GeoPackage."""

from __future__ import annotations

from osgeo import ogr

from .geopackage import Table

FORMAT = 1

UNREVIEWED, ACCEPTED, EDITED, REJECTED = "unreviewed", "accepted", "edited", "rejected"
IS_UNREVIEWED = "status = 'unreviewed'"
IS_REVIEWED = "status != 'unreviewed'"
IS_ACCEPTED = "status IN ('accepted', 'edited')"
IS_REJECTED = "status = 'rejected'"
IS_KEPT = "status != 'rejected'"

FACTS = Table("facts", ogr.wkbNone, {"name": ogr.OFTString, "value": ogr.OFTString})  # values are JSON
# `known_as` is what the last run's probabilities call the class. One that was removed since then has no `name`.
CLASSES = Table("classes", ogr.wkbNone, {"name": ogr.OFTString, "known_as": ogr.OFTString})
CLASS_FIELDS = {"class_from": ogr.OFTString, "class_to": ogr.OFTString}
CLICKS = Table("clicks", ogr.wkbPoint, {"change": ogr.OFTInteger, **CLASS_FIELDS})
OUTLINES = Table("outlines", ogr.wkbMultiPolygon, {"change": ogr.OFTInteger, "click": ogr.OFTInteger})
COMPLETE_AREAS = Table("complete_areas", ogr.wkbMultiPolygon)
CHANGES = Table(
    "changes",
    ogr.wkbMultiPolygon,
    {
        "area_m2": ogr.OFTReal,
        "confidence": ogr.OFTReal,
        "status": ogr.OFTString,
        "date_from": ogr.OFTString,
        "date_to": ogr.OFTString,
        **CLASS_FIELDS,
    },
)
NOT_OBSERVED = Table("not_observed", ogr.wkbMultiPolygon)
SUGGESTIONS = Table("suggestions", ogr.wkbPoint, {"confidence": ogr.OFTReal})
ERASED = Table("erased", ogr.wkbMultiPolygon)  # polygons as they were before being reshaped or deleted by hand
CANDIDATES = Table("candidates", ogr.wkbMultiPolygon, {"confidence": ogr.OFTReal, "area_m2": ogr.OFTReal})  # no model's
# A `record` holds the backend's own fields as JSON, to be handed back as they came.
COVERED = Table("covered", ogr.wkbMultiPolygon, {"record": ogr.OFTString})  # the ground that each run examined
CHECKS = Table("spotcheck", ogr.wkbPoint, {"answer": ogr.OFTInteger, "record": ogr.OFTString})  # never teaches

FEATURES = (CLICKS, OUTLINES, COMPLETE_AREAS, CHANGES, NOT_OBSERVED, COVERED, SUGGESTIONS, ERASED, CANDIDATES, CHECKS)
TABLES = (FACTS, CLASSES, *FEATURES)

# The file itself notices hand edits, so they count whichever tool makes them, even with the plugin switched off.
# The plugin itself never updates a row, and its transactions hold the fact "writing" for as long as they last.
TRIGGERS = (
    """CREATE TRIGGER drawn_by_hand AFTER INSERT ON changes
    WHEN NOT EXISTS (SELECT 1 FROM facts WHERE name = 'writing')
    BEGIN
        UPDATE changes SET status = CASE status WHEN 'rejected' THEN status ELSE 'edited' END, area_m2 = NULL
        WHERE fid = NEW.fid;
    END""",
    """CREATE TRIGGER reshaped_by_hand AFTER UPDATE OF geom ON changes
    WHEN OLD.geom IS NOT NEW.geom
    BEGIN
        INSERT INTO erased (geom) VALUES (OLD.geom);
        UPDATE changes SET status = CASE status WHEN 'rejected' THEN status ELSE 'edited' END, area_m2 = NULL
        WHERE fid = NEW.fid;
    END""",
    """CREATE TRIGGER deleted_by_hand AFTER DELETE ON changes
    WHEN NOT EXISTS (SELECT 1 FROM facts WHERE name = 'writing')
    BEGIN INSERT INTO erased (geom) VALUES (OLD.geom); END""",
    """CREATE TRIGGER classed_by_hand AFTER UPDATE OF class_from, class_to ON changes
    WHEN (OLD.class_from IS NOT NEW.class_from OR OLD.class_to IS NOT NEW.class_to) AND NEW.status = 'unreviewed'
    BEGIN UPDATE changes SET status = 'accepted' WHERE fid = NEW.fid AND status = 'unreviewed'; END""",
    # QGIS's merge tool writes the old status and area after the new shape. Unreviewed again, the polygon would be
    # replaced by the next run, and by nothing, since its ground counts as erased.
    """CREATE TRIGGER judged_by_hand AFTER UPDATE OF status ON changes
    WHEN OLD.status IS NOT NEW.status
    BEGIN
        UPDATE changes SET status = CASE
            WHEN IFNULL(TRIM(NEW.status), '') = '' THEN OLD.status
            WHEN LOWER(TRIM(NEW.status)) = 'unreviewed' AND OLD.status = 'edited' THEN OLD.status
            WHEN LOWER(TRIM(NEW.status)) IN ('unreviewed', 'accepted', 'edited', 'rejected')
                THEN LOWER(TRIM(NEW.status))
            ELSE RAISE(ABORT, 'A status must be unreviewed, accepted, edited or rejected.')
        END WHERE fid = NEW.fid;
    END""",
    """CREATE TRIGGER measured_by_hand AFTER UPDATE OF area_m2 ON changes
    WHEN NEW.area_m2 IS NOT OLD.area_m2 AND NEW.area_m2 IS NOT NULL
    BEGIN UPDATE changes SET area_m2 = NULL WHERE fid = NEW.fid; END""",
)
