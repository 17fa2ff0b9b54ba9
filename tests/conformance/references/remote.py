"""References that cannot share an environment with tokenizers 0.23, each in a process of its own.

Run as a script, this file is that process: it reads one JSON call a line, and writes one result a line.
"""

import json
import subprocess
import sys


class Remote:
    def __init__(self, environment, kind, *arguments):
        command = [environment / "bin/python", "-I", __file__, kind, *arguments]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()

    def receive(self):
        """Gives {"result": ...} or {"error": ...}. The first reply is about loading."""
        return json.loads(self.process.stdout.readline())

    def call(self, **arguments):
        print(json.dumps(arguments), file=self.process.stdin, flush=True)
        return self.receive()


def version2(source, target):
    """Saves a tokenizer.json again with tokenizers 1.0, and encodes with what it saved."""
    import tokenizers

    tokenizers.set_max_threads(1)
    tokenizers.Tokenizer.from_file(source).save(target)
    tokenizer = tokenizers.Tokenizer.from_file(target).compile()

    def encode(rows, **options):
        encodings = tokenizer.encode_batch(rows, padding=None, truncation=None, **options)
        return {"input_ids": [each.ids for each in encodings], "token_type_ids": [each.type_ids for each in encodings]}

    return encode


def sentences(folder):
    """What sentence-transformers feeds the model in `folder`. The weights play no part in that, so they are random."""
    from unittest import mock

    import transformers
    from sentence_transformers import SentenceTransformer

    def untrained(_, *__, config, **___):
        config.update({"num_hidden_layers": 1})
        return transformers.AutoModel.from_config(config)

    with mock.patch.object(transformers.AutoModel, "from_pretrained", untrained):
        model = SentenceTransformer(folder, device="cpu")

    def encode(rows):
        features = model.preprocess(rows)
        tensors = {name: tensor.tolist() for name, tensor in features.items() if hasattr(tensor, "tolist")}
        return tensors | {"truncated": [len(ids) > model.max_seq_length for ids in model.tokenizer(rows).input_ids]}

    return encode


def main(kind, *arguments):
    try:
        encode = {"version2": version2, "sentences": sentences}[kind](*arguments)
    except ValueError as error:
        print(json.dumps({"error": str(error)}))
        return
    print(json.dumps({"result": None}), flush=True)
    for line in sys.stdin:
        try:
            reply = {"result": encode(**json.loads(line))}
        except (ValueError, RuntimeError) as error:
            reply = {"error": str(error)}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
