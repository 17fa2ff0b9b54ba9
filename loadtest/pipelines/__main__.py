"""Times pipelines over HTTP against their originals in process, on one core, and checks that the results agree."""

import argparse
import contextlib
import json
import random
import re
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from loadtest.harness.load import http_request, send
from loadtest.harness.process import BUILD, TOKSERVE, run_json, spawn
from loadtest.harness.records import pack_records
from loadtest.harness.report import figure, machine, table, verdict, write_section
from loadtest.harness.server import Server, tokserve
from loadtest.pipelines import workloads
from loadtest.pipelines.workloads import COND_CALLS, COND_STEPS, Json, batches, digest

METHOD = """`make bench-pipelines` writes this section. The originals run in process on one core, with their
inputs already in tensors or lists. tokserve runs on the same core and pays for HTTP and JSON, with a client on the
other core. Both get the same batches, each once, and their ids must agree."""
VOCABULARY_ENTRIES = 2_000_000


@dataclass
class Bench:
    data: Path
    venvs: Path
    folder: Path
    clock: str  # The name of a function in `time`.

    def peer(self, name: str, environment: str = "tensorflow") -> Any:
        python = self.venvs / f"pipelines-{environment}/bin/python"
        return run_json([python, "-m", "loadtest.pipelines.peers", name, self.data, self.folder, self.clock])

    def write_config(self, config: Json) -> Path:
        (self.folder / "config.json").write_text(json.dumps(config))
        return self.folder / "config.json"

    def serve(self, config: Json) -> contextlib.AbstractContextManager[Server]:
        return tokserve("--config", self.write_config(config))

    def seconds(self, server: Server, pipeline: str, bodies: Sequence[bytes], connections: int = 2) -> float:
        load = send(server, (http_request(f"/v1/pipelines/{pipeline}", body) for body in bodies), connections, 600)
        return load.seconds if self.clock == "perf_counter" else load.server_cpu_seconds


def body_of(inputs: object) -> bytes:
    return json.dumps({"inputs": inputs}).encode()


def check(server: Server, pipeline: str, bodies: Sequence[bytes], names: Sequence[str], original: Json) -> None:
    replies = (json.loads(server.post(f"/v1/pipelines/{pipeline}", body).body)["outputs"] for body in bodies)
    if digest(outputs[name] for outputs in replies for name in names) != original["digest"]:
        raise SystemExit(f"the results of {pipeline} differ from the original's")


def duration(seconds: float) -> str:
    scale, unit = next(
        step for step in ((1, "s"), (1e3, "ms"), (1e6, "µs")) if seconds * step[0] >= 1 or step[1] == "µs"
    )
    return f"{figure(seconds * scale)} {unit}"


def compared(work: str, original: float, ours: float, target: float) -> list[str]:
    return [work, duration(original), duration(ours), verdict(original / ours, target), f"{target}×"]


def comparison(rows: Sequence[Sequence[str]], original: str) -> str:
    return table(["Work", original, "tokserve", "Ratio", "Target"], rows)


def lookup_body(indexes: Any) -> bytes:
    quoted = np.array([f'"{pair}",' for pair in workloads.LETTER_PAIRS], dtype="S")
    return b'{"inputs":[' + b",".join(b"[" + row.tobytes() + b'""]' for row in quoted[indexes]) + b"]}"


def lookup(bench: Bench) -> Iterator[str]:
    vocabulary, tokens = bench.folder / "pairs.txt", bench.folder / "tokens"
    vocabulary.write_text("\n".join(workloads.LETTER_PAIRS))
    config = {
        "vocabularies": {"pairs": {"file": str(vocabulary), "mask_token": ""}},
        "pipelines": {"lookup": {"inputs": {"text": "string[]"}, "steps": "lookup('pairs')"}},
    }
    lines = []
    for (length, rows), keras in zip(workloads.LOOKUP_GRID, bench.peer("lookup"), strict=True):
        indexes = workloads.lookup_batches(length, rows)
        first, *rest = map(lookup_body, indexes)
        with bench.serve(config) as server:
            check(server, "lookup", [first], ["text"], keras)
            served = bench.seconds(server, "lookup", rest)
        tokens.write_bytes(pack_records(batch.tobytes() for batch in np.array(workloads.LETTER_PAIRS, "S")[indexes]))
        alone = run_json([BUILD / "bench-lookup", vocabulary, tokens, rows])[bench.clock]
        times = [duration(seconds / len(rest)) for seconds in (keras["seconds"], served, alone)]
        ratios = verdict(keras["seconds"] / served, 2), verdict(keras["seconds"] / alone, 4)
        lines.append([f"{rows:,} × {length:,}", times[0], times[1], ratios[0], times[2], ratios[1]])
    yield "Keras's lookup grid, in time a call:"
    yield table(
        ["Rows × tokens", "StringLookup", "Over HTTP", "Ratio (target 2×)", "The op", "Ratio (target 4×)"], lines
    )


def vectorize(bench: Bench) -> Iterator[str]:
    keras = bench.peer("vectorize")
    config = {
        "vocabularies": {"words": {"file": "vocabulary.txt", "format": "keras", "mask_token": ""}},
        "pipelines": {"vectorize": {"steps": "standardize|split|lookup('words')"}},
    }
    first, *rest = map(body_of, batches(workloads.sentences(bench.data)[1]))
    with bench.serve(config) as server:
        server.post("/v1/pipelines/vectorize", first)
        ours = bench.seconds(server, "vectorize", rest)
        check(server, "vectorize", rest, ["text"], keras)
    row = compared(f"{workloads.BATCH_ROWS} English sentences", keras["seconds"] / len(rest), ours / len(rest), 3)
    yield comparison([row], "TextVectorization")


def roberta(bench: Bench) -> Iterator[str]:
    torchtext = bench.peer("roberta", "torchtext")
    config = workloads.sst2_config(bench.data)
    bodies = list(map(body_of, batches(workloads.read_field(bench.data / "sst2/train.jsonl", "sentence"))))

    def cold_run() -> float:
        with bench.serve(config) as server:
            seconds = bench.seconds(server, "sst2", bodies)
            check(server, "sst2", bodies, ["ids"], torchtext)
            return seconds

    ours = statistics.median(cold_run() for _ in range(3))  # One is too short to be steady.
    with bench.serve(config) as server:
        traces = [json.loads(server.post("/v1/pipelines/sst2/explain", body).body)["steps"] for body in bodies]
    steps = [sum(step["nanoseconds"] for step in same) / 1e9 for same in zip(*traces, strict=True)]
    stages = {
        "tokenize": duration(steps[0]),
        "vocabulary": "fused into tokenize",
        "truncate": duration(steps[1]),
        "add the first token": duration(steps[2]),
        "add the last token": duration(steps[3]),
        "to tensor; for tokserve, padding, JSON and HTTP": duration(max(ours - sum(steps), 0)),
    }
    lines = [
        [name, duration(theirs), stages[name], "", ""] for name, theirs in zip(stages, torchtext["stages"], strict=True)
    ]
    yield (
        f"RoBERTa's chain over SST-2 train, {workloads.BATCH_ROWS} rows a call, from a cold start (for tokserve, "
        "the median of three). "
        "Our stages are from `/explain`, in another run:"
    )
    yield comparison([*lines, compared("all", torchtext["seconds"], ours, 100)], "torchtext")


def vqa(bench: Bench) -> Iterator[str]:
    original = bench.peer("vqa")
    first, *rest = map(body_of, workloads.vqa_batches(bench.data))
    with bench.serve(workloads.vqa_config(bench.data)) as server:
        server.post("/v1/pipelines/vqa", first)
        ours = bench.seconds(server, "vqa", rest)
        check(server, "vqa", rest, ["text", "mask_ar"], original)
    work = f"PaliGemma's VQA steps, {workloads.BATCH_ROWS} rows"
    yield comparison([compared(work, original["seconds"] / len(rest), ours / len(rest), 20)], "tf.data")


def cond(bench: Bench) -> Iterator[str]:
    original = bench.peer("cond")

    def measure(steps: int) -> tuple[float, float, int]:
        with bench.serve(workloads.cond_config(steps)) as server:
            bodies = [[body_of({"x": [x], "ids": [[call]]}) for call in range(COND_CALLS)] for x in (0, 0, -1)]
            _, taken, idle = (bench.seconds(server, "cond", calls, connections=1) / COND_CALLS for calls in bodies)
            before = server.memory_bytes()
            server.post("/v1/pipelines/cond", body_of({"x": 0, "ids": [list(range(16))] * 2_048}))
            return taken, idle, server.memory_bytes() - before

    (taken, idle, memory), (_, short_idle, short_memory) = measure(COND_STEPS), measure(10)
    rows = [
        compared(f"One row through a branch of {COND_STEPS:,} steps", original["taken"] / COND_CALLS, taken, 10),
        ["The branch not taken", duration(original["idle"] / COND_CALLS), duration(idle), "", ""],
    ]
    yield comparison(rows, "tf.cond")
    yield (
        "TensorFlow runs its own benchmark, which adds random numbers; our steps cut and extend a list of ids. With 10 "
        f"steps in the branch, not taking it costs {duration(short_idle)}. Sending 2,048 rows through it adds "
        f"{figure(short_memory / 2**20)} MiB of resident memory with 10 steps, "
        f"and {figure(memory / 2**20)} MiB with {COND_STEPS:,}."
    )


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def vocabulary(bench: Bench) -> Iterator[str]:
    rng, words = random.Random(0), " ".join(workloads.sentences(bench.data)[1]).split()
    terms: dict[str, None] = {}
    while len(terms) < VOCABULARY_ENTRIES:
        terms[" ".join(rng.choices(words, k=2))] = None
    (bench.folder / "terms.txt").write_text("\n".join(terms))
    python = bench.peer("read_dict")
    config = {"vocabularies": {"terms": {"file": "terms.txt"}}, "pipelines": {"terms": {"steps": "lookup('terms')"}}}
    clock = time.perf_counter if bench.clock == "perf_counter" else children_cpu_seconds
    started = clock()
    with spawn([TOKSERVE, "check", "--config", bench.write_config(config)], stdout=subprocess.DEVNULL) as process:
        if process.wait():
            raise SystemExit("the vocabulary does not load")
    work = f"Load {python['entries']:,} word pairs; for tokserve, all of `tokserve check`"
    yield comparison([compared(work, python["seconds"], clock() - started, 2)], "A Python dict")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--venvs", type=Path, required=True)
    parser.add_argument("--rows", default="", help="lookup, vectorize, roberta, vqa, cond or vocabulary, as a regex")
    parser.add_argument("--cpu-time", action="store_true", help="compare CPU time, and leave the docs alone")
    options = parser.parse_args()
    clock = "process_time" if options.cpu_time else "perf_counter"
    paragraphs = []
    for part in (lookup, vectorize, roberta, vqa, cond, vocabulary):
        if re.search(options.rows, part.__name__):
            with tempfile.TemporaryDirectory() as folder:
                for paragraph in part(Bench(options.data.resolve(), options.venvs.resolve(), Path(folder), clock)):
                    print(paragraph, end="\n\n", flush=True)
                    paragraphs.append(paragraph)
    if not options.rows and not options.cpu_time:
        write_section("pipelines", "\n\n".join([f"{METHOD} {machine()}", *paragraphs]))


if __name__ == "__main__":
    main()
