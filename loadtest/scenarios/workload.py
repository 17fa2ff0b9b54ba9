"""A made-up language whose ids are known without a tokenizer, so that every reply can be checked.

Its words are one to four syllables of three letters, and its WordPiece vocabulary holds each syllable, bare and after
`##`. No longer piece exists, so a word's pieces are its syllables.
"""

import contextlib
import itertools
import json
import random
import string
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from loadtest.harness.load import http_request
from loadtest.harness.server import Server
from loadtest.scenarios.traffic import Probe, Reply

NAME = "words"
ROUTE = f"/v1/pipelines/{NAME}"
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
CLS, SEP = SPECIAL.index("[CLS]"), SPECIAL.index("[SEP]")
SYLLABLES = ["".join(letters) for letters in itertools.product(string.ascii_lowercase, repeat=3)][:15000]
SENTENCE_WORDS = 20

Word = Sequence[int]
Sentence = Sequence[Word]


@dataclass(frozen=True)
class Vocabulary:
    """Two with different shifts give each syllable a different id."""

    shift: int = 0

    def write(self, folder: Path) -> None:
        cut = len(SYLLABLES) - self.shift
        syllables = SYLLABLES[cut:] + SYLLABLES[:cut]
        draft = folder / "vocab.draft"
        draft.write_text("\n".join([*SPECIAL, *syllables, *(f"##{syllable}" for syllable in syllables)]) + "\n")
        draft.replace(folder / "vocab.txt")

    def ids(self, sentence: Sentence) -> list[int]:
        first, count = len(SPECIAL), len(SYLLABLES)
        pieces = (
            first + (syllable + self.shift) % count + (count if place else 0)
            for word in sentence
            for place, syllable in enumerate(word)
        )
        return [CLS, *pieces, SEP]


VOCABULARIES = (Vocabulary(), Vocabulary(shift=7))


@contextlib.contextmanager
def model_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / NAME
        folder.mkdir()
        settings = {"tokenizer_class": "BertTokenizer", "do_lower_case": True, "model_max_length": 512}
        (folder / "tokenizer_config.json").write_text(json.dumps(settings))
        VOCABULARIES[0].write(folder)
        yield folder


def new_word(chance: random.Random) -> Word:
    return chance.choices(range(len(SYLLABLES)), k=chance.choice([1, 1, 1, 2, 2, 3, 4]))


def new_sentences(chance: random.Random, count: int) -> list[Sentence]:
    """Of words that have hardly been seen before."""
    return [[new_word(chance) for _ in range(SENTENCE_WORDS)] for _ in range(count)]


def usual_sentences(count: int) -> list[Sentence]:
    """Of words that recur by Zipf's law."""
    chance = random.Random(count)
    words = [new_word(chance) for _ in range(50_000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return [chance.choices(words, cum_weights=weights, k=SENTENCE_WORDS) for _ in range(count)]


def body_of(sentences: Sequence[Sentence]) -> bytes:
    texts = [" ".join("".join(SYLLABLES[syllable] for syllable in word) for word in words) for words in sentences]
    return json.dumps({"inputs": texts, "parameters": {"padding": False}, "outputs": ["input_ids"]}).encode()


def is_right(body: bytes | bytearray, sentences: Sequence[Sentence], vocabulary: Vocabulary) -> bool:
    return bool(json.loads(body)["outputs"]["input_ids"] == [vocabulary.ids(sentence) for sentence in sentences])


def batch(server: Server, rows: int) -> Probe:
    """A request whose reply is checked in full once, and from then on by its bytes."""
    sentences = usual_sentences(rows)
    body = body_of(sentences)
    expected = server.post(ROUTE, body).body
    if not is_right(expected, sentences, VOCABULARIES[0]):
        raise RuntimeError(f"a batch of {rows} rows has the wrong ids")
    return Probe(http_request(ROUTE, body), lambda reply: reply.body == expected)


def fingerprinted(sentences: Sequence[Sentence], known: Mapping[str, Vocabulary]) -> Probe:
    """A request whose reply must follow the vocabulary that its own fingerprint names."""

    def follows_fingerprint(reply: Reply) -> bool:
        vocabulary = known.get(reply.headers["tokserve-fingerprint"])
        return vocabulary is not None and is_right(reply.body, sentences, vocabulary)

    return Probe(http_request(ROUTE, body_of(sentences)), follows_fingerprint)
