"""Sends prepared requests to a server, each of them once, with loadtest/tools/client.c."""

import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from loadtest.harness.process import BUILD, CLIENT_CORE, run_json
from loadtest.harness.records import pack_records
from loadtest.harness.server import HOST, Server


@dataclass(frozen=True)
class Load:
    requests: int
    reply_bytes: int
    seconds: float
    client_cpu_seconds: float
    server_cpu_seconds: float


def http_request(path: str, body: bytes, headers: Mapping[str, str] | None = None) -> bytes:
    fields = {"Host": HOST, "Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return f"POST {path} HTTP/1.1\r\n{head}\r\n".encode() + body


def send(server: Server, requests: Iterable[bytes], connections: int = 8, seconds: float = 10) -> Load:
    """Stops when the requests or the seconds run out. Fails on any status but 200."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(pack_records(requests))
        file.flush()
        before = server.cpu_seconds()
        result = run_json([BUILD / "bench-client", server.port, file.name, connections, seconds], CLIENT_CORE)
        return Load(**result, server_cpu_seconds=server.cpu_seconds() - before)
