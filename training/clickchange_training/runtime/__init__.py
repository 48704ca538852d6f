"""Running a trained detector: `fast` on the CPU as an int8 OpenVINO graph, and all else in torch."""

import sys

# Importing OpenVINO starts its usage reporting unless that package can't be imported. Nothing leaves the machine.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
