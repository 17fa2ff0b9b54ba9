"""Isolation: small requests beside 30 MB batches"""

import asyncio
import multiprocessing
import os
from itertools import repeat
from multiprocessing.connection import Connection

from loadtest.harness.server import Server, tokserve
from loadtest.scenarios.outcome import Finding, milliseconds, none_of
from loadtest.scenarios.traffic import Client, Probe, Result, latency, not_right, right_per_second, set_aside_garbage
from loadtest.scenarios.workload import batch, body_of, model_folder, usual_sentences

SECONDS = 15
RATE = 100
BATCH_BYTES = 30_000_000
HEALTH = Probe(b"GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n", lambda reply: reply.body == b'{"live":true}')


def send_batches(port: int, probe: Probe, results: Connection) -> None:
    os.nice(19)  # It shares its core with the client that times the small requests.
    results.send(asyncio.run(Client(port).without_pause(probe, SECONDS)))


async def send_small(server: Server, probes: list[Probe]) -> list[list[Result]]:
    async def stream(number: int, probe: Probe) -> list[Result]:
        await asyncio.sleep(number / len(probes) / RATE)
        client = Client(server.port)
        results = await client.at_rate(repeat(probe, RATE * SECONDS), RATE)
        client.close()
        return results

    return await asyncio.gather(*(stream(number, probe) for number, probe in enumerate(probes)))


def beside(server: Server, probes: list[Probe], batch_server: Server, large: Probe) -> list[list[Result]]:
    """The results of each of `probes`, and last those of the batches."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    batches = multiprocessing.get_context("fork").Process(target=send_batches, args=(batch_server.port, large, sender))
    batches.start()
    sender.close()
    results = [*asyncio.run(send_small(server, probes)), receiver.recv()]
    batches.join()
    return results


def against_control(what: str, shared: list[Result], control: list[Result]) -> Finding:
    ours, theirs = latency(shared, 0.99), latency(control, 0.99)
    measured = f"{milliseconds(ours)}; control {milliseconds(theirs)}"
    return Finding(f"99th percentile, {what}", measured, "within 5 ms", ours <= theirs + 0.005)


def run() -> list[Finding]:
    with model_folder() as model, tokserve(model) as server, tokserve(model) as second:
        large = batch(server, BATCH_BYTES * 1000 // len(body_of(usual_sentences(1000))))
        probes = [batch(server, 1), HEALTH, batch(server, 64)]
        set_aside_garbage()
        control = beside(server, probes, second, large)
        shared = beside(server, probes, server, large)
    medium = latency(shared[2], 0.99)
    speed = right_per_second(shared[3]) / right_per_second(control[3])
    everything = [result for results in control + shared for result in results]
    return [
        against_control("one sentence", shared[0], control[0]),
        against_control("`/healthz`", shared[1], control[1]),
        Finding("99th percentile, 64 rows", milliseconds(medium), "25 ms", medium < 0.025),
        Finding("Speed of the batches", f"{speed:.0%} of the control's", "80%", speed >= 0.8),
        none_of("Answers that were not right", not_right(everything), len(everything)),
    ]
