"""The stored graph on the CPU. This needs no torch, which takes seconds to import."""

import threading

import numpy as np
import openvino as ov
from numpy.typing import NDArray

from clickchange_training.model import GRAPH, GRAPH_WEIGHTS, Model
from clickchange_training.source import Box


def options(streams: int) -> dict[str, object]:
    """OpenVINO would choose bfloat16 on some processors, and the same model would give other polygons there."""
    return {"NUM_STREAMS": streams, "INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}


class Requests(threading.local):
    """An inference request for each thread. A new one for each call would cost a third more, in fresh memory."""

    def __init__(self, compiled: ov.CompiledModel) -> None:
        self.infer = compiled.create_infer_request().infer


class CpuNetwork:
    """Each core takes a tile of its own, which is faster than sharing one."""

    tile = 704

    def __init__(self, model: Model) -> None:
        core = ov.Core()
        graph = core.read_model(model.weights[GRAPH].tobytes(), model.weights[GRAPH_WEIGHTS].tobytes())
        self.workers = core.get_property("CPU", "RANGE_FOR_STREAMS")[1]
        self._requests = Requests(core.compile_model(graph, "CPU", options(self.workers)))
        self._heads = ("change", "classes") if model.card.classes else ("change",)

    def __call__(self, dates: NDArray[np.float32], box: Box) -> dict[str, NDArray[np.float32]]:
        outputs = self._requests.infer(dates, share_inputs=True)
        return {name: outputs[name][0] for name in self._heads}
