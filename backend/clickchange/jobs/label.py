"""`label`: the outline of the object under each click."""

import numpy as np

from clickchange.jobs.inputs import open_inputs
from clickchange.jobs.learning import supervision_of
from clickchange.output.results import stage_result
from clickchange.output.staging import Staging
from clickchange.polygons.changes import Change, clipped, merged, separated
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
        found = merged(
            [
                Change(polygon, outline.score)
                for outline in outlines
                if outline.click.outline is None
                for polygon in polygon_parts(from_shape(outline.shape))[0]
            ]
        )
        if settings.square:
            found = [Change(squared(each.polygon, grid.ground_axes, 1.0), each.confidence) for each in found]
        drawn = [Change(each.shape, 1.0, each.status) for each in inputs.verdicts if each.drawn and each.change]
        changes = clipped(separated(found), grid.frame) + drawn
        output = inputs.outputs["output"]
        return inputs.concluded(stage_result(output, changes, np.empty(0, object), grid, inputs.dates, staging))
