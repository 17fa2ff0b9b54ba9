"""Over HTTP: tokserve against the usual service, the best one, Triton and the floor."""

import functools
import sys
from collections import defaultdict
from dataclasses import dataclass

from loadtest.bench.checks import contenders, exact_speeds, fastest_first, remembered
from loadtest.bench.peers import ONE_THREAD, PEERS
from loadtest.bench.services.triton import triton
from loadtest.bench.settings import Bar, Report, Settings, progress
from loadtest.bench.trial import Figures, Row, Start, Trial, median
from loadtest.bench.wire import PIPELINE, inference_binary, inference_json, raw_json
from loadtest.harness.process import BUILD
from loadtest.harness.report import figure, table, verdict
from loadtest.harness.server import serve, tokserve

BERT, ROBERTA = "bert-base-uncased", "roberta-base"
ONE_SENTENCE = Row("BERT, 1 sentence", BERT, "sentences", 1, 4)
SENTENCES = Row("BERT, 32 sentences", BERT, "sentences", 32, 4)
PARAGRAPHS = Row("BERT, 32 paragraphs, cut at 512", BERT, "english", 32, 4, 512)
ROBERTA_PARAGRAPHS = Row("RoBERTa, 32 paragraphs, cut at 512", ROBERTA, "english", 32, 4, 512)
LANGUAGES = Row(
    "XLM-R, 32 paragraphs in 13 languages, cut at 512", "xlm-roberta-base", "language-paragraphs", 32, 4, 512
)
ROWS = [
    ONE_SENTENCE,
    SENTENCES,
    Row("BERT, 32 sentences with offsets", BERT, "sentences", 32, 8, offsets=True),
    PARAGRAPHS,
    Row("BERT, 8 documents of 5 KB, cut at 128", BERT, "documents", 8, 8, 128),
    Row("RoBERTa, 1 sentence", ROBERTA, "sentences", 1, 2.5),
    Row("RoBERTa, 32 sentences", ROBERTA, "sentences", 32, 4),
    Row("RoBERTa, 32 sentences with offsets", ROBERTA, "sentences", 32, 5, offsets=True),
    ROBERTA_PARAGRAPHS,
    Row("RoBERTa, 8 documents of 5 KB, cut at 128", ROBERTA, "documents", 8, 5, 128),
    Row("Chinese BERT, 8 paragraphs, cut at 512", "bert-base-chinese", "chinese", 8, 4, 512),
    LANGUAGES,
]
FOOTPRINT_ROWS = {PARAGRAPHS: ("BERT", 0.2), ROBERTA_PARAGRAPHS: ("RoBERTa", 0.33), LANGUAGES: ("XLM-R", 0.2)}
FLOOR_TARGET, BINARY_TARGET = 0.7, 20
FLOOR_CONNECTION_KIB = (8, 32)  # The smaller suits small requests; the larger is libmicrohttpd's default.
SECONDS, SLOW_SECONDS = 2, 1
CANDIDATES = 4


@dataclass(frozen=True)
class Result:
    ours: Figures
    floor: float
    best_library: str
    best: Figures
    usual: Figures
    triton: Figures


def _ours(trial: Trial) -> Start:
    return lambda: tokserve(f"{PIPELINE}={trial.job.model}")


def _best(trial: Trial, peer: str) -> Start:
    command = [PEERS[peer].python, "-m", "loadtest.bench.services.best", trial.job.argument(), peer]
    return lambda: serve(command, env=ONE_THREAD)


def _usual(trial: Trial) -> Start:
    return lambda: serve([sys.executable, "-m", "loadtest.bench.services.usual", trial.job.argument()], env=ONE_THREAD)


def _floor(reply_bytes: float, connection_kib: int) -> Start:
    return lambda: serve([BUILD / "bench-floor", round(reply_bytes), connection_kib * 1024])


def best_peers(trial: Trial) -> list[str]:
    """The two fastest services among those built on the fastest exact libraries."""

    def try_out(peer: str) -> float:
        progress(f"  trying {peer} as the service for {trial.row.label}")
        return trial.run(_best(trial, peer), raw_json, SLOW_SECONDS).cpu_rate

    exact = fastest_first(exact_speeds(trial.workload.checks(trial.row.offsets)))
    rates = {
        peer: remembered(trial.workload.folder / f"{trial.row.label} {peer}.json", functools.partial(try_out, peer))
        for peer in exact[:CANDIDATES]
    }
    return contenders(rates)[:2]


def measure(trial: Trial) -> Result:
    peers = best_peers(trial)
    ours, best, floors = [], defaultdict(list), defaultdict(list)
    for _ in range(trial.settings.repeats):
        ours.append(trial.run(_ours(trial), raw_json, SECONDS))
        for peer in peers:
            best[peer].append(trial.run(_best(trial, peer), raw_json, SECONDS))
        for kib in FLOOR_CONNECTION_KIB:
            floors[kib].append(trial.run(_floor(ours[-1].reply_bytes, kib), raw_json, SECONDS, checked=False))
    fastest = max(best, key=lambda peer: median(best[peer]).rate)
    return Result(
        ours=median(ours),
        floor=max(median(runs).cpu_rate for runs in floors.values()),  # It can outrun the load generator.
        best_library=PEERS[fastest].library,
        best=median(best[fastest]),
        usual=trial.run(_usual(trial), raw_json, SLOW_SECONDS),
        triton=trial.run(lambda: triton(trial.job), inference_json, SLOW_SECONDS),
    )


def _json_cells(row: Row, result: Result) -> list[str]:
    return [
        row.label,
        figure(result.usual.rate),
        figure(result.triton.rate),
        f"{figure(result.best.rate)} ({result.best_library})",
        figure(result.ours.rate),
        figure(result.floor),
        verdict(result.ours.rate / result.best.rate, row.target),
        f"{row.target}×",
        f"{result.ours.busy:.0%}",
    ]


def _comparison(label: str, theirs: float, ours: float, target: float, at_most: bool = False) -> list[str]:
    return [label, figure(theirs), figure(ours), verdict(ours / theirs, target, at_most), f"{target}×"]


def _footprint(name: str, target: float, best: Figures, ours: Figures) -> list[list[str]]:
    measures = {
        "resident MiB when warm": (best.memory_bytes / 2**20, ours.memory_bytes / 2**20),
        "milliseconds to ready": (best.ready_seconds * 1000, ours.ready_seconds * 1000),
    }
    return [_comparison(f"{name}, {what}", *pair, target, at_most=True) for what, pair in measures.items()]


def _binary(trial: Trial) -> list[str]:
    ours = median(trial.run(_ours(trial), inference_binary, SECONDS) for _ in range(trial.settings.repeats))
    theirs = trial.run(lambda: triton(trial.job), inference_binary, SECONDS)
    return _comparison(trial.row.label, theirs.rate, ours.rate, BINARY_TARGET)


def _alone(settings: Settings) -> Report:
    rows = []
    for trial in (Trial(settings, row) for row in ROWS if settings.wants(row.label)):
        ours = median(trial.run(_ours(trial), raw_json, SECONDS) for _ in range(settings.repeats))
        values = [ours.rate, ours.memory_bytes / 2**20, ours.ready_seconds * 1000]
        rows.append([trial.row.label, *map(figure, values)])
    return Report([table(["tokserve", "Requests a second", "Resident MiB", "Milliseconds to ready"], rows)])


def run(settings: Settings) -> Report:
    if settings.alone:
        return _alone(settings)
    json_rows, floor_rows, binary_rows, footprint_rows, bars = [], [], [], [], []
    for row in filter(lambda row: settings.wants(row.label), ROWS):
        trial = Trial(settings, row)
        result = measure(trial)
        json_rows.append(_json_cells(row, result))
        progress("  ".join(json_rows[-1]))
        bars.append(Bar(row.label, result.ours.rate / result.best.rate, row.target))
        if row == ONE_SENTENCE:
            floor_rows.append(_comparison(row.label, result.floor, result.ours.rate, FLOOR_TARGET))
        if row in (ONE_SENTENCE, SENTENCES):
            binary_rows.append(_binary(trial))
        if row in FOOTPRINT_ROWS:
            footprint_rows += _footprint(*FOOTPRINT_ROWS[row], result.best, result.ours)

    json_columns = ["Usual", "Triton", "Best", "tokserve", "Floor", "Against the best", "Target", "Core busy"]
    tables = [
        (["JSON requests a second", *json_columns], json_rows),
        (["Binary requests a second", "Triton", "tokserve", "Ratio", "Target"], binary_rows),
        (["Requests a second", "Floor", "tokserve", "Ratio", "Target"], floor_rows),
        (["Footprint", "Best", "tokserve", "Ratio", "At most"], footprint_rows),
    ]
    return Report(
        [table(header, rows) for header, rows in tables if rows], {"JSON requests, against the best service": bars}
    )
