"""Layers as job parameters. An input is made on the layers' thread, and needs them no longer after that."""

from .preparation import Input, Preparation
from .rasters import PairInput, RasterInput, RastersInput, check_pair, identity
from .region import Region, needs_region, suggested_region
from .vectors import ResultInput, VectorInput, layer_file

__all__ = [
    "Input",
    "PairInput",
    "Preparation",
    "RasterInput",
    "RastersInput",
    "Region",
    "ResultInput",
    "VectorInput",
    "check_pair",
    "identity",
    "layer_file",
    "needs_region",
    "suggested_region",
]
