"""Random components of tokenizer.json. Each function takes a `random.Random`."""

from functools import cache

from sentencepiece import sentencepiece_model_pb2
from tokenizers import AddedToken, Regex, decoders, normalizers, pre_tokenizers, processors

CONTRACTIONS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
AFTER_NUMBERS = r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
KNOWN_PATTERNS = {
    "gpt2": r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    "llama3": rf"{CONTRACTIONS}|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|\p{{N}}{{1,3}}|{AFTER_NUMBERS}",
    "qwen": rf"{CONTRACTIONS}|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|\p{{N}}|{AFTER_NUMBERS}",
    "cl100k": r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|"
    r"\s*[\r\n]|\s+(?!\S)|\s",
    "o200k": rf"[^\r\n\p{{L}}\p{{N}}]?{UPPER}*{LOWER}+{CONTRACTIONS}?|"
    rf"[^\r\n\p{{L}}\p{{N}}]?{UPPER}+{LOWER}*{CONTRACTIONS}?|"
    r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
}
OTHER_PATTERNS = (
    *(r"\s+", " {2,}", r"\d", r"\w+", r"\W", r"\h+", r"\s+$", r"^\s", r"\b", "a*", r"\p{P}|\p{S}", r"[^\p{L}\p{M}]+"),
    *(r"\p{N}{1,3}", "[一-龥぀-ゟ゠-ヿ]+", r"(?<=e)\s", r"(?=\p{Lu})", r"[\r\n]", "t.e", "(?i:the|an)"),
    r" ?[^(\s|[.,!?…。，、।۔،])]+",
    r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+",
)
LITERALS = (" ", "▁", "e", "th", "  ", ".", "\n", "é", "''")
BEHAVIORS = ("removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous")
ADDED_TEXTS = (
    "the",
    "The",
    "zq",
    "in",
    "ing",
    "é",
    "中",
    "中文",
    " a",
    "a b",
    "  ",
    "\n",
    "<x>",
    "<x>y",
    "ﬁ",
    "1",
    "🦩",
)


def flip(random):
    return random.random() < 0.5


@cache
def charsmap(data):
    model = sentencepiece_model_pb2.ModelProto.FromString((data / "tokenizers/t5/spiece.model").read_bytes())
    return model.normalizer_spec.precompiled_charsmap


def sequence(random, module, choices, counts):
    parts = [random.choice(choices)() for _ in range(random.choice(counts))]
    return module.Sequence(parts) if len(parts) > 1 else next(iter(parts), None)


def pattern(random):
    return Regex(random.choice(OTHER_PATTERNS)) if flip(random) else random.choice(LITERALS)


def metaspace(random, module):
    scheme = random.choice(("always", "first", "never"))
    return module.Metaspace(random.choice("▁▁▁_"), scheme, flip(random))


def normalizer(random, data):
    choices = (
        *(normalizers.NFC, normalizers.NFD, normalizers.NFKC, normalizers.NFKD, normalizers.Nmt),
        *(normalizers.Lowercase, normalizers.StripAccents, normalizers.ByteLevel),
        lambda: normalizers.BertNormalizer(
            flip(random), flip(random), random.choice((None, True, False)), flip(random)
        ),
        lambda: normalizers.Strip(flip(random), flip(random)),
        lambda: normalizers.Prepend(random.choice(("▁", " ", "ab"))),
        lambda: normalizers.Replace(pattern(random), random.choice(("", " ", "▁", "xyz"))),
        lambda: normalizers.Precompiled(charsmap(data)),
        lambda: normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]),
    )
    return sequence(random, normalizers, choices, (0, 1, 1, 2, 3))


def pre_tokenizer(random):
    def known_split():
        split = pre_tokenizers.Split(Regex(random.choice(list(KNOWN_PATTERNS.values()))), "isolated")
        return pre_tokenizers.Sequence([split, pre_tokenizers.ByteLevel(False, use_regex=False)])

    choices = (
        *(pre_tokenizers.BertPreTokenizer, pre_tokenizers.Whitespace, pre_tokenizers.WhitespaceSplit),
        *(pre_tokenizers.UnicodeScripts, known_split, known_split),
        lambda: pre_tokenizers.ByteLevel(flip(random), flip(random), random.random() < 0.8),
        lambda: pre_tokenizers.CharDelimiterSplit(random.choice(" e▁")),
        lambda: pre_tokenizers.Digits(flip(random)),
        lambda: pre_tokenizers.FixedLength(random.randint(1, 6)),
        lambda: pre_tokenizers.Punctuation(random.choice(BEHAVIORS)),
        *[lambda: pre_tokenizers.Split(pattern(random), random.choice(BEHAVIORS), random.random() < 0.3)] * 2,
        *[lambda: metaspace(random, pre_tokenizers)] * 2,
    )
    return sequence(random, pre_tokenizers, choices, (0, 1, 1, 1, 2, 2, 3))


def post_processor(random, start, end):
    """`start` and `end` are (token, id) pairs."""

    def template():
        single, pair = random.choice(
            (
                ("<s> $A </s>", "<s> $A </s> $B:1 </s>:1"),
                ("<s> $A </s>", "<s> $A </s> </s> $B </s>"),
                ("$A </s> <s>:2", "$A </s> $B:1 </s>:1 <s>:2"),
                ("both $A:1", "both $B:0 </s> $A:1"),
                ("$A", "$A $B:1"),
            )
        )
        both = {"id": "both", "ids": [start[1], end[1]], "tokens": [start[0], end[0]]}
        return processors.TemplateProcessing(single, pair, [start, end, both])

    def byte_level():
        return processors.ByteLevel(flip(random), random.random() < 0.8)

    choices = (
        *(template, template, byte_level, lambda: None),
        lambda: processors.BertProcessing(end, start),
        lambda: processors.RobertaProcessing(end, start, flip(random), flip(random)),
        lambda: processors.Sequence([byte_level(), template()]),
    )
    return random.choice(choices)()


def decoder(random):
    choices = (
        *(decoders.ByteFallback, decoders.ByteLevel, decoders.Fuse, decoders.BPEDecoder),
        lambda: decoders.CTC("<pad>", random.choice("|e▁"), flip(random)),
        lambda: decoders.Replace(pattern(random), random.choice(("", " ", "xyz"))),
        lambda: decoders.Strip(random.choice(" ▁e"), random.randint(0, 2), random.randint(0, 1)),
        lambda: decoders.WordPiece(random.choice(("##", "@")), flip(random)),
        lambda: metaspace(random, decoders),
    )
    return sequence(random, decoders, choices, (0, 1, 1, 1, 2, 3))


def added_token(random, text, special):
    flags = {name: random.random() < 0.3 for name in ("single_word", "lstrip", "rstrip")}
    return AddedToken(text, normalized=flip(random), special=special, **flags)
