"""Which peers give the reference's ids on a workload. Answers are kept until the text, model or peers change."""

import functools
import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from loadtest.bench.models import file_format, model_path
from loadtest.bench.peers import ONE_THREAD, PEERS, REFERENCES, Peer
from loadtest.bench.settings import progress
from loadtest.bench.texts import text
from loadtest.harness.process import WORK, run_json
from loadtest.harness.records import pack_records

CONTENDER_SHARE = 0.6


def remembered(path: Path, compute: Callable[[], Any]) -> Any:
    if not path.exists():
        path.write_text(json.dumps(compute()))
    return json.loads(path.read_text())


def exact_speeds(checks: dict[str, dict[str, Any]]) -> dict[str, float]:
    return {name: check["mb_per_second"] for name, check in checks.items() if "fault" not in check}


def fastest_first(speeds: dict[str, float]) -> list[str]:
    return sorted(speeds, key=speeds.__getitem__, reverse=True)


def contenders(speeds: dict[str, float]) -> list[str]:
    """The peers that came close enough to the fastest, while being checked, to be worth timing properly."""
    return [name for name in fastest_first(speeds) if speeds[name] >= CONTENDER_SHARE * max(speeds.values())]


@functools.cache
def rows_file(data: Path, name: str) -> Path:
    path = WORK / "rows" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pack_records(row.encode() for row in text(data, name)))
    return path


@dataclass(frozen=True)
class Workload:
    data: Path
    model_name: str
    text_name: str

    @property
    def model(self) -> Path:
        return model_path(self.data, self.model_name)

    @property
    def rows(self) -> Path:
        return rows_file(self.data, self.text_name)

    @functools.cached_property
    def folder(self) -> Path:
        tokenizer = self.model / "tokenizer.json" if self.model.is_dir() else self.model
        pins = [Path(f"requirements/{name}.txt") for name in ("bench", "bench-next")]
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in [self.rows, tokenizer, *pins])).hexdigest()
        folder = WORK / "checks" / f"{self.model_name}.{self.text_name}.{digest[:12]}"
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @property
    def reference(self) -> Peer:
        return PEERS[REFERENCES[file_format(self.model)]]

    def run(self, peer: Peer, *flags: object) -> dict[str, Any]:
        command = [peer.python, "-m", "loadtest.bench.time_peer", peer.name, self.model, self.rows, *flags]
        return run_json(command, env=ONE_THREAD)

    def expected_ids(self) -> Path:
        """A record of int32 a row, from the reference library."""
        self.check(self.reference)
        return self.folder / "ids"

    def check(self, peer: Peer) -> dict[str, Any]:
        def compute() -> dict[str, Any]:
            progress(f"  checking {peer.name} on {self.model_name}, {self.text_name}")
            if peer == self.reference:
                return self.run(peer, "--ids", self.folder / "ids")
            return self.run(peer, "--expect", self.expected_ids())

        return remembered(self.folder / f"{peer.name}.json", compute)

    def checks(self, offsets: bool) -> dict[str, dict[str, Any]]:
        peers = (peer for peer in PEERS.values() if file_format(self.model) in peer.formats and peer.offsets == offsets)
        return {peer.name: self.check(peer) for peer in peers}
