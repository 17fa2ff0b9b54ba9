"""The other libraries, each through the calls that may be its fastest. None adds special tokens here.

Imports wait until a peer is opened: they differ by environment, and count towards a service's memory and start-up.
"""

import base64
import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from loadtest.bench.models import file_format

Flat = tuple[np.ndarray, np.ndarray]
"""The ids of all rows, and how many each row has."""


@dataclass(frozen=True)
class Call:
    encode: Callable[[list[str]], Any]  # Only this is timed.
    flatten: Callable[[Any], Flat]


@dataclass(frozen=True)
class Peer:
    library: str
    call: str
    open: Callable[[Path], Call]
    formats: tuple[str, ...]
    offsets: bool = False
    environment: str = "bench"

    @property
    def name(self) -> str:
        return f"{self.library} {self.call}"

    @property
    def python(self) -> Path:
        return environment_python(self.environment)


PEERS: dict[str, Peer] = {}

# Pools size themselves by the cores that a process may use; this also spares them the hand-off to that one thread.
ONE_THREAD = {"TOKENIZERS_PARALLELISM": "false", "RAYON_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

REFERENCES = {
    "json": "tokenizers-0.23 encode_batch_fast",
    "sentencepiece": "sentencepiece encode",
    "tiktoken": "tiktoken encode_to_numpy",
}


def environment_python(name: str) -> Path:
    return Path(sys.prefix).parent / name / "bin/python"


def _peer(library: str, call: str, *formats: str, **details: Any) -> Callable[[Callable[[Path], Call]], Any]:
    def add(opener: Callable[[Path], Call]) -> Callable[[Path], Call]:
        peer = Peer(library, call, opener, formats, **details)
        PEERS[peer.name] = peer
        return opener

    return add


def from_rows(rows: Iterable[Any]) -> Flat:
    arrays = [np.asarray(row, np.uint32) for row in rows]
    return np.concatenate(arrays), np.fromiter(map(len, arrays), np.int64)


def _from_encodings(encodings: Iterable[Any]) -> Flat:
    return from_rows(encoding.ids for encoding in encodings)


def _from_counts(result: Flat) -> Flat:
    return result[0], result[1].astype(np.int64)


def _from_buffers(result: tuple[bytes, bytes]) -> Flat:
    starts = np.frombuffer(result[1], np.int64)
    return np.frombuffer(result[0], np.uint32), starts[1:] - starts[:-1]


def _from_padded(ids: np.ndarray, lengths: np.ndarray) -> Flat:
    return ids[np.arange(ids.shape[1]) < lengths[:, None]], lengths


def _bare_json(model: Path) -> str:
    """tokenizer.json without its post-processor, which some libraries refuse and others cannot leave out."""
    return json.dumps({**json.loads((model / "tokenizer.json").read_bytes()), "post_processor": None})


def hugging_face(model: Path) -> Any:
    import tokenizers

    return tokenizers.Tokenizer.from_file(str(model / "tokenizer.json"))


@_peer("tokenizers-0.23", "encode_batch_fast", "json")
def _hugging_face_fast(model: Path) -> Call:
    encode = hugging_face(model).encode_batch_fast
    return Call(lambda texts: encode(texts, add_special_tokens=False), _from_encodings)


@_peer("tokenizers-0.23", "encode_batch", "json", offsets=True)
def _hugging_face_offsets(model: Path) -> Call:
    encode = hugging_face(model).encode_batch
    return Call(lambda texts: encode(texts, add_special_tokens=False), _from_encodings)


@_peer("tokenizers-1.0", "encode_batch", "json", environment="bench-next")
def _hugging_face_next(model: Path) -> Call:
    encode = hugging_face(model).compile().encode_batch
    return Call(lambda texts: encode(texts, add_special_tokens=False), _from_encodings)


def nanotoken_backend(model: Path) -> Any:
    import nanotoken

    return nanotoken.WordPieceTokenizer.from_json((model / "tokenizer.json").read_text())


@_peer("nanotoken", "encode_batch", "json")
def _nanotoken(model: Path) -> Call:
    encode = nanotoken_backend(model).encode_batch
    return Call(lambda texts: encode(texts, add_special_tokens=False, parallel=False), _from_buffers)


def gigatoken_backend(model: Path) -> Any:
    from gigatoken import Tokenizer

    load = {"json": lambda _: Tokenizer(model / "tokenizer.json"), "tiktoken": Tokenizer.from_tiktoken}
    return load.get(file_format(model), Tokenizer.from_sentencepiece)(model).backend


@_peer("gigatoken", "encode_batch_padded", "json", "sentencepiece", "tiktoken")
def _gigatoken_padded(model: Path) -> Call:
    from gigatoken.gigatoken_rs import PadTruncate

    encode, options = gigatoken_backend(model).encode_batch_padded, PadTruncate(0)
    return Call(lambda texts: encode(texts, options, parallel=False), lambda result: _from_padded(*result))


@_peer("fastokens", "encode_batch_flat", "json", "tiktoken")
def _fastokens(model: Path) -> Call:
    from fastokens import Tokenizer

    if model.is_dir():
        return Call(Tokenizer.from_json_str(_bare_json(model)).encode_batch_flat, _from_buffers)
    return Call(Tokenizer.from_tiktoken(str(model), encoding=model.stem).encode_batch_flat, _from_buffers)


@_peer("snaptokens", "encode_batch_flat", "json")
def _snaptokens(model: Path) -> Call:
    from snaptokens import Tokenizer

    return Call(Tokenizer.from_json_str(_bare_json(model)).encode_batch_flat, _from_buffers)


@_peer("splintr", "encode_batch_flat", "json", "tiktoken")
def _splintr(model: Path) -> Call:
    import splintr

    if model.is_dir():
        return Call(splintr.from_json_bytes(_bare_json(model).encode()).encode_batch_flat, _from_buffers)
    pattern = getattr(splintr, f"{model.stem.upper()}_PATTERN")
    return Call(splintr.Tokenizer(str(model), pattern).encode_batch_flat, _from_buffers)


@_peer("tokie", "encode_batch_flat", "json")
def _tokie(model: Path) -> Call:
    import tokie

    encode = tokie.Tokenizer.from_json(str(model / "tokenizer.json")).encode_batch_flat
    return Call(lambda texts: encode(texts, add_special_tokens=False), _from_counts)


@_peer("kitoken", "encode_all", "json", "sentencepiece", "tiktoken")
def _kitoken(model: Path) -> Call:
    from kitoken import Kitoken

    encode = Kitoken.from_file(str(model / "tokenizer.json" if model.is_dir() else model)).encode_all
    specials = model.is_dir()
    return Call(lambda texts: encode(texts, specials), from_rows)


def iree_tokenizer(model: Path) -> Any:
    from iree.tokenizer import Tokenizer

    if model.is_dir():
        return Tokenizer.from_file(str(model / "tokenizer.json"))
    return Tokenizer.from_tiktoken(str(model), model.stem)


@_peer("IREE", "encode_batch_to_array", "json", "tiktoken")
def _iree(model: Path) -> Call:
    return Call(iree_tokenizer(model).encode_batch_to_array, _from_counts)


@_peer("IREE", "encode_rich", "json", "tiktoken", offsets=True)
def _iree_offsets(model: Path) -> Call:
    encode = iree_tokenizer(model).encode_rich
    return Call(lambda texts: list(map(encode, texts)), _from_encodings)


def _sentencepiece(model: Path, return_type: Literal["numpy", "offset_mapping"]) -> Callable[[list[str]], Any]:
    from sentencepiece import SentencePieceProcessor

    encode = SentencePieceProcessor(model_file=str(model)).encode
    return lambda texts: encode(texts, return_type=return_type, num_threads=1)


@_peer("sentencepiece", "encode", "sentencepiece")
def _sentencepiece_ids(model: Path) -> Call:
    return Call(_sentencepiece(model, "numpy"), from_rows)


@_peer("sentencepiece", "offset_mapping", "sentencepiece", offsets=True)
def _sentencepiece_offsets(model: Path) -> Call:
    return Call(_sentencepiece(model, "offset_mapping"), lambda rows: from_rows(row["ids"] for row in rows))


@_peer("tiktoken", "encode_to_numpy", "tiktoken")
def _tiktoken(model: Path) -> Call:
    import tiktoken
    from tiktoken_ext import openai_public

    # The library's own definition of the encoding, with the ranks from our file in place of its download.
    ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, model.read_bytes().splitlines())}
    openai_public.load_tiktoken_bpe = lambda *_, **__: ranks
    encode = tiktoken.Encoding(**openai_public.ENCODING_CONSTRUCTORS[model.stem]()).encode_to_numpy
    return Call(lambda texts: [encode(text, disallowed_special=()) for text in texts], from_rows)
