"""Reads the data folder's corpora."""

from functools import cache

import orjson

FOLDERS = ("english", "multilingual", "chinese", "ner", "sst2")
TEXT_FIELDS = ("text", "sentence", "context")


def lines(path):
    return path.read_bytes().decode().removesuffix("\n").split("\n")


def records(path):
    return [orjson.loads(line) for line in lines(path)]


@cache
def load(data):
    """Gives the texts, the lists of words, and the (question, passage) pairs."""
    texts, word_lists, pairs = [], [], []
    for path in (path for folder in FOLDERS for path in sorted((data / folder).iterdir())):
        if path.suffix == ".txt":
            texts += lines(path)
            continue
        for record in records(path):
            texts += [record[name] for name in TEXT_FIELDS if name in record] + record.get("questions", [])
            word_lists += [record["words"]] if "words" in record else []
            pairs += [(question, record["context"]) for question in record.get("questions", [])[:1]]
    return texts, word_lists, pairs


def texts(data):
    return load(data)[0]


def batches(rows, size):
    return (rows[start : start + size] for start in range(0, len(rows), size))
