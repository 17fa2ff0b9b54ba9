"""compare.py NATIVE ARM64: the arm64 program must print what the native one does, with NEON and without."""

import json
import random
import subprocess
import sys
from pathlib import Path

FIXTURES = Path("tests/fixtures/tokenizers")
MODELS = ["bert", "bert-vocab", "roberta", "gpt2-vocab", "unigram", "unigram.model", "bpe.model", "char.model"]
PATTERNS = ["r50k_base", "cl100k_base", "o200k_base", r"\p{L}+|\d{2}|\s"]
ODD_WORDS = [
    "'s",
    "'LL",
    "12345",
    "é",
    "e\u0301",
    "中文",
    "🦩",
    "Привет",
    "\u00a0",
    "\r\n",
    "\t",
    "  ",
    "ﬁ",
    "<s>",
    '"\\',
]


def texts():
    chance = random.Random(1)
    words = (FIXTURES / "corpus.txt").read_text().split() + [" "] * 100
    for _ in range(500):
        odd = ODD_WORDS + [chr(chance.randrange(128)), chr(chance.randrange(0xD800))]
        parts = (chance.choice(odd if chance.random() < 0.2 else words) for _ in range(chance.randrange(120)))
        yield json.dumps({"text": "".join(parts)}, ensure_ascii=chance.random() < 0.2) + "\n"


def runs():
    lines = "".join(texts()).encode()
    flags = ["--outputs", "input_ids,offset_mapping,word_ids,tokens", "--parameter", "max_length=null"]
    for model in ["byt5", *(FIXTURES / name for name in MODELS)]:
        yield [model, *flags], lines
    for pattern in PATTERNS:
        yield [FIXTURES / "tiny.tiktoken", "--option", f"pattern={pattern}", *flags], lines


def main(native, arm64):
    count = 0
    for arguments, lines in runs():
        expected = subprocess.check_output([native, "run", *arguments], input=lines)
        for cpu in ("neon", "portable"):
            if subprocess.check_output([*arm64.split(), "run", "--cpu", cpu, *arguments], input=lines) != expected:
                return f"{cpu} differs on {arguments}"
        count += len(expected.splitlines())
    print(f"{count} rows are the same on arm64, with neon and with portable")
    return not count


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
