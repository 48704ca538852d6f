"""`label`: the outline of the object under each click."""

from dataclasses import replace

import numpy as np
import shapely

from clickchange.jobs.inputs import open_inputs
from clickchange.jobs.learning import supervision_of
from clickchange.jobs.mapping import scene_of
from clickchange.output.results import stage_result
from clickchange.output.staging import Staging
from clickchange.polygons.changes import Change, accepted, clipped, polygons_of, separated, united
from clickchange.polygons.dividing import Least
from clickchange.polygons.naming import named
from clickchange.polygons.squaring import squared
from clickchange.settings import Settings
from clickchange.summary import Summary
from clickchange.vectors.grid import polygon_parts
from clickchange.vectors.shapes import from_shape
from clickchange_training.progress import Report


def label(settings: Settings, report: Report) -> Summary:
    with open_inputs("label", settings) as inputs, Staging() as staging:
        from clickchange_training.labels.outlining import outline_clicks

        outlines = outline_clicks(inputs.pair, supervision_of(inputs), device=settings.device, report=report)
        grid = inputs.grid
        found = [
            Change(polygon, outline.score, classes=(outline.click.class_from, outline.click.class_to))
            for outline in outlines
            if outline.click.outline is None
            for polygon in polygon_parts(from_shape(outline.shape))[0]
        ]
        found = united(found)
        if settings.square:
            found = [replace(each, polygon=squared(each.polygon, grid.ground_axes, 1.0)) for each in found]
        found = named(separated(found), inputs.verdicts, Least(0, 1))
        drawn = accepted(inputs.verdicts)
        changes = clipped(found, grid.frame - shapely.union_all(polygons_of(drawn))) + drawn
        scene = replace(scene_of(inputs, "label"), footprint=shapely.union_all(polygons_of(changes)))
        return inputs.concluded(stage_result(inputs.outputs["output"], changes, np.empty(0, object), scene, staging))
