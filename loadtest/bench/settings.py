"""What every part is told, and what it gives back."""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    data: Path
    rows: str
    repeats: int
    alone: bool
    cpu_time: bool

    def wants(self, row: str) -> bool:
        return re.search(self.rows, row) is not None


@dataclass(frozen=True)
class Bar:
    label: str
    ratio: float
    target: float


@dataclass
class Report:
    tables: list[str]
    charts: dict[str, list[Bar]] = field(default_factory=dict)  # By the title of each panel.


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
