"""The three ways to call a verb, each in a fresh process that is timed from outside."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clickchange.settings import option_name
from clickchange.verbs import VERBS

PROGRAM = [sys.executable, "-m", "clickchange"]
_API = """
import json, sys, clickchange
fields = json.loads(sys.argv[2])
print(getattr(clickchange, sys.argv[1])(*fields.pop("rasters", ()), **fields).model_dump_json())
"""
_BASELINE = """
import time, timm, torch
network = timm.create_model("resnet18", features_only=True, out_indices=(1, 2, 3)).eval()
dates, seconds = torch.rand(2, 3, 1024, 1024), []
with torch.inference_mode():
    for _ in range(6):
        started = time.perf_counter()
        network(dates)
        seconds.append(time.perf_counter() - started)
print(sorted(seconds[1:])[2])
"""


@dataclass(frozen=True)
class Timing:
    """`megapixels` is given for rows whose cost follows the raster."""

    seconds: float
    gigabytes: float | None = None
    megapixels: float | None = None
    polygons: int | None = None


def baseline() -> float:
    """Mpx of pair per second through ResNet-18's first three stages, in eager fp32 PyTorch: the median of five."""
    return 1024**2 / 1e6 / float(subprocess.check_output([sys.executable, "-c", _BASELINE]))


def timed(arguments: list[str], cache: Path, exit_code: int = 0) -> tuple[Timing, str]:
    """The wall time and peak memory of a whole process, and what it printed."""
    started = time.perf_counter()
    process = _start(arguments, cache, stderr=subprocess.DEVNULL if exit_code else None)
    printed = process.stdout.read()
    gigabytes = _finish(process, exit_code)
    return Timing(time.perf_counter() - started, gigabytes), printed


def through_cli(verb: str, fields: dict[str, Any], cache: Path) -> Timing:
    positional = VERBS[verb].arguments
    options = [f"{option_name(name)}={value}" for name, value in fields.items() if name not in positional]
    files = fields.get("rasters") or [fields[name] for name in positional]
    return _with_polygons(*timed([*PROGRAM, verb, *files, *options, "--json", "-q"], cache))


def through_python(verb: str, fields: dict[str, Any], cache: Path) -> Timing:
    return _with_polygons(
        *timed([sys.executable, "-c", _API, verb, json.dumps({**fields, "progress": False}, default=str)], cache)
    )


def through_worker(verb: str, fields: dict[str, Any], cache: Path) -> Timing:
    started = time.perf_counter()
    with Worker.started(cache) as worker:
        polygons = worker.call(verb, fields)["polygons"]
        seconds = time.perf_counter() - started
    return Timing(seconds, worker.gigabytes, polygons=polygons)


CALLERS: dict[str, Callable[[str, dict[str, Any], Path], Timing]] = {
    "cli": through_cli,
    "python": through_python,
    "worker": through_worker,
}


class Worker:
    """`clickchange worker`, spoken to as the plugin does."""

    def __init__(self, process: subprocess.Popen) -> None:
        self._process = process
        self.gigabytes: float | None = None

    @classmethod
    @contextmanager
    def started(cls, cache: Path) -> Iterator["Worker"]:
        process = _start([*PROGRAM, "worker"], cache, stdin=subprocess.PIPE)
        worker = cls(process)
        with process.stdin:
            yield worker
        worker.gigabytes = _finish(process, 0)

    def call(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(request, default=str), file=self._process.stdin, flush=True)
        answer = next(message for message in map(json.loads, self._process.stdout) if "id" in message)
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']['message']}")
        return answer["result"]

    def seconds(self, method: str, params: dict[str, Any]) -> tuple[float, dict[str, Any]]:
        started = time.perf_counter()
        result = self.call(method, params)
        return time.perf_counter() - started, result


def _start(arguments: list[str], cache: Path, **pipes: Any) -> subprocess.Popen:
    environment = {**os.environ, "CLICKCHANGE_CACHE": str(cache)}
    return subprocess.Popen(arguments, env=environment, stdout=subprocess.PIPE, text=True, **pipes)


def _finish(process: subprocess.Popen, exit_code: int) -> float:
    """Wait for the process; its peak resident memory in GB."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != exit_code:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def _with_polygons(timing: Timing, printed: str) -> Timing:
    return Timing(timing.seconds, timing.gigabytes, polygons=json.loads(printed)["polygons"])
