"""How tokserve grows: with a second core, with ten times the input, and with 20 models."""

import functools
import json
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from loadtest.bench.models import model_path
from loadtest.bench.settings import Report, Settings, progress
from loadtest.bench.texts import batches, first_bytes, quarters, text
from loadtest.bench.wire import PIPELINE, Batch, raw_json
from loadtest.harness.load import Load, send
from loadtest.harness.process import CLIENT_CORE, MEASURED_CORE, TOKSERVE, spawn
from loadtest.harness.report import figure, table, verdict
from loadtest.harness.server import Server, tokserve

ONE_CORE, TWO_CORES = [MEASURED_CORE], [CLIENT_CORE, MEASURED_CORE]
MODELS = ("bert-base-uncased", "roberta-base", "xlm-roberta-base")
RUN_TARGET, REQUEST_TARGET, GROWTH_LIMIT = 1.8, 1.5, 12
CACHED_MODELS, CACHE_LIMITS_MIB = 20, (16, 256)
UNLIMITED = {"max_length": None, "padding": False}
MIB = 2**20

Cost = tuple[float, float]
"""CPU seconds and bytes."""


def _median(settings: Settings, measure: Callable[[], Cost]) -> Cost:
    seconds, memory = zip(*(measure() for _ in range(settings.repeats)), strict=True)
    return statistics.median(seconds), statistics.median(memory)


def _command_seconds(model: Path, lines: Path, cores: Sequence[int]) -> float:
    command = [TOKSERVE, "run", model, lines, "--workers", len(cores), "--format=lines", "--parameter=max_length=null"]
    started = time.perf_counter()
    with spawn(command, cores, stdout=subprocess.DEVNULL) as process:
        if process.wait():
            raise RuntimeError(f"tokserve run ended with {process.returncode}")
    return time.perf_counter() - started


def _one_request(model: Path, warm: Sequence[str], rows: Sequence[str], cores: Sequence[int]) -> tuple[Load, int]:
    """The times of one request, and how far it raises the server's resident memory."""
    warming, request = (raw_json(Batch({"text": texts}, UNLIMITED)).http() for texts in (warm, rows))
    with tokserve(f"{PIPELINE}={model}", cores=cores) as server:
        send(server, [warming])
        Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # Resets the peak.
        before = server.memory_bytes()
        load = send(server, [request])
        return load, server.memory_bytes("VmHWM") - before


def _two_cores(settings: Settings, scratch: Path) -> list[list[str]]:
    warm, timed = quarters(text(settings.data, "english"))
    lines, one_line = scratch / "lines.txt", scratch / "line.txt"
    rows = [row for name in ("english", "languages", "chinese", "code") for row in text(settings.data, name)]
    lines.write_text("".join(row.replace("\n", " ") + "\n" for row in rows))
    one_line.write_text("a\n")

    def command(model: Path, cores: Sequence[int]) -> float:
        return statistics.median(
            _command_seconds(model, lines, cores) - _command_seconds(model, one_line, cores)
            for _ in range(settings.repeats)
        )

    def request(model: Path, cores: Sequence[int]) -> float:
        return statistics.median(_one_request(model, warm, timed, cores)[0].seconds for _ in range(settings.repeats))

    results = []
    for what, seconds, target in (("tokserve run", command, RUN_TARGET), ("one request", request, REQUEST_TARGET)):
        for name in MODELS:
            if settings.wants(f"two cores, {what}, {name}"):
                one, two = (seconds(model_path(settings.data, name), cores) for cores in (ONE_CORE, TWO_CORES))
                times = [figure(one * 1000), figure(two * 1000)]
                results.append([f"{what}, {name}", *times, verdict(one / two, target), f"{target}×"])
                progress("  ".join(results[-1]))
    return results


def _start_cost(*arguments: object) -> Cost:
    with tokserve(*arguments) as server:
        return server.cpu_seconds(), server.memory_bytes("VmHWM")


def _write_vocabulary(scratch: Path, size: int) -> Path:
    rng = random.Random(size)
    words = (f"{'##' * (index % 4 == 0)}{rng.randbytes(rng.randint(1, 3)).hex()}{index:x}z" for index in range(size))
    path = scratch / str(size) / "vocab.txt"
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *dict.fromkeys(words), ""]))
    return path


def _vocabulary_cost(settings: Settings, scratch: Path, size: int) -> Cost:
    """Loading a WordPiece vocabulary, less what a server with a tiny one costs."""
    full, tiny = (
        _median(settings, functools.partial(_start_cost, f"{PIPELINE}={path}", "--option", "do_lower_case=true"))
        for path in (_write_vocabulary(scratch, size), _write_vocabulary(scratch, 1))
    )
    return full[0] - tiny[0], full[1] - tiny[1]


def _ten_times(settings: Settings, scratch: Path) -> list[list[str]]:
    warm, sentences = quarters(text(settings.data, "sentences"))

    def request(name: str, rows: Sequence[str]) -> Cost:
        def cost() -> Cost:  # Only a little warming, so that no freed memory hides the request's.
            load, memory = _one_request(model_path(settings.data, name), warm[:1000], rows, ONE_CORE)
            return load.server_cpu_seconds, memory

        return _median(settings, cost)

    def many_rows(name: str, scale: int) -> Cost:
        return request(name, sentences[: 7_000 * scale])

    def long_row(name: str, scale: int) -> Cost:
        return request(name, [" ".join(first_bytes(sentences, 700_000 * scale))])

    growths: dict[str, Callable[[int], Cost]] = {
        **{f"7,000 rows, {name}": functools.partial(many_rows, name) for name in MODELS},
        **{f"a row of 700 KB, {name}": functools.partial(long_row, name) for name in MODELS},
        "a vocabulary of 100,000, loading": lambda scale: _vocabulary_cost(settings, scratch, 100_000 * scale),
    }
    results = []
    for label, cost in growths.items():
        if settings.wants(f"ten times {label}"):
            cells = [label]
            for small, large, unit in zip(cost(1), cost(10), (0.001, MIB), strict=True):
                cells += [f"{figure(small / unit)} to {figure(large / unit)}"]
                cells += [verdict(large / small, GROWTH_LIMIT, at_most=True)]
            results.append(cells)
            progress("  ".join(cells))
    return results


def _distinct_models(data: Path, scratch: Path) -> list[str]:
    """Each gets an added token of its own, so that no two can share a tokenizer or a cache."""
    sources = [json.loads((model_path(data, name) / "tokenizer.json").read_bytes()) for name in MODELS[:2]]
    arguments = []
    for index in range(CACHED_MODELS):
        source, path = sources[index % len(sources)], scratch / f"model{index}.json"
        token = {**source["added_tokens"][0], "id": len(source["model"]["vocab"]), "content": f"<model{index}>"}
        path.write_text(json.dumps({**source, "added_tokens": [*source["added_tokens"], token]}))
        arguments.append(f"model{index}={path}")
    return arguments


def _cache_bytes(server: Server) -> float:
    metrics = server.fetch("GET", "/metrics").body.decode()
    return float(re.findall(r'^tokserve_memory_bytes{use="caches"} (\S+)', metrics, re.MULTILINE)[0])


def _word_caches(settings: Settings, scratch: Path) -> list[list[str]]:
    if not settings.wants("word caches"):
        return []
    models, results = _distinct_models(settings.data, scratch), []
    parts = [Batch({"text": rows}, UNLIMITED) for rows in batches(text(settings.data, "english"), 32)]
    # No model sees a text twice, and they share no cache.
    requests = [raw_json(part, pipeline=f"model{index}").http() for part in parts[::2] for index in range(len(models))]
    warm, timed = quarters(requests)
    for limit in CACHE_LIMITS_MIB:
        with tokserve(*models, "--cache-limit", f"{limit}MiB") as server:
            before = server.memory_bytes()
            send(server, warm)
            load = send(server, timed)
            used, growth = _cache_bytes(server) / MIB, (server.memory_bytes() - before) / MIB
        rate = figure(load.requests / load.server_cpu_seconds)
        results.append([f"{limit} MiB", figure(used), verdict(used / limit, 1, at_most=True), figure(growth), rate])
    return results


def run(settings: Settings) -> Report:
    caches = [f"Word caches of {CACHED_MODELS} models, by limit", "MiB used", "Of the limit"]
    growth = f"Growth (at most {GROWTH_LIMIT}×)"
    parts = [
        (["Two cores against one", "One core, ms", "Two cores, ms", "Ratio", "Target"], _two_cores),
        (["Ten times", "CPU ms", growth, "MiB", growth], _ten_times),
        ([*caches, "Resident MiB gained", "Requests a second"], _word_caches),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        return Report([table(header, rows) for header, part in parts if (rows := part(settings, Path(scratch)))])
