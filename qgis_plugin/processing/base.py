"""What the algorithms share: each runs one verb of the backend as a job."""

from __future__ import annotations

from typing import Any, ClassVar

from qgis.core import (
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputNumber,
)
from qgis.PyQt import sip
from qgis.PyQt.QtGui import QIcon

from ..backend.background import wait_for
from ..backend.errors import InputError
from ..backend.job import Job
from .kinds import Parameter
from .values import Values


class VerbAlgorithm(QgsProcessingAlgorithm):
    """A subclass's docstring is its help; the first paragraph is the short description."""

    verb: ClassVar[str]
    variant: ClassVar[str] = ""  # the algorithm's id, where one verb serves several
    section: ClassVar[str]
    title: ClassVar[str]
    figures: ClassVar[dict[str, str]] = {}  # numeric outputs, by their names in the backend's summary

    def parameters(self) -> list[Parameter]:
        raise NotImplementedError

    def layer_name(self, settings: dict[str, Any]) -> str:
        """What the verb calls OUTPUT in a GeoPackage."""
        return "changes"

    def createInstance(self) -> VerbAlgorithm:
        return type(self)()

    def name(self) -> str:
        return self.variant or self.verb

    def group(self) -> str:
        return self.section

    def groupId(self) -> str:
        return self.section.split()[0].lower()

    def displayName(self) -> str:
        return self.title

    def icon(self) -> QIcon:
        return self.provider().icon() if self.provider() else super().icon()

    def tags(self) -> list[str]:
        return ["change", "detection", "difference", "segmentation", "sam"]

    def shortDescription(self) -> str:
        return self._paragraphs()[0]

    def shortHelpString(self) -> str:
        return "\n".join(self._paragraphs())

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in self.parameters():
            self.addParameter(parameter)
        for name, title in self.figures.items():
            self.addOutput(QgsProcessingOutputNumber(name.upper(), title))

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        # Raised here, an error would reach a script or a model only as "could not be prepared".
        self._values: Values | InputError
        try:
            self._values = Values(self, parameters, context)
        except InputError as error:
            self._values = error
        return True

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        try:
            if isinstance(self._values, InputError):
                raise self._values
            outputs = self._values.outputs(context)
        except InputError as error:
            raise QgsProcessingException(str(error)) from error
        settings = self._values.settings | {name.lower(): path for name, path in outputs.items()}
        job = Job(self.verb, settings, inputs=self._values.inputs)
        job.progress.connect(_Reporter(feedback))
        job.start()
        outcome, value = wait_for(feedback, finished=job.finished, failed=job.failed)
        job.shutdown()
        if outcome == "cancelled":
            return {}
        if outcome == "failed":
            raise QgsProcessingException(value)
        for note in value["notes"]:
            feedback.pushWarning(note)
        layers = {"OUTPUT": self.layer_name(settings), "SUGGESTIONS": "suggestions"}
        outputs = {name: _layer_source(path, layers.get(name), context) for name, path in outputs.items()}
        figures = value | value["scores"]
        return outputs | {name.upper(): figures.get(name) for name in self.figures}

    def _paragraphs(self) -> list[str]:
        return [" ".join(paragraph.split()) for paragraph in (self.__doc__ or "").split("\n\n")]


def _layer_source(path: str, layer: str | None, context: QgsProcessingContext) -> str:
    """An output as later steps must open it. A GeoPackage keeps its other layers, so ours has to be named."""
    if layer is None or not path.lower().endswith(".gpkg"):
        return path
    source, to_load = f"{path}|layername={layer}", context.layersToLoadOnCompletion()
    if path in to_load:
        to_load[source] = to_load.pop(path)
        context.setLayersToLoadOnCompletion(to_load)
        context.layerToLoadOnCompletionDetails(source).setPostProcessor(_Styler())
    return source


class _Styler(QgsProcessingLayerPostProcessorInterface):
    """Applies the style saved in a result, which Processing does not do by itself."""

    _alive: ClassVar[list[_Styler]] = []  # QGIS keeps only the C++ half

    def __init__(self) -> None:
        super().__init__()
        self._alive[:] = [*(styler for styler in self._alive if not sip.isdeleted(styler)), self]

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        layer.loadDefaultStyle()


class _Reporter:
    """The bar shows each stage in turn. A stage is named once, as every text becomes a line of the log."""

    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self._feedback, self._stage = feedback, ""

    def __call__(self, stage: str, fraction: float, message: str) -> None:
        if stage != self._stage:
            self._stage = stage
            self._feedback.setProgressText(stage)
        self._feedback.setProgress(100 * fraction)
