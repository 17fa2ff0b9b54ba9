"""Runs the example in deploy/examples/ner, and compares its entities and logits with those of transformers."""

import itertools
import os
import sys

import torch
from client import Client, post
from predictor import pinned_model
from processes import answers, free_port, running
from transformers import pipeline

EXAMPLE = "deploy/examples/ner"
LOGIT_TOLERANCE = 1e-4
SENTENCES = [
    "Ada Lovelace lived in London.",
    "Hi",
    "🎉 Zoë Ångström left Siemens for the Banco de España in Málaga, and she loves it!",
    "The Kyrgyzstani delegation's talks with UNESCO in 東京 were a dreary, pointless failure.",
    "Nothing   here has a name,\nand that is wonderful.",
]
PEOPLE = ["Wolfgang Przybylski", "Chimamanda Okonkwo", "José Núñez", "Siobhán O'Shaughnessy", "Li Wei"]
PLACES = ["Reykjavík", "New South Wales", "São Paulo", "Ouagadougou"]
GROUPS = ["the Red Cross 👩‍👩‍👧", "Nokia 📱", "the European Central Bank 🇪🇺"]
DOCUMENT = " ".join(
    f"On day {day}, {person} flew 🛫 to {place} to visit {group}."
    for day, (person, place, group) in enumerate(itertools.product(PEOPLE, PLACES, GROUPS))
)


def reference(task, name, **options):
    model, revision = pinned_model(name)
    return pipeline(task, model=model, revision=revision, device="cpu", **options)


def check_entities(client):
    find = reference("token-classification", "ner", aggregation_strategy="first", stride=64)
    shape = post(f"{client.tokserve}/v1/pipelines/ner", {"inputs": DOCUMENT})["inputs"][0]["shape"]
    assert shape[0] >= 3, "the document should need several windows"
    texts, total = [*SENTENCES, DOCUMENT], 0
    for text, spans in zip(texts, client.entities(texts), strict=True):
        expected = [(entity["entity_group"], entity["start"], entity["end"]) for entity in find(text)]
        actual = [(span.label, span.start, span.end) for span in spans]
        assert actual == expected, f"{text[:60]!r}: {sorted(set(actual) ^ set(expected))}"
        total += len(expected)
    assert total > 100
    print(f"ner: all {total} entities are equal, in {len(SENTENCES)} sentences and a document of {shape[0]} windows")


def check_logits(client):
    classify = reference("text-classification", "sst2")
    with torch.inference_mode():
        expected = torch.cat([classify.forward(classify.preprocess(text))["logits"] for text in SENTENCES])
    difference = (torch.tensor(client.sentiment_logits(SENTENCES)) - expected).abs().max().item()
    assert difference < LOGIT_TOLERANCE, difference
    print(f"sst2: the logits of {len(SENTENCES)} sentences differ by at most {difference:.1e}")


def main():
    address, port = f"127.0.0.1:{free_port()}", free_port()
    client = Client(f"http://{address}", f"http://127.0.0.1:{port}")
    serve = [os.environ["TOKSERVE_BINARY"], "serve", "--config", f"{EXAMPLE}/tokserve.json", "--listen", address]
    predict = [sys.executable, f"{EXAMPLE}/predictor.py", str(port)]
    with (
        running(serve, lambda: answers(f"{client.tokserve}/readyz")),
        running(predict, lambda: answers(f"{client.predictor}/v2/models/sst2/ready")),
    ):
        check_entities(client)
        check_logits(client)


if __name__ == "__main__":
    main()
