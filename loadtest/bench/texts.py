"""The texts: distinct rows in a fixed, shuffled order. The first quarter of each is for warming."""

import functools
import gzip
import itertools
import json
import random
import re
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from loadtest.harness.process import WORK

T = TypeVar("T")

PARAGRAPH_BYTES = 600
GENERATED_ROWS = 30_000


def quarters(items: Sequence[T]) -> tuple[Sequence[T], Sequence[T]]:
    """What warms, and what is timed."""
    return items[: len(items) // 4], items[len(items) // 4 :]


def batches(items: Sequence[T], size: int) -> list[list[T]]:
    return [list(items[start : start + size]) for start in range(0, len(items), size)]


def byte_count(rows: Iterable[str]) -> int:
    return sum(len(row.encode()) for row in rows)


def first_bytes(rows: Sequence[str], size: int) -> list[str]:
    """The leading rows that fit in `size` bytes."""
    totals = itertools.accumulate(len(row.encode()) for row in rows)
    return list(rows[: sum(1 for _ in itertools.takewhile(lambda total: total <= size, totals))])


def joined(rows: Iterable[str], size: int, separator: str = " ") -> Iterator[str]:
    """Neighbours put together until they reach `size` bytes."""
    parts, total = [], 0
    for row in rows:
        parts.append(row)
        total += len(row.encode()) + len(separator)
        if total >= size:
            yield separator.join(parts)
            parts, total = [], 0


def _shuffled(rows: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(rows))
    random.Random(0).shuffle(distinct)
    return distinct


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_bytes().decode().split("\n") if line]


def _field(folder: Path, pattern: str, name: str) -> list[Any]:
    rows = (json.loads(line) for path in sorted(folder.glob(pattern)) for line in _lines(path))
    return [row[name] for row in rows if name in row]


def _english(data: Path) -> Iterable[str]:
    folder = data / "english"
    plain = [line for path in sorted(folder.glob("*.txt")) for line in _lines(path)]
    rows = plain + _field(folder, "*.jsonl", "context") + _field(folder, "*.jsonl", "text")
    return (row for row in rows if len(row) >= 200)


def _sentences(data: Path) -> Iterable[str]:
    sentences = (part for row in _english(data) for part in re.split(r"(?<=[.!?])\s+(?=[A-Z])", row))
    questions = itertools.chain.from_iterable(_field(data / "english", "*.jsonl", "questions"))
    return (row for row in itertools.chain(sentences, questions) if 20 <= len(row) <= 250)


def _languages(data: Path) -> list[list[str]]:
    return [_lines(path) for path in sorted((data / "multilingual").glob("*.txt"))]


def _code(_: Path) -> Iterable[str]:
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return joined((line for path in files for line in _lines(path)), PARAGRAPH_BYTES, "\n")


def _manuals(_: Path) -> Iterable[str]:
    pages = [path for path in sorted((WORK / "manuals").rglob("man1/*.gz")) if not path.is_symlink()]
    for page in pages:
        lines = gzip.decompress(page.read_bytes()).decode(errors="replace").split("\n")
        yield from joined((line for line in lines if line and line[0] not in ".'"), PARAGRAPH_BYTES, "\n")


def _url(rng: random.Random, words: Sequence[str]) -> str:
    host = f"{rng.choice(['www', 'api', 'cdn', 'docs'])}.{rng.choice(words)}.{rng.choice(['com', 'org', 'io', 'de'])}"
    path = "/".join("-".join(rng.choices(words, k=rng.randint(1, 4))) for _ in range(rng.randint(1, 3)))
    return f"https://{host}/{path}?id={rng.randrange(10**7)}&ref={rng.getrandbits(48):x}"


def _log_line(rng: random.Random, words: Sequence[str]) -> str:
    stamp = f"2026-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}T{rng.randrange(24):02}:{rng.randrange(60):02}Z"
    address = ".".join(str(rng.randrange(256)) for _ in range(4))
    return (
        f"{stamp} {rng.choice(['INFO', 'INFO', 'WARN', 'ERROR'])} [worker-{rng.randrange(32)}] client={address} "
        f'trace={rng.getrandbits(64):016x} took={rng.expovariate(0.02):.3f}ms msg="{" ".join(rng.choices(words, k=6))}"'
    )


def _chat_line(rng: random.Random, words: Sequence[str]) -> str:
    def emoji() -> str:
        sequences = ["❤️", "👍🏽", "👩‍💻", "👨‍👩‍👧", "🇧🇷"]
        return rng.choice(sequences) if rng.random() < 0.2 else chr(rng.randint(0x1F600, 0x1F64F))

    return " ".join(emoji() * rng.randint(1, 3) if rng.random() < 0.25 else rng.choice(words) for _ in range(16))


def _generated(line: Callable[[random.Random, Sequence[str]], str]) -> Callable[[Path], Iterable[str]]:
    def rows(data: Path) -> Iterable[str]:
        rng, words = random.Random(1), re.findall("[a-z]+", (data / "english/onestop_news.txt").read_text())
        return joined((line(rng, words) for _ in range(GENERATED_ROWS)), PARAGRAPH_BYTES, "\n")

    return rows


_TEXTS: dict[str, Callable[[Path], Iterable[str]]] = {
    "english": _english,
    "sentences": _sentences,
    "passages": lambda data: joined(_shuffled(_sentences(data)), PARAGRAPH_BYTES),
    "documents": lambda data: joined(_shuffled(_english(data)), 4600, "\n"),
    "chinese": lambda data: _field(data / "chinese", "*.jsonl", "context"),
    "languages": lambda data: itertools.chain.from_iterable(_languages(data)),
    "language-paragraphs": lambda data: (row for lines in _languages(data) for row in joined(lines, PARAGRAPH_BYTES)),
    "code": _code,
    "manuals": _manuals,
    "logs": _generated(_log_line),
    "urls": _generated(_url),
    "emoji": _generated(_chat_line),
}


@functools.cache
def text(data: Path, name: str) -> list[str]:
    rows = _shuffled(_TEXTS[name](data))
    if not rows:
        raise FileNotFoundError(f"no {name} text: is {data} the corpus folder?")
    return rows
