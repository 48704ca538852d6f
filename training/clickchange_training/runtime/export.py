"""Turns the torch detector into the graph that runs on CPUs, with most of its convolutions in int8."""

import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import openvino as ov
import torch
from openvino import opset13 as ops
from torch import Tensor, nn

from clickchange_training.model import GRAPH, GRAPH_WEIGHTS
from clickchange_training.runtime.cpu import Requests, options

# Without VNNI, processors sum pairs of int8 products in 16 bits, which full-range weights can overflow.
WEIGHT_HEADROOM = 2
HEAD_WIDTH = 32  # no convolution of the head gives more channels


def export(detector: nn.Module, calibration: Tensor) -> dict[str, np.ndarray]:
    """The graph as arrays for the model file. `calibration` holds N x 2 dates that show the scene's range of values."""
    graph = _graph(detector, calibration, 2)
    # The given names hold a counter, which would give equal models different digests.
    for index, node in enumerate([graph, *graph.get_ordered_ops()]):
        node.set_friendly_name(str(index))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.xml")
        ov.save_model(graph, path, compress_to_fp16=False)
        return {GRAPH: np.fromfile(path, np.uint8), GRAPH_WEIGHTS: np.fromfile(path.with_suffix(".bin"), np.uint8)}


def quickened(trunk: nn.Module, calibration: Tensor) -> Callable[[Tensor], list[Tensor]]:
    """The frozen trunk in int8, for training on a CPU: twice as fast, and it gives what detection will see.

    A call takes half the cores, and two may run at once.
    """
    graph = _graph(trunk, calibration, -1)
    layout = ov.preprocess.PrePostProcessor(graph)
    for index in range(len(graph.outputs)):
        layout.output(index).postprocess().convert_layout([0, 2, 3, 1])  # channels last
    threads = torch.get_num_threads()
    halves = options(min(threads, 2)) | {"INFERENCE_NUM_THREADS": threads}
    requests = Requests(ov.compile_model(layout.build(), "CPU", halves))
    return lambda dates: [torch.from_numpy(x).permute(0, 3, 1, 2) for x in requests.infer(dates.numpy()).to_tuple()]


def _graph(network: nn.Module, calibration: Tensor, images: int) -> ov.Model:
    with warnings.catch_warnings(action="ignore"):  # about torch.jit, which OpenVINO traces with
        graph = ov.convert_model(network, example_input=calibration[0], input=[images, calibration.shape[2], -1, -1])
    _quantise(graph, calibration.numpy())
    return graph


def _quantise(graph: ov.Model, pairs: np.ndarray) -> None:
    """Mark inputs and weights for int8. NNCF does the same, but takes longer to import than this takes to run."""
    convolutions = [node for node in graph.get_ordered_ops() if _suits_int8(node)]
    sources = list({value.get_node().get_name(): value for value in map(_read_by, convolutions)}.values())
    measure = ov.compile_model(ov.Model(sources, graph.get_parameters()).clone(), "CPU", options(1))
    ranges = np.array([[(a.min(), a.max()) for a in measure(pair).to_tuple()] for pair in pairs])
    for source, low, high in zip(sources, ranges[..., 0].min(0), ranges[..., 1].max(0), strict=True):
        readers = source.get_target_inputs()
        top = max(high, -low, 1e-3)
        marked = _marked(source, np.float32(-top * 128 / 127 if low < 0 else 0), np.float32(top), 256)
        for reader in readers:
            reader.replace_source_output(marked)
    for convolution in convolutions:
        weights = convolution.input_value(1)
        top = WEIGHT_HEADROOM * np.abs(weights.get_node().data).max((1, 2, 3), keepdims=True) + 1e-9
        convolution.input(1).replace_source_output(_marked(weights, -top, top, 255))
    graph.validate_nodes_and_infer_types()


def _suits_int8(node: ov.Node) -> bool:
    """The trunk's convolutions, and the head's that read a ReLU. Bands and differences need float's fine steps."""
    if node.get_type_name() != "Convolution":
        return False
    return node.input_value(1).shape[0] > HEAD_WIDTH or node.input_value(0).get_node().get_type_name() == "Relu"


def _read_by(convolution: ov.Node) -> ov.Output:
    """Values are rounded before they are pooled, which gives the same and pools bytes."""
    node = convolution.input_value(0).get_node()
    return (node if node.get_type_name() == "MaxPool" else convolution).input_value(0)


def _marked(value: ov.Output, low: np.ndarray | np.float32, high: np.ndarray | np.float32, levels: int) -> ov.Output:
    limits = [ops.constant(np.asarray(limit, np.float32)) for limit in (low, high, low, high)]
    return ops.fake_quantize(value, *limits, levels).output(0)
