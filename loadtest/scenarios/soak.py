"""Soak: ever-new text, errors, bursts, disconnects and 100 reloads"""

import asyncio
import random
import socket
import struct
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from loadtest.harness.load import http_request
from loadtest.harness.process import TOKSERVE
from loadtest.harness.server import HOST, Server, serve
from loadtest.scenarios.control import change_vocabulary, learn_fingerprints, metric
from loadtest.scenarios.outcome import Finding, mebibytes, none_of
from loadtest.scenarios.traffic import Client, Probe, Result, connect, not_right
from loadtest.scenarios.workload import (
    ROUTE,
    VOCABULARIES,
    Vocabulary,
    body_of,
    fingerprinted,
    model_folder,
    new_sentences,
)

FULL_SECONDS = 1200
FULL_RELOADS = 100
RATE = 450
POOLED_ROWS = 700
BURST_SECONDS = 5
BURST_CONNECTIONS = 8


def refused(path: str, body: bytes, status: int, code: bytes) -> Probe:
    return Probe(http_request(path, body), lambda reply: b'"code":"%b"' % code in reply.body, status)


ERRORS = [
    refused(ROUTE, b'{"inputs": ["cut short', 400, b"malformed_json"),
    refused(ROUTE, b'{"inputs": ["a"], "parameters": {"paddin": true}}', 422, b"unknown_field"),
    refused(ROUTE, b'{"inputs": ["%b"]}' % (b"abc " * 50_000), 422, b"row_too_long"),
    refused(ROUTE, b'{"inputs": ["a"], "fingerprint": "%b"}' % (b"0" * 32), 409, b"fingerprint_mismatch"),
    refused("/v1/pipelines/absent", b"{}", 404, b"not_found"),
]


def probes(seconds: float, known: Mapping[str, Vocabulary]) -> Iterator[Probe]:
    chance = random.Random(0)
    for number in range(int(seconds * RATE)):
        if number % 20 == 10:
            yield chance.choice(ERRORS)
        else:
            yield fingerprinted(new_sentences(chance, chance.randint(1, 4) if number % RATE else POOLED_ROWS), known)


async def disconnect(port: int, end: float) -> int:
    """Leaves in the midst of requests or right after them, with a close or a reset."""
    chance = random.Random(1)
    requests = [http_request(ROUTE, body_of(new_sentences(chance, rows))) for rows in (1, POOLED_ROWS, 5 * POOLED_ROWS)]
    count = 0
    while time.monotonic() < end:
        request = chance.choice(requests)
        with await connect(port) as connection:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", chance.randrange(2), 0))
            sent = chance.choice([len(request), chance.randrange(len(request))])
            await asyncio.get_running_loop().sock_sendall(connection, request[:sent])
            await asyncio.sleep(chance.random() / 200)
        count += 1
        await asyncio.sleep(0.1)
    return count


async def bursts(port: int, end: float, known: Mapping[str, Vocabulary]) -> list[Result]:
    """Busies every pool thread at once. Each makes its word cache on first use, which must not wait for chance."""
    chance = random.Random(2)
    client = Client(port)
    results = []
    while time.monotonic() < end:
        probe = fingerprinted(new_sentences(chance, 5 * POOLED_ROWS), known)
        results += await asyncio.gather(*(client.ask(probe, time.monotonic()) for _ in range(BURST_CONNECTIONS)))
        await asyncio.sleep(BURST_SECONDS)
    client.close()
    return results


def reload_evenly(server: Server, model: Path, start: float, seconds: float) -> None:
    reloads = min(FULL_RELOADS, int(seconds))
    for number in range(1, reloads + 1):
        time.sleep(max(0, start + (number - 0.5) / reloads * seconds - time.monotonic()))
        change_vocabulary([server], model, VOCABULARIES[number % 2])
        metric(server, "tokserve_queued_requests")


async def peaks_by_quarter(server: Server, start: float, seconds: float) -> list[int]:
    peaks = []
    for quarter in range(1, 5):
        Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # Resets the peak.
        await asyncio.sleep(start + quarter * seconds / 4 - time.monotonic())
        peaks.append(server.memory_bytes("VmHWM"))
    return peaks


async def soak(server: Server, model: Path, seconds: float) -> list[Finding]:
    known = learn_fingerprints([server], model)
    client = Client(server.port)
    start = time.monotonic()
    steady, in_bursts, disconnects, peaks, _ = await asyncio.gather(
        client.at_rate(probes(seconds, known), RATE),
        bursts(server.port, start + seconds, known),
        disconnect(server.port, start + seconds),
        peaks_by_quarter(server, start, seconds),
        asyncio.to_thread(reload_evenly, server, model, start, seconds),
    )
    client.close()
    results = steady + in_bursts
    reloads = metric(server, 'tokserve_reloads_total{result="success"}')
    is_full = seconds >= FULL_SECONDS  # A shorter run ends before memory has levelled off.
    return [
        Finding("Seconds, disconnects and reloads", f"{seconds:,.0f}, {disconnects:,} and {reloads:.0f}"),
        none_of("Replies that were not right", not_right(results), len(results)),
        Finding(
            "Peak memory in the second and the last quarter",
            f"{mebibytes(peaks[1])} and {mebibytes(peaks[3])}",
            "within 5%" if is_full else "",
            not is_full or peaks[3] <= 1.05 * peaks[1],
        ),
    ]


def run(seconds: float) -> list[Finding]:
    # The queue waits longer than usual, so that a sanitizer's slowness sheds nothing.
    flags = ["--listen", f"{HOST}:0", "--workers", 2, "--queue-timeout", "1m", "--access-log"]
    with model_folder() as model, serve([TOKSERVE, "serve", model, *flags]) as server:
        findings = asyncio.run(soak(server, model, seconds))
        server.process.terminate()
        status = server.process.wait()
    return [*findings, Finding("Exit status", str(status), "0", status == 0)]
