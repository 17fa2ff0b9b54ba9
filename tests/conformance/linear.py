"""Times 1 MB and 10 MB of one repeated character, for every family. Linear time makes the ratio about 10."""

from pathlib import Path

import orjson

from .catalog import MODELS
from .job import Job
from .server import ROUTE, Server
from .session import write_config
from .traffic import RAGGED

FAMILIES = (
    "google-bert/bert-base-uncased",
    "openai-community/gpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "google-t5/t5-small",
    "t5/spiece.model",
    "mistral/tokenizer.model.v1",
    "tiktoken/cl100k_base.tiktoken",
    "tiktoken/o200k_base.tiktoken",
    "byt5",
)
CHARACTERS = {"letter": "a", "dots": ".", "spaces": " ", "digits": "1", "ideographs": "中", "marks": "\u0301"}
MEGABYTE = 10**6
# Quadratic time gives 100. Outgrowing the processor's caches alone can give 15.
WORST_RATIO = 20


def run(settings, is_wanted):
    print("| Model | " + " | ".join(CHARACTERS) + " |\n|---|" + "--:|" * len(CHARACTERS))
    worst = 0
    for name in filter(is_wanted, FAMILIES):
        job = Job(settings, "linear", name)
        model = MODELS[name](job)
        config = write_config(job.folder, model.source, model.options)
        server = Server(settings.binary, config, settings.cpus[-1])
        try:
            times = [(seconds(server, each, 1), seconds(server, each, 10)) for each in CHARACTERS.values()]
        finally:
            server.stop()
        print(
            f"| {name} | " + " | ".join(f"{big / small:.1f} ({big:.2f} s)" for small, big in times) + " |", flush=True
        )
        worst = max(worst, *(big / small for small, big in times))
    return 0 < worst <= WORST_RATIO


def seconds(server, character, megabytes):
    """The server's processor time, which other work on the machine disturbs less than the clock's. Best of three."""
    text = character * (megabytes * MEGABYTE // len(character.encode()))
    body = orjson.dumps({"inputs": [text], "parameters": RAGGED, "outputs": ["lengths"]})
    times = []
    for _ in range(3):
        start = processor_seconds(server.process.pid)
        status, reply = server.exchange("POST", ROUTE, body)
        times.append(processor_seconds(server.process.pid) - start)
        if status != 200:
            raise SystemExit(f"{megabytes} MB of {character!a} to {server.command}: {status} {reply.decode()}")
    return min(times)


def processor_seconds(pid):
    return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
