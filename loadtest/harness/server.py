"""Servers on loopback: `with tokserve("name=model") as server: server.post(path, body)`."""

import contextlib
import http.client
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from loadtest.harness.process import MEASURED_CORE, TOKSERVE, Command, cpu_seconds, family, memory_bytes, spawn

HOST = "127.0.0.1"
START_SECONDS = 120


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    port: int
    ready_seconds: float = 0.0

    def fetch(
        self, method: str, path: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
    ) -> Reply:
        with contextlib.closing(http.client.HTTPConnection(HOST, self.port, timeout=120)) as connection:
            connection.request(method, path, body, dict(headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def post(self, path: str, body: bytes, headers: Mapping[str, str] | None = None) -> Reply:
        """Fails on any status but 200."""
        reply = self.fetch("POST", path, body, headers)
        if reply.status != 200:
            raise RuntimeError(f"{path} answered {reply.status}: {reply.body[:500]!r}")
        return reply

    def cpu_seconds(self) -> float:
        return sum(map(cpu_seconds, family(self.process.pid)))

    def memory_bytes(self, field: str = "VmRSS") -> int:
        return sum(memory_bytes(pid, field) for pid in family(self.process.pid))


@contextlib.contextmanager
def serve(
    command: Command,
    cores: Sequence[int] = (MEASURED_CORE,),
    env: Mapping[str, str] | None = None,
    ready_path: str = "/readyz",
) -> Iterator[Server]:
    """Starts a server that prints its address, and waits until `ready_path` answers 200."""
    with tempfile.NamedTemporaryFile() as log:
        started = time.perf_counter()
        with spawn(command, cores, env, stdout=log, stderr=log) as process:
            while True:
                printed = Path(log.name).read_text(errors="replace")
                if address := re.search(rf"(?:http://|HTTPService at ){re.escape(HOST)}:([1-9]\d*)\D", printed):
                    server = Server(process, int(address[1]))
                    with contextlib.suppress(ConnectionError):
                        if server.fetch("GET", ready_path).status == 200:
                            break
                if process.poll() is not None or time.perf_counter() - started > START_SECONDS:
                    raise RuntimeError(f"{command[0]} did not become ready:\n{Path(log.name).read_text()}")
                time.sleep(0.001)
            server.ready_seconds = time.perf_counter() - started
            yield server


def tokserve(
    *arguments: object, cores: Sequence[int] = (MEASURED_CORE,), env: Mapping[str, str] | None = None
) -> contextlib.AbstractContextManager[Server]:
    """`tokserve serve ARGUMENTS` on a free port, with a worker for each of `cores`."""
    return serve([TOKSERVE, "serve", *arguments, "--listen", f"{HOST}:0", "--workers", len(cores)], cores, env)
