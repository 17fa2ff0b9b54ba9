"""The inputs and configurations that tokserve and its peers share. The first batch of each only warms up."""

import hashlib
import itertools
import json
import random
import string
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from loadtest.bench import texts

Json = dict[str, Any]

# Keras's own lookup benchmark: every pair of ASCII letters, in rows that end with the mask.
LETTER_PAIRS = ["".join(pair) for pair in itertools.product(sorted(string.ascii_letters), repeat=2)]
LOOKUP_GRID = list(itertools.product((100, 1_000, 10_000), (1, 16, 2_048)))
BATCH_ROWS = 256
COND_STEPS, COND_CALLS = 1_000, 500
VQA_MODEL = "tokenizers/mistral/tokenizer.model.v1"
VQA_LENGTH = 32


def read_field(path: Path, field: str) -> list[Any]:
    return [json.loads(line)[field] for line in path.read_text().split("\n") if line]


def batches(rows: Sequence[Any], size: int = BATCH_ROWS) -> list[list[Any]]:
    return texts.batches(rows, size)


def digest(tensors: Iterable[Any]) -> str:
    """Equal for equal integer tensors, whoever made them."""
    state = hashlib.sha256()
    for array in map(np.asarray, tensors):
        state.update(repr(array.shape).encode() + array.astype(np.int64).tobytes())
    return state.hexdigest()


def lookup_batches(length: int, rows: int) -> Any:
    """Indexes into LETTER_PAIRS, by batch and row, for all of a row but its mask."""
    count = 1 + min(max(20_000_000 // (length * rows), 2), 2_000)
    return np.random.default_rng(0).integers(len(LETTER_PAIRS), size=(count, rows, length - 1), dtype=np.int16)


def passages(data: Path) -> list[Json]:
    return [json.loads(line) for path in sorted(data.glob("english/squadshifts_*")) for line in path.open()]


def sentences(data: Path) -> tuple[Sequence[str], Sequence[str]]:
    """Distinct English sentences: a quarter to adapt on, and the rest."""
    return texts.quarters(texts.text(data, "sentences"))


def vqa_batches(data: Path) -> list[Json]:
    """Distinct questions, with ten answers each as in VQAv2, drawn from a few words of their passage."""
    rng = random.Random(0)
    rows = {
        question: (rng.choices(rng.choices(passage["context"].split(), k=3), k=10), rng.random() < 0.5)
        for passage in passages(data)
        for question in passage["questions"]
    }
    return [
        {"question": part, "answers": [rows[q][0] for q in part], "caseless": [rows[q][1] for q in part]}
        for part in batches(list(rows))
    ]


def sst2_config(data: Path) -> Json:
    steps = [
        "tok('gpt2', inkey='text', outkey='ids')",
        "lookup('roberta', key='ids')",
        "truncate(254, key='ids')",
        "add_token(0, begin=True, key='ids')",
        "add_token(2, begin=False, key='ids')",
    ]
    return {
        "tokenizers": {"gpt2": {"source": str(data / "tokenizers/gpt2")}},
        "vocabularies": {"roberta": {"file": str(data / "tokenizers/roberta/dict.txt"), "format": "fairseq"}},
        "pipelines": {"sst2": {"steps": steps, "outputs": ["ids"]}},
    }


def vqa_config(data: Path) -> Json:
    steps = [
        "setdefault('caseless', False)|cond('caseless', then=\"lower(key='question')\")",
        "strfmt('answer en {question}', outkey='prefix')|majority(inkey='answers', outkey='suffix')",
        "tok('sp', key='prefix', bos='yes')|tok('sp', key='sep', text='\\n')|tok('sp', key='suffix', eos='yes')",
        "masked_concat(['prefix', 'sep', 'suffix'], outkey='text', mask_ar=[0, 0, 1])",
        f"tolen({VQA_LENGTH}, sticky_end=True, pad_value=0, key='text')",
        f"tolen({VQA_LENGTH}, pad_value=1, key='mask_ar')",
    ]
    inputs = {"question": "string", "answers": "string[]", "caseless": "bool?"}
    return {
        "tokenizers": {"sp": {"source": str(data / VQA_MODEL)}},
        "pipelines": {"vqa": {"inputs": inputs, "steps": steps, "outputs": ["text", "mask_ar"]}},
    }


def cond_config(steps: int) -> Json:
    """Each step makes a new column from the one before, so the planner can drop none."""
    branch = [f"add_token({i}, key='ids')" if i % 2 else "truncate(16, key='ids')" for i in range(steps)]
    condition = f"equal(-1, inkey='x', outkey='idle')|cond('idle', otherwise={branch!r})"
    return {"pipelines": {"cond": {"inputs": {"x": "int64", "ids": "int32[]"}, "steps": condition, "outputs": ["ids"]}}}
