"""Writes lib/unicode/generated/*.inc by asking the reference libraries about every code point.

They mix Unicode 8, 9, 16 and 17, so no single database gives their answers. Run it with `make unicode-tables`,
which gives it the output of probe_newer_unicode.py to read.
"""

import json
import string
import sys
import textwrap
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

import regex
import tiktoken
import unicodedata2
from tokenizers import Regex, normalizers, pre_tokenizers

Item = TypeVar("Item", bound=Hashable)

CODE_POINTS = range(0x110000)
CHARACTERS = "".join(chr(c) for c in CODE_POINTS if not 0xD800 <= c <= 0xDFFF)
HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)
BLOCK = 64

CATEGORIES = """
    L=Letter Lu=Uppercase_Letter Ll=Lowercase_Letter Lt=Titlecase_Letter LC=Cased_Letter Lm=Modifier_Letter
    Lo=Other_Letter M=Mark Mn=Nonspacing_Mark Mc=Spacing_Mark Me=Enclosing_Mark N=Number Nd=Decimal_Number
    Nl=Letter_Number No=Other_Number P=Punctuation Pc=Connector_Punctuation Pd=Dash_Punctuation Ps=Open_Punctuation
    Pe=Close_Punctuation Pi=Initial_Punctuation Pf=Final_Punctuation Po=Other_Punctuation S=Symbol Sm=Math_Symbol
    Sc=Currency_Symbol Sk=Modifier_Symbol So=Other_Symbol Z=Separator Zs=Space_Separator Zl=Line_Separator
    Zp=Paragraph_Separator C=Other Cc=Control Cf=Format Co=Private_Use Cn=Unassigned
"""
OTHER_PROPERTIES = """
    Any ASCII Alphabetic Uppercase Lowercase White_Space Ideographic Emoji Emoji_Presentation Emoji_Modifier
    Emoji_Modifier_Base Emoji_Component Extended_Pictographic Regional_Indicator
    Alnum Alpha Blank Cntrl Digit Graph Lower Print Punct Space Upper Word XDigit
"""
SCRIPTS = """
    Adlam Arabic Armenian Balinese Bengali Bopomofo Braille Buginese Canadian_Aboriginal Chakma Cham Cherokee Common
    Coptic Cyrillic Devanagari Ethiopic Georgian Glagolitic Gothic Greek Gujarati Gurmukhi Han Hangul Hebrew Hiragana
    Inherited Javanese Kannada Katakana Khmer Lao Latin Lepcha Limbu Lisu Malayalam Meetei_Mayek Mongolian Myanmar Nko
    Ogham Ol_Chiki Oriya Runic Sinhala Sundanese Syriac Tagalog Tai_Le Tai_Tham Tai_Viet Tamil Telugu Thaana Thai
    Tibetan Tifinagh Vai Yi
"""
POSIX_CLASSES = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit"

# Later rows refine earlier ones.
GRAPHEME_CLASSES = {
    "PICTOGRAPH": r"\p{Extended_Pictographic}",
    "CONSONANT": r"\p{InCB=Consonant}",
    "CONTROL": r"\p{GCB=Control}",
    "CR": r"\r",
    "LF": r"\n",
    "NON_JOINER": r"\p{GCB=Extend}",
    "EXTEND": r"\p{InCB=Extend}",
    "LINKER": r"\p{InCB=Linker}",
    "JOINER": r"\p{GCB=ZWJ}",
    "SPACING_MARK": r"\p{GCB=SpacingMark}",
    "PREPEND": r"\p{GCB=Prepend}",
    "REGION": r"\p{GCB=Regional_Indicator}",
    **{name: rf"\p{{GCB={name}}}" for name in ["L", "V", "T", "LV", "LVT"]},
}

BYTES_AS_TOKENS = {bytes([byte]): byte for byte in range(256)}


def where(test: Callable[[str], object]) -> frozenset[int]:
    return frozenset(map(ord, filter(test, CHARACTERS)))


@cache
def oniguruma_matches(character_class: str) -> frozenset[int]:
    runs = pre_tokenizers.Split(Regex(f"(?:{character_class})+"), "removed", invert=True).pre_tokenize_str(CHARACTERS)
    return frozenset(map(ord, "".join(run for run, _ in runs)))


def rust_matches(character_class: str) -> frozenset[int] | None:
    """None if Rust's regex does not know the class. tiktoken drops the text that its pattern does not match."""
    try:
        encoding = tiktoken.Encoding("", pat_str=character_class, mergeable_ranks=BYTES_AS_TOKENS, special_tokens={})
    except ValueError:
        return None
    return frozenset(map(ord, bytes(encoding.encode_ordinary(CHARACTERS)).decode()))


def changes(normalizer: normalizers.Normalizer) -> dict[int, str]:
    return {ord(c): result for c in CHARACTERS if (result := normalizer.normalize_str(c)) != c}


def bert_changes(step: str) -> dict[int, str]:
    off = dict.fromkeys(["clean_text", "handle_chinese_chars", "strip_accents", "lowercase"], False)
    return changes(normalizers.BertNormalizer(**off | {step: True}))


def splits(pre_tokenizer: pre_tokenizers.PreTokenizer, template: str, count: int) -> frozenset[int]:
    return where(lambda c: len(pre_tokenizer.pre_tokenize_str(template.format(c))) == count)


def combining_classes() -> dict[int, int]:
    """Classes never change, so Python's are right for those marks that the reference is seen to reorder."""
    nfd = normalizers.NFD().normalize_str
    marks = [c for c in CHARACTERS if unicodedata.combining(c) and nfd(c) == c]
    known = [c for c in marks if any(nfd(pair) != pair for pair in ["\u0345" + c, c + "\u0334"])]
    return {ord(c): unicodedata.combining(c) for c in known}


def newer_changes(form: str) -> dict[int, str]:
    return {ord(c): result for c in CHARACTERS if (result := unicodedata2.normalize(form, c)) != c}


def additions(newer: dict[int, Item], older: dict[int, Item]) -> set[int]:
    """Unicode only adds to these tables, so one record serves both versions."""
    assert older.items() <= newer.items()
    return newer.keys() - older.keys()


def compositions(canonical: dict[int, str], nfc: Callable[[str], str]) -> list[tuple[int, int, int]]:
    parts = {c: [int(part, 16) for part in unicodedata2.decomposition(chr(c)).split()] for c in canonical}
    return sorted((p[0], p[1], c) for c, p in parts.items() if len(p) == 2 and nfc(chr(p[0]) + chr(p[1])) == chr(c))


def script_groups() -> dict[int, int]:
    """Numbers, from 1, the groups that the UnicodeScripts pre-tokenizer keeps together."""
    split = pre_tokenizers.UnicodeScripts().pre_tokenize_str
    samples: list[str] = []
    groups: dict[int, int] = {}
    for run, _ in split("".join(filter(split, CHARACTERS))):
        sample = next((sample for sample in samples if len(split(sample + run[0])) == 1), run[0])
        if sample not in samples:
            samples.append(sample)
        groups |= dict.fromkeys(map(ord, run), samples.index(sample) + 1)
    return groups


def pool(items: Iterable[Item]) -> tuple[list[Item], list[int]]:
    """The distinct items, and each item's place among them."""
    places: dict[Item, int] = {}
    indices = [places.setdefault(item, len(places)) for item in items]
    return list(places), indices


def array(declaration: str, values: Iterable[object]) -> str:
    body = textwrap.fill(" ".join(f"{value}," for value in values), 120, break_long_words=False)
    return f"{declaration}[] = {{\n{body}\n}};\n"


def braces(*fields: object) -> str:
    return "{" + ",".join(map(str, fields)) + "}"


def two_levels(name: str, element: str, values: Sequence[int]) -> str:
    blocks, index = pool(tuple(values[at : at + BLOCK]) for at in range(0, len(values), BLOCK))
    return array(f"const uint16_t {name}_BLOCKS", index) + array(
        f"const {element} {name}_VALUES", (value for block in blocks for value in block)
    )


def traits_table(traits: dict[str, Iterable[int]]) -> str:
    values = [0 for _ in CODE_POINTS]
    for bit, members in enumerate(traits.values()):
        for c in members:
            values[c] |= 1 << bit
    checks = "".join(f'_Static_assert(TRAIT_{name} == 1 << {bit}, "stale table");\n' for bit, name in enumerate(traits))
    return checks + two_levels("UNICODE_TRAIT", "uint32_t", values)


def records_table(mappings: list[dict[int, str]], classes: dict[int, int]) -> str:
    sequences = [0]
    starts = {"": 0}
    for text in sorted({text for mapping in mappings for text in mapping.values()}):
        starts[text] = len(sequences)
        sequences += [*map(ord, text), 0]
    graphemes = {ord(c): name for name, pattern in GRAPHEME_CLASSES.items() for c in regex.findall(pattern, CHARACTERS)}
    groups = script_groups()
    records, index = pool(
        braces(
            *(starts[mapping.get(c, "")] for mapping in mappings),
            classes.get(c, 0),
            groups.get(c, 0),
            f"GRAPHEME_{graphemes[c]}" if c in graphemes else 0,
        )
        for c in CODE_POINTS
    )
    return (
        array("const uint32_t UNICODE_SEQUENCES", sequences)
        + array("const struct unicode_record UNICODE_RECORDS", records)
        + two_levels("UNICODE_RECORD", "uint16_t", index)
    )


def character_tables() -> dict[str, str]:
    def in_both_engines(character_class: str) -> frozenset[int]:
        assert oniguruma_matches(character_class) == rust_matches(character_class), character_class
        return oniguruma_matches(character_class)

    lowercase, canonical, compatible = map(changes, [normalizers.Lowercase(), normalizers.NFD(), normalizers.NFKD()])
    classes, pairs = combining_classes(), compositions(canonical, normalizers.NFC().normalize_str)
    seconds = {second for _, second, _ in pairs} | {*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)}
    joining = seconds | classes.keys()

    probed = json.load(sys.stdin)
    newer_lowercase, newer_canonical, newer_compatible = dict(probed["lowercase"]), *map(newer_changes, ["NFD", "NFKD"])
    newer_classes = {c: unicodedata2.combining(chr(c)) for c in where(unicodedata2.combining) - newer_canonical.keys()}
    newer_pairs = compositions(newer_canonical, partial(unicodedata2.normalize, "NFC"))
    newer_normal = additions(newer_canonical, canonical) | additions(newer_compatible, compatible)
    newer_normal |= additions(newer_classes, classes) | {second for _, second, _ in newer_pairs} - seconds
    assert newer_normal.isdisjoint(joining | compatible.keys())

    unclean = bert_changes("clean_text")
    white = in_both_engines(r"\s")
    assert white == set(changes(normalizers.Strip()))
    traits: dict[str, Iterable[int]] = {
        "LETTER": in_both_engines(r"\p{L}"),
        "NUMBER": in_both_engines(r"\p{N}"),
        "MARK": in_both_engines(r"\p{M}"),
        "UPPER": in_both_engines(r"[\p{Lu}\p{Lt}]"),
        "LOWER": in_both_engines(r"\p{Ll}"),
        "WHITE": white,
        "WORD": splits(pre_tokenizers.Whitespace(), "a{}a", 1),
        "BERT_PUNCTUATION": splits(pre_tokenizers.BertPreTokenizer(), "a{}a", 3),
        "BERT_IDEOGRAPH": bert_changes("handle_chinese_chars"),
        "BERT_UNCLEAN": unclean,
        "BERT_ACCENT": [c for c, result in bert_changes("strip_accents").items() if not result],
        "BERT_DELETED": [c for c, result in unclean.items() if not result],
        "CHANGES_IN_NFD": canonical,
        "CHANGES_IN_NFKD": compatible,
        "CHANGES_IN_NFC": changes(normalizers.NFC()),
        "CHANGES_IN_NFKC": changes(normalizers.NFKC()),
        "COMBINES": seconds,
        "REORDERS": classes,
        "STRIPPED_ACCENT": changes(normalizers.StripAccents()),
        "HAS_LOWERCASE": [c for c in lowercase if c >= 0x80],
        "NUMERIC": splits(pre_tokenizers.Digits(), "a{}a", 3),
        "NMT_UNCLEAN": (nmt := changes(normalizers.Nmt())),
        "NMT_DELETED": [c for c, result in nmt.items() if not result],
        "ATTACHES": where(lambda c: any(ord(form.get(ord(c), c)[0]) in joining for form in [canonical, compatible])),
        "NEWER_PUNCTUATION": in_both_engines(r"\p{P}") | set(string.punctuation.encode()),
        "NEWER_NUMERIC": probed["numeric"],
        "NEWER_WORD": probed["word"],
        "NEWLY_LOWERED": additions(newer_lowercase, lowercase),
        "NEWLY_NORMALIZED": newer_normal,
    }
    mappings = [
        {c: text for c, text in mapping.items() if c not in HANGUL_SYLLABLES}
        for mapping in [newer_lowercase, newer_canonical, newer_compatible]
    ]
    return {
        "traits": traits_table(traits),
        "records": records_table(mappings, newer_classes),
        "compositions": array("static const struct composition COMPOSITIONS", (braces(*pair) for pair in newer_pairs)),
    }


def ranges(members: frozenset[int]) -> tuple[tuple[int, int], ...]:
    firsts = sorted(c for c in members if c - 1 not in members)
    lasts = sorted(c for c in members if c + 1 not in members)
    return tuple(zip(firsts, lasts, strict=True))


def classes_table() -> str:
    """Each named class of patterns as it is written, less case and underscores, and what each engine makes of it."""
    names = [entry.split("=") for entry in (CATEGORIES + OTHER_PROPERTIES + SCRIPTS).split()]
    spellings = {rf"\p{{{aliases[0]}}}": [alias.replace("_", "").lower() for alias in aliases] for aliases in names}
    spellings |= {f"[[:{name}:]]": [f":{name}:"] for name in POSIX_CLASSES.split()}
    spellings |= {written: [written] for written in [r"\w", r"[\w]", r"\d", r"\s"]}
    stored: list[tuple[int, int]] = []

    @cache
    def store(runs: tuple[tuple[int, int], ...]) -> str:
        stored.extend(runs)
        return braces(len(stored) - len(runs), len(runs))

    rows = []
    for written, keys in spellings.items():
        engines = [oniguruma_matches.__wrapped__(written), rust_matches(written) or frozenset()]
        places = [store(ranges(members)) for members in engines]
        rows += [braces('"' + key.replace("\\", "\\\\") + '"', *places) for key in keys]
    return array("static const struct code_range RANGES", (braces(*run) for run in stored)) + array(
        "static const struct named_class NAMED_CLASSES", rows
    )


def main() -> None:
    folder = Path(sys.argv[1])
    for tables in [character_tables, lambda: {"classes": classes_table()}]:
        for name, table in tables().items():
            banner = "/* Generated by scripts/generate_unicode_tables.py. Do not edit: run `make unicode-tables`. */\n"
            (folder / f"{name}.inc").write_text(banner + table)


if __name__ == "__main__":
    main()
