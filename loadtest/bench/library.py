"""In process: tokserve's engine against the other libraries."""

import filecmp
import functools
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from loadtest.bench.checks import Workload, contenders, exact_speeds, fastest_first
from loadtest.bench.models import FAMILIES
from loadtest.bench.peers import PEERS
from loadtest.bench.settings import Bar, Report, Settings, progress
from loadtest.harness.process import BUILD, run_json
from loadtest.harness.report import figure, table, verdict

ENCODE = BUILD / "bench-encode"
HEADLINE_TARGET, FAMILY_TARGET, OFFSETS_TARGET, OFFSETS_SHARE_TARGET = 2, 1, 5, 0.6
PEER_SECONDS = 3  # A peer that has taken this long on a row is not repeated.

HEADLINE_ROWS = [
    ("bert-base-uncased", "english"),
    ("bert-base-cased", "sentences"),
    ("bert-base-chinese", "chinese"),
    ("bert-base-multilingual-cased", "languages"),
    ("roberta-base", "english"),
    ("roberta-base", "languages"),
    ("xlm-roberta-base", "english"),
    ("xlm-roberta-base", "languages"),
    ("mistral", "english"),
    ("t5", "english"),
    ("cl100k", "english"),
    ("o200k", "english"),
]
FAMILY_ROWS = [(model, text) for model in FAMILIES for text in ("english", "chinese", "languages")]


@dataclass(frozen=True)
class Result:
    ours: dict[str, float]  # MB/s by TOKSERVE_CPU, the default first.
    peers: dict[str, float]
    checks: dict[str, dict[str, Any]]

    @property
    def speed(self) -> float:
        return next(iter(self.ours.values()))

    @property
    def ratio(self) -> float:
        return self.speed / max(self.peers.values())

    def cells(self, target: float) -> list[str]:
        ours = list(map(figure, self.ours.values()))
        if not self.peers:
            return [*ours, "none", "", f"{target}×"]
        fastest = fastest_first(self.peers)[0]
        peer = f"{PEERS[fastest].library} {figure(self.peers[fastest])}"
        return [*ours, peer, verdict(self.ratio, target), f"{target}×"]

    def others(self) -> list[str]:
        """The slower peers, with their speed while being checked, and those with other ids."""
        speeds = exact_speeds(self.checks) | self.peers
        slower = [name for name in fastest_first(speeds) if name not in fastest_first(self.peers)[:1]]
        return [
            ", ".join(f"{PEERS[name].library} {figure(speeds[name])}" for name in slower),
            ", ".join(PEERS[name].library for name, check in self.checks.items() if check.get("fault") == "differs"),
        ]


@functools.cache
def cpus() -> list[str]:
    """Fastest first."""
    return subprocess.run([ENCODE, "--cpus"], check=True, capture_output=True, text=True).stdout.split()


def run_ours(workload: Workload, offsets: bool, cpu: str, *flags: object) -> float:
    command = [ENCODE, *(["--offsets"] if offsets else []), *flags, workload.model, workload.rows]
    return run_json(command, env={"TOKSERVE_CPU": cpu})["mb_per_second"]


def check_ours(workload: Workload, offsets: bool, cpu: str) -> None:
    with tempfile.NamedTemporaryFile() as ids:
        run_ours(workload, offsets, cpu, "--ids", ids.name)
        if not filecmp.cmp(ids.name, workload.expected_ids(), shallow=False):
            raise RuntimeError(f"tokserve ({cpu}) differs from {workload.reference.library} on {workload}")


def measure(settings: Settings, workload: Workload, offsets: bool) -> Result:
    for cpu in cpus():
        check_ours(workload, offsets, cpu)
    checks = {} if settings.alone else workload.checks(offsets)
    ours, peers, spent = defaultdict(list), defaultdict(list), defaultdict[str, float](float)
    for _ in range(settings.repeats):  # In turns, so that a slow spell of the machine falls on all alike.
        for cpu in cpus():
            ours[cpu].append(run_ours(workload, offsets, cpu))
        for name in contenders(exact_speeds(checks)):
            if spent[name] < PEER_SECONDS:
                started = time.perf_counter()
                peers[name].append(workload.run(PEERS[name])["mb_per_second"])
                spent[name] += time.perf_counter() - started
    return Result(_medians(ours), _medians(peers), checks)


def _medians(samples: dict[str, list[float]]) -> dict[str, float]:
    return {name: statistics.median(values) for name, values in samples.items()}


def run(settings: Settings) -> Report:
    ids_rows, offsets_rows, other_rows, bars = [], [], [], defaultdict(list)
    for row in dict.fromkeys(HEADLINE_ROWS + FAMILY_ROWS):
        label, workload = ", ".join(row), Workload(settings.data, *row)
        with_offsets = row in FAMILY_ROWS and settings.wants(f"{label}, offsets")
        if not (with_offsets or settings.wants(f"{label}, ids")):
            continue
        target = HEADLINE_TARGET if row in HEADLINE_ROWS else FAMILY_TARGET
        plain = measure(settings, workload, offsets=False)
        ids_rows.append([label, *plain.cells(target)])
        other_rows.append([label, *plain.others()])
        progress("  ".join(ids_rows[-1]))
        if plain.peers and row in HEADLINE_ROWS:
            bars["Ids, against the fastest library"].append(Bar(label, plain.ratio, target))
        if with_offsets:
            rich = measure(settings, workload, offsets=True)
            share = verdict(rich.speed / plain.speed, OFFSETS_SHARE_TARGET)
            offsets_rows.append([label, *rich.cells(OFFSETS_TARGET), share])
            other_rows.append([f"{label}, offsets", *rich.others()])
            progress("  ".join(offsets_rows[-1]) + "  (offsets)")
            if rich.peers and row[1] == "english":
                bars["Offsets, against the fastest that gives them"].append(Bar(label, rich.ratio, OFFSETS_TARGET))

    columns = [*(f"tokserve, {cpu}" for cpu in cpus()), "Fastest exact peer", "Ratio", "Target"]
    share_column = f"Of ids only (target {OFFSETS_SHARE_TARGET}×)"
    tables = [
        table(["Ids only, MB/s", *columns], ids_rows),
        table(["With offsets and word ids, MB/s", *columns, share_column], offsets_rows),
    ]
    if not settings.alone:
        tables.append(table(["The other peers, MB/s", "Exact but slower", "Ids differ"], other_rows))
    return Report(tables, bars)
