"""Random Keras layers, each with the configuration that should equal it and the answer that Keras gives."""

import json
import subprocess
import zipfile
from dataclasses import dataclass

import keras
import numpy as np
import tensorflow as tf

from loadtest.harness.process import TOKSERVE

LAYERS = {
    "string_lookup": keras.layers.StringLookup,
    "integer_lookup": keras.layers.IntegerLookup,
    "text_vectorization": keras.layers.TextVectorization,
}
MODES = ["int", "int", "int", "one_hot", "multi_hot", "count", "tf_idf"]
LETTERS = "aabbcdeABZéÉ中😀0-_'!,"
GAPS = [" ", " ", " ", "  ", "\t", "\n", "\x0b", "\u00a0", "\u3000", ", ", "\r\n"]
ROWS, ROW_LENGTH = 6, 7


@dataclass
class Case:
    name: str
    description: str
    vocabulary: dict
    pipeline: dict
    inputs: list
    expected: np.ndarray | None  # None if Keras refuses the rows.


def random_tokens(rng, kind):
    if kind == "integer_lookup":
        bounds = [rng.choice([5, 50, 2**31, 2**63 - 2]) for _ in range(40)]
        return list(dict.fromkeys([0, -1, *(rng.randint(-bound, bound) for bound in bounds)]))
    words = ("".join(rng.choices(LETTERS, k=rng.choice([1, 2, 3, 5, 11, 12, 40]))) for _ in range(40))
    return list(dict.fromkeys(["", "[UNK]", "[PAD]", *words]))


def random_rows(rng, kind, tokens, count):
    rows = [rng.choices(tokens, [1 / (rank + 3) for rank in range(len(tokens))], k=ROW_LENGTH) for _ in range(count)]
    if kind != "text_vectorization":
        return rows
    return ["".join(word + rng.choice(GAPS) for word in row[: rng.randint(0, ROW_LENGTH)]) for row in rows]


def random_options(rng, kind):
    options = {"output_mode": rng.choice(MODES)}
    if kind == "text_vectorization":
        options["standardize"] = rng.choice(["lower_and_strip_punctuation", "lower", "strip_punctuation", None])
        options["split"] = rng.choice(["whitespace", "whitespace", "character"])
        options["ngrams"] = rng.choice([None, None, 2, 3, (2,), (3, 1)])
        if options["output_mode"] == "one_hot":  # Keras encodes the padding too, and takes few shapes.
            options["output_mode"] = "int"
        if options["output_mode"] == "int":
            options["output_sequence_length"] = rng.choice([None, 1, 5, 30])
        return options
    integers = kind == "integer_lookup"
    options["num_oov_indices"] = rng.choice([0, 1, 1, 2, 3, 17])
    options["mask_token"] = rng.choice([None, 0, 3] if integers else [None, "", "[PAD]"])
    options["oov_token"] = rng.choice([-1, -2] if integers else ["[UNK]", "OOV"])
    if integers and options["num_oov_indices"] > 1 and rng.random() < 0.3:
        options["oov_method"] = "farmhash"
    return options


def vocabulary_settings(kind, options):
    if kind == "text_vectorization":
        return {"mask_token": ""}
    names = ("mask_token", "oov_token", "num_oov_indices", "oov_method")
    return {name: options[name] for name in names if options.get(name) is not None}


def adapt_both(rng, kind, options, tokens, path):
    corpus = random_rows(rng, kind, tokens, 30)
    layer = LAYERS[kind](**options)
    layer.adapt(tf.data.Dataset.from_tensor_slices(corpus).batch(8))
    flags = [f"--layer={kind}", f"--output={path}.json", "--field=row"]
    for name, value in options.items():
        if name in ("standardize", "split"):
            value = value or "none"
        elif isinstance(value, tuple):
            value = "".join(f"{width}," for width in value)
        if value is not None and name not in ("oov_method", "output_sequence_length", "pad_to_max_tokens"):
            flags.append(f"--{name.replace('_', '-')}={value}")
    lines = "".join(json.dumps({"row": row}) + "\n" for row in corpus)
    subprocess.run([TOKSERVE, "adapt", *flags], input=lines.encode(), check=True, stderr=subprocess.DEVNULL)
    return layer, {"file": f"{path}.json", "oov_method": options.get("oov_method")}


def saved_asset(layer, kind, path):
    shape = (1,) if kind == "text_vectorization" else (ROW_LENGTH,)
    dtype = "int64" if kind == "integer_lookup" else "string"
    keras.Sequential([keras.Input(shape, dtype=dtype), layer]).save(f"{path}.keras")
    with zipfile.ZipFile(f"{path}.keras") as archive:
        return archive.read(f"assets/layers/{kind}/vocabulary.txt")


def give_both(rng, kind, options, tokens, path, source):
    """Gives the layer a list of terms, and tokserve a file of them."""
    settings = vocabulary_settings(kind, options)
    reserved = ("", "[UNK]", -1, options.get("mask_token"), options.get("oov_token"))
    terms = [token for token in tokens if token not in reserved]
    terms = rng.sample(terms, len(terms) if options.get("num_oov_indices") == 0 else rng.randint(1, len(terms)))
    weights = {"idf_weights": [rng.uniform(0, 5) for _ in terms]} if options["output_mode"] == "tf_idf" else {}
    layer = LAYERS[kind](**options)
    layer.set_vocabulary(terms, **weights)
    if source == "lines":
        content = "".join(f"{term}\n" for term in terms).encode()
    elif source == "json":
        content = json.dumps(terms).encode()
    elif source == "get_vocabulary":
        content = "\n".join(map(str, layer.get_vocabulary())).encode()
    else:
        content = saved_asset(layer, kind, path)
    path.write_bytes(content)
    return layer, settings | weights | {"file": str(path), "format": source if source in ("lines", "json") else "keras"}


def steps_of(name, kind, options):
    passed = ("output_mode", "max_tokens", "pad_to_max_tokens", "output_sequence_length", "invert")
    arguments = "".join(f", {key}={options[key]!r}" for key in passed if key in options)
    before = [f"{op}({options[op]!r})" for op in ("standardize", "split", "ngrams") if kind == "text_vectorization"]
    return [*before, f"lookup({name!r}{arguments})"]


def random_case(rng, folder, name):
    kind = rng.choice(list(LAYERS))
    options, tokens = random_options(rng, kind), random_tokens(rng, kind)
    source = rng.choice(["adapt", "adapt", "lines", "json", "get_vocabulary", "saved_model"])
    if rng.random() < 0.4:
        options["max_tokens"] = rng.randint(20, 30) if source == "adapt" else 80
        options["pad_to_max_tokens"] = options["output_mode"] != "int" and rng.random() < 0.5
    inverts = kind != "text_vectorization" and options["output_mode"] == "int" and rng.random() < 0.3
    if inverts and source in ("lines", "json"):
        options["invert"] = True
    if source == "adapt":
        layer, vocabulary = adapt_both(rng, kind, options, tokens, folder / name)
    else:
        layer, vocabulary = give_both(rng, kind, options, tokens, folder / name, source)

    input_type = {"string_lookup": "string[]", "integer_lookup": "int64[]", "text_vectorization": "string"}[kind]
    if options.get("invert"):
        input_type, tokens = "int64[]", rng.sample(range(-3, 70), 50)
    elif options.get("num_oov_indices") == 0 and rng.random() < 0.8:
        tokens = np.array(layer.get_vocabulary()).tolist()
    rows = random_rows(rng, kind, tokens, ROWS)
    try:
        expected = layer(tf.constant(rows, tf.int64 if input_type == "int64[]" else tf.string)).numpy()
    except tf.errors.InvalidArgumentError:
        expected = None
    pipeline = {"inputs": {"text": input_type}, "steps": steps_of(name, kind, options), "outputs": ["text"]}
    vocabulary = {key: value for key, value in vocabulary.items() if value is not None}
    return Case(name, f"{kind} from {source}, {options}", vocabulary, pipeline, rows, expected)


def agrees(case, reply):
    if case.expected is None:
        return reply.status == 422 and b"is not in the vocabulary" in reply.body
    if reply.status != 200:
        return False
    ours = json.loads(reply.body)["outputs"]["text"]
    if case.expected.dtype == object:
        return ours == [[token.decode() for token in row] for row in case.expected]
    if case.expected.dtype.kind == "f":  # Keras sums float32 weights for their mean in no fixed order.
        return np.shape(ours) == case.expected.shape and np.allclose(ours, case.expected, rtol=1e-6, atol=0)
    return ours == case.expected.tolist()
