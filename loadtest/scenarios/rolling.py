"""Rolling: three replicas behind HAProxy, restarted in turn and reloaded 100 times"""

import asyncio
import contextlib
import itertools
import random
import socket
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from loadtest.harness.process import MEASURED_CORE, TOKSERVE, spawn
from loadtest.harness.server import HOST, Server, serve
from loadtest.scenarios.control import change_vocabulary, learn_fingerprints
from loadtest.scenarios.outcome import Finding, none_of
from loadtest.scenarios.traffic import Client, Result, not_right
from loadtest.scenarios.workload import VOCABULARIES, Vocabulary, fingerprinted, model_folder, new_sentences

REPLICAS = 3
RELOADS = 100
RESTARTS = 6
RATE = 300
SETTLE_SECONDS = 0.5  # Several of the proxy's health checks.

PROXY = """
defaults
    mode http
    retries 0
    timeout connect 5s
    timeout client 60s
    timeout server 60s
    timeout check 5s
listen tokserve
    bind fd@{fd}
    balance roundrobin
    http-reuse always
    option httpchk GET /readyz
    default-server check inter 100ms fall 1 rise 1
"""


class Fleet:
    def __init__(self, model: Path, stack: contextlib.ExitStack) -> None:
        self.model, self.stack = model, stack
        self.replicas = [self.start(0) for _ in range(REPLICAS)]

    def start(self, port: int) -> Server:
        flags = ["--listen", f"{HOST}:{port}", "--workers", 1, "--drain-delay", "1s"]
        return self.stack.enter_context(serve([TOKSERVE, "serve", self.model, *flags]))

    def restart(self, number: int) -> bool:
        """Returns whether the old process ended cleanly."""
        old = self.replicas[number]
        old.process.terminate()
        status = old.process.wait()
        self.replicas[number] = self.start(old.port)
        time.sleep(SETTLE_SECONDS)
        return status == 0

    def roll(self) -> list[bool]:
        exits: list[bool] = []
        for reload in range(1, RELOADS + 1):
            change_vocabulary(self.replicas, self.model, VOCABULARIES[reload % 2])
            time.sleep(0.05)
            if reload % (RELOADS // RESTARTS) == 0:
                exits.append(self.restart(len(exits) % REPLICAS))
        return exits


@contextlib.contextmanager
def proxy(fleet: Fleet) -> Iterator[int]:
    configuration = fleet.model.parent / "haproxy.cfg"
    with socket.create_server((HOST, 0)) as front, configuration.with_suffix(".log").open("w") as log:
        servers = "".join(f"    server on{replica.port} {HOST}:{replica.port}\n" for replica in fleet.replicas)
        configuration.write_text(PROXY.format(fd=front.fileno()) + servers)
        command = ["/usr/sbin/haproxy", "-db", "-n", 1000, "-f", configuration]
        with spawn(command, [MEASURED_CORE], pass_fds=[front.fileno()], stderr=log) as process:
            time.sleep(SETTLE_SECONDS)
            if process.poll() is not None:
                raise RuntimeError(Path(log.name).read_text())
            yield front.getsockname()[1]


async def load_while_rolling(
    fleet: Fleet, port: int, known: Mapping[str, Vocabulary]
) -> tuple[list[Result], list[bool]]:
    # The same words come again and again, so that an id left in a cache would show. One batch goes to the pool.
    chance = random.Random(0)
    probes = [fingerprinted(new_sentences(chance, rows), known) for rows in [1, 4] * 100 + [700]]
    rolling = asyncio.ensure_future(asyncio.to_thread(fleet.roll))
    client = Client(port)
    results = await client.at_rate(itertools.takewhile(lambda _: not rolling.done(), itertools.cycle(probes)), RATE)
    client.close()
    return results, await rolling


def run() -> list[Finding]:
    with model_folder() as model, contextlib.ExitStack() as stack:
        fleet = Fleet(model, stack)
        known = learn_fingerprints(fleet.replicas, model)
        with proxy(fleet) as port:
            results, exits = asyncio.run(load_while_rolling(fleet, port, known))
    return [
        none_of("Requests that failed, or did not match their fingerprint", not_right(results), len(results)),
        none_of("Restarts that did not end cleanly", exits.count(False), len(exits)),
    ]
