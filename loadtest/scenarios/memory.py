"""Memory: overload and reloads within 128 MiB, and a body of 100 MB"""

import asyncio
import itertools
import json
import signal
import string
import time
from pathlib import Path

from loadtest.harness.server import Server, tokserve
from loadtest.scenarios.control import metric
from loadtest.scenarios.outcome import Finding, mebibytes, none_of
from loadtest.scenarios.traffic import Client, Verdict, count, not_right, set_aside_garbage
from loadtest.scenarios.workload import VOCABULARIES, batch, model_folder

LIMIT = 128 * 2**20
SECONDS = 15
RATES = {1: 200, 1000: 200, 10_000: 60, 50_000: 10}  # Rows, and requests a second.
ROWS, COLUMNS = 2048, 10_000
TERMS = ["".join(letters) for letters in itertools.product(string.ascii_lowercase, repeat=2)]


async def keep_reloading(server: Server, model: Path) -> None:
    """The vocabulary is written anew and its settings change, so each reload builds a second model."""
    settings = model / "tokenizer_config.json"
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        VOCABULARIES[0].write(model)
        settings.write_text(settings.read_text() + " ")
        server.process.send_signal(signal.SIGHUP)
        await asyncio.sleep(0.25)


async def overload(server: Server, model: Path) -> list[Finding]:
    probes = {rows: batch(server, rows) for rows in RATES}
    set_aside_garbage()
    clients = {rows: Client(server.port) for rows in RATES}
    reloading = asyncio.create_task(keep_reloading(server, model))
    small, *large = await asyncio.gather(
        *(clients[rows].at_rate(itertools.repeat(probes[rows], rate * SECONDS), rate) for rows, rate in RATES.items())
    )
    await reloading
    for client in clients.values():
        client.close()
    batches = [result for results in large for result in results]
    served, shed = count(batches, Verdict.RIGHT), count(batches, Verdict.SHED)
    reloads = metric(server, 'tokserve_reloads_total{result="success"}')
    peak = server.memory_bytes("VmHWM")
    await asyncio.sleep(2)
    return [
        Finding("Peak resident memory", mebibytes(peak), "128 MiB", peak < LIMIT),
        Finding("Resident memory 2 s later", mebibytes(server.memory_bytes())),
        Finding("Batches served, and shed", f"{served:,} and {shed:,}", "some of each", served > 0 and shed > 0),
        none_of("Batches neither right nor a 503", count(batches, Verdict.FAILED), len(batches)),
        none_of("One-sentence requests that failed", not_right(small), len(small)),
        Finding("Reloads meanwhile", f"{reloads:.0f}", "some", reloads > 0),
    ]


def write_lookup(folder: Path) -> Path:
    (folder / "terms.txt").write_text("\n".join(TERMS) + "\n")
    pipeline = {"inputs": {"terms": "string[]"}, "steps": "lookup('terms', inkey='terms', outkey='ids')"}
    configuration = {
        "vocabularies": {"terms": {"file": "terms.txt", "num_oov_indices": 0}},
        "pipelines": {"lookup": {**pipeline, "outputs": ["ids"]}},
    }
    (folder / "lookup.json").write_text(json.dumps(configuration))
    return folder / "lookup.json"


def large_lookup(configuration: Path) -> list[Finding]:
    ids = [[(row + column) % len(TERMS) for column in range(COLUMNS)] for row in range(len(TERMS))]
    rows = [json.dumps([TERMS[index] for index in row], separators=(",", ":")) for row in ids]
    body = f'{{"inputs":[{",".join(rows[row % len(rows)] for row in range(ROWS))}]}}'.encode()
    expected = [ids[row % len(ids)] for row in range(ROWS)]
    findings = []
    for limit, status in (("128MiB", 413), ("1GiB", 200), (None, 200)):
        with tokserve("--config", configuration, *(["--memory-limit", limit] if limit else [])) as server:
            reply = server.fetch("POST", "/v1/pipelines/lookup", body)
            measured = f"{reply.status}, at a peak of {mebibytes(server.memory_bytes('VmHWM'))}"
        met = reply.status == status and (status != 200 or json.loads(reply.body)["outputs"]["ids"] == expected)
        findings.append(Finding(f"2,048 by 10,000 lookup, {limit or 'default'} limit", measured, str(status), met))
    return findings


def run() -> list[Finding]:
    with model_folder() as model:
        with tokserve(model, "--memory-limit", LIMIT) as server:
            findings = asyncio.run(overload(server, model))
        return findings + large_lookup(write_lookup(model.parent))
