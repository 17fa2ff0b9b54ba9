"""One row of the service table: its requests, the replies that the reference implies, and timed runs against it."""

import functools
import json
import statistics
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np

from loadtest.bench.checks import Workload
from loadtest.bench.peers import hugging_face
from loadtest.bench.services.job import Job
from loadtest.bench.settings import Settings
from loadtest.bench.texts import batches, quarters, text
from loadtest.bench.wire import Batch, Protocol, reply_tensors
from loadtest.harness.load import send
from loadtest.harness.records import read_records
from loadtest.harness.server import Server

CHECKED_REQUESTS = 8
MODEL_LIMIT = 512

Start = Callable[[], AbstractContextManager[Server]]


@dataclass(frozen=True)
class Row:
    label: str
    model: str
    text: str
    batch_size: int
    target: float
    cut_at: int | None = None
    offsets: bool = False


@dataclass(frozen=True)
class Figures:
    rate: float
    cpu_rate: float  # Requests for each second of the server's CPU time.
    reply_bytes: float
    memory_bytes: float
    ready_seconds: float
    busy: float  # The share of its core that the server used. Near 1, the load generator did not hold it back.


@functools.cache
def _special_ids(workload: Workload) -> list[int]:
    return hugging_face(workload.model).encode("").ids


class Trial:
    def __init__(self, settings: Settings, row: Row) -> None:
        self.settings, self.row = settings, row
        self.workload = Workload(settings.data, row.model, row.text)
        config = json.loads((self.workload.model / "config.json").read_bytes())
        first_id, last_id = _special_ids(self.workload)
        self.job = Job(
            model=str(self.workload.model),
            max_length=row.cut_at or MODEL_LIMIT,
            offsets=row.offsets,
            type_ids=config["model_type"] == "bert",
            first_id=first_id,
            last_id=last_id,
            pad_id=config["pad_token_id"],
        )
        parameters = {"truncation": True, "max_length": row.cut_at} if row.cut_at else {}
        outputs = self.job.outputs if row.offsets else []
        rows = batches(text(settings.data, row.text), row.batch_size)
        self.batches = [Batch({"text": texts}, parameters, outputs) for texts in rows]
        self.expected = batches(read_records(self.workload.expected_ids()), row.batch_size)[:CHECKED_REQUESTS]
        self.requests = functools.cache(lambda protocol: [protocol(batch).http() for batch in self.batches])

    def check(self, server: Server, protocol: Protocol) -> None:
        job = self.job
        for batch, records in zip(self.batches, self.expected, strict=False):
            bodies = (np.frombuffer(record, "<i4")[: job.max_length - 2].tolist() for record in records)
            rows = [[job.first_id, *ids, job.last_id] for ids in bodies]
            width = max(map(len, rows))
            expected = {
                "input_ids": [ids + [job.pad_id] * (width - len(ids)) for ids in rows],
                "attention_mask": [[1] * len(ids) + [0] * (width - len(ids)) for ids in rows],
                "lengths": list(map(len, rows)),
            }
            tensors = reply_tensors(protocol(batch).post(server))
            wrong = [name for name in job.outputs if name not in tensors]
            wrong += [name for name in expected if tensors.get(name) != expected[name]]
            if wrong:
                raise RuntimeError(f"{self.row.label}: {server.process.args!r} gave wrong or no {wrong}")

    def run(self, start: Start, protocol: Protocol, seconds: float, checked: bool = True) -> Figures:
        """Starts a fresh server. Warming and timing each end when their text or `seconds` run out."""
        warm, timed = quarters(self.requests(protocol))
        with start() as server:
            ready_seconds = server.cpu_seconds() if self.settings.cpu_time else server.ready_seconds
            if checked:
                self.check(server, protocol)
            send(server, warm[CHECKED_REQUESTS:], seconds=seconds)
            load = send(server, timed, seconds=seconds)
            return Figures(
                rate=load.requests / (load.server_cpu_seconds if self.settings.cpu_time else load.seconds),
                cpu_rate=load.requests / load.server_cpu_seconds,
                reply_bytes=load.reply_bytes / load.requests,
                memory_bytes=server.memory_bytes(),
                ready_seconds=ready_seconds,
                busy=load.server_cpu_seconds / load.seconds,
            )


def median(runs: Iterable[Figures]) -> Figures:
    return Figures(*map(statistics.median, zip(*(vars(run).values() for run in runs), strict=True)))
