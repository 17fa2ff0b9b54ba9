"""The wide survey: where tokserve is furthest from its own plain case, in text a second of CPU time."""

import fcntl
import json
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from loadtest.bench.models import FAMILIES, model_path
from loadtest.bench.settings import Report, Settings, progress
from loadtest.bench.survey_cases import CASES, PLAIN, TRANSPORTS, WHOLE_TEXT, Case
from loadtest.bench.texts import batches, byte_count, first_bytes, quarters, text
from loadtest.bench.wire import PIPELINE, Batch, Protocol, escaped_json, inference_binary, raw_json
from loadtest.harness.load import send
from loadtest.harness.process import TOKSERVE, WORK, cpu_seconds, spawn
from loadtest.harness.report import figure, table
from loadtest.harness.server import tokserve

PROTOCOLS: dict[str, Protocol] = {"JSON": raw_json, "escaped JSON": escaped_json, "binary": inference_binary}
TEXT_BYTES, WHOLE_TEXT_BYTES, PIPE_BYTES = 2_000_000, 10_000_000, 2**20
SHOWN_GAPS = 20


@dataclass(frozen=True)
class Traffic:
    """A case as one transport carries it: requests, or lines for `tokserve run`."""

    warm: Sequence[bytes]
    timed: Sequence[bytes]
    text_bytes: int


@dataclass(frozen=True)
class Finding:
    case: str
    transport: str
    family: str
    speed: float
    reply_ratio: float | None  # Bytes of reply for each byte of text.


def _columns(case: Case, rows: Sequence[str]) -> dict[str, Sequence[Any]]:
    if case.parameters.get("is_split_into_words"):
        return {"text": [row.split() for row in rows]}
    if case.pairs:
        return {"text": [row[: len(row) // 4] for row in rows], "text_pair": [row[len(row) // 4 :] for row in rows]}
    return {"text": rows}


def _messages(case: Case, transport: str, rows: Sequence[str]) -> list[bytes]:
    if transport == "run":
        columns = _columns(case, rows)
        objects = (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))
        return [json.dumps(row, ensure_ascii=False).encode() + b"\n" for row in objects]
    parts = (Batch(_columns(case, part), case.parameters, case.outputs) for part in batches(rows, case.rows or 1))
    return [PROTOCOLS[transport](part).http() for part in parts]


def prepare(data: Path, case: Case, transport: str) -> Traffic:
    rows = text(data, case.text)
    if case.rows == WHOLE_TEXT:  # It takes all the English there is, so it meets cold caches.
        warm, timed = text(data, "chinese")[:1], [" ".join(first_bytes(rows, WHOLE_TEXT_BYTES))]
    else:
        sample = rows[: max(len(first_bytes(rows, TEXT_BYTES)), 4 * case.rows)]
        warm, timed = map(list, quarters(sample))
    return Traffic(_messages(case, transport, warm), _messages(case, transport, timed), byte_count(timed))


def _configuration(model: Path, parameters: dict[str, Any], outputs: Sequence[str] = ()) -> Path:
    pipeline = {"model": str(model), "parameters": {"max_length": None, **parameters}}
    path = WORK / "survey.json"
    path.write_text(json.dumps({"pipelines": {PIPELINE: pipeline | ({"outputs": outputs} if outputs else {})}}))
    return path


def _time_server(model: Path, traffic: Traffic) -> tuple[float, float | None]:
    with tokserve("--config", _configuration(model, {})) as server:
        send(server, traffic.warm)
        load = send(server, traffic.timed, seconds=120)
    return load.server_cpu_seconds, load.reply_bytes / traffic.text_bytes


def _wait_until_idle(pid: int) -> None:
    def states() -> set[str]:
        return {stat.read_text().rpartition(")")[2].split()[0] for stat in Path(f"/proc/{pid}/task").glob("*/stat")}

    while True:
        before = cpu_seconds(pid)
        time.sleep(0.002)
        if states() <= {"S", "Z"} and cpu_seconds(pid) == before:
            return


def _time_command(model: Path, case: Case, traffic: Traffic) -> tuple[float, float | None]:
    configuration = _configuration(model, dict(case.parameters), case.outputs)
    command = [TOKSERVE, "run", "--config", configuration, "--pipeline", PIPELINE, "--workers", 1, "--format", "jsonl"]
    with spawn(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        pipe = cast(IO[bytes], process.stdin)
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        pipe.write(b"".join(traffic.warm))
        pipe.flush()
        _wait_until_idle(process.pid)
        before = cpu_seconds(process.pid)
        pipe.write(b"".join(traffic.timed))
        pipe.flush()
        _wait_until_idle(process.pid)
        seconds = cpu_seconds(process.pid) - before
        pipe.close()
        if process.wait():
            raise RuntimeError(f"tokserve run ended with {process.returncode}")
    return seconds, None


def measure(settings: Settings, case: Case, transport: str, family: str, traffic: Traffic) -> Finding:
    model = model_path(settings.data, family)
    repeats = settings.repeats if case == PLAIN and transport == "JSON" else 1
    runs = [
        _time_command(model, case, traffic) if transport == "run" else _time_server(model, traffic)
        for _ in range(repeats)
    ]
    seconds = statistics.median(seconds for seconds, _ in runs)
    return Finding(case.label, transport, family, traffic.text_bytes / 1e6 / seconds, runs[0][1])


def _wanted(settings: Settings, case: Case, transport: str, family: str) -> bool:
    return settings.wants(f"{case.label}, {transport}, {family}")


def _findings(settings: Settings) -> list[Finding]:
    families = {family for case in CASES for how, family in case.crossings() if _wanted(settings, case, how, family)}
    findings = []
    for case in CASES:
        traffic: dict[str, Traffic] = {}
        for transport, family in case.crossings():
            is_yardstick = case == PLAIN and transport == "JSON" and family in families
            if is_yardstick or _wanted(settings, case, transport, family):
                if transport not in traffic:
                    traffic[transport] = prepare(settings.data, case, transport)
                findings.append(measure(settings, case, transport, family, traffic[transport]))
                progress(f"{case.label}, {transport}, {family}  {figure(findings[-1].speed)} MB/s")
    return findings


def _grid(findings: list[Finding], cases: Sequence[Case]) -> str:
    speeds = {(found.case, found.transport, found.family): figure(found.speed) for found in findings}
    rows = (
        [f"{case.label}, {transport}", *(speeds.get((case.label, transport, family), "") for family in FAMILIES)]
        for case in cases
        for transport in TRANSPORTS
    )
    return table(["MB/s", *FAMILIES], (row for row in rows if any(row[1:])))


def _gaps(findings: list[Finding]) -> str:
    plain = {found.family: found.speed for found in findings if (found.case, found.transport) == (PLAIN.label, "JSON")}
    worst: dict[str, list[str]] = {}
    for found in sorted(findings, key=lambda found: found.speed / plain[found.family]):
        slowdown = f"{plain[found.family] / found.speed:.1f}×"
        reply = figure(found.reply_ratio) if found.reply_ratio else ""
        worst.setdefault(found.case, [found.case, found.family, found.transport, figure(found.speed), slowdown, reply])
    header = ["Widest gaps", "Worst family", "Transport", "MB/s", "Slower than plain", "Reply bytes a text byte"]
    return table(header, list(worst.values())[:SHOWN_GAPS])


def run(settings: Settings) -> Report:
    findings = _findings(settings)
    whole = WORK / "survey.md"
    whole.write_text(_grid(findings, CASES) + "\n")
    progress(f"Every figure is in {whole}")
    return Report([_grid(findings, [PLAIN]), _gaps(findings)])
