"""The originals, each timed in a process of its own: `python -m loadtest.pipelines.peers NAME DATA FOLDER CLOCK`.

Each prints JSON with its `seconds` and a `digest` of its results. They import their libraries themselves, because
TensorFlow and torchtext live in different environments."""

import json
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from loadtest.pipelines import workloads
from loadtest.pipelines.workloads import Json, batches, digest

Clock = Callable[[], float]


def timed(function: Callable[[Any], Any], inputs: Sequence[Any], clock: Clock) -> tuple[float, list[Any]]:
    started = clock()
    results = [function(batch) for batch in inputs]
    return clock() - started, results


def lookup(data: Path, folder: Path, clock: Clock) -> list[Json]:
    import keras
    import tensorflow as tf

    layer = keras.layers.StringLookup(vocabulary=workloads.LETTER_PAIRS, mask_token="")
    call = tf.function(layer).get_concrete_function(tf.TensorSpec([None, None], tf.string))
    terms, points = tf.constant([*workloads.LETTER_PAIRS, ""]), []
    for length, rows in workloads.LOOKUP_GRID:
        first, *rest = (
            tf.gather(terms, tf.pad(indexes.astype("int32"), [(0, 0), (0, 1)], constant_values=len(terms) - 1))
            for indexes in workloads.lookup_batches(length, rows)
        )
        checked = digest([call(first)])
        points.append({"seconds": timed(lambda batch: call(batch).shape, rest, clock)[0], "digest": checked})
    return points


def vectorize(data: Path, folder: Path, clock: Clock) -> Json:
    import keras
    import tensorflow as tf

    corpus, unseen = workloads.sentences(data)
    layer = keras.layers.TextVectorization()
    layer.adapt(corpus)
    (folder / "vocabulary.txt").write_text("\n".join(layer.get_vocabulary()))
    call = tf.function(layer).get_concrete_function(tf.TensorSpec([None], tf.string))
    first, *rest = map(tf.constant, batches(unseen))
    call(first)
    seconds, results = timed(call, rest, clock)
    return {"seconds": seconds, "digest": digest(results)}


def vqa(data: Path, folder: Path, clock: Clock) -> Json:
    import tensorflow as tf
    import tensorflow_text

    model = (data / workloads.VQA_MODEL).read_bytes()
    opening = tensorflow_text.SentencepieceTokenizer(model, add_bos=True)
    closing = tensorflow_text.SentencepieceTokenizer(model, add_eos=True)
    separator = tensorflow_text.SentencepieceTokenizer(model).tokenize("\n").numpy()
    length = workloads.VQA_LENGTH

    def fit(values: Any, cut: Callable[[], Any], pad: int) -> Any:
        room = length - tf.size(values)
        return tf.ensure_shape(tf.cond(room <= 0, cut, lambda: tf.pad(values, [(0, room)], "CONSTANT", pad)), [length])

    def prepare(row: Json) -> tuple[Any, Any]:
        question = tf.cond(row["caseless"], lambda: tf.strings.lower(row["question"]), lambda: row["question"])
        answers, _, counts = tf.unique_with_counts(row["answers"])
        parts = [opening.tokenize("answer en " + question), separator, closing.tokenize(answers[tf.argmax(counts)])]
        text = tf.concat(parts, 0)
        mask = tf.concat([tf.fill(tf.shape(part), value) for part, value in zip(parts, (0, 0, 1), strict=True)], 0)
        return fit(text, lambda: tf.concat([text[: length - 1], text[-1:]], 0), 0), fit(mask, lambda: mask[:length], 1)

    parts = workloads.vqa_batches(data)
    columns = {name: [value for part in parts for value in part[name]] for name in parts[0]}
    rows = iter(tf.data.Dataset.from_tensor_slices(columns).map(prepare).batch(workloads.BATCH_ROWS))
    next(rows)
    seconds, results = timed(lambda _: next(rows), parts[1:], clock)
    return {"seconds": seconds, "digest": digest(tensor for pair in results for tensor in pair)}


def cond(data: Path, folder: Path, clock: Clock) -> Json:
    """TensorFlow's own cond benchmark."""
    import tensorflow as tf

    def branch_on(x: Any) -> Any:
        return tf.cond(x != -1, lambda: x + sum(tf.random.normal([]) for _ in range(workloads.COND_STEPS)), lambda: 0.0)

    call = tf.function(branch_on, autograph=False).get_concrete_function(tf.TensorSpec([], tf.float32))
    timed(call, [tf.constant(0.0), tf.constant(-1.0)] * 25, clock)
    values = {"taken": 0.0, "idle": -1.0}
    return {name: timed(call, [tf.constant(x)] * workloads.COND_CALLS, clock)[0] for name, x in values.items()}


def roberta(data: Path, folder: Path, clock: Clock) -> Json:
    from torchtext import transforms
    from torchtext.vocab import vocab

    files = data / "tokenizers"
    symbols = {line.split()[0]: 1 for line in (files / "roberta/dict.txt").open()}
    dictionary = vocab(symbols, specials=["<s>", "<pad>", "</s>", "<unk>"])
    dictionary.set_default_index(3)
    stages = [
        transforms.GPT2BPETokenizer(str(files / "gpt2/encoder.json"), str(files / "gpt2/vocab.bpe")),
        transforms.VocabTransform(dictionary),
        transforms.Truncate(254),
        transforms.AddToken(0, begin=True),
        transforms.AddToken(2, begin=False),
        transforms.ToTensor(padding_value=1),
    ]
    seconds, results = [0.0] * len(stages), []
    for batch in batches(workloads.read_field(data / "sst2/train.jsonl", "sentence")):
        for index, stage in enumerate(stages):
            spent, (batch,) = timed(stage, [batch], clock)
            seconds[index] += spent
        results.append(batch)
    return {"seconds": sum(seconds), "stages": seconds, "digest": digest(results)}


def read_dict(data: Path, folder: Path, clock: Clock) -> Json:
    started = clock()
    terms = (folder / "terms.txt").read_text().split("\n")
    ids = dict(zip(terms, range(len(terms)), strict=True))
    return {"seconds": clock() - started, "entries": len(ids)}


PEERS = {peer.__name__: peer for peer in (lookup, vectorize, vqa, cond, roberta, read_dict)}

if __name__ == "__main__":
    name, data_folder, work_folder, clock_name = sys.argv[1:]
    print(json.dumps(PEERS[name](Path(data_folder), Path(work_folder), getattr(time, clock_name))))
