"""The survey's cases. Each changes one thing about the plain case: 32 English passages a request, as raw JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from loadtest.bench.models import FAMILIES

TRANSPORTS = ("JSON", "escaped JSON", "binary", "run")
WHOLE_TEXT = 0


@dataclass(frozen=True)
class Case:
    label: str
    text: str = "passages"
    rows: int = 32
    parameters: Mapping[str, Any] = field(default_factory=dict)
    outputs: Sequence[str] = ()
    pairs: bool = False
    transports: Sequence[str] = TRANSPORTS
    every_family_and_transport: bool = False

    def crossings(self) -> Iterator[tuple[str, str]]:
        """A transport's cost hardly depends on the family, so most cases try the others on the first family only."""
        for transport in self.transports:
            for family in FAMILIES if transport == "JSON" or self.every_family_and_transport else FAMILIES[:1]:
                yield transport, family


def _cut(length: int, **more: Any) -> dict[str, Any]:
    return {"truncation": True, "max_length": length, **more}


def _with(output: str) -> list[str]:
    return ["input_ids", "attention_mask", "lengths", output]


_HTTP, _JSON = TRANSPORTS[:3], TRANSPORTS[:2]
_TEXTS = ("chinese", "language-paragraphs", "code", "logs", "urls", "emoji", "manuals")
_OUTPUTS = ("token_type_ids", "word_ids", "sequence_ids", "special_tokens_mask", "tokens")

PLAIN = Case("plain", every_family_and_transport=True)
CASES = [
    PLAIN,
    Case("1 row", rows=1, transports=_HTTP),
    Case("2,048 rows", rows=2048, transports=_HTTP),
    Case("one 10 MB text", "english", rows=WHOLE_TEXT, every_family_and_transport=True),
    *(Case(f"text: {name}", text=name) for name in _TEXTS),
    Case("no padding", parameters={"padding": False}, transports=_JSON),
    Case("padding to max_length", parameters=_cut(256, padding="max_length")),
    Case("pad_to_multiple_of", parameters={"pad_to_multiple_of": 64}, transports=_HTTP),
    Case("pad_to_lengths", parameters=_cut(512, pad_to_lengths=[128, 256, 512]), transports=_JSON),
    Case("left padding, pad_id", parameters={"padding_side": "left", "pad_id": 3}, transports=_HTTP),
    Case("truncation", parameters=_cut(64)),
    Case("left truncation", parameters=_cut(64, truncation_side="left")),
    Case("windows", parameters=_cut(64, stride=16, return_overflowing_tokens=True)),
    Case("pairs", pairs=True),
    Case("pairs, truncated", parameters=_cut(128), pairs=True),
    Case("no special tokens", parameters={"add_special_tokens": False}),
    Case("split_special_tokens", parameters={"split_special_tokens": True}),
    Case("is_split_into_words", parameters={"is_split_into_words": True}, transports=(*_JSON, "run")),
    Case("lod", parameters={"layout": "lod"}, transports=_HTTP),
    Case("int32", parameters={"dtype": "int32"}, transports=_HTTP),
    *(Case(f"reply_as {to}", parameters={"reply_as": to}, transports=_JSON) for to in ("oip", "tfserving", "paddle")),
    *(Case(name, outputs=_with(name)) for name in _OUTPUTS),
    Case("offsets", outputs=_with("offset_mapping")),
    *(
        Case(f"{unit} offsets, 13 languages", "language-paragraphs", 32, {"offset_unit": unit}, _with("offset_mapping"))
        for unit in ("char", "byte", "utf16")
    ),
]
