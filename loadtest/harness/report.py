"""Tables for the terminal and the docs."""

import datetime
import math
import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

PERFORMANCE = Path("docs/performance.md")


def figure(value: float) -> str:
    """Three significant digits."""
    if value == 0:
        return "0"
    decimals = 2 - math.floor(math.log10(abs(value)))
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"


def verdict(ratio: float, target: float, at_most: bool = False) -> str:
    """A ratio, marked if it misses its target."""
    met = ratio <= target if at_most else ratio >= target
    return f"{ratio:.2f}×" if met else f"**{ratio:.2f}× (missed)**"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, cells)) + " |" for cells in lines)


def machine() -> str:
    name = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return (
        f"Measured on {datetime.date.today()}: {name[1] if name else platform.machine()}, {os.cpu_count()} cores, "
        f"{system}, Python {platform.python_version()}."
    )


def write_section(name: str, content: str, page: Path = PERFORMANCE) -> None:
    """Replaces what `page` holds between `<!-- begin NAME -->` and `<!-- end NAME -->`."""
    begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
    before, has_begin, rest = page.read_text().partition(begin)
    _, has_end, after = rest.partition(end)
    if not (has_begin and has_end):
        raise ValueError(f"{page} lacks {begin} or {end}")
    page.write_text(f"{before}{begin}\n\n{content.strip()}\n\n{end}{after}")
