"""What an operator does to a running server."""

import re
import signal
import time
from collections.abc import Sequence
from pathlib import Path

from loadtest.harness.server import Server
from loadtest.scenarios.workload import ROUTE, VOCABULARIES, Vocabulary, body_of

RELOAD_SECONDS = 60


def metric(server: Server, sample: str) -> float:
    found = re.search(rf"^{re.escape(sample)} (\S+)$", server.fetch("GET", "/metrics").body.decode(), re.MULTILINE)
    if not found:
        raise RuntimeError(f"/metrics has no {sample}")
    return float(found[1])


def fingerprint(server: Server) -> str:
    return server.post(ROUTE, body_of([])).headers["Tokserve-Fingerprint"]


def change_vocabulary(servers: Sequence[Server], model: Path, vocabulary: Vocabulary) -> None:
    """Returns when every server has left the vocabulary that it had."""
    before = [fingerprint(server) for server in servers]
    vocabulary.write(model)
    for server in servers:
        server.process.send_signal(signal.SIGHUP)
    deadline = time.monotonic() + RELOAD_SECONDS
    for server, old in zip(servers, before, strict=True):
        while fingerprint(server) == old:
            if time.monotonic() > deadline:
                raise RuntimeError("a server did not reload")
            time.sleep(0.01)


def learn_fingerprints(servers: Sequence[Server], model: Path) -> dict[str, Vocabulary]:
    """Takes the servers through the vocabularies, and back to the first."""
    known = {}
    for vocabulary in reversed(VOCABULARIES):
        change_vocabulary(servers, model, vocabulary)
        known[fingerprint(servers[0])] = vocabulary
    return known
