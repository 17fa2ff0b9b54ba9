"""Finds named entities and sentiment: text goes to tokserve, and its reply goes on to the predictor.

Usage: client.py TEXT ...
"""

import json
import math
import sys
import urllib.request
from dataclasses import dataclass
from typing import Any

NER_LABELS = ["O", "B-MISC", "I-MISC", "B-PER", "I-PER", "B-ORG", "I-ORG", "B-LOC", "I-LOC"]
SENTIMENTS = ["negative", "positive"]


@dataclass
class Span:
    """Characters `start` to `end` of a text, with the probability of the label at each of its words."""

    label: str
    start: int
    end: int
    scores: list[float]

    def rank(self) -> tuple[int, float]:
        return self.end - self.start, sum(self.scores) / len(self.scores)


def post(url: str, body: Any) -> Any:
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    try:
        with urllib.request.urlopen(request) as reply:
            return json.load(reply)
    except OSError as error:
        raise SystemExit(f"{url}: {error}") from None


def logits_of(reply: Any) -> Any:
    """Folds a V2 reply's flat tensor into nested lists."""
    tensor = reply["outputs"][0]
    values = tensor["data"]
    for size in reversed(tensor["shape"][1:]):
        values = [values[i : i + size] for i in range(0, len(values), size)]
    return values


def label_words(logits: list[list[float]], offsets: list[list[int]], word_ids: list[int]) -> list[Span]:
    """A word takes the label of its first token. Special tokens and padding have the word id -1."""
    words: list[Span] = []
    for i, (scores, (start, end), word) in enumerate(zip(logits, offsets, word_ids, strict=True)):
        if word >= 0 and words and word == word_ids[i - 1]:
            words[-1].end = end
        elif word >= 0:
            best = max(scores)
            probability = 1 / sum(math.exp(score - best) for score in scores)
            words.append(Span(NER_LABELS[scores.index(best)], start, end, [probability]))
    return words


def join_words(words: list[Span]) -> list[Span]:
    """B-X begins an entity, and I-X continues one of the same kind."""
    spans: list[Span] = []
    for word in words:
        kind = word.label[2:]
        if spans and spans[-1].label == kind and not word.label.startswith("B-"):
            spans[-1].end = word.end
            spans[-1].scores += word.scores
        else:
            spans.append(Span(kind, word.start, word.end, word.scores))
    return [span for span in spans if span.label]


def drop_overlaps(spans: list[Span]) -> list[Span]:
    """Windows overlap, so an entity may be found twice. The longer finding wins, and then the surer."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if kept and span.start < kept[-1].end:
            kept[-1] = max(kept[-1], span, key=Span.rank)
        else:
            kept.append(span)
    return kept


@dataclass
class Client:
    tokserve: str = "http://127.0.0.1:8080"
    predictor: str = "http://127.0.0.1:8081"

    def entities(self, texts: list[str]) -> list[list[Span]]:
        # With `outputs`, the reply has those, and the predictor's body under `request`.
        reply = post(f"{self.tokserve}/v1/pipelines/ner", {"inputs": texts, "outputs": ["offset_mapping", "word_ids"]})
        logits = logits_of(post(f"{self.predictor}/v2/models/ner/infer", reply["request"]))
        outputs = reply["outputs"]
        found: list[list[Span]] = [[] for _ in texts]
        for window, text in enumerate(outputs["overflow_to_sample_mapping"]):
            words = label_words(logits[window], outputs["offset_mapping"][window], outputs["word_ids"][window])
            found[text] += join_words(words)
        return [drop_overlaps(spans) for spans in found]

    def sentiment_logits(self, texts: list[str]) -> list[list[float]]:
        # Without `outputs`, the reply is the predictor's body.
        request = post(f"{self.tokserve}/v1/pipelines/sst2", {"inputs": texts})
        return logits_of(post(f"{self.predictor}/v2/models/sst2/infer", request))


def main() -> None:
    client, texts = Client(), sys.argv[1:]
    for text, spans, logits in zip(texts, client.entities(texts), client.sentiment_logits(texts), strict=True):
        print(f"{text} ({SENTIMENTS[logits.index(max(logits))]})")
        for span in spans:
            print(f"  {span.label:<4} {span.start:>3}-{span.end:<3} {text[span.start : span.end]}")


if __name__ == "__main__":
    main()
