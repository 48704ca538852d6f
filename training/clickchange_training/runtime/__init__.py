"""Running a trained detector: as an int8 OpenVINO graph on the CPU, and in torch on a GPU."""

import sys

# Importing OpenVINO starts its usage reporting unless that package can't be imported. Nothing leaves the machine.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
