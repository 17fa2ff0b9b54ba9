"""Every code point through each stage that depends on Unicode's tables."""

from functools import partial

from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers

from .. import corpora
from ..components import KNOWN_PATTERNS, charsmap
from ..references.huggingface import HuggingFace
from ..references.sentencepiece import SentencePiece
from ..references.tiktoken import Tiktoken
from ..traffic import compare_plain

ROW_CODE_POINTS = 32
# Planes 4 to 13 are unassigned and 15 and 16 are private, so their code points need no elaborate context.
ASSIGNED_PLANES = (0, 1, 2, 3, 14)
# In a context, @ stands for the code point.
ALONE = "@"
AMONG_MARKS = "a\u0345@\u0334 a@"
AMONG_CLASSES = "a@A!@!1@ "

NORMALIZERS = {
    "NFC": (normalizers.NFC, AMONG_MARKS),
    "NFD": (normalizers.NFD, AMONG_MARKS),
    "NFKC": (normalizers.NFKC, "a@"),
    "NFKD": (normalizers.NFKD, "a@"),
    "Lowercase": (normalizers.Lowercase, ALONE),
    "StripAccents": (normalizers.StripAccents, ALONE),
    "Nmt": (normalizers.Nmt, ALONE),
    "BertNormalizer": (normalizers.BertNormalizer, "a@"),
    "BertNormalizer cased": (partial(normalizers.BertNormalizer, lowercase=False), "a@"),
}
CLASSES = (r"\w", r"\d|\s", r"\p{L}", r"\p{N}|\p{M}", r"\p{P}", r"\p{S}|\p{Z}", r"\p{Lu}|\p{Lo}", r"\p{Han}")
PRE_TOKENIZERS = {
    "BertPreTokenizer": (pre_tokenizers.BertPreTokenizer, "a@"),
    "Whitespace": (pre_tokenizers.Whitespace, "a@"),
    "WhitespaceSplit": (pre_tokenizers.WhitespaceSplit, "a@"),
    "Punctuation": (pre_tokenizers.Punctuation, "a@"),
    "Digits": (pre_tokenizers.Digits, "a@"),
    "UnicodeScripts": (pre_tokenizers.UnicodeScripts, "a@a中@!@"),
    **{
        name: (partial(pre_tokenizers.Split, Regex(text), "isolated"), AMONG_CLASSES)
        for name, text in KNOWN_PATTERNS.items()
    },
    **{text: (partial(pre_tokenizers.Split, Regex(text), "removed"), ALONE) for text in CLASSES},
}


def spelling_tokenizer(normalizer):
    """Gives a token for each byte of the normalized text."""
    tokenizer = Tokenizer(models.BPE({f"<0x{byte:02X}>": byte for byte in range(256)}, [], byte_fallback=True))
    tokenizer.normalizer = normalizer
    return tokenizer


def word_tokenizer():
    """Gives a token for each word. A few have ids of their own, so that ids alone show most boundaries."""
    return Tokenizer(models.WordLevel({word: id_ for id_, word in enumerate(["unknown", *"aA!1 "])}, "unknown"))


def normalizer_stage(make, context, job):
    texts = rows(job, context)
    if make in (normalizers.NFC, normalizers.NFKC):
        texts += [normalizers.NFD().normalize_str(text) for text in rows(job, ALONE, (0, 1, 2))]
    return spelling_tokenizer(make()), texts


def charsmap_stage(job):
    """The map replaces a whole grapheme cluster that is short and starts with ª, which shows where clusters end."""
    return spelling_tokenizer(normalizers.Precompiled(charsmap(job.settings.data))), rows(job, "ª@ @ª ")


def pre_tokenizer_stage(make, context, job):
    tokenizer = word_tokenizer()
    tokenizer.pre_tokenizer = make()
    return tokenizer, rows(job, context)


def byte_level_stage(job):
    """Merges of a class's sample with any byte show in the ids where words end."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    merges = [(sample, byte) for sample in "a!1" for byte in alphabet]
    pieces = [*alphabet, *map("".join, merges)]
    tokenizer = Tokenizer(models.BPE({piece: id_ for id_, piece in enumerate(pieces)}, merges))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
    return tokenizer, rows(job, "a@!@1@")


def strip_stage(job):
    tokenizer = word_tokenizer()
    tokenizer.normalizer = normalizers.Strip()
    tokenizer.add_special_tokens(["<x>"])
    return tokenizer, rows(job, "<x>@")


def added_tokens_stage(job):
    tokenizer = word_tokenizer()
    tokenizer.add_tokens([AddedToken("zq", single_word=True), AddedToken("<x>", lstrip=True, rstrip=True)])
    return tokenizer, rows(job, "<x>@zq ")


# Each gives a job's tokenizer and texts.
STAGES = {
    **{name: partial(normalizer_stage, *stage) for name, stage in NORMALIZERS.items()},
    **{f"split {name}": partial(pre_tokenizer_stage, *stage) for name, stage in PRE_TOKENIZERS.items()},
    "split ByteLevel": byte_level_stage,
    "Precompiled": charsmap_stage,
    "Strip": strip_stage,
    "added tokens": added_tokens_stage,
}


def jobs(settings):
    return {name: partial(check, make) for name, make in STAGES.items()} | {
        "t5/spiece.model": partial(check_file, SentencePiece, "t5/spiece.model", "a@"),
        "tiktoken/o200k_base.tiktoken": partial(check_file, Tiktoken, "tiktoken/o200k_base.tiktoken", "a@!@"),
    }


def check(make, job):
    tokenizer, texts = make(job)
    path = job.folder / "tokenizer.json"
    tokenizer.save(str(path))
    with job.serve(path) as session:
        compare_plain(session, HuggingFace(tokenizer), texts, 500)


def check_file(reference_class, name, context, job):
    path = job.settings.data / "tokenizers" / name
    with job.serve(path) as session:
        compare_plain(session, reference_class(path), rows(job, context), 500)


def rows(job, context, planes=range(17)):
    codes = [code for plane in planes for code in range(plane << 16, plane + 1 << 16) if not 0xD800 <= code < 0xE000]
    groups = list(corpora.batches(codes, ROW_CODE_POINTS))
    if job.settings.sample:
        groups = [group for group in groups if job.random.random() < (0.1 if group[0] < 0x20000 else 0.005)]
    return [
        "".join((context if code >> 16 in ASSIGNED_PLANES else "a@").replace("@", chr(code)) for code in group)
        for group in groups
    ]
