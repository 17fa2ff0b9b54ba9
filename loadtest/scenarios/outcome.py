"""What a scenario found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    what: str
    measured: str
    target: str = ""
    met: bool = True

    def row(self) -> list[str]:
        return [self.what, self.measured if self.met else f"**{self.measured} (missed)**", self.target]


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.1f} ms"


def mebibytes(size: float) -> str:
    return f"{size / 2**20:,.1f} MiB"


def none_of(what: str, count: int, total: int) -> Finding:
    return Finding(what, f"{count:,} of {total:,}", "none", count == 0 < total)
