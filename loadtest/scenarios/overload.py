"""Overload: two and five times the server's capacity"""

import asyncio
import time
from itertools import repeat

from loadtest.harness.server import Server, tokserve
from loadtest.scenarios.outcome import Finding, milliseconds, none_of
from loadtest.scenarios.traffic import Client, Probe, Result, Verdict, count, latency, right_per_second
from loadtest.scenarios.workload import batch, model_folder

REQUEST_SECONDS = 0.005
OVERLOAD_SECONDS = 10


async def heavy_probe(server: Server, client: Client) -> tuple[Probe, float]:
    """A batch that takes the server REQUEST_SECONDS or a little more, and what it takes."""
    rows = 2000
    while True:
        probe = batch(server, rows)
        before = server.cpu_seconds()
        results = await client.without_pause(probe, 1)
        cost = (server.cpu_seconds() - before) / len(results)
        if cost >= REQUEST_SECONDS:
            return probe, cost
        rows = int(rows * 1.1 * REQUEST_SECONDS / cost)


def recovery_seconds(results: list[Result], start: float, usual: float) -> float:
    abnormal = (r.due for r in results if r.verdict is not Verdict.RIGHT or r.done - r.due > usual)
    return max(abnormal, default=start) - start


async def measure(server: Server) -> list[Finding]:
    client = Client(server.port)
    probe, cost = await heavy_probe(server, client)
    peak = right_per_second(await client.without_pause(probe, 4, connections=4))

    async def offer(load: float, seconds: float, start: float | None = None) -> list[Result]:
        return await client.at_rate(repeat(probe, int(load * peak * seconds)), load * peak, start)

    usual = 5 * latency(await offer(0.25, 3), 0.99)
    twice = await offer(2, OVERLOAD_SECONDS)
    calm = time.monotonic() + OVERLOAD_SECONDS
    fivefold, after = await asyncio.gather(offer(5, OVERLOAD_SECONDS), offer(0.25, 5, start=calm))
    client.close()

    kept = right_per_second(twice) / peak
    recovery = recovery_seconds(after, calm, usual)
    everything = twice + fivefold + after
    return [
        Finding("CPU time of a request", milliseconds(cost), "5 ms or more"),
        Finding("Peak", f"{peak:,.0f} requests a second"),
        Finding("Completed at twice that", f"{kept:.0%} of the peak", "80%", kept >= 0.8),
        Finding("Completed at five times", f"{right_per_second(fivefold) / peak:.0%} of the peak"),
        none_of("Answers neither right nor a 503", count(everything, Verdict.FAILED), len(everything)),
        Finding("Back to normal after five times", f"{recovery:.2f} s", "2 s", recovery <= 2),
    ]


def run() -> list[Finding]:
    with model_folder() as model, tokserve(model) as server:
        return asyncio.run(measure(server))
