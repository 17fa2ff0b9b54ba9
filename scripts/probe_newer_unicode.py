"""Prints, as JSON, what tokenizers 1.0 makes of each code point. It cannot share an environment with 0.23."""

import json

from tokenizers import Tokenizer

# The other planes are unassigned or private.
CHARACTERS = [chr(c) for c in [*range(0xD800), *range(0xE000, 0x40000), *range(0xE0000, 0xF0000)]]
BYTES = {"type": "BPE", "vocab": {f"<0x{b:02X}>": b for b in range(256)}, "merges": [], "byte_fallback": True}
WORDS = {"type": "WordLevel", "vocab": {"unknown": 0}, "unk_token": "unknown"}


def ids(template: str, **components: object) -> dict[int, list[int]]:
    tokenizer = Tokenizer.from_str(json.dumps({"version": "1.0", "added_tokens": [], **components})).compile()
    encodings = tokenizer.encode_batch([template.format(c) for c in CHARACTERS])
    return {ord(c): encoding.ids for c, encoding in zip(CHARACTERS, encodings, strict=True)}


def main() -> None:
    flags = dict.fromkeys(["lstrip", "rstrip", "normalized", "special"], False)
    single_word = {"id": 1, "content": "zq", "single_word": True, **flags}
    lowered = ids("{}", model=BYTES, normalizer={"type": "Lowercase"})
    split = ids("a{}a", model=WORDS, pre_tokenizer={"type": "Digits", "individual_digits": True})
    matched = ids("zq{}", model=WORDS, added_tokens=[single_word])
    found = {
        "lowercase": [(c, text) for c, spelling in lowered.items() if (text := bytes(spelling).decode()) != chr(c)],
        "numeric": [c for c, words in split.items() if len(words) == 3],
        "word": [c for c, words in matched.items() if len(words) == 1],
    }
    print(json.dumps(found))


if __name__ == "__main__":
    main()
