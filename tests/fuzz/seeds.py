"""Each fuzz target's first inputs, from the fixtures, the examples and the tables here. case.h gives their form."""

import base64
import gzip
import json
import random
import re
import struct
import zlib
from pathlib import Path

FIXTURES = Path("tests/fixtures/tokenizers")
CHARSMAP = Path("tests/fixtures/charsmap/charsmap.bin").read_bytes()
TEXT = " Hello  ab abc! We CAN'T pay $1843.\r\nŠkoda cafe\u0301 中文\t🦩 "
TEXT += "a™ﬁ ▁b <s>a</s> [SEP]\x01\u1100\u1161 abababababababababab "


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)).encode()


def case(parts):
    return b"\n".join(b"@@ %s\n%s" % (name.encode(), as_bytes(content)) for name, content in parts.items())


def reader():
    yield as_bytes({"inputs": [TEXT, "", "x" * 70], "ids": [[1, 22, 333, 4444, 55555, 0, -7, 123456789]], "a": {}})
    yield rb'[true, false, null, -0.5e+3, 1E2, "\ud83e\udda9 \u00e9\"\\\/\b\f\n\r\t", 9223372036854775807]'
    yield from (b"0\0", b"\xef\xbb\xbf[]\r\n", b"[" * 1024 + b"]" * 1024, b"[" * 1025 + b"]" * 1025)


PARAMETERS = [
    {},
    {"truncation": True, "max_length": 12, "return_overflowing_tokens": True, "stride": 1, "offset_unit": "utf16"},
    {"truncation": "only_second", "truncation_side": "left", "max_length": 64, "padding": "max_length"},
    {"padding": False, "dtype": "int32", "add_special_tokens": False, "split_special_tokens": True},
    {"pad_to_lengths": [8, 128], "padding_side": "left", "pad_id": 7},
    {"pad_to_multiple_of": 8, "reply_as": "oip"},
    {"reply_as": "tfserving"},
    {"layout": "lod", "reply_as": "paddle"},
]
OUTPUTS = ["default", "tokens", "offset_mapping", "word_ids", "sequence_ids", "special_tokens_mask"]
TYPED = {"s": ["a", "é"], "w": [["x", ""], None], "b": True, "i": [[1, -2], []], "l": [3, None], "f": [[0.5], [1]]}


def requests():
    for parameters in PARAMETERS:
        yield case({"json": {"inputs": {"text": "a b", "text_pair": [TEXT[:30], None]}, "parameters": parameters}})
        yield case({"json": {"inputs": TYPED, "parameters": parameters}})
    request = {"inputs": [TEXT, "b"], "outputs": OUTPUTS, "fingerprint": None}
    for name in ("json", "explain", "explain_text"):
        yield case({name: request})
        yield case({name: {"inputs": TYPED}})
    yield case({"json": {"inputs": [["a", "b c"], []], "parameters": {"is_split_into_words": True}}})
    yield case({"gzip": gzip.compress(as_bytes(request), 0, mtime=0)})
    yield case({"deflate": zlib.compress(as_bytes(request))})
    yield case({"decode": {"ids": [[0, 50, 300, 2], []], "parameters": {"skip_special_tokens": True}}})
    yield case({"lines": TEXT, "options": {"outputs": OUTPUTS, "parameters": PARAMETERS[1]}})
    yield case({"json_lines": '"a"\n{"text": "b", "text_pair": "c"}\r\n'})
    yield case({"json_lines": '{"s": "a", "i": [1], "w": ["x"], "f": [1.5], "b": false}\n{"s": "b", "l": 3}'})


def tensors():
    formats = {"BOOL": "?", "INT8": "b", "UINT8": "B", "INT16": "h", "UINT16": "H", "INT32": "i", "UINT32": "I"}
    formats |= {"INT64": "q", "UINT64": "Q", "FP32": "f", "FP64": "d"}

    def packed(datatype, values):
        if datatype == "BYTES":
            return b"".join(struct.pack("<I", len(value.encode())) + value.encode() for value in values)
        return struct.pack(f"<{len(values)}{formats[datatype]}", *values)

    def both(inputs, **fields):
        heads = [{"name": name, "datatype": datatype, "shape": shape} for name, datatype, shape, _ in inputs]
        values = [row[3] for row in inputs]
        blobs = [packed(row[1], row[3]) for row in inputs]
        plain = [head | {"data": data} for head, data in zip(heads, values, strict=True)]
        sized = [head | {"parameters": {"binary_data_size": len(b)}} for head, b in zip(heads, blobs, strict=True)]
        yield case({"oip": {"inputs": plain, **fields}})
        yield case({"binary": as_bytes({"inputs": sized, **fields}) + b"\n" + b"".join(blobs)})

    text, first = ("text", "BYTES", [2], ["Hé llo", ""]), ("s", "BYTES", [2, 1], ["a", "b"])
    asked = [{"name": name, "parameters": {"binary_data": name != "lengths"}} for name in [*OUTPUTS[1:], "lengths"]]
    yield from both([text, ("text_pair", "BYTES", [1], ["b"])], id="7", outputs=asked)
    yield from both([text], parameters={"binary_data_output": True, "pad_to_lengths": "16,32", "priority": 1})
    yield from both([text], parameters={"reply_as": "oip", "fingerprint": "0", "dtype": "int32"})
    words = [("text", "BYTES", [3], ["a", "b", "c"]), ("text_lengths", "INT32", [2], [2, 1])]
    yield from both(words, parameters={"is_split_into_words": True})
    for datatype in formats:
        if "INT" in datatype:
            yield from both([first, ("i", datatype, [2, 2], [1, 2, 3, 4]), ("i_lengths", datatype, [2], [2, 1])])
    others = [("b", "BOOL", [2], [True, False]), ("f", "FP32", [2, 1], [0.5, 2]), ("l", "INT64", [1], [5])]
    yield from both([first, *others, ("w", "BYTES", [2, 1], ["x", "y"])], parameters={"binary_data_output": True})
    yield case({"raw": TEXT})


def type_of(value):
    if isinstance(value, list):
        return type_of(value[0] if value else "") + "[]"
    return {str: "string", bool: "bool", int: "int64", float: "float32"}[type(value)]


def step_case(steps, row, **settings):
    pipeline = {"inputs": {key: type_of(value) for key, value in row.items()}, **settings}
    request = {"inputs": {key: [value, value] for key, value in row.items()}}
    return case({"steps": steps, "pipeline": pipeline, "request": request})


STEPS = [
    r"""tok("sp", 9, bos='yes', eos='yes', key='text')|lookup('ids', key='text')|add_token(0)|truncate(4)""",
    r"""tok('sp', text='''\n\x41\u00e9\U0001F9A9\101\'\\''', key='sep')|strfmt(r'{text}\d{{{n}}} {f} {b} {sep}')""",
    "split|ngrams((1, 3))|lookup('abc', output_mode='multi_hot', max_tokens=20, pad_to_max_tokens=True)",
    "lookup('abc', key='n', invert=True)|split('character')|lookup('abc', output_mode='one_hot')",
    "split(None)|lookup('abc', output_sequence_length=3)|tolen(5, sticky_end=True, pad_key='n')|majority",
    "setdefault('g', [1.5, -2e3])|equal(value_key='b', inkey='b', outkey='c')|tolen(None, key='f')"
    "|getidx('f', index=0)",
    """cond('b', ["split|longer_than(1, outkey='b')", "cond('b', 'lower')|strjoin(' ')"], otherwise='standardize')""",
]


def steps():
    for steps, row in re.findall(r"^steps +(.*)\nrow +(.*)", Path("docs/ops.md").read_text(), re.MULTILINE):
        yield step_case(steps, json.loads(row))
    for steps in STEPS:
        yield step_case(steps, {"text": "The a b", "n": 2, "f": [0.25, 1e9], "b": True})
    yield step_case("lower|strfmt('q: {text}')", {"text": "A"}, model="", parameters={"max_length": 9})
    yield step_case("", {"text": "a"}, outputs=["text"])
    predictor = {"ids": {"from": "text", "dtype": "int32"}}
    yield step_case("tok('bytes')", {"text": "a"}, outputs=["text"], predictor=predictor, parameters=PARAMETERS[6])


def vocabulary():
    adapted = {"format": "tokserve-vocabulary", "version": 1, "type": "string", "mask_token": "", "oov_token": "?"}
    adapted |= {"num_oov_indices": 1, "max_tokens": 9, "terms": ["a", "b"], "idf_weights": [0.5, 1.5]}
    look_up = "lookup('v', outkey='ids')|lookup('v', outkey='hot', output_mode='count')"
    for name, content, settings, steps in [
        ("v.txt", "a\nb\né\n" + "long" * 9, {"mask_token": "", "num_oov_indices": 3}, look_up),
        ("v.txt", "\ufeff1\r\n-20\r\n03\r\n\r\n", {"type": "int64", "oov_method": "farmhash"}, "to_int|" + look_up),
        ("v.txt", "a\nb\n", {"format": "lines", "idf_weights": [1, 2]}, "lookup('v', output_mode='tf_idf')"),
        ("v.txt", "\n[UNK]\na\n", {"format": "keras", "mask_token": "", "max_tokens": 5}, look_up),
        ("v.json", ["", "[UNK]", "a"], {"format": "keras", "mask_token": ""}, "lookup('v')|lookup('v', invert=True)"),
        ("v.json", [1, 5, -20], {"mask_token": 0, "oov_token": -1, "num_oov_indices": 2}, "to_int|" + look_up),
        ("v.json", {"a": 3, "b": 0, "?": 7}, {"oov_token": "?", "mask_token": "b"}, look_up),
        ("v.json", adapted, {}, "lookup('v', output_mode='tf_idf')"),
        ("v.dic", "0\ta\n5\tOOV\n2\t1\n", {"format": "id-token", "oov_token": "OOV"}, look_up),
        ("v.txt", "a 9\n1 8\na 3 #fairseq:overwrite\n", {"format": "fairseq"}, look_up),
        ("v.tsv", "1\tb\n1-20\tc\n7\tb\n", {"format": "from-to"}, "mentions('v', outkey='m')|translate('v')"),
    ]:
        request = {"inputs": {"text": [["1", "-20", "7"], []]}}
        pipeline = {"inputs": {"text": "string[]"}, "steps": steps}
        yield case({name: content, "settings": settings, "pipeline": pipeline, "request": request})


def fixture_cases(*suites):
    """The sources that the reference's results were recorded for."""
    for suite in suites:
        for line in (FIXTURES / "expected" / f"{suite}.jsonl").read_text().split("\n"):
            if not line.startswith('{"source"'):
                continue
            load = json.loads(line)
            source = load.pop("source")
            load["alone"] = isinstance(source, str)
            files = {Path(source).name: source} if load["alone"] else source
            parts = {name: fixture(content) if isinstance(content, str) else content for name, content in files.items()}
            yield case({**parts, "load": load, "text": TEXT})


def fixture(name):
    content = (FIXTURES / name).read_bytes()
    return json.loads(content) if name.endswith(".json") else content


def component(kind, **fields):
    return {"type": kind, **fields}


TOKENS = ["<unk>", "<s>", "a", "b", "c", "▁", "Ġ", "ab", "abc", "▁ab", "Ġab", "##b", "b</w>", "<0x41>", "é", " "]
VOCAB = {token: index for index, token in enumerate(TOKENS)}
MODELS = [
    component("WordPiece", vocab=VOCAB, unk_token="<unk>", continuing_subword_prefix="##", max_input_chars_per_word=9),
    component("BPE", vocab=VOCAB, merges=["a b", "ab c", "Ġ ab"], unk_token=None, ignore_merges=True, dropout=None),
    component(
        "BPE", vocab=VOCAB, merges=[["a", "b"], ["▁", "ab"]], unk_token="<unk>", fuse_unk=True, byte_fallback=True
    ),
    component("BPE", vocab=VOCAB, merges=["a ##b"], continuing_subword_prefix="##", end_of_word_suffix="</w>"),
    component("Unigram", vocab=[[token, -1.5 - len(token)] for token in TOKENS], unk_id=0, byte_fallback=True),
    component("WordLevel", vocab=VOCAB, unk_token="<unk>"),
    {"vocab": VOCAB, "merges": ["a b"]},
]
NORMALIZERS = [
    *map(component, ["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt", "ByteLevel"]),
    component("BertNormalizer", clean_text=True, handle_chinese_chars=True, lowercase=True, strip_accents=None),
    component("Strip", strip_left=True, strip_right=True),
    component("Prepend", prepend="▁"),
    component("Replace", pattern={"String": " "}, content="▁"),
    component("Replace", pattern={"Regex": " {2,}"}, content=" "),
    component("Precompiled", precompiled_charsmap=base64.b64encode(CHARSMAP).decode()),
]
PRETOKENIZERS = [
    *map(component, ["BertPreTokenizer", "Whitespace", "WhitespaceSplit", "UnicodeScripts"]),
    component("Split", pattern={"Regex": r"\w+|\s"}, behavior="MergedWithNext", invert=False),
    component("Split", pattern={"String": " "}, behavior="MergedWithPrevious", invert=True),
    component("Punctuation", behavior="Contiguous"),
    component("CharDelimiterSplit", delimiter="b"),
    component("Digits", individual_digits=True),
    component("FixedLength", length=3),
    component("Metaspace", replacement="▁", prepend_scheme="first", split=False),
    component("Metaspace", replacement="▁", add_prefix_space=True),
    component("ByteLevel", add_prefix_space=True, use_regex=True, trim_offsets=True),
]
PROCESSORS = [
    component("BertProcessing", cls=["<s>", 1], sep=["a", 2]),
    component("RobertaProcessing", cls=["<s>", 1], sep=["a", 2], trim_offsets=True, add_prefix_space=False),
    component("ByteLevel", trim_offsets=True, add_prefix_space=True),
]
SIDE_FILES = {
    "tokenizer_config.json": {"model_max_length": 30, "padding_side": "left", "model_input_names": ["token_type_ids"]},
    "special_tokens_map.json": {"pad_token": {"content": "<p>", "lstrip": True}, "additional_special_tokens": ["<x>"]},
    "added_tokens.json": {"<y>": 17},
    "config.json": {"model_type": "bert", "type_vocab_size": 2, "max_position_embeddings": 40},
    "sentence_bert_config.json": {"max_seq_length": 25, "do_lower_case": True},
    "config_sentence_transformers.json": {"default_prompt_name": "q", "prompts": {"q": ""}},
}


def tokenizer_json():
    yield from fixture_cases("tokenizer_json", "version_2", "decoder")
    for index in range(28):
        flags = ["special", "normalized", "single_word", "lstrip", "rstrip"]
        added = {"id": 1, "content": "<s>", **{flag: bool(index >> bit & 1) for bit, flag in enumerate(flags)}}
        document = {"version": "1.0", "added_tokens": [added], "model": MODELS[index % len(MODELS)]}
        for key, members, table in [
            ("normalizer", "normalizers", NORMALIZERS),
            ("pre_tokenizer", "pretokenizers", PRETOKENIZERS),
            ("post_processor", "processors", PROCESSORS),
        ]:
            document[key] = component("Sequence", **{members: [table[index % len(table)]]})
        document["padding"] = {"pad_token": "<s>", "direction": "Left", "pad_type_id": 0}
        side_files = SIDE_FILES if index % 9 == 0 else {}
        yield case({"tokenizer.json": document, **side_files, "load": {"options": {}}, "text": TEXT})
    for model in MODELS:
        empty = {key: type(value)() if key in ("vocab", "merges") else value for key, value in model.items()}
        yield case({"tokenizer.json": {"version": "1.0", "model": empty}, "text": TEXT})


def vocab_files():
    yield from fixture_cases("vocab_txt", "vocab_merges")
    rest = {"load": {"options": {"do_lower_case": True, "model_max_length": 40}}, "text": TEXT}
    yield case({"vocab.txt": "\r\n".join(["[UNK]", *TOKENS]), **SIDE_FILES, **rest})
    vocab = {**VOCAB, "<|startoftranscript|>": 16, "<|en|>": 17, "<|notimestamps|>": 18}
    for name in ("GPT2", "Roberta", "Whisper"):
        config = {"tokenizer_class": name + "Tokenizer", "language": "en", "add_bos_token": True}
        config["added_tokens_decoder"] = {"19": {"content": "<z>", "special": True}}
        files = {"merges.txt": "#version: 0.2\na b\nab c\nĠ ab\n", "vocab.json": vocab, "tokenizer_config.json": config}
        yield case({**files, "load": {"options": {"add_prefix_space": True}}, "text": TEXT})


def field(number, value):
    """One field of a protocol buffer."""

    def varint(rest):
        return bytes([rest]) if rest < 128 else bytes([rest & 127 | 128]) + varint(rest >> 7)

    if isinstance(value, bytes):
        return varint(number << 3 | 2) + varint(len(value)) + value
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    return varint(number << 3) + varint(value)


def sentencepiece():
    yield from fixture_cases("sentencepiece_model", "converted_sentencepiece")
    kinds = {"<unk>": 2, "<s>": 3, "</s>": 3, "##b": 4, "b</w>": 5}
    pieces = b"".join(
        field(1, field(1, token.encode()) + field(2, -float(index)) + field(3, kinds.get(token, 1)))
        for index, token in enumerate([*TOKENS[:2], "</s>", *TOKENS[2:13]])
    )
    for index in range(8):
        trainer = field(3, 1 + index % 4) + field(24, index // 4) + field(35, 0) + field(44, b"?") + field(46, b"<s>")
        normalizer = field(2, CHARSMAP * (index % 2)) + field(3, 1) + field(4, 1) + field(5, 1)
        model = pieces + field(2, trainer) + field(3, normalizer) + field(5, normalizer) * (index == 1)
        yield case({"a.model": model, "load": {"alone": True}, "text": TEXT})


def tiktoken():
    yield from fixture_cases("tiktoken_ranks")
    tokens = [bytes([byte]) for byte in range(256)] + [b"ab", b"abc", b" ab"]
    ranks = b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for rank, token in enumerate(tokens))
    yield case({"r50k_base.tiktoken": ranks, "load": {"alone": True}, "text": TEXT})


PATTERNS = [
    r"(?i:'s|'t|'re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,3}| ?[^\s\p{L}]+[\r\n]*|\s+(?!\S)",
    r"^\w+?\b|\d{2,}$|\A.|\h\z|\B\W\Z",
    r"[\p{Han}\x{3040}-\x{30ff}\u4e00-\u9fa5一-龥]+",
    r"[[:alpha:][:^digit:]&&[^a-c]]{2}|[\]\-\t\x41\P{Lu}\p{^Ll}]",
    r"(?<=a)b|(?<!c)(?>a+)(b|\.)(?=\s)",
    r"(?s).\n|(?-i:\e\f\v\a\0)|a{,3}b|\pL",
    r"\s{2,4}",
]


def regex():
    return (case({"pattern": pattern, "text": TEXT}) for pattern in PATTERNS)


def vectors():
    yield (TEXT * 3).encode()
    yield (FIXTURES / "corpus.txt").read_bytes()
    yield bytes(range(256))
    chance = random.Random(1)
    for _ in range(100):  # All that NEON gets, since libFuzzer does not run under qemu.
        yield chance.randbytes(chance.randrange(200))
        edges = bytearray("".join(chance.choices("a\x80\u07ff\u0800\ud7ff\ue000\U00010000\U0010ffff", k=50)).encode())
        edges[chance.randrange(len(edges))] = chance.randrange(256)
        yield bytes(edges)
