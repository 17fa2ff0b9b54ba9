"""An open-loop client: requests leave on a fixed schedule, however slow the replies, and are timed from it."""

import asyncio
import contextlib
import gc
import math
import socket
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum

from loadtest.harness.server import HOST

TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str]
    body: bytearray


@dataclass(frozen=True)
class Probe:
    request: bytes
    is_right: Callable[[Reply], bool]
    status: int = 200


class Verdict(Enum):
    RIGHT = "right"
    SHED = "a 503 with Retry-After"
    FAILED = "wrong, or no reply"


@dataclass(frozen=True)
class Result:
    due: float
    done: float
    verdict: Verdict


async def connect(port: int, receive_buffer: int = 0) -> socket.socket:
    connection = socket.socket()
    try:
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if receive_buffer:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        await asyncio.get_running_loop().sock_connect(connection, (HOST, port))
    except BaseException:
        connection.close()
        raise
    return connection


async def exchange(connection: socket.socket, request: bytes) -> Reply:
    loop = asyncio.get_running_loop()
    await loop.sock_sendall(connection, request)
    received = b""
    while b"\r\n\r\n" not in received:
        if not (more := await loop.sock_recv(connection, 16384)):
            raise ConnectionError("closed without a reply")
        received += more
    head, _, start = received.partition(b"\r\n\r\n")
    status_line, *lines = head.decode().split("\r\n")
    headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
    body = bytearray(int(headers["content-length"]))
    body[: len(start)] = start
    rest = memoryview(body)[len(start) :]
    while rest:
        if not (size := await loop.sock_recv_into(connection, rest)):
            raise ConnectionError("closed within a reply")
        rest = rest[size:]
    return Reply(int(status_line.split()[1]), headers, body)


def judge(probe: Probe, reply: Reply) -> Verdict:
    if reply.status == 503 and "retry-after" in reply.headers:
        return Verdict.SHED
    return Verdict.RIGHT if reply.status == probe.status and probe.is_right(reply) else Verdict.FAILED


class Client:
    """Opens a connection whenever none is free. It never tries a request again."""

    def __init__(self, port: int, keep_alive: bool = True) -> None:
        self.port = port
        self.keep_alive = keep_alive
        self.free: list[socket.socket] = []

    async def ask(self, probe: Probe, due: float) -> Result:
        verdict = Verdict.FAILED
        with contextlib.suppress(OSError), contextlib.ExitStack() as closer:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                connection = closer.enter_context(self.free.pop() if self.free else await connect(self.port))
                reply = await exchange(connection, probe.request)
            verdict = judge(probe, reply)
            if self.keep_alive and reply.headers.get("connection") != "close":
                closer.pop_all()
                self.free.append(connection)
        return Result(due, time.monotonic(), verdict)

    async def at_rate(self, probes: Iterable[Probe], rate: float, start: float | None = None) -> list[Result]:
        start = start or time.monotonic()
        results: list[Result] = []

        async def record(probe: Probe, due: float) -> None:
            results.append(await self.ask(probe, due))

        async with asyncio.TaskGroup() as group:
            for number, probe in enumerate(probes):
                due = start + number / rate
                await asyncio.sleep(due - time.monotonic())
                group.create_task(record(probe, due))
        return results

    async def without_pause(self, probe: Probe, seconds: float, connections: int = 1) -> list[Result]:
        end = time.monotonic() + seconds
        results: list[Result] = []

        async def repeat() -> None:
            while (now := time.monotonic()) < end:
                results.append(await self.ask(probe, now))

        await asyncio.gather(*(repeat() for _ in range(connections)))
        return results

    def close(self) -> None:
        while self.free:
            self.free.pop().close()


def set_aside_garbage() -> None:
    """Keeps the collector from walking prepared workloads, which would stall the schedule."""
    gc.collect()
    gc.freeze()


def count(results: Iterable[Result], verdict: Verdict) -> int:
    return sum(result.verdict is verdict for result in results)


def not_right(results: Iterable[Result]) -> int:
    return sum(result.verdict is not Verdict.RIGHT for result in results)


def latency(results: Iterable[Result], quantile: float) -> float:
    latencies = sorted(result.done - result.due for result in results)
    return latencies[math.ceil(quantile * len(latencies)) - 1]


def right_per_second(results: list[Result]) -> float:
    return count(results, Verdict.RIGHT) / (max(r.done for r in results) - min(r.due for r in results))
