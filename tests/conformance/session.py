"""Sends requests to one model under every CPU variant, and keeps count of how the replies compare."""

import json
from collections import Counter
from dataclasses import dataclass, field

import orjson

from .server import Refused, Server, route_of
from .shrink import shrink

REPORTS_PER_MODEL = 3
SHOWN_CHARACTERS = 600


class Rejected(Exception):
    """The right answer is a 422."""


class Undefined(Exception):
    """The reference crashes, so any orderly answer will do."""


@dataclass
class Tally:
    counts: Counter = field(default_factory=Counter)
    reports: list = field(default_factory=list)

    def fail(self, report):
        self.counts["differences"] += 1
        self.reports.append(report)


@dataclass
class Difference:
    subject: str
    detail: str


def write_config(folder, source, options=None, **settings):
    """`settings` are those of an entry in the configuration's "tokenizers"."""
    tokenizer = {"source": str(source), **settings} | ({"options": options} if options else {})
    path = folder / "tokserve.json"
    path.write_text(json.dumps({"tokenizers": {"it": tokenizer}, "pipelines": {"model": {"model": "it"}}}))
    return path


class Session:
    def __init__(self, job, config):
        self.tally = job.tally
        self.config = config
        self.reported = set()
        self.servers = []
        try:
            for cpu in job.settings.cpus:
                self.servers.append(Server(job.settings.binary, config, cpu))
        except Refused:
            self.close()
            raise
        self.tally.counts["models"] += 1

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        for server in self.servers:
            server.stop()

    def compare(self, request, answer, known=None):
        """`answer(request)` gives the right outputs, or raises Rejected or Undefined. Returns them, if any."""
        expected = known or outcome(answer, request)
        self.count(request, expected)
        if difference := self.difference(request, expected):
            self.report(request, answer, difference)
        return None if isinstance(expected, Exception) else expected

    def expect(self, request, **outputs):
        def answer(asked):
            if asked != request:
                raise Undefined("the outputs are those of one request")
            return outputs

        self.compare(request, answer)

    def report(self, request, answer, difference):
        if difference.subject in self.reported or len(self.reported) == REPORTS_PER_MODEL:
            self.tally.counts["differences"] += 1
            return
        self.reported.add(difference.subject)

        def differs(smaller):
            found = self.difference(smaller, outcome(answer, smaller))
            return found if found and found.subject == difference.subject else None

        small = shrink(request, differs)
        self.tally.fail(
            f"serve --config {self.config}\n"
            f"POST {route_of(small)} {json.dumps(small)[: 4 * SHOWN_CHARACTERS]}\n"
            f"{difference.subject}: {(differs(small) or difference).detail}"
        )

    def count(self, request, expected):
        counts = self.tally.counts
        counts["requests"] += 1
        if isinstance(expected, Rejected):
            counts["rejections"] += 1
        elif isinstance(expected, Undefined):
            counts["undefined"] += 1
        else:
            rows = expected.get("input_ids") or request.get("ids") or []
            counts["rows"] += len(rows)
            counts["tokens"] += sum(map(len, rows))

    def difference(self, request, expected):
        first, *others = self.servers
        reply = first.post(request)
        if difference := judge(*reply, expected):
            return difference
        for server in others:
            if (other := server.post(request)) != reply:
                found = judge(*other, expected)
                return Difference(f"TOKSERVE_CPU={server.cpu}", found.detail if found else "another reply")
        return None


def outcome(answer, request):
    try:
        return answer(request)
    except (Rejected, Undefined) as error:
        return error


def judge(status, body, expected):
    statuses = {Rejected: (422,), Undefined: (200, 422)}.get(type(expected), (200,))
    if status not in statuses:
        return Difference(f"status {status}", contrast(expected, body.decode(errors="replace")))
    if isinstance(expected, Exception):
        return None
    outputs = orjson.loads(body)["outputs"]
    if outputs.keys() != expected.keys():
        return Difference("outputs", contrast(sorted(expected), sorted(outputs)))
    for name, rows in expected.items():
        # As JSON, a tuple equals a list and true differs from 1.
        if orjson.dumps(rows) != orjson.dumps(outputs[name]):
            return Difference(name, contrast(rows, outputs[name]))
    return None


def contrast(expected, got):
    return f"\n  expected {ascii(expected)[:SHOWN_CHARACTERS]}\n  got      {ascii(got)[:SHOWN_CHARACTERS]}"
