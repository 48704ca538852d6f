"""JSON-RPC 2.0 on the process's pipes, one object per line."""

import json
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, BinaryIO, Self

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from clickchange_training.errors import InputError

PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603
BAD_INPUT = 1
SUPERSEDED = 2

Id = int | str | None


@dataclass(frozen=True)
class Request:
    """Without an `id` it is a notification, which gets no answer."""

    id: Id
    method: str
    params: dict[str, Any]


class Connection:
    """Reads requests on one thread, and writes from any."""

    def __init__(self, reader: BinaryIO, writer: BinaryIO) -> None:
        self._reader, self._writer = reader, writer
        self._lock = threading.Lock()

    @classmethod
    def claim_pipes(cls) -> Self:
        """Take standard input and output for the protocol alone.

        From here on, whatever Python, a C library or a child process prints goes to standard error. Standard input
        becomes empty: on Windows, libraries that inspect it while loading hang if another thread is reading it.
        """
        sys.stdout.flush()
        reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        return cls(reader, writer)

    def requests(self) -> Iterator[Request]:
        """Every well-formed request, until the other side closes the pipe."""
        for line in filter(bytes.strip, self._reader):
            try:
                message = json.loads(line)
            except ValueError:
                self._send(id=None, error={"code": PARSE_ERROR, "message": "The line is not JSON."})
                continue
            match message:
                case {"jsonrpc": "2.0", "method": str(method)} if isinstance(message.get("params", {}), dict):
                    yield Request(message.get("id"), method, message.get("params", {}))
                case _:
                    problem = "A request needs jsonrpc 2.0, a method, and parameters by name."
                    self._send(id=None, error={"code": INVALID_REQUEST, "message": problem})

    def notify(self, method: str, params: dict[str, Any]) -> None:
        self._send(method=method, params=params)

    def answer(self, request: Request, result: object) -> None:
        if request.id is not None:
            self._send(id=request.id, result=result)

    def refuse(self, request: Request, code: int, message: str, **more: str) -> None:
        if request.id is not None:
            self._send(id=request.id, error={"code": code, "message": message, **more})

    def conclude(self, request: Request, work: Future[Any]) -> None:
        """Answer with the outcome of finished work."""
        if work.cancelled():
            self.refuse(request, SUPERSEDED, "A newer request took this one's place.")
        elif (error := work.exception()) is None:
            self.answer(request, work.result())
        elif isinstance(error, InputError):
            self.refuse(request, BAD_INPUT, str(error))
        elif isinstance(error, ValidationError):
            first = error.errors()[0]
            self.refuse(request, INVALID_PARAMS, f"The parameter {'.'.join(map(str, first['loc']))}: {first['msg']}.")
        else:
            message = f"The backend failed unexpectedly ({type(error).__name__}: {error})."
            self.refuse(request, INTERNAL_ERROR, message, data="".join(traceback.format_exception(error)))

    def _send(self, **message: object) -> None:
        plain = to_jsonable_python({"jsonrpc": "2.0", **message}, inf_nan_mode="null")
        with self._lock:
            self._writer.write(json.dumps(plain).encode() + b"\n")
            self._writer.flush()
