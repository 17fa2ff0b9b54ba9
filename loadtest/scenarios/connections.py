"""Connections: 2,000 bad clients against a limit of 512"""

import asyncio
import contextlib
import json
import os
import resource
import socket
import time
from itertools import repeat

from loadtest.harness.load import http_request
from loadtest.harness.server import Server, tokserve
from loadtest.scenarios.control import metric
from loadtest.scenarios.outcome import Finding, milliseconds, none_of
from loadtest.scenarios.traffic import Client, connect, latency, not_right
from loadtest.scenarios.workload import ROUTE, batch, model_folder

LIMIT = 512
BAD_CLIENTS = 2000
WAVES = 3
WAVE_SECONDS = 3
RATE = 50
KINDS = ("idle", "trickling", "half-closed", "never reading")
UNFINISHED = http_request(ROUTE, b" " * 1000)[:-1000]


def padded_request(length: int) -> bytes:
    parameters = {"padding": "max_length", "max_length": length}
    return http_request(ROUTE, json.dumps({"inputs": ["a"], "parameters": parameters}).encode())


async def open_bad_client(port: int, number: int) -> socket.socket:
    kind = KINDS[number % len(KINDS)]
    connection = await connect(port, receive_buffer=4096)
    if kind == "never reading":  # One reply in ten is more than the kernel will take off the server's hands.
        connection.send(padded_request(1_000_000 if number // len(KINDS) % 10 == 0 else 10_000))
    elif kind != "idle":
        connection.send(UNFINISHED)
    if kind == "half-closed":
        connection.shutdown(socket.SHUT_WR)
    return connection


async def harass(port: int) -> None:
    """Each wave connects as fast as it can, and the last one leaves only when the next is in."""
    clients: list[socket.socket] = []
    for _ in range(WAVES):
        end = time.monotonic() + WAVE_SECONDS
        old, clients = clients, [await open_bad_client(port, number) for number in range(BAD_CLIENTS)]
        for connection in old:
            connection.close()
        while time.monotonic() < end:
            for connection in clients[KINDS.index("trickling") :: len(KINDS)]:
                with contextlib.suppress(OSError):
                    connection.send(b" ")
            await asyncio.sleep(0.05)
    for connection in clients:
        connection.close()


def descriptors(server: Server) -> int:
    return len(os.listdir(f"/proc/{server.process.pid}/fd"))


async def measure(server: Server) -> list[Finding]:
    probe = batch(server, 1)
    await asyncio.sleep(0.5)
    before = descriptors(server)
    fresh = Client(server.port, keep_alive=False).at_rate(repeat(probe, RATE * WAVES * WAVE_SECONDS), RATE)
    results, _ = await asyncio.gather(fresh, harass(server.port))
    await asyncio.sleep(1)
    after = descriptors(server)
    slowest = latency(results, 1)
    return [
        none_of("Fresh requests that failed", not_right(results), len(results)),
        Finding("The slowest of them", milliseconds(slowest), "1 s", slowest <= 1),
        Finding("Connections evicted", f"{metric(server, 'tokserve_evicted_connections_total'):,.0f}"),
        Finding("Descriptors before and after", f"{before} and {after}", "the same", before == after),
    ]


def run() -> list[Finding]:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with model_folder() as model, tokserve(model, "--max-connections", LIMIT) as server:
        return asyncio.run(measure(server))
