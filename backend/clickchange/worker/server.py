"""The worker's methods, and the thread that each runs on."""

import importlib
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, NoReturn

from clickchange.settings import parse_settings
from clickchange.summary import Summary
from clickchange.verbs import VERBS
from clickchange.worker.rpc import NO_SUCH_METHOD, Connection, Request
from clickchange_training.weights import require_weights

if TYPE_CHECKING:
    from clickchange.worker.previews import Previews

PROTOCOL = 1
_HEAVY_MODULES = (
    "clickchange.jobs.run",
    "clickchange_training.learning",
    "clickchange_training.runtime.predict",
    "transformers.models.sam2.modeling_sam2",
)


class Server:
    """Jobs, encodings and outlines each have a thread, so none waits for another kind. Libraries load on first use."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._loading = threading.Lock()  # two threads that import torch at once can see it half made
        self._previews: Previews | None = None
        self._newest_encoding: Future[Any] | None = None
        jobs, encodings, outlines = (ThreadPoolExecutor(1, name) for name in ("jobs", "encodings", "outlines"))
        self._methods: dict[str, tuple[ThreadPoolExecutor, Callable[[Request], object]]] = {
            **dict.fromkeys(VERBS, (jobs, self._run)),
            "warm": (jobs, self._warm),
            "verify": (jobs, self._verify),
            "doctor": (jobs, self._doctor),
            "preview.encode": (encodings, lambda request: self._load_previews().encode(request.params)),
            "preview.outline": (outlines, lambda request: self._load_previews().outline(request.params)),
        }

    def handle(self, request: Request) -> None:
        """Returns at once; the answer follows."""
        if request.method == "hello":
            self._connection.answer(request, {"protocol": PROTOCOL, "version": version("clickchange")})
            return
        if request.method not in self._methods:
            self._connection.refuse(request, NO_SUCH_METHOD, f"The backend has no method {request.method}.")
            return
        thread, method = self._methods[request.method]
        if request.method == "preview.encode" and self._newest_encoding:
            self._newest_encoding.cancel()  # unless it has begun: the user has panned on
        work = thread.submit(method, request)
        if request.method == "preview.encode":
            self._newest_encoding = work
        work.add_done_callback(partial(self._connection.conclude, request))

    def _run(self, request: Request) -> Summary:
        settings = parse_settings(request.params)
        with self._loading:
            from clickchange.jobs import execute

        return execute(
            request.method,
            settings,
            lambda event: self._connection.notify("progress", {"id": request.id, **asdict(event)}),
        )

    def _warm(self, request: Request) -> dict[str, Any]:
        with self._loading:
            for name in _HEAVY_MODULES:
                importlib.import_module(name)
        return {}

    def _verify(self, request: Request) -> dict[str, Any]:
        """The last step of an installation: the weights are there, the libraries load, a tensor operation runs."""
        require_weights()
        self._warm(request)
        from clickchange_training.devices import choose_device

        device, notes = choose_device("auto")
        return {"device": device.type, "notes": notes}

    def _doctor(self, request: Request) -> dict[str, str]:
        from clickchange.doctor import diagnose

        with self._loading:
            return {"text": diagnose()}

    def _load_previews(self) -> "Previews":
        if self._previews is None:
            with self._loading:
                from clickchange.worker.previews import Previews

                self._previews = self._previews or Previews()
        return self._previews


def serve() -> NoReturn:
    """Answer requests until standard input closes, as it does when the parent process goes."""
    connection = Connection.claim_pipes()
    server = Server(connection)
    for request in connection.requests():
        server.handle(request)
    os._exit(0)  # a normal exit would wait for a running job, whose result nobody is left to read
