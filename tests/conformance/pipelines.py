"""Compares pipelines of steps with the systems that they stand in for."""

import argparse
import json
import random
import sys
import tempfile
from pathlib import Path

from tokenizers import Tokenizer

from loadtest.harness.server import tokserve
from loadtest.pipelines.workloads import batches, read_field, sst2_config
from tests.conformance.pipelines_keras import agrees, random_case

SHOWN_DIFFERENCES = 5


def serve(folder, config):
    (folder / "config.json").write_text(json.dumps(config))
    return tokserve("--config", folder / "config.json")


def outputs(server, pipeline, rows):
    request = {"inputs": rows, "parameters": {"padding": False}}
    return json.loads(server.post(f"/v1/pipelines/{pipeline}", json.dumps(request).encode()).body)["outputs"]


def compare_keras(options, folder):
    cases = [random_case(random.Random(f"{options.seed} {i}"), folder, f"case{i}") for i in range(options.cases)]
    config = {
        "vocabularies": {case.name: case.vocabulary for case in cases},
        "pipelines": {case.name: case.pipeline for case in cases},
    }
    with serve(folder, config) as server:
        for case in cases:
            reply = server.fetch("POST", f"/v1/pipelines/{case.name}", json.dumps({"inputs": case.inputs}).encode())
            yield not agrees(case, reply) and f"{case}\n  tokserve: {reply.body.decode()}"


def compare_roberta(options, folder):
    reference = Tokenizer.from_pretrained("FacebookAI/roberta-base")
    reference.enable_truncation(256)
    with serve(folder, sst2_config(options.data)) as server:
        for part in ("train", "dev"):
            for rows in batches(read_field(options.data / f"sst2/{part}.jsonl", "sentence"), 2048):
                ours = outputs(server, "sst2", rows)["ids"]
                for text, ids, expected in zip(rows, ours, reference.encode_batch(rows), strict=True):
                    yield ids != expected.ids and f"{text!r}: {ids}, not {expected.ids}"


def compare_lac(options, folder):
    """LAC's own files and rule: each character is replaced once, and then looked up."""
    files = options.data / "tokenizers/lac"
    replacements, words = (
        dict(line.split("\t") for line in (files / name).read_text().split("\n") if line)
        for name in ("q2b.dic", "word.dic")
    )
    ids = {token: int(number) for number, token in words.items()}
    config = {
        "vocabularies": {
            "q2b": {"file": str(files / "q2b.dic"), "format": "from-to"},
            "chars": {"file": str(files / "word.dic"), "format": "id-token", "oov_token": "OOV"},
        },
        "pipelines": {"lac": {"steps": "split('character')|translate('q2b')|lookup('chars')"}},
    }
    rows = read_field(options.data / "chinese/drcd_dev.jsonl", "context")
    with serve(folder, config) as server:
        for text, ours in zip(rows, outputs(server, "lac", rows)["text"], strict=True):
            yield ours != [ids.get(replacements.get(c, c), ids["OOV"]) for c in text] and f"{text!r}: {ours}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=lambda path: Path(path).resolve(), required=True)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--cases", type=int, default=300)
    options = parser.parse_args()
    failed = False
    for name, compare in (
        ("Keras configurations", compare_keras),
        ("SST-2 rows against roberta-base", compare_roberta),
        ("Chinese rows against LAC's dictionaries", compare_lac),
    ):
        with tempfile.TemporaryDirectory() as folder:
            results = list(compare(options, Path(folder)))
        differences = [result for result in results if result]
        print(f"{name}: {len(differences):,} of {len(results):,} differ", *differences[:SHOWN_DIFFERENCES], sep="\n")
        failed |= bool(differences) or not results
    sys.exit(failed)


if __name__ == "__main__":
    main()
