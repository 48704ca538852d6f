"""The worker's protocol, on a real process."""

import json
import subprocess
import sys
import textwrap
from contextlib import contextmanager


class Client:
    def __init__(self, process):
        self.process = process

    def send(self, number, method, **params):
        self.write(json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}))

    def write(self, line):
        self.process.stdin.write(f"{line}\n")
        self.process.stdin.flush()

    def read(self):
        return json.loads(self.process.stdout.readline())


@contextmanager
def worker(prelude=""):
    """`prelude` runs in the worker first, with `server` imported."""
    code = f"from clickchange.worker import server\n{textwrap.dedent(prelude)}\nserver.serve()"
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", code], stdin=pipe, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            yield Client(process)
        finally:
            process.kill()


def test_the_command_says_hello_and_ends_with_its_input():
    request = '{"jsonrpc": "2.0", "id": "a", "method": "hello"}\n'
    command = [sys.executable, "-m", "clickchange", "worker"]
    answer = json.loads(subprocess.run(command, input=request, capture_output=True, text=True, check=True).stdout)
    assert (answer["id"], answer["result"]["protocol"]) == ("a", 1)


def test_malformed_requests_get_their_codes_and_the_worker_goes_on():
    with worker() as client:
        for line, code in (("{", -32700), ("[]", -32600), ('{"jsonrpc": "2.0", "id": 1, "method": "x"}', -32601)):
            client.write(line)
            assert client.read()["error"]["code"] == code
        client.send(2, "trace", threshold=7)
        error = client.read()["error"]
        assert (error["code"], "threshold" in error["message"]) == (1, True)


def test_no_library_output_reaches_the_pipe_and_a_fault_is_an_answer():
    noisy = """
        import ctypes, os
        from clickchange_training.progress import Progress
        import clickchange.jobs

        def execute(verb, settings, report):
            print("from Python")
            libc = ctypes.CDLL(None)
            libc.puts(b"from C")
            libc.fflush(None)
            os.system("echo from a child")
            report(Progress("train", 0.5, "数据"))
            raise KeyError("broken")

        clickchange.jobs.execute = execute
    """
    with worker(noisy) as client:
        client.send(7, "run")
        assert client.read()["params"] == {"id": 7, "stage": "train", "fraction": 0.5, "message": "数据"}
        error = client.read()["error"]
        assert (error["code"], "KeyError" in error["message"], "Traceback" in error["data"]) == (-32603, True, True)
        client.process.stdin.close()
        assert client.process.stdout.read() == ""
        assert {"from Python", "from C", "from a child"} <= set(client.process.stderr.read().splitlines())


def test_a_busy_worker_ends_when_its_parent_goes():
    with worker("import time; server.Server._warm = lambda *_: time.sleep(600)") as client:
        client.send(1, "warm")
        client.send(2, "hello")
        assert client.read()["id"] == 2
        client.process.stdin.close()
        assert client.process.wait(5) == 0


def test_an_outline_overtakes_an_encoding_and_stale_encodings_are_dropped():
    gated = """
        import threading

        class Previews:
            begun, gate = threading.Event(), threading.Event()

            def encode(self, params):
                self.begun.set()
                return self.gate.wait(30)

            def outline(self, params):
                return self.gate.set() if params else self.begun.wait(30)

        server.Server._load_previews = lambda _: Previews()
    """
    with worker(gated) as client:
        client.send("first", "preview.encode")
        client.send("hover", "preview.outline")
        assert client.read() == {"jsonrpc": "2.0", "id": "hover", "result": True}
        client.send("stale", "preview.encode")
        client.send("newest", "preview.encode")
        dropped = client.read()
        assert (dropped["id"], dropped["error"]["code"]) == ("stale", 2)
        client.send(None, "preview.outline", open=True)
        assert [client.read()["id"], client.read()["id"]] == ["first", "newest"]
