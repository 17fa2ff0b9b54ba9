"""Dealing: eight connections on four loops"""

import asyncio
import contextlib
import re
import time

from loadtest.harness.process import TOKSERVE
from loadtest.harness.server import HOST, Server, serve
from loadtest.scenarios.outcome import Finding
from loadtest.scenarios.traffic import connect, exchange

LOOPS, CONNECTIONS = 4, 8


async def connections_by_loop(server: Server) -> list[int]:
    with contextlib.ExitStack() as stack:
        connections = [stack.enter_context(await connect(server.port)) for _ in range(CONNECTIONS)]
        reply = await exchange(connections[-1], b"GET /metrics HTTP/1.1\r\nHost: test\r\n\r\n")
    return [int(count) for count in re.findall(rb"^tokserve_connections\S+ (\d+)$", reply.body, re.MULTILINE)]


def run() -> list[Finding]:
    with serve([TOKSERVE, "serve", "byt5", "--listen", f"{HOST}:0", "--workers", LOOPS]) as server:
        time.sleep(0.2)  # For the readiness check's connection to close.
        counts = asyncio.run(connections_by_loop(server))
    return [Finding("Connections on each loop", ", ".join(map(str, counts)), "2 each", counts == [2] * LOOPS)]
